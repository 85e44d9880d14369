//! Random systems that are small enough to search state by state.

use fastrand::Rng;
use quod::model::{Action, Safety, System, Variable};
use quod::term::{BitsOp, Op, Sort, Term, Terms, Value};
use std::sync::Arc;

const WORD: Sort = Sort::Bits(2);

/// Builds random terms over `leaves`.
pub struct Generator<'a> {
    pub random: Rng,
    pub terms: &'a mut Terms,
    pub leaves: Vec<Term>,
}

impl Generator<'_> {
    fn constant(&mut self, sort: Sort) -> Term {
        let values: Vec<Value> = Value::all(sort).collect();
        self.terms.constant(self.random.choice(values).unwrap())
    }

    pub fn term(&mut self, sort: Sort, depth: usize) -> Term {
        if depth == 0 || self.random.u8(..6) == 0 {
            let fitting: Vec<Term> =
                self.leaves.iter().copied().filter(|&leaf| self.terms.sort(leaf) == sort).collect();
            return self
                .random
                .choice(fitting)
                .filter(|_| self.random.u8(..4) > 0)
                .unwrap_or_else(|| self.constant(sort));
        }
        let memory = Sort::array(Sort::Bool, WORD);
        let (op, sorts): (Op, Vec<Sort>) = match (sort, self.random.u8(..8)) {
            (_, 0) => (Op::Ite, vec![Sort::Bool, sort, sort]),
            (Sort::Bool, 1) => (Op::Not, vec![sort]),
            (Sort::Bool, 2 | 3) => (Op::And, vec![sort; 2]),
            (Sort::Bool, 4) => (Op::Or, vec![sort; 2]),
            (Sort::Bool, 5) => (BitsOp::UnsignedLess.into(), vec![WORD; 2]),
            (Sort::Bool, _) => (Op::Equal, vec![if self.random.bool() { WORD } else { sort }; 2]),
            (WORD, 1) => (Op::Select, vec![memory, Sort::Bool]),
            (WORD, 2..=4) => (BitsOp::Add.into(), vec![sort; 2]),
            (WORD, _) => (
                self.random.choice([BitsOp::And, BitsOp::Xor, BitsOp::Multiply]).unwrap().into(),
                vec![sort; 2],
            ),
            _ => (Op::Store, vec![memory, Sort::Bool, WORD]),
        };
        let arguments: Vec<Term> =
            sorts.into_iter().map(|sort| self.term(sort, depth - 1)).collect();
        self.terms.apply(op, &arguments)
    }

    /// Now and then a formula, mostly true.
    fn restriction(&mut self) -> Vec<Term> {
        let parts = [self.term(Sort::Bool, 2), self.term(Sort::Bool, 2)];
        (self.random.u8(..4) == 0).then(|| self.terms.or(parts)).into_iter().collect()
    }

    /// A system with guards, dead ends, constraints, and every kind of initial condition.
    pub fn system(&mut self) -> System {
        let mut system = System::default();
        for number in 0..self.random.usize(..3) {
            system.inputs.push(
                self.terms
                    .variable(format!("i{number}"), if number == 0 { Sort::Bool } else { WORD }),
            );
        }
        self.leaves.clone_from(&system.inputs);
        let last = if self.random.u8(..8) == 0 { Sort::array(Sort::Bool, WORD) } else { WORD };
        for (number, sort) in [WORD, Sort::Bool, Sort::Bool, last]
            .into_iter()
            .enumerate()
            .take(self.random.usize(2..=4))
        {
            let initial = match self.random.u8(..10) {
                0 => None,
                1 => Some(self.term(sort, 1)),
                _ => Some(self.constant(sort)),
            };
            let term = self.terms.variable(format!("v{number}"), sort);
            system.variables.push(Variable { term, initial });
            self.leaves.extend([term; 2]);
        }
        (system.init, system.constraints) = (self.restriction(), self.restriction());
        for number in 0..self.random.usize(1..=3) {
            let guard = if self.random.bool() { Term::TRUE } else { self.term(Sort::Bool, 1) };
            let mut updates = Vec::new();
            for variable in &system.variables {
                let value = self.term(self.terms.sort(variable.term), 2);
                updates.extend((self.random.u8(..3) > 0).then_some((variable.term, value)));
            }
            system.actions.push(Action { label: format!("a{number}"), guard, updates });
        }
        system
    }
}

/// The safety question of this seed.
pub fn safety(seed: u64, terms: &mut Terms) -> Safety {
    let mut generator = Generator { random: Rng::with_seed(seed), terms, leaves: Vec::new() };
    let system = generator.system();
    // One particular state is usually far from the initial ones, so proofs and traces are not trivial.
    let mut parts =
        vec![if generator.random.bool() { Term::TRUE } else { generator.term(Sort::Bool, 2) }];
    for variable in &system.variables {
        let value = generator.constant(generator.terms.sort(variable.term));
        parts.extend(
            (generator.random.u8(..4) > 0).then(|| generator.terms.equal(variable.term, value)),
        );
    }
    Safety { system: Arc::new(system), bad: terms.and(parts) }
}
