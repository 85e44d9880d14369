//! Statements and constructs.

use super::declare::scalar;
use super::expression::failure;
use super::{Checked, Checker, unmodelled};
use crate::script::Span;
use crate::syntax::{Argument, Branches, Control, Phrase, Sentence, Term, Unit, Verb};
use crate::tree::{
    Action, Bound, Entity, Expression, Form, Holding, LabelId, Statement, Steps, Storage, Type,
};
use quod_base::{OrderedMap, Set};
use quod_code::{Ending, Fault};

/// The labels and constructs of the procedure that is being checked.
#[derive(Default)]
pub(super) struct Flow<'a> {
    count: usize,
    /// Each with its first use.
    labels: OrderedMap<u32, (LabelId, Span)>,
    constructs: Vec<Construct<'a>>,
}

struct Construct<'a> {
    name: Option<&'a str>,
    exit: LabelId,
    /// Only a loop has one.
    cycle: Option<LabelId>,
}

pub(super) fn statements(actions: impl IntoIterator<Item = Action>, span: Span) -> Vec<Statement> {
    actions.into_iter().map(|action| Statement { action, span }).collect()
}

pub(super) fn when(condition: Expression, action: Action) -> Action {
    let span = condition.span;
    Action::If(condition, statements([action], span), Vec::new())
}

pub(super) fn assertion_fails(why: &str, span: Span) -> Action {
    Action::Evaluate(failure(Fault::Assertion, why.into(), Type::None, span))
}

fn labels_in(sentences: &[Sentence], found: &mut Set<u32>) {
    for sentence in sentences {
        found.extend(sentence.label);
        match &sentence.verb {
            Verb::If(all) | Verb::Where(all) => all.iter().for_each(|own| labels_in(&own.1, found)),
            Verb::Select(_, all) => all.iter().for_each(|own| labels_in(&own.1, found)),
            Verb::Do(_, body)
            | Verb::While(_, body)
            | Verb::Concurrent(_, body)
            | Verb::Forall(_, body)
            | Verb::Associate(_, body) => labels_in(body, found),
            Verb::Block(unit) => labels_in(&unit.body, found),
            _ => {}
        }
    }
}

impl<'a> Checker<'a> {
    /// The statements of a procedure.
    pub(super) fn body(&mut self, sentences: &'a [Sentence]) -> Checked<Vec<Statement>> {
        let (body, mut defined) = (self.block(sentences)?, Set::default());
        labels_in(sentences, &mut defined);
        match self.flow.labels.iter().find(|own| !defined.contains(own.0)) {
            Some((label, &(_, span))) => self.refuse(span, format!("there is no label {label}")),
            None => Ok(body),
        }
    }

    fn fresh_label(&mut self) -> LabelId {
        self.flow.count += 1;
        LabelId(self.flow.count)
    }

    pub(super) fn label(&mut self, label: u32, span: Span) -> LabelId {
        let fresh = self.fresh_label();
        self.flow.labels.entry(label).or_insert((fresh, span)).0
    }

    fn block(&mut self, sentences: &'a [Sentence]) -> Checked<Vec<Statement>> {
        let mut all = Vec::new();
        for sentence in sentences {
            let span = sentence.span;
            let label = sentence.label.map(|label| Action::Label(self.label(label, span)));
            let is_loop =
                matches!(sentence.verb, Verb::Do(..) | Verb::While(..) | Verb::Concurrent(..));
            let exit = (is_loop || sentence.name.is_some()).then(|| self.fresh_label());
            let (name, cycle) = (sentence.name.as_deref(), is_loop.then(|| self.fresh_label()));
            self.flow.constructs.extend(exit.map(|exit| Construct { name, exit, cycle }));
            let actions = self.nested(span, |this| this.verb(&sentence.verb, span));
            self.flow.constructs.pop_if(|_| exit.is_some());
            all.extend(statements(label, span));
            all.extend(self.recover(actions.map(|own| statements(own, span)), span)?);
            all.extend(statements(exit.map(Action::Label), span));
        }
        Ok(all)
    }

