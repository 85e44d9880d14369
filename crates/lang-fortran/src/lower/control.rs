//! Branches, counted loops and checks, and arithmetic on sizes and subscripts.

use super::Lowering;
use quod_code::{Fault, Kind, Operand, Operation};

impl Lowering<'_> {
    pub(super) fn offset(&mut self, number: impl Into<i128>) -> Operand {
        self.out.constant(Kind::OFFSET, number.into() as u128)
    }

    pub(super) fn known(&self, operand: Operand) -> Option<i128> {
        self.out.code.constant(operand).map(|bits| self.out.kind(operand).extend(bits))
    }

    pub(super) fn plus(&mut self, left: Operand, right: Operand) -> Operand {
        match (self.known(left), self.known(right)) {
            (_, Some(0)) => left,
            (Some(0), _) => right,
            _ => self.out.compute(Operation::Add, &[left, right]),
        }
    }

    pub(super) fn minus(&mut self, left: Operand, right: Operand) -> Operand {
        match self.known(right) {
            Some(0) => left,
            _ if left == right => self.offset(0),
            _ => self.out.compute(Operation::Subtract, &[left, right]),
        }
    }

    pub(super) fn times(&mut self, left: Operand, right: Operand) -> Operand {
        let is_one = self.known(left) == Some(1);
        if is_one { right } else { self.out.compute(Operation::Multiply, &[left, right]) }
    }

    pub(super) fn product(&mut self, factors: &[Operand]) -> Operand {
        let one = self.offset(1);
        factors.iter().fold(one, |product, &factor| self.times(product, factor))
    }

    /// `value`, or zero if it is negative.
    pub(super) fn clamped(&mut self, value: Operand) -> Operand {
        let zero = self.offset(0);
        self.out.extreme(true, value, zero)
    }

    /// How many numbers there are from `first` to `last`.
    pub(super) fn count_between(&mut self, first: Operand, last: Operand) -> Operand {
        let one = self.offset(1);
        if first == last {
            return one;
        }
        let before = self.minus(first, one);
        let count = self.minus(last, before);
        self.clamped(count)
    }

    /// How many rounds a loop with these limits takes.
    pub(super) fn rounds(&mut self, [first, last, step]: [Operand; 3]) -> Operand {
        if self.known(step) == Some(1) {
            return self.count_between(first, last);
        }
        self.require_step(step);
        let distance = self.minus(last, first);
        let distance = self.plus(distance, step);
        let count = self.out.compute(Operation::Divide, &[distance, step]);
        self.clamped(count)
    }

    pub(super) fn require_step(&mut self, step: Operand) {
        let moves = self.out.convert(step, Kind::BOOL);
        self.require(moves, Fault::Undefined, || "the step is zero".into());
    }

    /// `pointer` moved by `count` times `stride` bytes.
    pub(super) fn advance(&mut self, pointer: Operand, count: Operand, stride: Operand) -> Operand {
        self.out.compute(Operation::Advance, &[pointer, count, stride])
    }

    pub(super) fn either(&mut self, one: Operand, other: Operand) -> Operand {
        match (self.known(one), self.known(other)) {
            (Some(0), _) | (_, Some(1)) => other,
            (Some(1), _) | (_, Some(0)) => one,
            _ => self.out.compute(Operation::Or, &[one, other]),
        }
    }

    pub(super) fn both(&mut self, one: Operand, other: Operand) -> Operand {
        match (self.known(one), self.known(other)) {
            (Some(1), _) | (_, Some(0)) => other,
            (Some(0), _) | (_, Some(1)) => one,
            _ => self.out.compute(Operation::And, &[one, other]),
        }
    }

    /// Whether each operand of one list equals its partner in the other.
    pub(super) fn all_equal(&mut self, one: &[Operand], other: &[Operand]) -> Operand {
        let mut all = self.out.constant(Kind::BOOL, 1);
        for (&one, &other) in one.iter().zip(other).filter(|pair| pair.0 != pair.1) {
            let own = self.out.compute(Operation::Equal, &[one, other]);
            all = self.both(all, own);
        }
        all
    }

    /// A temporary that holds `value` at first, and that may be set again.
    pub(super) fn variable_with(&mut self, value: Operand) -> Operand {
        let register = self.out.temporary(self.out.kind(value));
        self.out.copy(register, value);
        register
    }

    pub(super) fn fail(&mut self, fault: Fault, why: &str) {
        self.has_failed = true;
        self.out.abort(fault, why);
    }

    /// Ends the runs in which `condition` is false.
    pub(super) fn require(
        &mut self,
        condition: Operand,
        fault: Fault,
        why: impl FnOnce() -> String,
    ) {
        match self.known(condition) {
            Some(0) => self.fail(fault, &why()),
            Some(_) => {}
            None => self.choose(condition, |_| {}, |this| this.out.abort(fault, &why())),
        }
    }

    /// Adds what `add` adds, and then ends the life of the temporary objects that it has made.
    pub(super) fn cleanly<T>(&mut self, add: impl FnOnce(&mut Self) -> T) -> T {
        let kept = self.frame.pending.len();
        let result = add(self);
        for (view, of_type) in self.frame.pending.split_off(kept).into_iter().rev() {
            self.release(&view, of_type);
        }
        result
    }

    /// Like [`Self::cleanly`], for instructions whose temporaries are not needed later.
    pub(super) fn briefly(&mut self, add: impl FnOnce(&mut Self)) {
        let kept = self.out.temporaries();
        self.cleanly(add);
        self.out.free(kept);
    }

    pub(super) fn choose(
        &mut self,
        condition: Operand,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        match self.known(condition) {
            Some(0) => return self.briefly(otherwise),
            Some(_) => return self.briefly(then),
            None => {}
        }
        let [yes, no, end] = [(); 3].map(|()| self.out.label());
        self.out.branch(condition, yes, no, None);
        self.out.bind(yes);
        self.briefly(then);
        self.out.jump(end);
        self.out.bind(no);
        self.briefly(otherwise);
        self.out.bind(end);
    }

    pub(super) fn when(&mut self, condition: Operand, then: impl FnOnce(&mut Self)) {
        self.choose(condition, then, |_| {});
    }

    /// Does `body` for each position in an array of these extents, the first one running fastest.
    /// Positions count from zero.
    pub(super) fn each(
        &mut self,
        extents: &[Operand],
        body: &mut dyn FnMut(&mut Self, &[Operand]),
    ) {
        let (kept, zero) = (self.out.temporaries(), self.offset(0));
        let mut loops = Vec::new();
        for &extent in extents.iter().rev() {
            let (counter, [head, inside, end]) =
                (self.variable_with(zero), [(); 3].map(|()| self.out.label()));
            self.out.bind(head);
            let goes_on = self.out.compute(Operation::Less, &[counter, extent]);
            self.out.branch(goes_on, inside, end, None);
            self.out.bind(inside);
            loops.insert(0, (counter, head, end));
        }
        let position: Vec<Operand> = loops.iter().map(|own| own.0).collect();
        self.briefly(|this| body(this, &position));
        for (counter, head, end) in loops {
            self.increase(counter);
            self.out.jump(head);
            self.out.bind(end);
        }
        self.out.free(kept);
    }

    pub(super) fn increase(&mut self, counter: Operand) {
        let next = self.out.with_constant(Operation::Add, counter, 1);
        self.out.assign(counter, next);
    }
}
