//! From expressions to values.

use crate::number::Number;
use crate::reader::Reader;
use crate::scope::{Assignment, Key, Kind};
use crate::syntax::{Class, Connective, Form, Id, Read, Type, When};
use crate::value::{Choice, Domain, Simple, Value, has_code};
use quod_base::{OrderedMap, deeper};
use quod_term::{Op, Sort, Term};

const MAX_ELEMENTS: i128 = 1 << 16;

/// Where and when an expression is evaluated.
#[derive(Clone, Copy)]
pub(crate) struct At {
    pub scope: usize,
    /// Whether this is inside `next`.
    pub is_next: bool,
}

impl At {
    pub fn now(scope: usize) -> Self {
        Self { scope, is_next: false }
    }
}

/// What evaluating an expression finds besides its value.
#[derive(Clone, Default)]
pub(crate) struct Effects {
    /// Parts that can fail, with the cause, and when they do.
    pub faults: OrderedMap<(Id, &'static str), Term>,
    pub reads_input: bool,
    pub reads_next: bool,
}

impl<'a> Reader<'a> {
    pub fn fault(&mut self, expression: Id, message: &'static str, condition: Term) {
        if condition != Term::FALSE {
            let known = self.effects.faults.entry((expression, message)).or_insert(Term::FALSE);
            *known = self.terms.or([*known, condition]);
        }
    }

    /// The result of `work`, and its effects, which do not count yet.
    pub fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> Read<T>) -> Read<(T, Effects)> {
        let outer = std::mem::take(&mut self.effects);
        let result = work(self);
        let own = std::mem::replace(&mut self.effects, outer);
        result.map(|result| (result, own))
    }

    /// Lets `effects` count; their faults only under `condition`.
    pub fn absorb(&mut self, effects: &Effects, condition: Term) {
        self.effects.reads_input |= effects.reads_input;
        self.effects.reads_next |= effects.reads_next;
        for (&(expression, message), &fails) in &effects.faults {
            let fails = self.terms.and([condition, fails]);
            self.fault(expression, message, fails);
        }
    }

