//! The lowering against the interpreter, on random programs.

use super::*;
use crate::System;
use fastrand::Rng;
use quod_term::{BitsOp, Evaluator, Sort, Value};
use std::collections::BTreeSet;

const WORD: Sort = Sort::Bits(2);

/// What can be seen of a run: an observed location with the globals, or a failure.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sight {
    At(Location, Vec<Value>),
    Failed(usize),
}

/// Each sight that a run can come to, with the sight before it.
type Sights = BTreeSet<(Option<Sight>, Sight)>;

struct Generator {
    random: Rng,
    terms: Terms,
}

impl Generator {
    fn pick(&mut self, from: &[Term]) -> Term {
        from[self.random.usize(..from.len())]
    }

    fn word(&mut self, scope: &[Term]) -> Term {
        let parts = [self.pick(scope), self.terms.bits(2, self.random.u8(..4))];
        match self.random.u8(..3) {
            2 => self.terms.apply(BitsOp::Add, &parts),
            part => parts[usize::from(part)],
        }
    }

    fn condition(&mut self, scope: &[Term]) -> Term {
        let parts = [self.pick(scope), self.word(scope)];
        let op =
            if self.random.bool() { quod_term::Op::Equal } else { BitsOp::UnsignedLess.into() };
        let atom = self.terms.apply(op, &parts);
        let atom = self.terms.signed(atom, self.random.bool());
        let more = if self.random.u8(..4) == 0 { self.condition(scope) } else { Term::TRUE };
        self.terms.and([atom, more])
    }

    fn procedure(&mut self, globals: &[Term], callee: Option<usize>, size: usize) -> Procedure {
        let locals = vec![self.terms.variable("local", WORD)];
        let scope = &[globals, &locals].concat();
        let mut body =
            Procedure { results: locals.clone(), exit: Some(size), ..Procedure::default() };
        body.parameters.extend(self.random.bool().then_some(locals[0]));
        (body.locals, body.locations) = (locals, vec![None; size + 1]);
        for source in 0..size {
            let guard = self.condition(scope);
            for branch in 0..self.random.usize(1..3) {
                let statement = match self.random.u8(..12) {
                    0..=2 => Statement::Assume(self.terms.signed(guard, branch == 0)),
                    3 => Statement::Assume(self.condition(scope)),
                    4 => Statement::Havoc(self.pick(scope)),
                    5 => Statement::Check { condition: guard, failure: self.random.usize(..2) },
                    6 if let Some(procedure) = callee => Statement::Call {
                        procedure,
                        arguments: vec![self.word(scope)],
                        results: vec![self.pick(scope)],
                    },
                    _ => Statement::Assign(self.pick(scope), self.word(scope)),
                };
                let lowest = if self.random.u8(..4) == 0 { 0 } else { source + 1 };
                body.connect(source, self.random.usize(lowest..=size), statement, Span::default());
            }
        }
        body
    }

    fn program(&mut self) -> Program {
        let globals = ["a", "b"].map(|name| self.terms.variable(name, WORD));
        let mut program =
            Program { failures: vec!["one".into(), "two".into()], ..Program::default() };
        let first = [self.terms.bits(2, 1), self.word(&globals[..1])];
        for (term, first) in globals.into_iter().zip(first) {
            program.globals.push(Variable { term, initial: self.random.bool().then_some(first) });
        }
        program.init.extend((self.random.u8(..4) == 0).then(|| self.condition(&globals)));
        program.procedures =
            vec![self.procedure(&globals, Some(1), 5), self.procedure(&globals, None, 2)];
        program
    }
}

/// All the ways to give values to `unknowns`.
fn assignments(terms: &Terms, unknowns: &[Term]) -> Vec<Vec<Value>> {
    unknowns.iter().fold(vec![Vec::new()], |partial, &unknown| {
        let longer = |start: &Vec<Value>| {
            Value::all(terms.sort(unknown))
                .map(|value| [start.clone(), vec![value]].concat())
                .collect::<Vec<_>>()
        };
        partial.iter().flat_map(longer).collect()
    })
}

/// Explores from `first`. `look` gives a state's sight, if it has one, and its successors.
fn explore<S: Clone + Eq + std::hash::Hash>(
    first: Vec<S>,
    mut look: impl FnMut(&S) -> (Option<Sight>, Vec<S>),
) -> Sights {
    let (mut sights, mut seen, mut known) =
        (Sights::new(), BTreeSet::new(), quod_base::OrderedMap::default());
    let mut pending: Vec<(Option<Sight>, S)> =
        first.into_iter().map(|state| (None, state)).collect();
    while let Some((last, state)) = pending.pop() {
        let entry = known.entry(state);
        if seen.insert((last.clone(), entry.index())) {
            let (sight, successors) = entry.or_insert_with_key(&mut look).clone();
            sights.extend(sight.clone().map(|sight| (last.clone(), sight)));
            pending
                .extend(successors.into_iter().map(|next| (sight.clone().or(last.clone()), next)));
        }
    }
    sights
}

