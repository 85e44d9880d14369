//! The bit-blaster's floats against the evaluator.

mod conformance;

use quod_base::Stopped;
use quod_sat::Aig;
use quod_smt::{Blaster, SolverChoice};
use quod_term::{FloatSort, Op, Rounding, Sort, Term, Terms, Value};

/// Simulates the gates of `op` on `rounds` times 64 random arguments.
fn agrees(op: Op, sorts: &[Sort], rounds: usize, random: &mut fastrand::Rng) {
    let (mut terms, mut blaster) = (Terms::new(), Blaster::default());
    let variables: Vec<Term> = sorts.iter().map(|&sort| terms.variable("x", sort)).collect();
    let term = terms.apply(op, &variables);
    let outputs = blaster.blast(&terms, term).unwrap().to_vec();
    for _ in 0..rounds {
        let mut words = vec![0; blaster.aig.count()];
        let mut sample = || sorts.iter().map(|&sort| conformance::value(random, sort)).collect();
        let samples: Vec<Vec<Value>> = (0..64).map(|_| sample()).collect();
        for (lane, values) in samples.iter().enumerate() {
            for (&variable, value) in variables.iter().zip(values) {
                for (input, bit) in blaster.known(variable).unwrap().iter().zip(value.to_bits()) {
                    words[input.variable()] |= u64::from(bit) << lane;
                }
            }
        }
        blaster.aig.simulate(&mut words);
        for (lane, values) in samples.iter().enumerate() {
            let bits: Vec<bool> =
                outputs.iter().map(|&bit| Aig::word(&words, bit) >> lane & 1 == 1).collect();
            let expected = op.evaluate(values.len(), |position| &values[position]);
            assert_eq!(bits, expected.to_bits(), "{op:?} {values:?}");
        }
    }
}

#[test]
fn every_operation_agrees_with_the_evaluator() {
    let random = &mut fastrand::Rng::with_seed(1);
    let formats = [(2, 2), (5, 3), (2, 5), (3, 4), (8, 24), (2, 2)];
    let formats = formats.map(|(exponent, significand)| FloatSort::new(exponent, significand));
    for (pair, rounding) in formats.windows(2).flat_map(|pair| Rounding::ALL.map(|one| (pair, one)))
    {
        for (op, sorts) in conformance::floats(pair[0].unwrap(), pair[1].unwrap(), rounding) {
            agrees(op, &sorts, 12, random);
        }
    }
}

#[test]
fn a_variable_has_one_nan() -> Result<(), Stopped> {
    let (terms, sort) = (&mut Terms::new(), Sort::Float(FloatSort::SINGLE));
    let (x, y) = (terms.variable("x", sort), terms.variable("y", sort));
    let [first, second] = [x, y].map(|float| terms.apply(quod_term::FloatOp::IsNan, &[float]));
    let different = terms.different(x, y);
    let mut solver = SolverChoice::Cadical.start(terms, &[])?;
    assert!(!solver.check(terms, &[first, second, different], &quod_base::Budget::unlimited())?);
    Ok(())
}
