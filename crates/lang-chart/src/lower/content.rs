//! Expressions and executable content, run on a store under a condition.

use super::store::{Entry, Event, Shapes, Store, push, remove};
use super::value::{Algebra, UNSPELLED, Value};
use super::{Limit, Refusal};
use crate::chart::{
    Action, Block, Chart, Constant, Domain, Expression, Field, Integers, Operator, Payload, Send,
};
use crate::scxml::{OWN_ADDRESS, PROCESSOR};
use quod_base::{OrderedSet, Span};
use quod_term::{Sort, Term};

type Fields = Vec<(Field, Value)>;

/// One step that is being made.
pub struct Step<'a, 'b> {
    pub chart: &'a Chart,
    pub algebra: &'a mut Algebra<'b>,
    pub shapes: &'a Shapes,
    pub store: Store,
    pub delays: &'a mut OrderedSet<i64>,
    pub inputs: &'a mut Vec<Term>,
    pub is_stable: Term,
    /// For each transition, the condition that it is taken.
    pub taken: Vec<Term>,
}

/// The milliseconds that a CSS2 time such as `1.5s` stands for.
fn milliseconds(time: &str) -> Option<i64> {
    let time = time.trim().to_lowercase();
    let (number, places) = time
        .strip_suffix("ms")
        .map(|number| (number, 0))
        .or(time.strip_suffix('s').map(|number| (number, 3)))?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = format!("{whole}{:0<places$}", fraction.trim_end_matches('0'));
    let fits = digits.len() == whole.len() + places
        && !number.is_empty()
        && digits.bytes().all(|digit| digit.is_ascii_digit());
    digits.parse().ok().filter(|_| fits)
}

impl Step<'_, '_> {
    pub fn input(&mut self, name: &str, sort: Sort) -> Term {
        self.inputs.push(self.algebra.terms.variable(name, sort));
        self.inputs[self.inputs.len() - 1]
    }

    /// A value that the environment chooses.
    pub fn any(&mut self, name: &str, domain: &Domain) -> Value {
        let mut value = domain.integers.map(|integers| {
            let mut number = self.input(name, self.algebra.sort());
            if let Integers::From(least) = integers {
                let least = self.algebra.integer(least);
                let is_below = self.algebra.less(number, least);
                number = self.algebra.terms.ite(is_below, least, number);
            }
            Value { constants: Vec::new(), number: Some((Term::TRUE, number)) }
        });
        for constant in &domain.constants {
            let own = Value::from(constant.clone());
            value = Some(value.map_or(own.clone(), |others| {
                let is_this = self.input(&format!("{name}={}", constant.spelled()), Sort::Bool);
                self.algebra.choose(is_this, &own, &others)
            }));
        }
        value.unwrap_or(Constant::Undefined.into())
    }

    pub fn exceed(&mut self, limit: Limit, when: Term) {
        let flag = &mut self.store.exceeded[limit as usize];
        *flag = self.algebra.or(*flag, when);
    }

    /// The value of `expression`, which is evaluated if `when` holds, and the condition that this
    /// throws an error.
    pub fn evaluate(
        &mut self,
        expression: &Expression,
        when: Term,
    ) -> Result<(Value, Term), Refusal> {
        let (value, fails) = self.compute(expression)?;
        self.algebra.restrict_overflows(0, when);
        let overflow = self.algebra.overflows.pop().unwrap_or(Term::FALSE);
        self.exceed(Limit::Integers, overflow);
        Ok((value, self.algebra.and(when, fails)))
    }

    pub fn compute(&mut self, expression: &Expression) -> Result<(Value, Term), Refusal> {
        let value = match expression {
            Expression::Constant(constant) => constant.clone().into(),
            Expression::Variable(variable) => self.store.data[*variable].clone(),
            Expression::In(state) => self.algebra.truth(self.store.active[*state]),
            Expression::Stable => self.algebra.truth(self.is_stable),
            Expression::Any(domain) => self.any("_first", domain),
            Expression::Failure => return Ok((Constant::Undefined.into(), Term::TRUE)),
            Expression::Event(field) => return Ok(self.field(field.as_ref())),
            Expression::Apply(operator, operands, span) => {
                return self.operate(*operator, operands, *span);
            }
        };
        Ok((value, Term::FALSE))
    }

