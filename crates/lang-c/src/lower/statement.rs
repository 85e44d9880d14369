//! Statements, and jumps between scopes.

use super::Lowering;
use super::storage::Location;
use crate::syntax::{Expression, Initializer, LabelId, Statement, VariableId};
use quod_code::{Fault, Instruction, Kind, Operand, Operation, Origin, Region};
use quod_lower::Label;

impl<'a> Lowering<'a> {
    pub(super) fn statements(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            let kept = self.out.temporaries();
            self.statement(statement);
            self.out.free(kept);
        }
    }

    fn label(&mut self, label: LabelId) -> Label {
        *self.frame.labels.entry(label).or_insert_with(|| self.out.label())
    }

    /// Jumps to `label`, or else out of the function.
    fn go_to(&mut self, label: Option<LabelId>) {
        let here = self.frame.scope;
        self.move_to(label.and_then(|label| self.unit.labels[label.0]));
        match label.map(|label| self.label(label)).or(self.frame.exit) {
            Some(target) => self.out.jump(target),
            None => self.out.abort(Fault::Undefined, "`longjmp` has found no running `setjmp`"),
        }
        self.frame.scope = here;
    }

    /// Adds what `then` adds, to be executed if `condition` is true.
    pub(super) fn when(
        &mut self,
        condition: Operand,
        remark: Option<&str>,
        then: impl FnOnce(&mut Self),
    ) {
        let (yes, no, remark) =
            (self.out.label(), self.out.label(), remark.map(|remark| self.out.text(remark)));
        self.out.branch(condition, yes, no, remark);
        self.out.bind(yes);
        then(self);
        self.out.bind(no);
    }

    fn statement(&mut self, statement: &'a Statement) {
        match statement {
            Statement::Expression(expression) => self.effect(expression),
            Statement::Declare(variable, size, initializer) => {
                self.declare(*variable, size.as_ref(), initializer.as_ref())
            }
            Statement::Block(scope, statements) => {
                let outer = self.frame.scope;
                self.move_to(Some(*scope));
                self.statements(statements);
                self.move_to(outer);
            }
            Statement::If(condition, then, otherwise) => {
                let [yes, no, end] = [(); 3].map(|()| self.out.label());
                self.test(condition, yes, no);
                for (label, statements) in [(yes, then), (no, otherwise)] {
                    self.out.bind(label);
                    self.statements(statements);
                    self.out.jump(end);
                }
                self.out.bind(end);
            }
            Statement::Label(label, at) => {
                let label = self.label(*label);
                self.at(*at);
                self.out.bind(label);
            }
            Statement::Goto(label) => self.go_to(Some(*label)),
            Statement::Switch(control, cases, default) => self.switch(control, cases, *default),
            Statement::Return(value, at) => {
                let given = value.as_ref().map(|value| (self.value(value), value.of_type));
                self.at(*at);
                match (given, self.frame.result) {
                    (Some((value, of_type)), Some(result)) if self.kind(of_type).is_some() => {
                        self.out.assign(result, value)
                    }
                    (Some((value, of_type)), Some(result)) => {
                        self.write(Location::Memory(result, None), of_type, value, None)
                    }
                    _ => self.leave_result_open(),
                }
                self.go_to(None);
            }
        }
    }

    fn declare(
        &mut self,
        variable: VariableId,
        size: Option<&'a Expression>,
        initializer: Option<&'a Initializer>,
    ) {
        let own = &self.unit.variables[variable.0];
        self.at(own.at);
        if !own.is_used {
            return initializer.into_iter().flatten().for_each(|(_, value)| self.effect(value));
        }
        match (self.location(variable), size, initializer) {
            (Location::Memory(address, _), Some(size), _) => {
                let size = self.value(size);
                self.out.emit(Instruction::Release { address, region: Region::Scope });
                self.allocate(variable, size);
            }
            (_, _, Some(parts)) => self.initialize(variable, parts),
            (Location::Register(target), ..) => {
                self.out.emit(Instruction::Havoc { target, origin: Origin::Indeterminate })
            }
            (Location::Memory(..), ..) => {}
        }
    }

    fn switch(
        &mut self,
        control: &'a Expression,
        cases: &[(u128, u128, LabelId)],
        default: LabelId,
    ) {
        let (value, text) = (self.value(control), self.tokens.quote(control.span));
        let kind = self.out.kind(value);
        self.at(control.span.0);
        for &(low, high, label) in
            cases.iter().filter(|case| kind.extend(case.0) <= kind.extend(case.1))
        {
            let kept = self.out.temporaries();
            let (hit, remark) = if low == high {
                (
                    self.out.with_constant(Operation::Equal, value, low),
                    format!("{text} == {}", kind.extend(low)),
                )
            } else {
                let unsigned = self.out.convert(value, Kind::unsigned(kind.bits()));
                let distance = self.out.with_constant(Operation::Subtract, unsigned, low);
                let remark =
                    format!("{} <= {text} && {text} <= {}", kind.extend(low), kind.extend(high));
                (
                    self.out.with_constant(Operation::LessEqual, distance, high.wrapping_sub(low)),
                    remark,
                )
            };
            self.when(hit, Some(&remark), |this| this.go_to(Some(label)));
            self.out.free(kept);
        }
        self.go_to(Some(default));
    }

    /// After a call: if a `longjmp` is under way, resumes at its `setjmp` or returns at once.
    pub(super) fn follow_long_jump(&mut self) {
        let Some((target, value)) = self.long_jump else { return };
        let jumping = self.out.convert(target, Kind::BOOL);
        self.when(jumping, None, |this| {
            for &(label, mark, result) in
                this.frame.body.into_iter().flat_map(|body| &body.resumptions)
            {
                let (Location::Memory(mark, _), Location::Register(result)) =
                    (this.location(mark), this.location(result))
                else {
                    unreachable!("only the mark has an address")
                };
                let (hit, null) = (
                    this.out.compute(Operation::Equal, &[target, mark]),
                    this.out.constant(Kind::Pointer, 0),
                );
                this.when(hit, None, |this| {
                    this.out.copy(target, null);
                    this.out.copy(result, value);
                    this.go_to(Some(label));
                });
            }
            this.go_to(None);
        });
    }
}
