//! Random programs over a few small integers, with a program counter.

use super::explicit::INTEGERS;
use fastrand::Rng;
use quod::model::{Action, Safety, System, Variable};
use quod::term::{NumberOp, Sort, Term, Terms};
use std::sync::Arc;

struct Generator<'a> {
    random: Rng,
    terms: &'a mut Terms,
    leaves: Vec<Term>,
}

impl Generator<'_> {
    fn constant(&mut self) -> Term {
        self.terms.int(self.random.i8(INTEGERS))
    }

    fn number(&mut self, depth: usize) -> Term {
        let leaf = self.leaves[self.random.usize(..self.leaves.len())];
        let Some(below) = depth.checked_sub(1) else { return leaf };
        let (op, other) = match self.random.u8(..12) {
            0 | 1 => return leaf,
            2 => return self.constant(),
            3 => {
                let (condition, other) = (self.formula(below), self.number(below));
                return self.terms.ite(condition, leaf, other);
            }
            4 => (NumberOp::Modulo, self.constant()),
            5 => (NumberOp::Divide, self.constant()),
            6 => (NumberOp::Multiply, self.constant()),
            7 | 8 => (NumberOp::Add, self.number(below)),
            _ => (NumberOp::Add, self.terms.int(if self.random.bool() { 1 } else { -1 })),
        };
        self.terms.apply(op, &[leaf, other])
    }

    fn formula(&mut self, depth: usize) -> Term {
        let (left, right) = (self.number(0), self.number(depth + 1));
        let atom = match self.random.bool() {
            true => self.terms.equal(left, right),
            false => self.terms.apply(NumberOp::LessEqual, &[left, right]),
        };
        self.terms.signed(atom, self.random.u8(..3) > 0)
    }
}

/// The safety question of this seed. Constraints keep every integer within [`INTEGERS`].
pub fn safety(seed: u64, terms: &mut Terms) -> Safety {
    let [counter, x, y, input] =
        ["counter", "x", "y", "i"].map(|name| terms.variable(name, Sort::Int));
    let mut system = System { inputs: vec![input], ..System::default() };
    let [least, greatest] = [INTEGERS.start(), INTEGERS.end()].map(|&bound| terms.int(bound));
    for term in [counter, x, y, input] {
        let bounds = [[least, term], [term, greatest]];
        system.constraints.extend(bounds.map(|pair| terms.apply(NumberOp::LessEqual, &pair)));
    }
    let places = [0, 1, 2].map(|place| terms.int(place));
    let mut generator =
        Generator { random: Rng::with_seed(seed), terms, leaves: vec![x, y, x, y, input] };
    system.variables.push(Variable { term: counter, initial: Some(places[0]) });
    for term in [x, y] {
        let initial = (generator.random.u8(..5) > 0).then(|| generator.constant());
        system.variables.push(Variable { term, initial });
    }
    system.init.extend((generator.random.u8(..5) == 0).then(|| generator.formula(0)));
    for number in 0..generator.random.usize(2..=5) {
        let mut guard = vec![generator.terms.equal(counter, places[number % 3])];
        guard.extend((generator.random.u8(..3) == 0).then(|| generator.formula(0)));
        let [then, otherwise] = [(); 2].map(|()| places[generator.random.usize(..3)]);
        let condition = generator.formula(0);
        let mut updates = vec![(counter, generator.terms.ite(condition, then, otherwise))];
        for variable in [x, y] {
            updates.extend(generator.random.bool().then(|| (variable, generator.number(2))));
        }
        system.actions.push(Action {
            label: format!("a{number}"),
            guard: generator.terms.and(guard),
            updates,
        });
    }
    let mut bad = vec![generator.formula(0), generator.formula(0)];
    bad.extend(generator.random.bool().then(|| generator.terms.equal(counter, places[2])));
    Safety { system: Arc::new(system), bad: terms.and(bad) }
}