    fn verb(&mut self, verb: &'a Verb, span: Span) -> Checked<Vec<Action>> {
        Ok(vec![match verb {
            Verb::Assign(target, value) => self.assignment(target, value, span)?,
            Verb::Point(pointer, target) => self.pointer_assignment(pointer, target)?,
            Verb::Call(callee) => return self.subroutine(callee),
            Verb::If(branches) => {
                return self.chain_of(branches, span, Self::condition, Action::If);
            }
            Verb::Where(branches) => return self.masked(branches, span),
            Verb::Select(selector, branches) => return self.select(selector, branches, span),
            Verb::Do(control, body) => Action::Do(self.steps(control)?, self.round(body, span)?),
            Verb::While(condition, body) => {
                let (head, condition) = (self.fresh_label(), condition.as_ref());
                let condition = condition.map(|own| self.condition(own)).transpose()?;
                let mut body = self.round(body, span)?;
                body.push(Statement { action: Action::Goto(head), span });
                let always = Expression::truth(true, span);
                let test = Action::If(condition.unwrap_or(always), body, Vec::new());
                return Ok(vec![Action::Label(head), test]);
            }
            Verb::Concurrent(ranges, body) => {
                return self.over(ranges, span, |this, _| this.round(body, span));
            }
            Verb::Forall(ranges, body) => return self.forall(ranges, body, span),
            Verb::Associate(names, body) => return self.associate(names, body, span),
            Verb::Block(unit) => self.inner_block(unit)?,
            &Verb::Goto(label) => Action::Goto(self.label(label, span)),
            Verb::Computed(labels, selector) => {
                let cases = labels.iter().zip(1..).map(|(&label, number)| ("==", number, label));
                return self.jumps(selector, cases, span);
            }
            Verb::BySign(selector, labels) => {
                let mut actions =
                    self.jumps(selector, [("<", 0, labels[0]), ("==", 0, labels[1])], span)?;
                actions.push(Action::Goto(self.label(labels[2], span)));
                return Ok(actions);
            }
            Verb::Exit(name) | Verb::Cycle(name) => {
                let found = self.flow.constructs.iter().rfind(|own| match name {
                    Some(name) => own.name == Some(name),
                    None => own.cycle.is_some(),
                });
                let is_exit = matches!(verb, Verb::Exit(_));
                match found.and_then(|own| if is_exit { Some(own.exit) } else { own.cycle }) {
                    Some(label) => Action::Goto(label),
                    None => return self.refuse(span, "this is not within such a construct"),
                }
            }
            Verb::Return => Action::Return,
            Verb::Stop(code) => {
                let code = code.as_ref().map(|code| self.expression(code)).transpose()?;
                return self.stop(code, span);
            }
            Verb::ErrorStop => assertion_fails("ERROR STOP is reached", span),
            Verb::Allocate(named, arguments) => {
                return self.allocate(named.as_deref(), arguments, span);
            }
            Verb::Deallocate(arguments) => return self.deallocate(arguments, span),
            Verb::Nullify(pointers) => {
                let null = Expression::scalar(Form::Null, Type::None, span);
                return pointers.iter().map(|own| self.point(&own.value, null.clone())).collect();
            }
            Verb::Transfer(keyword, specifiers, items) => {
                return self.transfer(keyword, specifiers, items, span);
            }
            Verb::Continue => return Ok(Vec::new()),
            Verb::Unmodelled(what) => return unmodelled(*what),
        }])
    }