    fn field(&mut self, field: Option<&Field>) -> (Value, Term) {
        let read = |field: &Field| {
            self.store.event[self.shapes.fields.get_index_of(field).expect("a field that is read")]
                .clone()
        };
        let holder =
            read(if let Some(Field::Member(_)) = field { &Field::Data } else { &Field::Name });
        let is_missing = self
            .algebra
            .is(&holder, |constant| matches!(constant, Constant::Undefined | Constant::Null));
        match field {
            Some(field) => (read(field), is_missing),
            None => (
                self.algebra.choose(
                    is_missing,
                    &Constant::Undefined.into(),
                    &Constant::Object.into(),
                ),
                Term::FALSE,
            ),
        }
    }

    fn operate(
        &mut self,
        operator: Operator,
        operands: &[Expression],
        span: Span,
    ) -> Result<(Value, Term), Refusal> {
        let (first, mut fails) = match (operator, &operands[0]) {
            (Operator::TypeOf, Expression::Failure) => (Constant::Undefined.into(), Term::FALSE),
            (_, operand) => self.compute(operand)?,
        };
        let is_truthy = self.algebra.is_truthy(&first);
        let is_falsy = self.algebra.terms.not(is_truthy);
        let mut operand = |this: &mut Self, position: usize, when: Term| {
            let earlier = this.algebra.overflows.len();
            let (value, also_fails) = if when == Term::FALSE {
                (Value::default(), when)
            } else {
                this.compute(&operands[position])?
            };
            this.algebra.restrict_overflows(earlier, when);
            let also_fails = this.algebra.and(when, also_fails);
            fails = this.algebra.or(fails, also_fails);
            Ok::<_, Refusal>(value)
        };
        let (then, otherwise) = match operator {
            Operator::Not => return Ok((self.algebra.truth(is_falsy), fails)),
            Operator::And => (operand(self, 1, is_truthy)?, first),
            Operator::Or => (first, operand(self, 1, is_falsy)?),
            Operator::Conditional => (operand(self, 1, is_truthy)?, operand(self, 2, is_falsy)?),
            _ => {
                let second = if operands.len() > 1 {
                    operand(self, 1, Term::TRUE)?
                } else {
                    Constant::Number(0).into()
                };
                return Ok((
                    self.algebra
                        .apply(operator, &first, &second)
                        .map_err(|why| (span, why.into()))?,
                    fails,
                ));
            }
        };
        Ok((self.algebra.choose(is_truthy, &then, &otherwise), fails))
    }

    /// Whether a condition holds. One that throws an error does not, and the chart is told.
    pub fn test(&mut self, condition: &Expression, when: Term) -> Result<Term, Refusal> {
        let (value, fails) = self.evaluate(condition, when)?;
        self.report("error.execution", None, fails);
        let is_truthy = self.algebra.is_truthy(&value);
        Ok(self.algebra.without(is_truthy, fails))
    }

    /// An event with these fields. All others are undefined.
    pub fn event(&self, given: impl IntoIterator<Item = (Field, Value)>) -> Event {
        let mut event = vec![Constant::Undefined.into(); self.shapes.fields.len()];
        for (field, value) in given {
            self.shapes
                .fields
                .get_index_of(&field)
                .into_iter()
                .for_each(|position| event[position] = value.clone());
        }
        event
    }

    /// Adds to the internal queue, unless nothing could tell.
    pub fn raise(&mut self, name: &str, kind: &str, more: Fields, when: Term) {
        let mut triggers = self.chart.transitions.iter().flat_map(|one| &one.triggers);
        if when != Term::FALSE && (self.shapes.keeps_event || triggers.any(|own| own.matches(name)))
        {
            let own = [(Field::Name, name), (Field::Type, kind)]
                .map(|(field, text)| (field, Value::text(text)));
            self.push_internal(self.event(own.into_iter().chain(more)), when);
        }
    }

    fn push_internal(&mut self, event: Event, when: Term) {
        let entry = Entry { event, ..Entry::unused(self.shapes, self.algebra) };
        let is_full = push(&mut self.store.internal, &entry, when, self.algebra);
        self.exceed(Limit::InternalQueue, is_full);
    }

