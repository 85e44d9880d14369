//! The bit-blaster's wide arrays against the evaluator and against Z3.

mod conformance;

use quod_base::{Budget, Stopped};
use quod_smt::SolverChoice;
use quod_term::{ArraySort, Op, Sort, Term, Terms};

#[test]
fn operators_agree_with_the_evaluator() -> Result<(), Stopped> {
    let (index, element) = (Sort::Bits(32), Sort::Bits(3));
    let array = Sort::array(index, element);
    let cases = [
        (Op::Select, vec![array, index]),
        (Op::Store, vec![array, index, element]),
        (Op::Equal, vec![array; 2]),
        (Op::Ite, vec![Sort::Bool, array, array]),
    ];
    conformance::agrees_with_the_evaluator(&SolverChoice::Cadical, &cases, 20)
}

#[test]
fn random_formulas_have_true_models_or_z3_has_none() -> Result<(), Stopped> {
    let (mut random, budget, mut satisfiable) =
        (fastrand::Rng::with_seed(1), Budget::unlimited(), 0);
    let (word, sort) = (Sort::Bits(24), ArraySort::new(Sort::Bits(24), Sort::Bits(24)));
    for _ in 0..150 {
        let terms = &mut Terms::new();
        let mut words =
            vec![terms.variable("i", word), terms.variable("j", word), terms.bits(24, 0)];
        let mut arrays = vec![terms.variable("a", Sort::Array(sort)), terms.fill(sort, words[1])];
        let mut facts = Vec::new();
        for _ in 0..16 {
            let (kind, positive) = (random.u8(..5), random.bool());
            let mut pick = |from: &[Term]| from[random.usize(..from.len())];
            let [a, b, i, j] = [&arrays, &arrays, &words, &words].map(|from| pick(from));
            match kind {
                0 => words.push(terms.apply(Op::Select, &[a, i])),
                1 | 2 => arrays.push(terms.apply(Op::Store, &[a, i, j])),
                3 if a != b => facts.push(terms.equal(a, b)),
                _ if i != j => facts.push(terms.equal(i, j)),
                _ => {}
            }
            facts.last_mut().into_iter().for_each(|fact| *fact = terms.signed(*fact, positive));
        }
        let mut solver = SolverChoice::Cadical.start(terms, &facts)?;
        if solver.check(terms, &facts, &budget)? {
            let all = terms.and(facts);
            assert!(solver.value(terms, all)?.is_true());
            satisfiable += 1;
        } else {
            let core = solver.core()?;
            assert!(!SolverChoice::Z3.start(terms, &core)?.check(terms, &core, &budget)?);
        }
    }
    assert!((20..130).contains(&satisfiable), "{satisfiable}");
    Ok(())
}