    /// An exit status other than zero is a failed assertion.
    pub(super) fn stop(&mut self, code: Option<Expression>, span: Span) -> Checked<Vec<Action>> {
        let mut actions = Vec::new();
        if let Some(code) =
            code.filter(|own| matches!(own.of_type, Type::Integer(_)) && own.rank == 0)
        {
            let fails = self.compare("/=", code, 0)?;
            actions
                .push(when(fails, assertion_fails("the program stops with an error code", span)));
        }
        actions.push(Action::Stop(Ending::Exit));
        Ok(actions)
    }

    /// A comparison that no trace shows.
    pub(super) fn compare(
        &mut self,
        operator: &str,
        value: Expression,
        with: i128,
    ) -> Checked<Expression> {
        let span = Span { end: value.span.start, ..value.span };
        self.operator(operator, vec![value, Expression::number(with, Type::INTEGER, span)], span)
    }

    fn assignment(&mut self, target: &Phrase, value: &Phrase, span: Span) -> Checked<Action> {
        let (target, value) = (self.target(target)?, self.expression(value)?);
        let is_plain = !matches!(target.of_type, Type::Record(_))
            && super::expression::common(target.of_type, value.of_type).is_some();
        if !is_plain
            && let Some(call) =
                self.defined_operation("=", vec![target.clone(), value.clone()], span)?
        {
            return Ok(Action::Evaluate(call));
        } else if let Type::Record(record) = target.of_type {
            self.demand_plain_parts(record, &mut Set::default())?;
        }
        self.forget(&target);
        self.intrinsic_assignment(target, value)
    }

    /// An assignment of a record calls the assignments that are bound to its components.
    fn demand_plain_parts(&mut self, record: usize, seen: &mut Set<usize>) -> Checked<()> {
        for position in 0..self.program.records[record].components.len() {
            let entity = &self.program.records[record].components[position].entity;
            if let (Type::Record(inner), false) =
                (entity.of_type, entity.holding == Holding::Pointer)
                && seen.insert(inner)
            {
                if !self.bound_procedures(Type::Record(inner), "=")?.is_empty() {
                    return unmodelled("a component with an assignment of its own");
                }
                self.demand_plain_parts(inner, seen)?;
            }
        }
        Ok(())
    }

    /// Refuses an array that has another rank.
    pub(super) fn demand_rank(&self, value: &Expression, rank: usize) -> Checked<()> {
        if value.rank > 0 && value.rank != rank {
            return self
                .refuse(value.span, format!("this has {} dimensions, not {rank}", value.rank));
        }
        Ok(())
    }

    pub(super) fn intrinsic_assignment(
        &self,
        target: Expression,
        value: Expression,
    ) -> Checked<Action> {
        self.demand_rank(&value, target.rank)?;
        let value = self.convert(value, target.of_type)?;
        Ok(Action::Assign(target, value))
    }

    /// Branches as constructs that nest, each in the alternative of the one before.
    fn chain_of<T>(
        &mut self,
        branches: &'a [(Option<T>, Vec<Sentence>)],
        span: Span,
        mut test: impl FnMut(&mut Self, &T) -> Checked<Expression>,
        make: fn(Expression, Vec<Statement>, Vec<Statement>) -> Action,
    ) -> Checked<Vec<Action>> {
        let (mut tested, mut rest) = (Vec::new(), Vec::new());
        for (selector, body) in branches {
            match selector {
                Some(selector) => tested.push((test(self, selector)?, self.block(body)?)),
                None => rest = self.block(body)?,
            }
        }
        for (condition, body) in tested.into_iter().rev() {
            let span = condition.span;
            rest = vec![Statement { action: make(condition, body, rest), span }];
        }
        let always = Expression::truth(true, span);
        Ok(vec![match rest.pop_if(|_| branches.iter().any(|own| own.0.is_some())) {
            Some(first) => first.action,
            None => Action::If(always, rest, Vec::new()),
        }])
    }