    pub fn report(&mut self, error: &str, send_id: Option<Value>, when: Term) {
        self.raise(error, "platform", Vec::from_iter(send_id.map(|id| (Field::SendId, id))), when);
    }

    /// Like [`Self::evaluate`], for a value that is kept.
    pub fn storable(
        &mut self,
        expression: &Expression,
        when: Term,
        span: Span,
    ) -> Result<(Value, Term), Refusal> {
        let (value, fails) = self.evaluate(expression, when)?;
        match value
            .constants
            .iter()
            .find(|case| matches!(case.0, Constant::Object | Constant::Unspelled))
        {
            Some((Constant::Object, _)) => Err((span, "objects cannot be stored or sent".into())),
            Some(_) => Err((span, UNSPELLED.into())),
            None => Ok((value, fails)),
        }
    }

    /// The fields that `payload` gives an event, and for each of its parts whether that fails.
    pub fn data(
        &mut self,
        payload: &Payload,
        when: Term,
        span: Span,
    ) -> Result<(Fields, Vec<Term>), Refusal> {
        let members =
            payload.members.iter().map(|(name, value)| (Field::Member(name.clone()), value));
        let (mut fields, mut failures, undefined) =
            (Vec::new(), Vec::new(), Value::from(Constant::Undefined));
        for (field, expression) in
            payload.content.iter().map(|content| (Field::Data, content)).chain(members)
        {
            let (value, fails) = self.storable(expression, when, span)?;
            fields.push((field, self.algebra.choose(fails, &undefined, &value)));
            failures.push(fails);
        }
        if !payload.members.is_empty() {
            let is_empty = self.algebra.terms.and(failures.iter().copied());
            fields.push((
                Field::Data,
                self.algebra.choose(is_empty, &undefined, &Constant::Object.into()),
            ));
        }
        Ok((fields, failures))
    }

    /// Runs `block` if `when` holds. Gives the condition that it ends in an error.
    pub fn run(&mut self, block: &Block, when: Term) -> Result<Term, Refusal> {
        let mut has_failed = Term::FALSE;
        for action in block {
            let when = self.algebra.without(when, has_failed);
            if when != Term::FALSE {
                let fails = self.act(action, when)?;
                has_failed = self.algebra.or(has_failed, fails);
            }
        }
        Ok(has_failed)
    }

    fn act(&mut self, action: &Action, when: Term) -> Result<Term, Refusal> {
        let fails = match action {
            Action::Send(send) => return self.send(send, when),
            Action::If(branches) => {
                let (mut is_open, mut fails) = (when, Term::FALSE);
                for (condition, block) in branches {
                    let holds = self.test(condition, is_open)?;
                    let is_taken = self.algebra.and(is_open, holds);
                    let also_fails = self.run(block, is_taken)?;
                    (is_open, fails) =
                        (self.algebra.without(is_open, holds), self.algebra.or(fails, also_fails));
                }
                return Ok(fails);
            }
            Action::Raise(name, payload, span) => {
                let (data, _) = self.data(payload, when, *span)?;
                self.raise(name, "internal", data, when);
                Term::FALSE
            }
            Action::Log(expression) => self.evaluate(expression, when)?.1,
            Action::Assign(None, ..) => when,
            Action::Assign(Some(variable), expression, span) => {
                self.assign(*variable, expression, when, *span)?
            }
            Action::Cancel(id) => {
                let ((id, fails), unused) =
                    (self.evaluate(id, when)?, Entry::unused(self.shapes, self.algebra));
                let when = self.algebra.without(when, fails);
                for position in (0..self.store.external.len()).rev() {
                    let entry = &self.store.external[position];
                    let same = |(own, is): &(Constant, Term)| {
                        let is_named = self
                            .algebra
                            .is(&id, |constant| constant == own && *own != Constant::Undefined);
                        self.algebra.and(*is, is_named)
                    };
                    let same: Vec<Term> = entry.id.constants.iter().map(same).collect();
                    let (is_same, is_delayed) = (
                        self.algebra.terms.or(same),
                        self.algebra.is(&entry.delay, |delay| *delay != Constant::Number(0)),
                    );
                    let goes = self.algebra.terms.and([when, entry.is_used, is_same, is_delayed]);
                    remove(&mut self.store.external, position, goes, &unused, self.algebra);
                }
                fails
            }
        };
        self.report("error.execution", None, fails);
        Ok(fails)
    }

