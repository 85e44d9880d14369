//! The kinds of step: eventless transitions, then internal events, and only then external ones.

use super::Refusal;
use super::content::Step;
use super::store::{Entry, Store, remove};
use super::value::Value;
use crate::chart::{Constant, Expression, Field};
use quod_term::{BitsOp, Sort, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Eventless,
    Internal,
    /// An event that the chart has sent to itself.
    Due,
    Environment,
    /// The environment changes attributes.
    Change,
    Idle,
}

/// One action of the system.
pub struct Outcome {
    pub cause: Cause,
    pub guard: Term,
    pub store: Store,
    /// For each transition, whether it is taken.
    pub taken: Vec<Term>,
    /// The ticks that pass before it, if time can.
    pub wait: Option<Term>,
}

/// What holds of the store that the steps start from.
pub struct Situation {
    pub is_stable: Term,
    /// It has not finished, and has no event of its own to wait for.
    pub is_idle: Term,
    pub has_timers: Term,
}

impl Step<'_, '_> {
    /// Ends one action, and goes on from `next`.
    fn finish(&mut self, cause: Cause, guard: Term, wait: Option<Term>, next: &Store) -> Outcome {
        let taken =
            std::mem::replace(&mut self.taken, vec![Term::FALSE; self.chart.transitions.len()]);
        Outcome {
            cause,
            guard,
            store: std::mem::replace(&mut self.store, next.clone()),
            taken,
            wait,
        }
    }

    fn react(&mut self, has_event: bool) -> Result<(), Refusal> {
        let choices = self.select(has_event)?;
        self.microstep(choices)
    }

    pub fn outcomes(&mut self) -> Result<(Vec<Outcome>, Situation), Refusal> {
        let (chart, unused) = (self.chart, Entry::unused(self.shapes, self.algebra));
        let (has_ended, is_exceeded) =
            (self.is_done(0), self.algebra.terms.or(self.store.exceeded));
        let is_exact = self.algebra.terms.not(is_exceeded);
        let is_running = self.algebra.without(is_exact, has_ended);

        // Even a search that finds no eventless transition may raise errors.
        let choices = self.select(false)?;
        let has_eventless = self.has_any(&choices);
        let before = self.store.clone();
        self.microstep(choices)?;
        let guard = self.algebra.and(is_running, has_eventless);
        let mut outcomes = vec![self.finish(Cause::Eventless, guard, None, &before)];

        let is_calm = self.algebra.without(is_running, has_eventless);
        let first = before.internal.first().unwrap_or(&unused).clone();
        let is_spilled = self.algebra.terms.or(before.exceeded);
        let is_busy = self
            .algebra
            .or(first.is_used, if is_spilled == is_exceeded { Term::FALSE } else { is_spilled });
        remove(&mut self.store.internal, 0, Term::TRUE, &unused, self.algebra);
        self.store.event = first.event;
        self.react(true)?;
        let guard = self.algebra.and(is_calm, is_busy);
        outcomes.push(self.finish(Cause::Internal, guard, None, &before));

        let is_waiting = self.algebra.without(is_calm, is_busy);
        let has_timers = before.external.first().map_or(Term::FALSE, |entry| entry.is_used);
        let wait = self.take_due(&unused);
        self.react(true)?;
        let guard = self.algebra.and(is_waiting, has_timers);
        outcomes.push(self.finish(Cause::Due, guard, Some(wait), &before));

        // The environment is slow: it acts only when the chart has dealt with its own undelayed events.
        let urgent = before.external.iter().map(|entry| {
            let is_undelayed = self.algebra.is(&entry.delay, |delay| *delay == Constant::Number(0));
            self.algebra.and(entry.is_used, is_undelayed)
        });
        let urgent: Vec<Term> = urgent.collect();
        let is_urgent = self.algebra.terms.or(urgent);
        let is_open = self.algebra.without(is_waiting, is_urgent);
        let wait = (!self.shapes.delays.is_empty()).then(|| self.wait());
        let later = self.store.clone();
        for stimulus in &chart.stimuli {
            let mut fields = vec![
                (Field::Name, Value::text(&stimulus.name)),
                (Field::Type, Value::text("external")),
            ];
            for (field, domain) in
                stimulus.data.iter().filter(|(field, _)| self.shapes.fields.contains(field))
            {
                let name = if let Field::Member(name) = field { name } else { "data" };
                fields
                    .push((field.clone(), self.any(&format!("{}.{name}", stimulus.name), domain)));
            }
            self.store.event = self.event(fields);
            self.react(true)?;
            outcomes.push(self.finish(Cause::Environment, is_open, wait, &later));
        }
        if chart.variables.iter().any(|variable| variable.is_input) {
            for (number, variable) in
                chart.variables.iter().enumerate().filter(|(_, one)| one.is_input)
            {
                let Expression::Any(domain) = &variable.initial else {
                    unreachable!("an input has a domain")
                };
                self.store.data[number] = self.any(&format!("{}.next", variable.name), domain);
            }
            outcomes.push(self.finish(Cause::Change, is_open, wait, &later));
        }
        let has_ended = self.algebra.and(is_exact, has_ended);
        let is_at_rest = self.algebra.without(is_waiting, has_timers);
        let guard = self.algebra.or(has_ended, is_at_rest);
        self.store = before.clone();
        outcomes.push(self.finish(Cause::Idle, guard, None, &before));
        let (is_stable, has_timers) =
            (self.algebra.or(has_ended, is_waiting), self.algebra.and(is_running, has_timers));
        // SysML's machines are the regions of one state, and finish by all being done.
        let is_finished = if chart.is_unordered { self.is_done(1) } else { Term::FALSE };
        let is_idle = self.algebra.without(is_at_rest, is_finished);
        Ok((outcomes, Situation { is_stable, is_idle, has_timers }))
    }