    fn masked(&mut self, branches: &'a Branches<Phrase>, span: Span) -> Checked<Vec<Action>> {
        let mask = |this: &mut Self, phrase: &Phrase| match this.expression(phrase)? {
            mask @ Expression { of_type: Type::Logical(_), rank: 1.., .. } => Ok(mask),
            _ => this.refuse(phrase.span, "expected an array of logical values"),
        };
        let actions = self.chain_of(branches, span, mask, Action::Where)?;
        let Action::Where(mask, then, otherwise) = &actions[0] else { unreachable!("a mask") };
        let mut open: Vec<&Statement> = then.iter().chain(otherwise).collect();
        while let Some(statement) = open.pop() {
            match &statement.action {
                Action::Assign(own, _) if own.rank == mask.rank => {}
                Action::Where(own, then, otherwise) if own.rank == mask.rank => {
                    open.extend(then.iter().chain(otherwise))
                }
                Action::Label(_) | Action::Evaluate(Expression { form: Form::Fail(..), .. }) => {}
                _ => return unmodelled("this kind of statement under WHERE"),
            }
        }
        Ok(actions)
    }

    /// A new variable that can take the value of `model`.
    fn holder(&mut self, name: &str, model: &Expression) -> Expression {
        let entity = scalar(name, model.of_type, model.span);
        if model.rank == 0 && model.of_type.kind().is_some() && name.is_empty() {
            return self.helper_variable(entity, Storage::Counter);
        }
        let is_fixed = model.rank == 0 && model.of_type != Type::Character;
        let entity = Entity {
            bounds: vec![Bound::default(); model.rank],
            holding: if is_fixed { Holding::Direct } else { Holding::Allocatable },
            ..entity
        };
        // It lasts as long as the procedure, even within a BLOCK.
        let own = self.scopes[self.scope].procedure;
        let scope = self.scopes.iter().position(|scope| scope.procedure == own).expect("a scope");
        self.within(scope, |this| this.helper_variable(entity, Storage::Local))
    }

    /// A variable with the value of `phrase`, and the action that sets it.
    fn held(&mut self, phrase: &Phrase) -> Checked<(Expression, Action)> {
        let value = self.expression(phrase)?;
        if value.rank > 0 {
            return self.refuse(phrase.span, "expected a scalar, not an array");
        }
        let holder = self.holder("", &value);
        Ok((holder.clone(), Action::Assign(holder, value)))
    }