    /// Gives the condition that it fails.
    pub fn assign(
        &mut self,
        variable: usize,
        expression: &Expression,
        when: Term,
        span: Span,
    ) -> Result<Term, Refusal> {
        let (value, fails) = self.storable(expression, when, span)?;
        let succeeds = self.algebra.without(when, fails);
        self.store.data[variable] =
            self.algebra.choose(succeeds, &value, &self.store.data[variable]);
        Ok(fails)
    }

    fn send(&mut self, send: &Send, when: Term) -> Result<Term, Refusal> {
        let (mut fields, mut failures) = self.data(&send.payload, when, send.span)?;
        let refuse = |why: &str| Err((send.span, why.to_owned()));
        let mut attributes = Vec::new();
        for (expression, usual) in [
            (Some(&send.event), ""),
            (send.target.as_ref(), OWN_ADDRESS),
            (send.processor.as_ref(), PROCESSOR),
            (send.delay.as_ref(), "0s"),
        ] {
            let (value, fails) =
                self.storable(expression.unwrap_or(&Expression::text(usual)), when, send.span)?;
            if value.number.is_some() {
                return refuse("an attribute of <send> may not be computed from numbers");
            }
            failures.push(fails);
            attributes.push(value);
        }
        let [name, target, processor, time] = &attributes[..] else {
            unreachable!("four attributes")
        };
        let mut is = |value: &Value, test: &dyn Fn(&str) -> bool| {
            self.algebra.is(value, |constant| test(&constant.spelled()))
        };
        if is(processor, &|text| text.to_lowercase().contains("basichttp")) != Term::FALSE {
            return refuse("the Basic HTTP event processor is not supported");
        }
        let (is_internal, is_own) =
            (is(target, &|text| text == "#_internal"), is(target, &|text| text == OWN_ADDRESS));
        let faults = [
            is(target, &|text| !text.starts_with("#_")),
            is(processor, &|text| ![PROCESSOR, "scxml"].contains(&text)),
            is(time, &|text| milliseconds(text).is_none()),
        ];
        let is_faulty = self.algebra.terms.or(failures.into_iter().chain(faults));
        let (fails, goes) =
            (self.algebra.and(when, is_faulty), self.algebra.without(when, is_faulty));
        let is_reachable = self.algebra.or(is_internal, is_own);
        let is_lost = self.algebra.without(goes, is_reachable);
        let id = Value::from(send.id.clone().map_or(Constant::Undefined, Constant::Text));
        self.report("error.execution", Some(id.clone()), fails);
        self.report("error.communication", Some(id.clone()), is_lost);

        let name = self
            .algebra
            .apply(Operator::Add, &Value::text(""), name)
            .map_err(|why| (send.span, why.to_owned()))?;
        fields.extend([
            (Field::Name, name),
            (Field::SendId, id.clone()),
            (Field::Type, Value::text("internal")),
        ]);
        let is_internal = self.algebra.and(goes, is_internal);
        self.push_internal(self.event(fields.clone()), is_internal);
        fields.extend([
            (Field::Type, Value::text("external")),
            (Field::Origin, Value::text(OWN_ADDRESS)),
            (Field::OriginType, Value::text(PROCESSOR)),
        ]);
        let mut entry =
            Entry { event: self.event(fields), id, ..Entry::unused(self.shapes, self.algebra) };
        for (time, is_this) in time
            .constants
            .iter()
            .filter_map(|(time, is_this)| Some((milliseconds(&time.spelled())?, *is_this)))
        {
            self.delays.extend((time > 0).then_some(time));
            let ticks =
                self.algebra.terms.bits(self.shapes.clock_width(), time / self.shapes.tick());
            entry.remaining = self.algebra.terms.ite(is_this, ticks, entry.remaining);
            entry.delay =
                self.algebra.choose(is_this, &Constant::Number(time).into(), &entry.delay);
        }
        let is_external = self.algebra.and(goes, is_own);
        let is_full = push(&mut self.store.external, &entry, is_external, self.algebra);
        self.exceed(Limit::ExternalQueue, is_full);
        Ok(self.algebra.or(fails, is_lost))
    }
}