    /// Whether one of `choices` is chosen. That does not depend on which one is picked.
    fn has_any(&mut self, choices: &[super::microstep::Choice]) -> Term {
        let any = self.algebra.terms.or(choices.iter().map(|choice| choice.is_chosen));
        let inputs =
            self.inputs.iter().filter(|&&input| self.algebra.terms.sort(input) == Sort::Bool);
        quod_term::Substitution::new(inputs.map(|&input| (input, Term::FALSE)))
            .apply(self.algebra.terms, any)
    }

    fn pass(&mut self, ticks: Term) {
        for entry in &mut self.store.external {
            let less = self.algebra.terms.apply(BitsOp::Subtract, &[entry.remaining, ticks]);
            entry.remaining = self.algebra.terms.ite(entry.is_used, less, entry.remaining);
        }
    }

    /// The ticks until the next event of the external queue is due, or else `most`.
    fn soonest(&mut self, most: Term) -> Term {
        self.store.external.iter().fold(most, |least, entry| {
            let is_sooner =
                self.algebra.terms.apply(BitsOp::UnsignedLess, &[entry.remaining, least]);
            let is_sooner = self.algebra.and(entry.is_used, is_sooner);
            self.algebra.terms.ite(is_sooner, entry.remaining, least)
        })
    }

    /// Lets any time pass that no event is due before, and gives it.
    fn wait(&mut self) -> Term {
        let wanted = self.input("_wait", Sort::Bits(self.shapes.clock_width()));
        let ticks = self.soonest(wanted);
        self.pass(ticks);
        ticks
    }

    /// Waits for the event that is due next, and makes it the present one. Gives the ticks.
    ///
    /// Time has whole ticks only. Events that the environment has set off within one tick may be due
    /// in either order, so one may overtake those with a longer delay that are due in its tick.
    fn take_due(&mut self, unused: &Entry) -> Term {
        let never = self.algebra.terms.bits(self.shapes.clock_width(), -1);
        let (ticks, queue) = (self.soonest(never), self.store.external.clone());
        let is_due = |entry: &Entry| {
            let is_now = self.algebra.terms.equal(entry.remaining, ticks);
            self.algebra.and(entry.is_used, is_now)
        };
        let are_due: Vec<Term> = queue.iter().map(is_due).collect();
        let (mut are_taken, mut is_found) = (vec![Term::FALSE; queue.len()], Term::FALSE);
        for position in (0..queue.len()).rev() {
            let (mut holds_back, mut is_behind) = (Term::FALSE, Term::FALSE);
            for (earlier, &is_due) in queue[..position].iter().zip(&are_due) {
                let is_first = match (self.chart.is_unordered, self.chart.stimuli.is_empty()) {
                    (true, _) => Term::FALSE,
                    (false, true) => Term::TRUE,
                    (false, false) => self.is_no_longer(&earlier.delay, &queue[position].delay),
                };
                let is_first = self.algebra.and(is_due, is_first);
                (holds_back, is_behind) =
                    (self.algebra.or(holds_back, is_first), self.algebra.or(is_behind, is_due));
            }
            if holds_back != is_behind {
                let overtakes = self.input(&format!("_overtakes.{position}"), Sort::Bool);
                let stays = self.algebra.without(is_behind, overtakes);
                holds_back = self.algebra.or(holds_back, stays);
            }
            let may_go = self.algebra.without(are_due[position], holds_back);
            are_taken[position] = self.algebra.without(may_go, is_found);
            is_found = self.algebra.or(is_found, may_go);
        }
        self.pass(ticks);
        let mut taken = unused.clone();
        for (position, entry) in queue.iter().enumerate().rev() {
            taken = Entry::choose(
                if position + 1 == queue.len() { Term::TRUE } else { are_taken[position] },
                entry,
                &taken,
                self.algebra,
            );
            remove(&mut self.store.external, position, are_taken[position], unused, self.algebra);
        }
        self.store.event = taken.event;
        ticks
    }

    fn is_no_longer(&mut self, one: &Value, other: &Value) -> Term {
        let cases = one.constants.iter().map(|(delay, is_this)| {
            let is_at_least = |other: &Constant| matches!((delay, other), (Constant::Number(one), Constant::Number(other)) if one <= other);
            let is_at_least = self.algebra.is(other, is_at_least);
            self.algebra.and(*is_this, is_at_least)
        });
        let cases: Vec<Term> = cases.collect();
        self.algebra.terms.or(cases)
    }
}