    fn jumps(
        &mut self,
        selector: &Phrase,
        cases: impl IntoIterator<Item = (&'static str, i128, u32)>,
        span: Span,
    ) -> Checked<Vec<Action>> {
        let (value, set) = self.held(selector)?;
        let jump = |(operator, number, label)| {
            let test = self.compare(operator, value.clone(), number)?;
            Ok(when(test, Action::Goto(self.label(label, span))))
        };
        [Ok(set)].into_iter().chain(cases.into_iter().map(jump)).collect()
    }

    fn select(
        &mut self,
        selector: &Phrase,
        branches: &'a Branches<Vec<Argument>>,
        span: Span,
    ) -> Checked<Vec<Action>> {
        let (value, set) = self.held(selector)?;
        let equal = if let Type::Logical(_) = value.of_type { ".eqv." } else { "==" };
        let test = |this: &mut Self, cases: &Vec<Argument>| {
            let mut whole = Expression::truth(false, span);
            for (position, Argument { value: case, .. }) in cases.iter().enumerate() {
                let span = Span { end: case.span.start, ..case.span };
                let sides = match &case.term {
                    Term::Range(ends) => vec![(">=", ends[0].as_ref()), ("<=", ends[1].as_ref())],
                    _ => vec![(equal, Some(case))],
                };
                let mut hit = None;
                for (operator, limit) in sides.into_iter().filter_map(|own| Some((own.0, own.1?))) {
                    let operands = vec![value.clone(), this.expression(limit)?];
                    let own = this.operator(operator, operands, span)?;
                    hit = Some(match hit {
                        Some(first) => this.operator(".and.", vec![first, own], span)?,
                        None => own,
                    });
                }
                let Some(hit) = hit.filter(|own| own.rank == 0) else {
                    return this.refuse(case.span, "expected a value or a range");
                };
                whole = if position == 0 {
                    hit
                } else {
                    this.operator(".or.", vec![whole, hit], span)?
                };
            }
            Ok(whole)
        };
        Ok([set].into_iter().chain(self.chain_of(branches, span, test, Action::If)?).collect())
    }

    pub(super) fn steps(&mut self, control: &Control) -> Checked<Box<Steps>> {
        let variable = self.target(&control.variable)?;
        if !matches!(variable.of_type, Type::Integer(_)) || variable.rank > 0 {
            return unmodelled("a loop whose variable is no integer");
        }
        Ok(Box::new(Steps { limits: self.limits(control, variable.of_type)?, variable }))
    }

    /// The body of the innermost loop.
    fn round(&mut self, body: &'a [Sentence], span: Span) -> Checked<Vec<Statement>> {
        let cycle = self.flow.constructs.last().and_then(|own| own.cycle).expect("a loop");
        let mut body = self.block(body)?;
        body.push(Statement { action: Action::Label(cycle), span });
        Ok(body)
    }

    /// Loops over `ranges`. `body` is given their mask.
    fn over(
        &mut self,
        ranges: &[Argument],
        span: Span,
        body: impl FnOnce(&mut Self, Option<&Expression>) -> Checked<Vec<Statement>>,
    ) -> Checked<Vec<Action>> {
        let (mut actions, mut loops, mut names, mut mask) =
            (Vec::new(), Vec::new(), Vec::new(), None);
        for Argument { keyword, value } in ranges {
            let (Some(name), Term::Range(parts)) = (keyword, &value.term) else {
                mask = Some(value);
                continue;
            };
            let [Some(first), Some(last), step] = (**parts).clone() else {
                return self.refuse(value.span, "this range needs both bounds");
            };
            let (variable, control) =
                (self.counter(name, span)?, Control { variable: value.clone(), first, last, step });
            let limits =
                self.limits(&control, variable.of_type)?.map(|limit| match self.folded(limit) {
                    known if known.integer().is_some() => known,
                    limit => {
                        let holder = self.holder("", &limit);
                        actions.push(Action::Assign(holder.clone(), limit));
                        holder
                    }
                });
            names.push((name.clone(), variable.clone()));
            loops.push(Box::new(Steps { variable, limits }));
        }
        let mut body = self.binding(names, |this| {
            let mask = mask.map(|mask| this.condition(mask)).transpose()?;
            let body = body(this, mask.as_ref())?;
            Ok(match mask {
                Some(mask) => statements([Action::If(mask, body, Vec::new())], span),
                None => body,
            })
        })?;
        for steps in loops {
            body = statements([Action::Do(steps, body)], span);
        }
        Ok(actions.into_iter().chain(body.into_iter().map(|own| own.action)).collect())
    }

    /// Each assignment gets loops of its own. One that reads what it sets, sets a copy.
    fn forall(
        &mut self,
        ranges: &[Argument],
        body: &'a [Sentence],
        span: Span,
    ) -> Checked<Vec<Action>> {
        let mut actions = Vec::new();
        for sentence in body.iter().filter(|own| !matches!(own.verb, Verb::Continue)) {
            let mut copied = None;
            let loops = self.over(ranges, span, |this, mask| {
                let Some(Action::Assign(mut target, value)) =
                    this.verb(&sentence.verb, span)?.pop()
                else {
                    return unmodelled("this kind of statement under FORALL");
                };
                let root = target.root().expect("a variable");
                let names_root =
                    |own: &Expression| matches!(own.form, Form::Variable(id) if id == root);
                let mentions = std::cell::Cell::new(0);
                target
                    .any(&|own| mentions.replace(mentions.get() + u32::from(names_root(own))) > 1);
                let steers = mask.is_some_and(|mask| this.program.overlaps(&target, mask));
                let is_mentioned = |own: &Argument| {
                    let name = this.program.variable(root).entity.name.as_bytes();
                    this.script.slice(own.value.span).windows(name.len()).any(|part| part == name)
                };
                let limits_change =
                    ranges.iter().any(|own| own.keyword.is_some() && is_mentioned(own));
                if body.len() > 1 && (steers || limits_change) {
                    return unmodelled("a FORALL that changes its own mask or bounds");
                } else if steers || mentions.get() > 1 || this.program.overlaps(&target, &value) {
                    let whole = this.whole_variable(root, target.span);
                    let is_pointed = |own| this.program.holding(own) == Some(Holding::Pointer);
                    if target.wholes().any(is_pointed) {
                        return unmodelled("a FORALL that reads what it sets through a pointer");
                    }
                    let copy =
                        this.holder(&this.program.variable(root).entity.name.clone(), &whole);
                    *root_of(&mut target) = copy.clone();
                    copied = Some((whole, copy));
                }
                Ok(statements([Action::Assign(target, value)], sentence.span))
            })?;
            actions.extend(copied.clone().map(|(whole, copy)| Action::Assign(copy, whole)));
            actions.extend(loops);
            actions.extend(copied.map(|(whole, copy)| Action::Assign(whole, copy)));
        }
        Ok(actions)
    }

    fn associate(
        &mut self,
        names: &[Argument],
        body: &'a [Sentence],
        span: Span,
    ) -> Checked<Vec<Action>> {
        let (mut actions, mut aliases, mut bindings) = (Vec::new(), Vec::new(), Vec::new());
        for Argument { keyword, value } in names {
            let Some(name) = keyword else { return self.refuse(value.span, "expected `NAME =>`") };
            let value = self.expression(value)?;
            let Some(root) = value.root().filter(|_| !value.is_scattered()) else {
                let holder = self.holder(name, &value);
                actions.push(Action::Assign(holder.clone(), value));
                bindings.push((name.clone(), holder));
                continue;
            };
            let usage = &mut self.program.variables[root.0].usage;
            (usage.is_aliased, usage.is_assigned) = (true, true);
            let entity = Entity {
                bounds: vec![Bound::default(); value.rank],
                holding: if value.rank > 0 { Holding::AssumedShape } else { Holding::Direct },
                ..scalar(name, value.of_type, value.span)
            };
            let alias = self.helper_variable(entity, Storage::Alias);
            aliases.push((alias.root().expect("a variable"), value));
            bindings.push((name.clone(), alias));
        }
        let mut body = self.binding(bindings, |this| this.block(body))?;
        for (alias, value) in aliases.into_iter().rev() {
            body = statements([Action::Associate(alias, value, body)], span);
        }
        actions.push(Action::Block(Vec::new(), body));
        Ok(actions)
    }

    fn inner_block(&mut self, unit: &'a Unit) -> Checked<Action> {
        let scope = self.add_scope(unit, Some(self.scope), self.scopes[self.scope].procedure);
        let body =
            self.open(scope).and_then(|()| self.within(scope, |this| this.block(&unit.body)))?;
        let own = self.scopes[scope].symbols.values().filter_map(|symbol| match symbol {
            Ok(super::names::Symbol::Variable(variable)) => Some(*variable),
            _ => None,
        });
        let mut variables: Vec<_> = own.collect();
        variables.sort_by_key(|variable| variable.0);
        Ok(Action::Block(variables, body))
    }
}

fn root_of(designator: &mut Expression) -> &mut Expression {
    match designator.form {
        Form::Component(ref mut whole, _)
        | Form::Part(ref mut whole, _)
        | Form::Index(ref mut whole, _)
        | Form::Substring(ref mut whole, _) => root_of(whole),
        _ => designator,
    }
}
