//! Statements.

use super::Lowering;
use super::array::Array;
use super::value::Value;
use crate::tree::{
    Action, Expression, Form, Function, LabelId, Statement, Steps, Storage, Supply, Type,
    VariableId,
};
use quod_base::Set;
use quod_code::{Fault, Instruction, Kind, Operation};
use quod_lower::Label;

fn labels_in(statements: &[Statement], found: &mut Set<LabelId>) {
    for statement in statements {
        match &statement.action {
            Action::Label(label) => _ = found.insert(*label),
            Action::If(_, then, otherwise) => {
                [then, otherwise].iter().for_each(|own| labels_in(own, found))
            }
            Action::Do(_, body) | Action::Block(_, body) | Action::Associate(_, _, body) => {
                labels_in(body, found)
            }
            _ => {}
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn statements(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            self.at(statement.span);
            self.briefly(|this| this.action(&statement.action));
        }
    }

    fn label(&mut self, label: LabelId) -> Label {
        *self.frame.labels.entry(label).or_insert_with(|| self.out.label())
    }

    /// Ends the variables of the blocks that a jump to `label`, or else a return, leaves.
    fn leave(&mut self, label: Option<LabelId>) {
        let blocks = self.frame.blocks.iter().rev();
        let left = blocks.take_while(|own| label.is_none_or(|label| !own.1.contains(&label)));
        left.map(|own| own.0).collect::<Vec<_>>().into_iter().for_each(|own| self.end_block(own));
    }

    fn locals(&self, variables: &[VariableId]) -> Vec<VariableId> {
        variables
            .iter()
            .copied()
            .filter(|&own| self.program.variable(own).storage == Storage::Local)
            .collect()
    }

    fn end_block(&mut self, variables: &[VariableId]) {
        self.locals(variables).into_iter().rev().for_each(|own| self.destroy(own));
    }

    fn action(&mut self, action: &'a Action) {
        match action {
            Action::Assign(target, value) => self.assign(target, value, None),
            Action::Point(pointer, target, bounds) => {
                let slot = self.slot(pointer);
                self.point(slot, target, bounds);
            }
            Action::Evaluate(value) => self.evaluate(value),
            Action::Repeat(target, start, count, value) => {
                self.repeat(target, *start, *count, value)
            }
            Action::Initialize(variable) => {
                let entity = &self.program.variable(*variable).entity;
                if let (Type::Record(_), false) = (entity.of_type, entity.is_indirect())
                    && let Value::Stored(view) = self.home(*variable)
                {
                    self.initialize(&view, entity.of_type);
                }
            }
            Action::If(condition, then, otherwise) => {
                let (kept, [yes, no, end]) =
                    (self.out.temporaries(), [(); 3].map(|()| self.out.label()));
                let (truth, remark) =
                    (self.cleanly(|this| this.number(condition)), self.remark(condition.span));
                self.out.branch(truth, yes, no, remark);
                self.out.free(kept);
                for (label, statements) in [(yes, then), (no, otherwise)] {
                    self.out.bind(label);
                    self.statements(statements);
                    self.out.jump(end);
                }
                self.out.bind(end);
            }
            Action::Where(mask, then, otherwise) => self.masked(mask, [then, otherwise], None),
            Action::Do(steps, body) => self.repetition(steps, &mut |this| this.statements(body)),
            Action::Block(variables, body) => {
                let mut labels = Set::default();
                labels_in(body, &mut labels);
                self.locals(variables)
                    .into_iter()
                    .for_each(|own| self.briefly(|this| _ = this.create(own)));
                self.frame.blocks.push((variables, labels));
                self.statements(body);
                self.frame.blocks.pop();
                self.end_block(variables);
            }
            Action::Associate(alias, value, body) => {
                self.briefly(|this| {
                    let view = this.view(value);
                    this.settle_in(*alias, view);
                });
                self.statements(body);
            }
            Action::Label(label) => {
                let target = self.label(*label);
                if self.frame.bound.insert(*label) {
                    self.out.bind(target);
                }
            }
            Action::Goto(label) => {
                self.leave(Some(*label));
                let target = self.label(*label);
                self.out.jump(target);
            }
            Action::Return => {
                self.leave(None);
                self.out.jump(self.frame.exit.expect("a procedure"));
            }
            Action::Stop(ending) => self.out.emit(Instruction::Stop(*ending)),
            Action::Assume(condition) => {
                let truth = self.number(condition);
                self.out.assume(truth);
            }
            Action::Allocate(own) => self.allocation(own),
            Action::Deallocate(target) => self.deallocation(target),
            Action::Move(from, to) => self.move_allocation(from, to),
            Action::Input(target, supply) => {
                let place = self.designate(target);
                self.input(&place, target.of_type, supply);
            }
            &Action::Format { text, writes } => {
                let own = self.program.variable(text);
                let matters = if writes { own.usage.reads > 0 } else { own.usage.is_assigned };
                if matters || own.storage == Storage::Dummy || own.usage.is_aliased {
                    self.fail(Fault::Unmodelled, "the conversion of text by READ or WRITE");
                }
            }
        }
    }

    pub(super) fn input(&mut self, target: &Value<'a>, of_type: Type, supply: &Supply) {
        let Value::Stored(view) = target else {
            return self.set_arbitrary(target, of_type, supply);
        };
        let extents = self.extents(view);
        self.each(&extents, &mut |this, position| {
            let place = Value::Stored(this.element(view, position));
            this.set_arbitrary(&place, of_type, supply);
        });
    }

    /// Computes a value and drops it. Of elements in memory, it is enough to read the first.
    fn evaluate(&mut self, value: &'a Expression) {
        match &value.form {
            Form::Text(_) => return,
            Form::Elemental(Function::Concatenate, parts) if value.rank == 0 => {
                return parts.iter().for_each(|part| self.evaluate(part));
            }
            _ => {}
        }
        let array = self.array(value);
        match &array.view {
            Some(view) if value.root().is_some() && !value.is_scattered() => {
                let (size, remark) = (self.total_size(view), self.remark(value.span));
                let has_bytes = self.out.convert(size, Kind::BOOL);
                let kind = value
                    .of_type
                    .kind()
                    .map_or(Kind::BYTE, |_| super::value::stored_kind(value.of_type));
                if !matches!(value.of_type, Type::Record(_)) {
                    self.when(has_bytes, |this| _ = this.out.load(kind, view.base, remark));
                }
            }
            _ => self.each(&array.extents, &mut |this, position| _ = array.at(this, position)),
        }
    }

    /// Does the assignments of each branch where `outer` holds, and `mask` does or does not.
    fn masked(
        &mut self,
        mask: &'a Expression,
        branches: [&'a Vec<Statement>; 2],
        outer: Option<&Array<'a>>,
    ) {
        let (array, of_type) = (self.array(mask), mask.of_type);
        let size = self.size_of(of_type);
        let truths = self.temporary(of_type, size, &array.extents);
        self.fill(&truths, &array, of_type, outer);
        let truths = self.over(truths);
        for (statements, wanted) in branches.into_iter().zip([1, 0]) {
            let (truths, outer) = (truths.clone(), outer.cloned());
            let own = Array::new(truths.extents.clone(), of_type, move |this, position| {
                let is_open = this.is_chosen(outer.as_ref(), position);
                let is_chosen = this.variable_with(is_open);
                this.when(is_open, |this| {
                    let truth = truths.at(this, position);
                    let truth = this.load(&truth, of_type);
                    let is_wanted = this.out.with_constant(Operation::Equal, truth, wanted);
                    this.out.copy(is_chosen, is_wanted);
                });
                Value::Number(is_chosen)
            });
            for statement in statements {
                self.at(statement.span);
                self.briefly(|this| match &statement.action {
                    Action::Assign(target, value) => this.assign(target, value, Some(&own)),
                    Action::Where(mask, then, otherwise) => {
                        this.masked(mask, [then, otherwise], Some(&own))
                    }
                    other => this.action(other),
                });
            }
        }
    }

    /// A `DO` loop. Its variable passes the last value, and that may overflow.
    pub(super) fn repetition(&mut self, steps: &'a Steps, body: &mut dyn FnMut(&mut Self)) {
        let (of_type, place) = (steps.variable.of_type, self.out.place);
        let [first, last, step] = self.cleanly(|this| {
            steps.limits.each_ref().map(|limit| {
                let limit = this.number(limit);
                this.out.keep(limit)
            })
        });
        self.require_step(step);
        let (variable, falls) = (self.designate(&steps.variable), self.out.is_negative(step));
        let [head, inside, end] = [(); 3].map(|()| self.out.label());
        self.store(&variable, &Value::Number(first), of_type);
        self.out.bind(head);
        self.briefly(|this| {
            let now = this.load(&variable, of_type);
            let sides = [this.out.select(falls, last, now), this.out.select(falls, now, last)];
            let goes_on = this.out.compute(Operation::LessEqual, &sides);
            this.out.branch(goes_on, inside, end, None);
        });
        self.out.bind(inside);
        self.briefly(body);
        self.out.place = place;
        let now = self.load(&variable, of_type);
        let next = self.basic(Operation::Add, &[now, step]);
        match variable {
            Value::Number(register) => self.out.assign(register, next),
            _ => self.store(&variable, &Value::Number(next), of_type),
        }
        self.out.jump(head);
        self.out.bind(end);
    }
}
