//! Stages for Horn clauses against a fixed point computed by enumeration.

use crate::run::{seeds, verdict};
use fastrand::Rng;
use quod::Stage;
use quod::model::{Application, Clause, Context, Horn, Predicate};
use quod::term::{BitsOp, Evaluator, NumberOp, Op, Sort, Term, Terms, Value};
use std::collections::BTreeSet;

/// Every variable has one of this many values.
const RANGE: i32 = 4;

struct Generator<'a> {
    terms: &'a mut Terms,
    rng: Rng,
    variables: [Term; 3],
    flags: Vec<Term>,
}

fn value(sort: Sort, number: i32) -> Value {
    match sort {
        Sort::Int => Value::int(number),
        Sort::Bool => Value::Bool(number % 2 == 1),
        _ => Value::bits(2, number),
    }
}

impl Generator<'_> {
    fn op(&self, on_numbers: NumberOp, on_bits: BitsOp) -> Op {
        if self.terms.sort(self.variables[0]) == Sort::Int {
            on_numbers.into()
        } else {
            on_bits.into()
        }
    }

    fn constant(&mut self, number: i32) -> Term {
        self.terms.constant(value(self.terms.sort(self.variables[0]), number))
    }

    fn number(&mut self, depth: u32) -> Term {
        let (small, kind) = (self.rng.i32(1..RANGE), self.rng.u8(..if depth == 0 { 5 } else { 9 }));
        let (op, arguments) = match kind {
            0 => return self.constant(small - 1),
            1..5 => return self.variables[self.rng.usize(..3)],
            5 => (self.op(NumberOp::Add, BitsOp::Add), vec![self.number(0), self.constant(1)]),
            6 => {
                (self.op(NumberOp::Add, BitsOp::Add), vec![self.number(0), self.number(depth - 1)])
            }
            7 => (
                self.op(NumberOp::Modulo, BitsOp::Xor),
                vec![self.number(depth - 1), self.constant(small)],
            ),
            _ => (Op::Ite, vec![self.condition(0), self.number(depth - 1), self.number(0)]),
        };
        self.terms.apply(op, &arguments)
    }

    fn condition(&mut self, depth: u32) -> Term {
        let op =
            if self.rng.bool() { Op::Equal } else { self.op(NumberOp::Less, BitsOp::UnsignedLess) };
        let sides = [self.number(depth), self.number(0)];
        let atom = self.terms.apply(op, &sides);
        self.terms.signed(atom, self.rng.u8(..3) > 0)
    }

    fn truth(&mut self) -> Term {
        match self.rng.u8(..6) {
            0 => self.rng.bool().into(),
            1 => self.condition(0),
            kind => self.terms.signed(self.flags[self.rng.usize(..self.flags.len())], kind > 2),
        }
    }

    fn application(&mut self, predicates: &[Predicate], depth: u32) -> Application {
        let predicate = self.rng.usize(..predicates.len());
        Application {
            predicate,
            arguments: predicates[predicate]
                .parameters
                .iter()
                .map(|&own| {
                    if self.terms.sort(own) == Sort::Bool {
                        self.truth()
                    } else {
                        self.number(depth)
                    }
                })
                .collect(),
        }
    }
}

/// Each predicate has `flags` truth-valued parameters. With any, the clauses are linear.
fn generate(seed: u64, flags: usize, terms: &mut Terms) -> Horn {
    let (mut rng, sort) =
        (Rng::with_seed(seed), if seed % 4 == 3 { Sort::Bits(2) } else { Sort::Int });
    let mut horn = Horn::default();
    for number in 0..rng.usize(1..4) {
        let sorts = [vec![Sort::Bool; flags], vec![sort; rng.usize(..4)]].concat();
        let parameters = sorts.into_iter().map(|own| terms.variable("x", own)).collect();
        horn.predicates.push(Predicate { name: format!("p{number}"), parameters });
    }
    let (count, widest) = (rng.usize(5..9), rng.usize(1..3));
    let widest = if flags > 0 { 1 } else { widest };
    let variables = ["a", "b", "c"].map(|name| terms.variable(name, sort));
    let flags = (0..flags).map(|_| terms.variable("flag", Sort::Bool)).collect();
    let mut random = Generator { variables, flags, terms, rng };
    for number in 0..count {
        let premises = if number < 2 { 0 } else { random.rng.usize(1..=widest) };
        let premises = (0..premises).map(|_| random.application(&horn.predicates, 0)).collect();
        let head = (number + 1 < count).then(|| random.application(&horn.predicates, 2));
        let mut parts = vec![random.condition(1)];
        if !random.flags.is_empty() {
            let cases = [random.truth(), random.condition(0)];
            parts.push(random.terms.or(cases));
        }
        if sort == Sort::Int {
            let [least, greatest] = [0, RANGE - 1].map(|bound| random.constant(bound));
            for pair in random
                .variables
                .into_iter()
                .flat_map(|variable| [[least, variable], [variable, greatest]])
            {
                parts.push(random.terms.apply(NumberOp::LessEqual, &pair));
            }
        }
        horn.clauses.push(Clause { premises, constraint: random.terms.and(parts), head });
    }
    horn
}

