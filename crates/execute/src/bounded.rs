//! Bounded model checking: all paths at once, with loops and recursion followed to a growing bound.
//! Once no run can pass the bound, the absence of faults is a proof.

use crate::Encoding;
use crate::sweep::{Policy, sweep};
use crate::symbolic::{Executor, Failure, Halt, State};
use crate::threads::{Orders, Sharing};
use quod_base::{Budget, Stopped};
use quod_code::Question;
use quod_model::{Context, Engine, Outcome};
use quod_smt::{Solver, SolverChoice, Valuation};
use quod_term::Term;
use std::time::Duration;

/// The work that rounds with known conditions may take at first, in steps. A term counts as 16.
const FIRST_ALLOWANCE: u64 = 1 << 18;

/// Unwinds loops.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unwind {
    /// The most rounds of a loop whose end is not known.
    pub bound: Option<usize>,
    /// Whether to try first what follows from equal operands alone.
    pub congruence: bool,
}

struct Bounds {
    rounds: u64,
    allowance: u64,
    first_term: usize,
    /// The guards of the states that have been stopped.
    stopped: Vec<Term>,
    /// Whether the allowance has stopped any, or the bound.
    ran_out: (bool, bool),
}

impl Bounds {
    fn work(&self, executor: &Executor<'_>) -> u64 {
        executor.steps + 16 * (executor.algebra.terms.count() - self.first_term) as u64
    }

    fn admit(
        &mut self,
        executor: &mut Executor<'_>,
        mut state: State,
        is_known: bool,
        rounds: u64,
    ) -> Result<Option<State>, Stopped> {
        let work = self.work(executor);
        if is_known && work < self.allowance || rounds <= self.rounds && work < 16 * self.allowance
        {
            return Ok(Some(state));
        }
        *(if is_known || rounds <= self.rounds {
            &mut self.ran_out.0
        } else {
            &mut self.ran_out.1
        }) = true;
        self.stopped.push(executor.formula(&state.guard));
        match executor.check_heap(&mut state, false) {
            Err(Halt::Stopped(stopped)) => Err(stopped),
            _ => Ok(None),
        }
    }
}

impl Policy for Bounds {
    fn repeats(
        &mut self,
        executor: &mut Executor<'_>,
        state: State,
        counted: bool,
        rounds: &mut u64,
    ) -> Result<Option<State>, Stopped> {
        *rounds += 1;
        self.admit(executor, state, counted, *rounds)
    }

    fn recurses(
        &mut self,
        executor: &mut Executor<'_>,
        state: State,
    ) -> Result<Option<State>, Stopped> {
        let is_known = state.guard.link == state.frame.entry;
        if is_known && self.work(executor) < self.allowance {
            return Ok(Some(state));
        }
        let is_recursive = |frame: &&crate::symbolic::Frame| {
            executor.question.flow.effects[frame.site.procedure as usize].recursive
        };
        let depth = state.frame.stack().filter(is_recursive).take(self.rounds as usize + 1).count();
        self.admit(executor, state, is_known, depth as u64)
    }
}

/// The solver for one unwinding, which is started when it is first needed.
struct Queries<'a> {
    choice: &'a SolverChoice,
    solver: Option<Box<dyn Solver>>,
    /// What all runs obey. The second part is added only to queries that have a model without it.
    given: [Term; 2],
    congruence: bool,
}

impl Queries<'_> {
    /// A model of one of `formulas`.
    fn any(
        &mut self,
        executor: &mut Executor<'_>,
        formulas: impl IntoIterator<Item = Term>,
        budget: &Budget,
    ) -> Result<Option<Valuation>, Stopped> {
        let query = executor.algebra.terms.or(formulas);
        let (ranges, terms) = (executor.algebra.ranges([query]), &mut *executor.algebra.terms);
        let mut query = terms.and([query, ranges, self.given[0]]);
        if self.congruence {
            query = crate::congruence::strengthen(terms, query, self.choice, budget)?;
        }
        let whole = terms.and([query, self.given[1]]);
        if let Some(truth) = terms.value(whole) {
            return Ok(truth.is_true().then(Valuation::default));
        }
        let solver = match &mut self.solver {
            Some(solver) => solver,
            empty => empty.insert(self.choice.start(terms, &[])?),
        };
        let is_possible = solver.check(terms, &[query], budget)?
            && (whole == query || solver.check(terms, &[whole], budget)?);
        is_possible.then(|| Valuation::read(&mut **solver, terms, &[whole])).transpose()
    }
}

