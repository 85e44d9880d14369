//! The reductions of the engine `explicit`, on random systems of processes with program counters.

use super::explicit::is_violated;
use super::generate::Generator;
use super::run::{seeds, verdict};
use fastrand::Rng;
use quod::Stage;
use quod::model::{Action, Claim, Claims, Context, Ctl, Engine, Evidence, Outcome, Paths, Safety};
use quod::model::{System, Variable};
use quod::term::{BitsOp, Sort, Term, Terms};

/// Two or three processes. Each has a counter and a local, and now and then uses a shared variable.
fn processes(seed: u64, terms: &mut Terms) -> Safety {
    let (shared, input) =
        (terms.variable("shared", Sort::Bool), terms.variable("input", Sort::Bool));
    let places = [0, 1, 2, 3].map(|place| terms.bits(2, place));
    let mut make = Generator { random: Rng::with_seed(seed), terms, leaves: Vec::new() };
    let mut system = System { inputs: vec![input], ..System::default() };
    let (mut free, mut bad) = (vec![shared], Vec::new());
    for number in 0..make.random.usize(2..=3) {
        let counter = make.terms.variable(format!("at{number}"), Sort::Bits(2));
        let local = make.terms.variable(format!("own{number}"), Sort::Bool);
        let initial = (make.random.u8(..20) > 0).then_some(places[0]);
        system.variables.push(Variable { term: counter, initial });
        free.push(local);
        for place in [0, 1, 2, 3, make.random.usize(..4)] {
            make.leaves =
                [local, input, shared].into_iter().filter(|_| make.random.u8(..3) == 0).collect();
            let mut guard = vec![make.terms.equal(counter, places[place])];
            guard.extend((make.random.u8(..4) == 0).then(|| make.term(Sort::Bool, 1)));
            let (branch, other) = (make.term(Sort::Bool, 1), places[make.random.usize(..4)]);
            let mut updates =
                vec![(counter, make.terms.ite(branch, other, places[(place + 1) % 4]))];
            for (variable, odds) in [(local, 2), (shared, 6)] {
                let value = make.term(Sort::Bool, 1);
                updates.extend((make.random.u8(..odds) == 0).then_some((variable, value)));
            }
            system.actions.push(Action {
                label: String::new(),
                guard: make.terms.and(guard),
                updates,
            });
        }
        make.leaves = vec![local, shared];
        let (there, data) = (make.terms.equal(counter, places[3]), make.term(Sort::Bool, 1));
        bad.extend((number == 0 || make.random.bool()).then(|| make.terms.and([there, data])));
    }
    for term in free {
        let initial = make.random.choice([Some(Term::TRUE), Some(Term::FALSE), None]).flatten();
        system.variables.push(Variable { term, initial });
    }
    system.constraints.extend((make.random.u8(..10) == 0).then(|| make.term(Sort::Bool, 2)));
    let bad = if make.random.u8(..3) == 0 { make.terms.or(bad) } else { make.terms.and(bad) };
    Safety { system: system.into(), bad }
}

fn stage(engine: &str) -> Stage {
    Stage { engine: engine.into(), ..Stage::default() }
}

fn evidence(model: &Claims, stage: &Stage, context: &mut Context) -> Option<Evidence> {
    let mut engine = quod::Goal::engine(model, stage, &context.terms, &()).unwrap();
    match engine.run(model, context).unwrap() {
        Outcome::Holds(mut found) | Outcome::Violated(mut found) => {
            Some(found.settled.remove(0).evidence)
        }
        Outcome::Unknown(_) => None,
    }
}

#[test]
fn reduced_searches_agree_with_plain_search() {
    let (mut violated, mut reduced) = (0, 0);
    for seed in seeds(300) {
        let context = &mut Context::new(Terms::new());
        let safety = processes(seed, &mut context.terms);
        let expected = is_violated(&safety, &mut context.terms);
        let model =
            Claims { system: safety.system.clone(), claims: vec![Claim::Never(safety.bad)] };
        for engine in ["explicit", "explicit-full"] {
            assert_eq!(
                verdict(&model, &stage(engine), context, seed),
                Some(expected),
                "seed {seed}"
            );
        }
        violated += u64::from(expected);
        reduced += u64::from(matches!(
            evidence(&model, &stage("explicit"), context),
            Some(Evidence::FixedPoint)
        ));

        let mut formula = Ctl::new(if seed % 2 == 0 { Paths::Infinite } else { Paths::Maximal });
        let goal = formula.atom(safety.bad);
        let within_reach = formula.exists_eventually(goal);
        formula.all_always(within_reach);
        let model = Claims {
            claims: vec![Claim::Branching(formula.simplified(&mut context.terms))],
            ..model
        };
        let [found, wanted] =
            ["explicit", "bdd"].map(|own| verdict(&model, &stage(own), context, seed));
        assert_eq!(found, wanted, "seed {seed}");
    }
    let count = seeds(300).end;
    assert!(violated > count / 5 && reduced > count / 10, "{violated} violated, {reduced} reduced");
}

/// Processes that each read an input into a local, branch on it, and end. None gets to the bad place.
fn workers(count: usize, terms: &mut Terms) -> Claims {
    let (mut system, input) = (System::default(), terms.variable("input", Sort::Bits(3)));
    let [zero, one, two, three, four] = [0, 1, 2, 3, 4].map(|place| terms.bits(3, place));
    let mut bad = Vec::new();
    for number in 0..count {
        let [counter, local] =
            ["at", "own"].map(|own| terms.variable(format!("{own}{number}"), Sort::Bits(3)));
        system
            .variables
            .extend([counter, local].map(|term| Variable { term, initial: Some(zero) }));
        let is_large = terms.apply(BitsOp::UnsignedLess, &[one, local]);
        let onwards = terms.ite(is_large, two, three);
        for (place, updates) in
            [(zero, vec![(counter, one), (local, input)]), (one, vec![(counter, onwards)])]
        {
            let guard = terms.equal(counter, place);
            system.actions.push(Action { label: String::new(), guard, updates });
        }
        bad.push(terms.equal(counter, four));
    }
    system.inputs.push(input);
    Claims { system: system.into(), claims: vec![Claim::Never(terms.or(bad))] }
}

#[test]
fn dead_variables_and_independent_steps_add_no_states() {
    let context = &mut Context::new(Terms::new());
    let model = workers(4, &mut context.terms);
    let mut within = |engine: &str, bound: usize, threads: usize| {
        let stage = Stage { bound: Some(bound), threads, ..stage(engine) };
        verdict(&model, &stage, context, 0).is_some()
    };
    // A process has 11 states if its local is reset, and 17 if not.
    let all = 11_usize.pow(4);
    assert!(within("explicit-full", all, 1) && !within("explicit-full", all - 1, 1));
    assert!(within("explicit-full", all, 3) && !within("explicit-full", all - 1, 3));
    assert!(within("explicit", all / 10, 1));
}

#[test]
fn a_reduced_search_offers_no_invariant_beside_a_counterexample() {
    let context = &mut Context::new(Terms::new());
    let mut model = workers(4, &mut context.terms);
    let (counter, two) = (model.system.variables[0].term, context.terms.bits(3, 2));
    model.claims.push(Claim::Never(context.terms.equal(counter, two)));
    assert_eq!(verdict(&model, &stage("explicit"), context, 0), Some(true));
}
