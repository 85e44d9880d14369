//! What can be asked of a lowered chart, as conditions and claims on its system.

use super::content::Step;
use super::value::Algebra;
use super::{Cause, Limit, Lowered, Refusal};
use crate::chart::{Chart, Expression, Kind, Operator};
use crate::expression::Condition;
use quod_model::{Claim, Classified, Logic, Paths, System, Trace};
use quod_term::{BitsOp, Substitution, Term, Terms};
use std::sync::Arc;

impl Lowered {
    /// The condition that a run has just passed `limit`.
    pub fn exceeds(&self, limit: Limit) -> Term {
        self.store.exceeded[limit as usize]
    }

    /// `condition`, in a state of a real run.
    fn truly(&self, condition: Term, terms: &mut Terms) -> Term {
        let is_exceeded = terms.or(self.store.exceeded);
        let is_exact = terms.not(is_exceeded);
        terms.and([is_exact, condition])
    }

    /// For each state that can be active: its name, its line, and the condition that it is.
    pub fn states(&self, chart: &Chart, terms: &mut Terms) -> Vec<(String, usize, Term)> {
        let real = chart.states.iter().enumerate().filter(|(_, state)| {
            state.span.line > 0 && !matches!(state.kind, Kind::History { .. })
        });
        real.map(|(number, state)| {
            (
                format!("state {}", state.name),
                state.span.line,
                self.truly(self.store.active[number], terms),
            )
        })
        .collect()
    }

    /// For each transition: its description, its line, and the condition that the next step may take it.
    pub fn transitions(&self, chart: &Chart, terms: &mut Terms) -> Vec<(String, usize, Term)> {
        let entry = |number: usize| {
            let ways: Vec<Term> = self
                .outcomes
                .iter()
                .map(|outcome| terms.and([outcome.guard, outcome.taken[number]]))
                .collect();
            (
                format!("transition {}", chart.describe(number)),
                chart.transitions[number].span.line,
                terms.or(ways),
            )
        };
        (0..chart.transitions.len()).map(entry).collect()
    }

    /// The condition that the chart has not ended and waits for the environment alone, and the
    /// condition on state and inputs that the environment can then make it take a transition.
    pub fn deadlock(&self, terms: &mut Terms) -> (Term, Term) {
        // A change of attributes moves the chart if it is busy afterwards, or if an event then does.
        let reacting = self.outcomes.iter().filter(|outcome| outcome.cause == Cause::Environment);
        let mut moves = terms.or(reacting.flat_map(|outcome| outcome.taken.iter().copied()));
        if let Some(change) =
            self.outcomes.iter().position(|outcome| outcome.cause == Cause::Change)
        {
            let is_busy = terms.not(self.situation.is_stable);
            let then_moves = terms.or([moves, is_busy]);
            moves = Substitution::new(self.system.actions[change].updates.iter().copied())
                .apply(terms, then_moves);
        }
        (self.situation.is_idle, moves)
    }

    /// The system without the environment's promise, which `E` would see as a dead end.
    pub fn branching_system(&self, terms: &mut Terms) -> Arc<System> {
        let Some(hush) = self.hush else { return self.system.clone() };
        let (mut system, mut never) =
            (System::clone(&self.system), Substitution::new([(hush, Term::FALSE)]));
        system
            .actions
            .iter_mut()
            .flat_map(|action| &mut action.updates)
            .for_each(|update| update.1 = never.apply(terms, update.1));
        Arc::new(System { fairness: Vec::new(), ..system })
    }

    /// A run of [`Self::branching_system`] as one of the system.
    pub fn without_promise(&self, mut run: Trace) -> Trace {
        run.steps
            .iter_mut()
            .for_each(|step| step.inputs.retain(|input| Some(input.0) != self.hush));
        run
    }

    /// The claim that every macrostep ends.
    pub fn settling(&self) -> Claim {
        Claim::Temporal(Logic::Atom(()).under("GF").linear(&mut |_| self.situation.is_stable))
    }

    /// What `formula` claims; for `EF`, the opposite. A condition that throws an error is false.
    pub fn claim(
        &self,
        chart: &Chart,
        formula: &Classified<Condition>,
        terms: &mut Terms,
    ) -> Result<Claim, Refusal> {
        let mut refusal = None;
        let mut atom = |plain: &Logic<Condition>| {
            let Logic::Atom(Condition(expression)) = plain else {
                unreachable!("what is plain is one atom")
            };
            self.condition(chart, expression, terms).unwrap_or_else(|why| {
                refusal = Some(why);
                Term::FALSE
            })
        };
        let claim = match formula {
            Classified::Linear(path) => Claim::Temporal(path.linear(&mut atom)),
            Classified::Branching(formula) => match formula.as_reachability() {
                Some((is_wanted, plain)) => {
                    let holds = atom(plain);
                    let goal = terms.signed(holds, is_wanted);
                    Claim::Never(self.truly(goal, terms))
                }
                None => {
                    let formula = formula.branching(Paths::Infinite, &mut atom).simplified(terms);
                    formula.linear().map_or(Claim::Branching(formula), Claim::Temporal)
                }
            },
        };
        refusal.map_or(Ok(claim), Err)
    }

    /// The condition that `expression` holds. Its integers are so wide that none overflows.
    fn condition(
        &self,
        chart: &Chart,
        expression: &Expression,
        terms: &mut Terms,
    ) -> Result<Term, Refusal> {
        let (mut store, mut width) = (self.store.clone(), self.capacity.width);
        if let Some(narrow) = self.capacity.width {
            let extra = bits_for(expression, narrow).min(quod_term::MAX_WIDTH) - narrow;
            let numbers = store
                .data
                .iter_mut()
                .filter_map(|value| value.number.as_mut())
                .filter(|_| extra > 0);
            numbers.for_each(|(_, number)| {
                *number = terms.apply(BitsOp::SignExtend(extra), &[*number])
            });
            width = Some(narrow + extra);
        }
        let (mut algebra, (mut delays, mut inputs)) =
            (Algebra { terms, width, overflows: Vec::new() }, Default::default());
        let step = chart.step(&mut algebra, &self.shapes, store, &mut delays, &mut inputs);
        let (value, fails) =
            Step { is_stable: self.situation.is_stable, ..step }.compute(expression)?;
        let is_truthy = algebra.is_truthy(&value);
        Ok(algebra.without(is_truthy, fails))
    }
}

/// The bits that suffice for `expression` and its parts, if its leaves have `width`.
fn bits_for(expression: &Expression, width: u32) -> u32 {
    let Expression::Apply(operator, operands, _) = expression else { return width };
    let widths = operands.iter().map(|operand| bits_for(operand, width));
    match operator {
        Operator::Multiply => widths.sum(),
        Operator::Add
        | Operator::Subtract
        | Operator::Negate
        | Operator::Absolute
        | Operator::FloorDivide => widths.max().unwrap_or(width) + 1,
        _ => widths.max().unwrap_or(width),
    }
}