impl Engine<Question> for Unwind {
    fn run(
        &mut self,
        question: &Question,
        context: &mut Context,
    ) -> Result<Outcome<Question>, Stopped> {
        let (limit, original) =
            (self.bound.map_or(u64::MAX, |bound| bound as u64), context.terms.clone());
        let encoding = if question.code.has_reals() { Encoding::Wrapping } else { Encoding::Bits };
        let (mut rounds, mut allowance, mut last_work) = (limit.min(1), FIRST_ALLOWANCE, u64::MAX);
        let mut sharing = Sharing::default();
        loop {
            context.progress(format_args!("bound {rounds}"));
            let (mut terms, budget) = (original.clone(), &context.budget);
            let mut bounds = Bounds {
                rounds,
                allowance,
                first_term: terms.count(),
                stopped: Vec::new(),
                ran_out: (false, false),
            };
            let mut executor = Executor::new(question, &mut terms, budget, encoding);
            let mut orders = None;
            if question.flow.has_threads {
                let Some(all) = Orders::new(&mut executor, &mut bounds, &mut sharing)? else {
                    continue;
                };
                orders = Some(all);
            } else {
                let start = executor.start();
                sweep(&mut executor, start, &mut bounds)?;
            }
            let given = orders
                .as_mut()
                .map_or(Ok([Term::TRUE; 2]), |orders| orders.constrain(&mut executor))?;
            let mut queries = Queries {
                choice: &context.solver,
                solver: None,
                given,
                congruence: self.congruence,
            };
            let (faults, gaps): (Vec<Failure>, Vec<Failure>) =
                executor.failures.iter().partition(|failure| failure.refutes);
            if let Some(mut model) =
                queries.any(&mut executor, faults.iter().map(|fault| fault.condition), budget)?
            {
                let is_met = |own: &Failure| {
                    own.refutes && model.holds(executor.algebra.terms, own.condition)
                };
                let position = executor.failures.iter().position(is_met).expect("a true part");
                let run = match &orders {
                    Some(orders) => orders.run(&mut executor, position, &mut model),
                    None => executor.recorded(executor.failures[position].history, &mut model),
                };
                let refutes = run.replay(question, budget)?.refutes(question);
                return Ok(if refutes {
                    Outcome::Violated(run)
                } else {
                    Outcome::Unknown(
                        "a fault seems possible, but no run was found that has it".into(),
                    )
                });
            }
            drop(orders);
            let work = bounds.work(&executor);
            if queries.any(&mut executor, bounds.stopped.iter().copied(), budget)?.is_none() {
                if queries
                    .any(&mut executor, gaps.iter().map(|gap| gap.condition), budget)?
                    .is_some()
                {
                    return Ok(Outcome::Unknown(
                        "a run overflows, or uses memory in a way that this engine does not follow"
                            .into(),
                    ));
                }
                let exits = std::mem::take(&mut executor.exits);
                let ends = !matches!(
                    queries.any(&mut executor, exits, &budget.within(Duration::from_millis(20))),
                    Ok(None)
                );
                return Ok(Outcome::Holds(crate::exhausted(
                    executor.trusted("the unwinding of all loops and its solver"),
                    ends,
                )));
            }
            if rounds == limit && !bounds.ran_out.0 {
                return Ok(Outcome::Unknown(format!(
                    "no fault within {limit} rounds of each loop"
                )));
            }
            allowance *= if bounds.ran_out.0 { 4 } else { 1 };
            if bounds.ran_out.1 {
                // Nested loops and branching recursion grow much faster than the bound does.
                rounds =
                    limit.min(rounds + if work / 5 > last_work { 1 + rounds / 8 } else { rounds });
            }
            (last_work, sharing) = (work, Sharing::default());
        }
    }
}