fn has_derivation(horn: &Horn, terms: &Terms) -> bool {
    let mut ground = Vec::new();
    for clause in &horn.clauses {
        let mut evaluator = Evaluator::new(terms, clause.roots());
        for code in 0..RANGE.pow(evaluator.variables().len() as u32) {
            for (variable, digit) in evaluator.variables().to_vec().into_iter().zip(0..) {
                evaluator
                    .set(variable, value(terms.sort(variable), code / RANGE.pow(digit) % RANGE));
            }
            evaluator.run();
            let fact = |used: &Application| {
                (
                    used.predicate,
                    used.arguments
                        .iter()
                        .map(|&term| evaluator.get(term).clone())
                        .collect::<Vec<_>>(),
                )
            };
            if evaluator.get(clause.constraint).is_true() {
                ground.push((
                    clause.premises.iter().map(fact).collect::<Vec<_>>(),
                    clause.head.as_ref().map(fact),
                ));
            }
        }
    }
    let mut known = BTreeSet::new();
    while let Some((_, head)) = ground.iter().find(|(premises, head)| {
        !known.contains(head)
            && premises.iter().all(|premise| known.contains(&Some(premise.clone())))
    }) {
        known.insert(head.clone());
    }
    known.contains(&None)
}

#[test]
fn horn_stages_agree_with_enumeration() {
    let mut violated = 0;
    for seed in seeds(200) {
        let mut context = Context::new(Terms::new());
        let horn = generate(seed, 0, &mut context.terms);
        let expected = has_derivation(&horn, &context.terms);
        violated += u64::from(expected);
        let mut stages = vec![("ic3", vec![]), ("ic3", vec!["invariants".to_owned()])];
        stages.push(("ic3", vec!["merge".to_owned()]));
        if horn.is_linear() {
            stages.extend([("pdkind", vec![]), ("trl", vec!["merge".to_owned()])]);
            stages.extend([("ic3", vec!["system".to_owned()]), ("kind", vec![]), ("bmc", vec![])]);
        }
        for (engine, transform) in stages {
            context.seed = seed / 4;
            let stage =
                Stage { engine: engine.into(), transform, bound: Some(6), ..Stage::default() };
            match verdict(&horn, &stage, &mut context, seed) {
                Some(found) => assert_eq!(found, expected, "seed {seed}, {stage}"),
                None => assert_ne!(engine, "ic3", "seed {seed}: {stage} gave up"),
            }
        }
    }
    assert!(
        (seeds(200).end / 5..seeds(200).end * 4 / 5).contains(&violated),
        "both verdicts must be common: {violated}"
    );
}

#[test]
fn splitting_by_locations_keeps_verdicts_and_witnesses() {
    let mut verdicts = [0; 2];
    for seed in seeds(300) {
        let mut context = Context::new(Terms::new());
        let horn = generate(seed, 2, &mut context.terms);
        let expected = has_derivation(&horn, &context.terms);
        let stage =
            Stage { engine: "ic3".into(), transform: vec!["locations".into()], ..Stage::default() };
        if let Some(found) = verdict(&horn, &stage, &mut context, seed) {
            assert_eq!(found, expected, "seed {seed}");
            verdicts[usize::from(found)] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count >= 10), "both must be common: {verdicts:?}");
}
