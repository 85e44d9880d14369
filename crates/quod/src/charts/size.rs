//! Finding how much room a chart's queues and integers need.

use super::Charts;
use crate::Options;
use crate::portfolio::solve;
use quod_base::{Set, Stopped};
use quod_lang_chart::{Capacity, Limit, Lowered};
use quod_model::{Context, Outcome, Safety, System, Trace};
use quod_term::{Term, Terms};
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

/// How long one capacity may be in doubt at first. A run that is found needs no more than that.
const FIRST_PATIENCE: Duration = Duration::from_millis(500);
/// How long bounded integers may be in doubt before unbounded ones are tried.
const PATIENCE_WITH_BITS: Duration = Duration::from_secs(30);

pub(super) struct Fitted {
    pub lowered: Rc<Lowered>,
    /// Why the system may lack some of the chart's runs. After a timeout, it may yet have them all.
    pub shortfall: Option<Stopped>,
    /// Conditions that some run is known to meet.
    pub covered: RefCell<Set<Term>>,
}

impl Fitted {
    pub fn is_in_doubt(&self) -> bool {
        self.shortfall == Some(Stopped::Timeout)
    }
}

/// The question whether `system` reaches `bad`.
pub(super) fn safety(system: &System, bad: Term, terms: &Terms) -> Safety {
    Safety {
        system: System { fairness: Vec::new(), ..system.clone() }.cone(terms, &[bad]).into(),
        bad,
    }
}

/// `options`, with the portfolio for charts if they name none and the chart is finite.
pub(super) fn for_safety(options: &Options, lowered: &Lowered) -> Options {
    if lowered.capacity.width.is_some() { options.preferring("charts") } else { options.clone() }
}

/// For each of `conditions`, whether it holds at some moment of `trace`, which has been checked.
pub(super) fn met(system: &System, trace: &Trace, conditions: &[Term], terms: &Terms) -> Vec<bool> {
    let mut met = vec![false; conditions.len()];
    let replayed = trace.replay(system, terms, conditions, |moment| {
        met.iter_mut().zip(moment.values).for_each(|(met, value)| *met |= value.is_true())
    });
    replayed.expect("the trace has been checked");
    met
}

impl Charts {
    /// Grows the capacity until no run exceeds it: briefly, or else within the context's budget. The
    /// user's choice of engines is for the properties, and might prove nothing.
    pub(super) fn fit(
        &self,
        machine: usize,
        is_brief: bool,
        context: &mut Context,
        options: &Options,
    ) -> Result<Rc<Fitted>, String> {
        let (machine, turn) = (&self.machines[machine], context.budget.clone());
        let known = machine.fitted.borrow().clone();
        if let Some(known) = known.clone().filter(|known| is_brief || !known.is_in_doubt()) {
            return Ok(known);
        }
        let lower = |capacity, terms: &mut Terms| {
            machine
                .chart
                .lower(capacity, terms)
                .map(Rc::new)
                .map_err(|refusal| self.refuse(refusal).message().to_owned())
        };
        let options =
            Options { portfolio: None, transform: Vec::new(), solver: None, ..options.clone() };
        let mut lowered = known.map_or_else(
            || lower(machine.first_capacity, &mut context.terms),
            |known| Ok(known.lowered.clone()),
        )?;
        let shortfall = loop {
            let (flags, capacity) =
                (Limit::ALL.map(|limit| lowered.exceeds(limit)), lowered.capacity);
            let model = safety(&lowered.system, context.terms.or(flags), &context.terms);
            context.budget = match capacity.width {
                _ if is_brief => options.budget.within(FIRST_PATIENCE),
                Some(_) if flags_integers(&lowered) => turn.within(PATIENCE_WITH_BITS),
                _ => turn.clone(),
            };
            let grow = |capacity: Capacity, limit| {
                capacity.grown(limit, &machine.chart).map_err(Stopped::Declined)
            };
            let larger = match solve(&model, context, &for_safety(&options, &lowered), &mut ())?
                .map(|solved| solved.outcome)
            {
                Ok(Outcome::Violated(trace)) => {
                    let passed = Limit::ALL.into_iter().zip(met(
                        &lowered.system,
                        &trace,
                        &flags,
                        &context.terms,
                    ));
                    passed
                        .filter_map(|(limit, is_passed)| is_passed.then_some(limit))
                        .try_fold(capacity, grow)
                }
                Ok(_) => break None,
                Err(Stopped::Timeout) if !is_brief && turn.poll().is_ok() => {
                    grow(capacity, Limit::Integers)
                }
                Err(stopped) => Err(stopped),
            };
            match larger {
                Ok(larger) => lowered = lower(larger, &mut context.terms)?,
                Err(stopped) => break Some(stopped),
            }
        };
        context.budget = turn;
        let fitted = Rc::new(Fitted { lowered, shortfall, covered: RefCell::default() });
        Ok(machine.fitted.borrow_mut().insert(fitted).clone())
    }
}

/// Whether some step may make an integer overflow, for all that can be seen without a search.
fn flags_integers(lowered: &Lowered) -> bool {
    let mut updates = lowered.system.actions.iter().flat_map(|action| &action.updates);
    updates.any(|update| update.0 == lowered.exceeds(Limit::Integers))
}