fn interpreted(program: &Program, terms: &Terms, observed: &[Location]) -> Sights {
    let globals: Vec<Term> = program.globals.iter().map(|global| global.term).collect();
    let start = |values: Vec<Value>| {
        let mut values = values.into_iter();
        program.start(terms, &mut |_| values.next().unwrap())
    };
    let first =
        assignments(terms, &[globals[0]; 3]).into_iter().filter_map(start).map(Ok).collect();
    explore(first, |state: &Result<State, usize>| {
        let state = match state {
            Ok(state) => state,
            Err(failure) => return (Some(Sight::Failed(*failure)), Vec::new()),
        };
        let (procedure, location) = state.place();
        let values = globals.iter().map(|&global| state.value(terms, global)).collect();
        let mut successors = Vec::new();
        for (edge, value) in program
            .edges_from(state)
            .flat_map(|edge| Value::all(WORD).map(move |value| (edge, value)))
        {
            match program.execute(terms, state, edge, &mut |_| value.clone()) {
                Effect::Moved(next) => successors.push(Ok(next)),
                Effect::Failed(failure) => successors.push(Err(failure)),
                Effect::Blocked => {}
            }
        }
        (
            (procedure == 0 && observed.contains(&location)).then_some(Sight::At(location, values)),
            successors,
        )
    })
}

fn lowered(lowered: &Lowered, terms: &Terms, observed: &[Location]) -> Sights {
    let System { variables, inputs, init, actions, .. } = &lowered.system;
    let state: Vec<Term> = variables.iter().map(|variable| variable.term).collect();
    let roots = [lowered.system.roots(), lowered.at.clone(), lowered.failed.clone()];
    let mut evaluator = Evaluator::new(terms, roots.concat());
    let choices = assignments(terms, inputs);
    let set = |evaluator: &mut Evaluator, values: &[Value], chosen: &[Value]| {
        let pairs = state.iter().zip(values).chain(inputs.iter().zip(chosen));
        pairs.for_each(|(&unknown, value)| evaluator.set(unknown, value.clone()));
        evaluator.run();
    };
    let mut first = assignments(terms, &state);
    first.retain(|values| {
        set(&mut evaluator, values, &[]);
        let starts = |variable: &Variable| {
            evaluator.get(variable.initial.unwrap_or(variable.term)) == evaluator.get(variable.term)
        };
        variables.iter().all(starts)
            && init.iter().all(|&condition| evaluator.get(condition).is_true())
    });
    explore(first, |values| {
        let mut successors = BTreeSet::new();
        for chosen in &choices {
            set(&mut evaluator, values, chosen);
            for action in actions.iter().filter(|action| evaluator.get(action.guard).is_true()) {
                let next = |&variable: &Term| {
                    action
                        .updates
                        .iter()
                        .find(|update| update.0 == variable)
                        .map_or(variable, |update| update.1)
                };
                successors.insert(
                    state
                        .iter()
                        .map(|variable| evaluator.get(next(variable)).clone())
                        .collect::<Vec<_>>(),
                );
            }
        }
        let position = |formulas: &[Term]| {
            formulas.iter().position(|&formula| evaluator.get(formula).is_true())
        };
        let at = position(&lowered.at)
            .map(|position| Sight::At(observed[position], values[..2].to_vec()));
        (at.or(position(&lowered.failed).map(Sight::Failed)), successors.into_iter().collect())
    })
}

#[test]
fn the_lowering_shows_what_the_interpreter_shows() {
    let mut compared = 0;
    for seed in 0..600 {
        let mut generator = Generator { random: Rng::with_seed(seed), terms: Terms::new() };
        let program = generator.program();
        let observed: Vec<Location> = (0..6).filter(|_| generator.random.u8(..3) == 0).collect();
        let terms = &mut generator.terms;
        let system = program.lower(terms, &observed).unwrap();
        if system
            .system
            .inputs
            .iter()
            .map(|&input| terms.sort(input).bit_count().unwrap())
            .sum::<u64>()
            <= 8
        {
            let expected = interpreted(&program, terms, &observed);
            assert_eq!(lowered(&system, terms, &observed), expected, "seed {seed}");
            compared += usize::from(!expected.is_empty());
        }
    }
    assert!(compared > 300, "{compared}");
}

/// `count := 0; while (true) { if (count < 2) count := count + 1; else count := 0; }`
#[test]
fn a_loop_of_branches_is_one_action_without_inputs() {
    let terms = &mut Terms::new();
    let (count, span) = (terms.variable("count", WORD), Span::default());
    let [zero, one, two] = [0, 1, 2].map(|number| terms.bits(2, number));
    let (small, next) =
        (terms.apply(BitsOp::UnsignedLess, &[count, two]), terms.apply(BitsOp::Add, &[count, one]));
    let mut body = Procedure { locations: vec![None], ..Procedure::default() };
    let head = body.extend(0, Statement::Assign(count, zero), span);
    for (guard, value) in [(small, next), (terms.not(small), zero)] {
        let branch = body.extend(head, Statement::Assume(guard), span);
        body.connect(branch, head, Statement::Assign(count, value), span);
    }
    let globals = vec![Variable { term: count, initial: None }];
    let system = Program { globals, procedures: vec![body], ..Program::default() }
        .lower(terms, &[])
        .unwrap()
        .system;
    assert_eq!(
        (system.variables[0].initial, system.inputs.len(), system.actions.len()),
        (Some(zero), 0, 1)
    );
    assert_eq!((system.actions[0].guard, system.actions[0].updates.len()), (Term::TRUE, 1));
}

#[test]
fn recursion_is_refused_at_its_call() {
    let mut body =
        Procedure { name: "again".into(), locations: vec![None], ..Procedure::default() };
    let span = Span { offset: 7, line: 2 };
    body.extend(
        0,
        Statement::Call { procedure: 0, arguments: Vec::new(), results: Vec::new() },
        span,
    );
    let refusal = Program { procedures: vec![body], ..Program::default() }
        .lower(&mut Terms::new(), &[])
        .err();
    assert_eq!(refusal, Some(NotInlined { span, reason: "`again` is recursive".into() }));
}