    /// The value of what is evaluated only under `condition`.
    fn guarded(
        &mut self,
        expression: Id,
        at: At,
        condition: impl FnOnce(&mut Self) -> Term,
    ) -> Read<Value<'a>> {
        let (value, effects) = self.apart(|reader| reader.value(expression, at))?;
        let condition = if effects.faults.is_empty() { Term::TRUE } else { condition(self) };
        self.absorb(&effects, condition);
        Ok(value)
    }

    /// The value of what may read the state, and the step that leaves it only if `on_step`.
    pub fn confined(&mut self, expression: Id, at: At, on_step: bool) -> Read<Value<'a>> {
        let (value, effects) = self.apart(|reader| reader.value(expression, at))?;
        self.absorb(&effects, Term::TRUE);
        match (effects.reads_next, effects.reads_input) {
            (true, _) if !on_step => Err(self.error(expression, "`next` cannot be used here")),
            (_, true) if !on_step => {
                Err(self.error(expression, "an input, or `running`, cannot be read here"))
            }
            _ => Ok(value),
        }
    }

    pub fn condition(&mut self, expression: Id, scope: usize, on_step: bool) -> Read<Term> {
        let value = self.confined(expression, At::now(scope), on_step)?;
        self.typed(expression, |terms| value.truth(terms))
    }

    pub fn value(&mut self, expression: Id, at: At) -> Read<Value<'a>> {
        deeper(|| self.evaluate(expression, at))
    }

    fn evaluate(&mut self, id: Id, at: At) -> Read<Value<'a>> {
        if let Some(entry) = self.place(id, at.scope)? {
            return self.entry(entry, at.is_next, id);
        }
        let written = &self.syntax.expressions[id];
        let (text, operands) = (written.token.text, &written.operands[..]);
        match &written.form {
            Form::Name => Ok(Simple::Symbol(text).into()),
            Form::Truth(truth) => Ok(Value::truth_of((*truth).into())),
            Form::Integer(value) => Ok(Simple::Number(Number::constant(self.terms, *value)).into()),
            Form::Word(value, is_signed) => {
                Ok(Simple::Word(self.terms.constant(value.clone()), *is_signed).into())
            }
            Form::Case => self.case(id, operands, at),
            Form::Call if text == "next" && at.is_next => {
                Err(self.error(id, "`next` cannot be nested"))
            }
            Form::Call if text == "next" => {
                self.effects.reads_next = true;
                self.value(operands[0], At { is_next: true, ..at })
            }
            Form::Connective(connective) => {
                let left = self.value(operands[0], at)?;
                let is_needed = |reader: &mut Self| match (connective, left.options()) {
                    (Connective::And | Connective::Implies, [(Simple::Truth(left), _)]) => *left,
                    (Connective::Or, [(Simple::Truth(left), _)]) => reader.terms.not(*left),
                    _ => Term::TRUE,
                };
                let right = self.guarded(operands[1], at, is_needed)?;
                self.connect(*connective, &left, &right).map_err(|why| self.error(id, why))
            }
            Form::Filled(kind) => {
                let element = self.value(operands[0], at)?;
                self.filled(kind, element, id, at.scope)
            }
            form => {
                let values: Vec<Value<'a>> =
                    operands.iter().map(|&operand| self.value(operand, at)).collect::<Read<_>>()?;
                self.operate(id, form, &values).map_err(|why| self.error(id, why))
            }
        }
    }

    fn case(&mut self, id: Id, operands: &[Id], at: At) -> Read<Value<'a>> {
        let (mut open, mut branches) = (Term::TRUE, Vec::new());
        for branch in operands.chunks(2) {
            let mut condition = Term::TRUE;
            if let [written, _] = *branch {
                let value = self.guarded(written, at, |_| open)?;
                condition = self.typed(written, |terms| value.truth(terms))?;
            }
            let is_taken = |reader: &mut Self| reader.terms.and([open, condition]);
            branches.push((condition, self.guarded(branch[branch.len() - 1], at, is_taken)?));
            let passed = self.terms.not(condition);
            open = self.terms.and([open, passed]);
        }
        self.fault(id, "these conditions do not cover every case", open);
        self.typed(id, |terms| Value::case(terms, &branches))
    }

    fn filled(
        &mut self,
        kind: &Type<'a>,
        element: Value<'a>,
        id: Id,
        scope: usize,
    ) -> Read<Value<'a>> {
        if let Type::Array(low, high, _) = kind {
            let (low, high) = self.bounds(*low, *high, scope)?;
            if high - low >= MAX_ELEMENTS {
                return Err(self.error(id, format!("this array may have {MAX_ELEMENTS} elements")));
            }
            return Ok(Value::Array(low, (low..=high).map(|_| element.clone()).collect()));
        }
        let (word, _) = self.typed(id, |terms| element.word(terms))?;
        match self.domain(kind, id, scope)? {
            Domain::Word(Sort::Array(sort), is_signed)
                if sort.element() == self.terms.sort(word) =>
            {
                Ok(Simple::Word(self.terms.fill(sort, word), is_signed).into())
            }
            _ => Err(self.error(id, "this is no element of that array")),
        }
    }

    /// The element of an array, or the bit of a word, at `index`.
    pub fn select(
        &mut self,
        id: Id,
        array: &Value<'a>,
        index: &Value<'a>,
    ) -> Result<Value<'a>, String> {
        let Value::Array(first, elements) = array else {
            let [(Simple::Word(memory, is_signed), _)] = array.options() else {
                return Err("this is no array".into());
            };
            let (address, _) = index.word(self.terms)?;
            let element = self.terms.try_apply(Op::Select, &[*memory, address]);
            return Ok(
                Simple::Word(element.map_err(|why| format!("indexing {why}"))?, *is_signed).into()
            );
        };
        let (index, mut branches) = (self.integer(index)?, Vec::new());
        for (position, element) in (*first..).zip(elements.iter()) {
            let position = Number::constant(self.terms, position);
            branches.push((index.equal(self.terms, position), element.clone()));
        }
        let [low, high] = [0, elements.len() - 1]
            .map(|offset| Number::constant(self.terms, first + offset as i128));
        let inside = index.between(self.terms, low, high);
        let outside = self.terms.not(inside);
        self.fault(id, "this index can be outside the array", outside);
        Value::case(self.terms, &branches)
    }

    /// The value of `entry`, which `site` names.
    pub fn entry(&mut self, entry: usize, is_next: bool, site: Id) -> Read<Value<'a>> {
        let (value, effects) = match self.known.get(&(entry, is_next)).cloned() {
            Some(Some(known)) => known,
            Some(None) => {
                return Err(self
                    .error(site, format!("`{}` is defined by itself", self.entries[entry].name)));
            }
            None => {
                self.known.insert((entry, is_next), None);
                let known = self.apart(|reader| reader.first_visit(entry, is_next, site))?;
                self.known.insert((entry, is_next), Some(known.clone()));
                known
            }
        };
        self.absorb(&effects, Term::TRUE);
        Ok(value)
    }

    fn first_visit(&mut self, entry: usize, is_next: bool, site: Id) -> Read<Value<'a>> {
        let is_input = match self.entries[entry].kind {
            Kind::Variable(variable) => self.variables[variable].class == Class::Input,
            kind => matches!(kind, Kind::Running),
        };
        if is_input && is_next {
            return Err(self.error(
                site,
                format!("`{}` is an input, and has no next value", self.entries[entry].name),
            ));
        }
        self.effects.reads_input = is_input;
        match self.entries[entry].kind {
            Kind::Scope | Kind::Prefix => {
                Err(self.error(site, "expected a value, found an instance"))
            }
            Kind::Running => Ok(Value::truth_of(self.is_running(self.entries[entry].process))),
            Kind::Define(expression, scope) | Kind::Parameter(expression, scope) => {
                self.value(expression, At { scope, is_next })
            }
            Kind::Array(low, high) => {
                let elements = (low..=high).map(|index| {
                    self.entry(self.children[&(entry, Key::Index(index))], is_next, site)
                });
                Ok(Value::Array(low, elements.collect::<Read<_>>()?))
            }
            Kind::Variable(variable) => {
                let term = self.held(variable, is_next)?;
                Ok(self.variables[variable].domain.decode(self.terms, term).into())
            }
        }
    }

    pub fn is_running(&mut self, process: usize) -> Term {
        self.selector.map_or(Term::TRUE, |selector| has_code(self.terms, selector, process))
    }

    /// The term with the value of a variable. One that always equals an expression is no state.
    pub fn held(&mut self, position: usize, is_next: bool) -> Read<Term> {
        if let [always @ Assignment { when: When::Always, .. }] =
            &self.variables[position].assignments[..]
        {
            let (choice, term) = self.assigned(position, &always.clone(), is_next)?;
            if choice.others.is_empty() {
                return Ok(term);
            }
        }
        let variable = &self.variables[position];
        Ok(match variable.class {
            Class::Input => {
                let fits = variable.domain.admits(self.terms, variable.term);
                let zero = self.terms.constant(quod_term::Value::zero(variable.domain.sort()));
                self.terms.ite(fits, variable.term, zero)
            }
            _ if is_next => variable.next,
            _ => variable.term,
        })
    }

    /// What an assignment allows, and the term that holds one of those values.
    pub fn assigned(
        &mut self,
        position: usize,
        assignment: &Assignment,
        is_next: bool,
    ) -> Read<(Choice<'a>, Term)> {
        let Assignment { when, target, value: expression, scope, ref path } = *assignment;
        let mut value = self.confined(expression, At { scope, is_next }, when == When::Next)?;
        for &position in path {
            value = match &value {
                Value::Array(_, elements) if position < elements.len() => {
                    elements[position].clone()
                }
                _ => {
                    return Err(
                        self.error(expression, "expected an array of the variable's length")
                    );
                }
            };
        }
        let domain = self.variables[position].domain.clone();
        let (choice, term, is_stray) = self.typed(target, |terms| {
            let choice = value.choice(terms)?.clone();
            let (term, mut is_stray) = domain.encode(terms, &choice.first)?;
            if !choice.others.is_empty() {
                let (_, more) = domain.encode(terms, &choice.others)?;
                is_stray = terms.or([is_stray, more]);
            }
            Ok((choice, term, is_stray))
        })?;
        self.fault(target, "this variable can be given a value outside its type", is_stray);
        Ok((choice, term))
    }
}
