//! The algorithm of the SCXML recommendation's appendix D, with a condition in place of each
//! membership in a set.
//!
//! For a transition to a history state from inside its parent, that algorithm can enter states that
//! were not left, or fail to enter some that were. There the recommendation's text is followed: a
//! transition has one domain, and no active state is entered.

use super::Refusal;
use super::content::Step;
use crate::chart::{Block, Kind, StateId};
use quod_term::{Sort, Term};

/// A transition that an atomic state has chosen, if `is_chosen` holds.
#[derive(Clone, Copy)]
pub struct Choice {
    atomic: StateId,
    transition: usize,
    pub is_chosen: Term,
}

/// The states to enter.
struct Entering {
    states: Vec<Term>,
    /// Whether a state below each is among them.
    below: Vec<Term>,
    /// Whether the initial transition of each compound or history state is used.
    by_default: Vec<Term>,
}

impl Step<'_, '_> {
    /// The transitions that the present event triggers, or else the eventless ones.
    pub fn select(&mut self, has_event: bool) -> Result<Vec<Choice>, Refusal> {
        let (chart, mut choices) = (self.chart, Vec::new());
        let (mut is_known, mut yields) =
            (vec![Term::FALSE; chart.transitions.len()], vec![None; chart.transitions.len()]);
        for atomic in (0..chart.states.len()).filter(|&state| chart.is_atomic(state)) {
            let mut is_open = self.store.active[atomic];
            for state in [atomic].into_iter().chain(chart.ancestors(atomic)) {
                let (first, was_open) = (choices.len(), is_open);
                for &number in &chart.states[state].transitions {
                    let transition = &chart.transitions[number];
                    let matches = match has_event {
                        true => self.algebra.is(&self.store.event[0], |name| {
                            transition.triggers.iter().any(|one| one.matches(&name.spelled()))
                        }),
                        false => transition.triggers.is_empty().into(),
                    };
                    let mut is_chosen = self
                        .algebra
                        .and(if chart.is_unordered { was_open } else { is_open }, matches);
                    if let Some(condition) =
                        transition.condition.as_ref().filter(|_| is_chosen != Term::FALSE)
                    {
                        let holds = self.test(condition, is_chosen)?;
                        is_chosen = self.algebra.and(is_chosen, holds);
                    }
                    is_open = self.algebra.without(is_open, is_chosen);
                    choices.extend((is_chosen != Term::FALSE).then_some(Choice {
                        atomic,
                        transition: number,
                        is_chosen,
                    }));
                }
                if chart.is_unordered {
                    self.pick_one(&mut choices[first..], &mut yields);
                }
                // An ordered set holds a transition once, where it was first added.
                for Choice { transition, is_chosen, .. } in &mut choices[first..] {
                    let known = &mut is_known[*transition];
                    (*known, *is_chosen) = (
                        self.algebra.or(*known, *is_chosen),
                        self.algebra.without(*is_chosen, *known),
                    );
                }
            }
        }
        Ok(choices)
    }

    /// Leaves any one of the enabled transitions of a state. Each has an input that makes it yield
    /// to a later one.
    fn pick_one(&mut self, rivals: &mut [Choice], yields: &mut [Option<Term>]) {
        let mut is_taken = Term::FALSE;
        for position in 0..rivals.len() {
            let has_later =
                self.algebra.terms.or(rivals[position + 1..].iter().map(|later| later.is_chosen));
            let Choice { transition, is_chosen, .. } = &mut rivals[position];
            if has_later != Term::FALSE {
                let input = *yields[*transition].get_or_insert_with(|| {
                    self.input(&format!("_yields.{transition}"), Sort::Bool)
                });
                let does_yield = self.algebra.and(input, has_later);
                *is_chosen = self.algebra.without(*is_chosen, does_yield);
            }
            *is_chosen = self.algebra.without(*is_chosen, is_taken);
            is_taken = self.algebra.or(is_taken, *is_chosen);
        }
    }

    /// Adds the states that `history` has recorded, each with its condition, and gives the condition
    /// that it has none. All are restricted to `when`.
    fn recall(&mut self, history: StateId, when: Term, out: &mut Vec<(StateId, Term)>) -> Term {
        let bits = &self.store.histories[history];
        let states = self.chart.recorded(history).into_iter().zip(bits);
        out.extend(states.map(|(state, &is)| (state, self.algebra.and(when, is))));
        let has_record = self.algebra.terms.or(bits.iter().copied());
        self.algebra.without(when, has_record)
    }

    /// The states that `targets` stand for, each with its condition.
    fn effective(&mut self, targets: &[StateId], when: Term, out: &mut Vec<(StateId, Term)>) {
        for &target in targets {
            if !self.chart.is_history(target) {
                out.push((target, when));
                continue;
            }
            let by_default = self.recall(target, when, out);
            self.effective(&self.chart.states[target].initial.0, by_default, out);
        }
    }

    /// The states that may be the domain of a transition, each with its condition.
    fn domains(&mut self, transition: usize) -> Vec<(StateId, Term)> {
        let (chart, mut targets) = (self.chart, Vec::new());
        let transition = &chart.transitions[transition];
        self.effective(&transition.targets, Term::TRUE, &mut targets);
        let candidates = transition
            .is_internal
            .then_some(transition.source)
            .into_iter()
            .chain(chart.ancestors(transition.source));
        let (mut is_open, mut domains) = (Term::from(!transition.targets.is_empty()), Vec::new());
        for domain in candidates.filter(|&state| chart.is_compound(state)) {
            let outside = targets.iter().filter(|target| !chart.is_below(target.0, domain));
            let leaves =
                match transition.targets.iter().all(|&target| chart.is_below(target, domain)) {
                    true => Term::FALSE,
                    false
                        if transition.targets.iter().any(|&target| {
                            !chart.is_below(target, domain)
                                && !chart.is_below(domain, chart.states[target].parent)
                        }) =>
                    {
                        Term::TRUE
                    }
                    false => self.algebra.terms.or(outside.map(|target| target.1)),
                };
            domains.push((domain, self.algebra.without(is_open, leaves)));
            is_open = self.algebra.and(is_open, leaves);
        }
        domains.retain(|domain| domain.1 != Term::FALSE);
        domains
    }

    /// Of two transitions that leave a common state, the earlier stays unless the later is deeper.
    fn remove_conflicts(&mut self, choices: &mut [Choice], domains: &[Vec<(StateId, Term)>]) {
        let chart = self.chart;
        for later in 0..choices.len() {
            let (own, mut beaten) = (choices[later], Vec::new());
            for earlier in (0..later)
                .filter(|&earlier| chart.are_orthogonal(choices[earlier].atomic, own.atomic))
                .collect::<Vec<_>>()
            {
                let (other, mut overlaps) = (choices[earlier], Term::FALSE);
                for &(one, is_one) in &domains[own.transition] {
                    for &(another, is_another) in &domains[other.transition] {
                        if one == another
                            || chart.is_below(one, another)
                            || chart.is_below(another, one)
                        {
                            let both = self.algebra.and(is_one, is_another);
                            overlaps = self.algebra.or(overlaps, both);
                        }
                    }
                }
                if chart.is_below(
                    chart.transitions[own.transition].source,
                    chart.transitions[other.transition].source,
                ) {
                    beaten.push((earlier, overlaps));
                } else {
                    let is_preempted = self.algebra.and(other.is_chosen, overlaps);
                    choices[later].is_chosen =
                        self.algebra.without(choices[later].is_chosen, is_preempted);
                }
            }
            for (earlier, overlaps) in beaten {
                let is_beaten = self.algebra.and(choices[later].is_chosen, overlaps);
                choices[earlier].is_chosen =
                    self.algebra.without(choices[earlier].is_chosen, is_beaten);
            }
        }
    }

    pub fn microstep(&mut self, mut choices: Vec<Choice>) -> Result<(), Refusal> {
        let (chart, mut domains) = (self.chart, vec![Vec::new(); self.chart.transitions.len()]);
        choices
            .iter()
            .for_each(|choice| domains[choice.transition] = self.domains(choice.transition));
        self.remove_conflicts(&mut choices, &domains);
        for choice in &choices {
            self.taken[choice.transition] =
                self.algebra.or(self.taken[choice.transition], choice.is_chosen);
        }
        let mut is_domain = vec![Term::FALSE; chart.states.len()];
        for (domains, is_taken) in domains.iter().zip(self.taken.clone()) {
            for &(domain, is_this) in domains {
                let is_this = self.algebra.and(is_taken, is_this);
                is_domain[domain] = self.algebra.or(is_domain[domain], is_this);
            }
        }
        self.exit(&is_domain)?;
        for choice in &choices {
            self.run(&chart.transitions[choice.transition].block, choice.is_chosen)?;
        }
        let (mut entering, mut is_seen) =
            (self.nothing_entering(), vec![false; chart.transitions.len()]);
        for choice in choices
            .iter()
            .filter(|choice| !std::mem::replace(&mut is_seen[choice.transition], true))
        {
            self.add_targets(
                &chart.transitions[choice.transition].targets,
                &domains[choice.transition],
                self.taken[choice.transition],
                &mut entering,
            );
        }
        self.enter(&entering)
    }

    /// Gives the data their values, and enters the first states.
    pub fn start(&mut self) -> Result<(), Refusal> {
        self.bind(0, Term::TRUE)?;
        let mut entering = self.nothing_entering();
        self.add_targets(
            &self.chart.states[0].initial.0,
            &[(0, Term::TRUE)],
            Term::TRUE,
            &mut entering,
        );
        self.enter(&entering)
    }

    fn bind(&mut self, state: StateId, when: Term) -> Result<(), Refusal> {
        let is_first = self.algebra.without(when, self.store.is_bound[state]);
        for (number, variable) in
            self.chart.variables.iter().enumerate().filter(|(_, one)| one.owner == state)
        {
            let fails = self.assign(number, &variable.initial, is_first, variable.span)?;
            self.report("error.execution", None, fails);
        }
        self.store.is_bound[state] = self.algebra.or(self.store.is_bound[state], when);
        Ok(())
    }

    fn run_all(&mut self, blocks: &[Block], when: Term) -> Result<(), Refusal> {
        blocks.iter().try_for_each(|block| self.run(block, when).map(drop))
    }

    /// Leaves the active states below the domains.
    fn exit(&mut self, is_domain: &[Term]) -> Result<(), Refusal> {
        let (chart, mut is_inside) = (self.chart, vec![Term::FALSE; is_domain.len()]);
        let mut leaves = is_inside.clone();
        for (number, state) in chart.states.iter().enumerate().skip(1) {
            is_inside[number] = self.algebra.or(is_inside[state.parent], is_domain[state.parent]);
            leaves[number] = self.algebra.and(is_inside[number], self.store.active[number]);
            for &history in &state.histories {
                for (bit, recorded) in
                    self.store.histories[history].iter_mut().zip(chart.recorded(history))
                {
                    *bit = self.algebra.pick(leaves[number], self.store.active[recorded], *bit);
                }
            }
        }
        for (number, state) in chart.states.iter().enumerate().rev() {
            self.run_all(&state.on_exit, leaves[number])?;
            self.store.active[number] =
                self.algebra.without(self.store.active[number], is_inside[number]);
        }
        Ok(())
    }

    fn nothing_entering(&self) -> Entering {
        let none = vec![Term::FALSE; self.chart.states.len()];
        Entering { states: none.clone(), below: none.clone(), by_default: none }
    }

    fn add_targets(
        &mut self,
        targets: &[StateId],
        domains: &[(StateId, Term)],
        when: Term,
        entering: &mut Entering,
    ) {
        targets.iter().for_each(|&target| self.add_with_descendants(target, when, entering));
        for &(domain, is_this) in domains {
            let (when, mut effective) = (self.algebra.and(when, is_this), Vec::new());
            self.effective(targets, when, &mut effective);
            effective
                .into_iter()
                .for_each(|(state, when)| self.add_ancestors(state, domain, when, entering));
        }
    }

    fn add(&mut self, state: StateId, when: Term, entering: &mut Entering) {
        entering.states[state] = self.algebra.or(entering.states[state], when);
        for above in self.chart.ancestors(state) {
            entering.below[above] = self.algebra.or(entering.below[above], when);
        }
    }

    fn add_with_descendants(&mut self, number: StateId, when: Term, entering: &mut Entering) {
        let (chart, state) = (self.chart, &self.chart.states[number]);
        if when == Term::FALSE {
            return;
        }
        let (mut targets, mut by_default, mut top) = (Vec::new(), when, number);
        if chart.is_history(number) {
            (by_default, top) = (self.recall(number, when, &mut targets), state.parent);
        } else {
            self.add(number, when, entering);
            self.complete_regions(number, when, entering);
        }
        entering.by_default[number] = self.algebra.or(entering.by_default[number], by_default);
        targets.extend(state.initial.0.iter().map(|&target| (target, by_default)));
        targets
            .iter()
            .for_each(|&(target, when)| self.add_with_descendants(target, when, entering));
        targets.iter().for_each(|&(target, when)| self.add_ancestors(target, top, when, entering));
    }

    /// Adds the states between `state` and `top`.
    fn add_ancestors(&mut self, state: StateId, top: StateId, when: Term, entering: &mut Entering) {
        for above in self
            .chart
            .ancestors(state)
            .take_while(|&above| above != top && above != 0 && when != Term::FALSE)
        {
            let when = self.algebra.without(when, self.store.active[above]);
            self.add(above, when, entering);
            self.complete_regions(above, when, entering);
        }
    }

    fn complete_regions(&mut self, state: StateId, when: Term, entering: &mut Entering) {
        let state = &self.chart.states[state];
        for &region in state.children.iter().filter(|_| state.kind == Kind::Parallel) {
            let is_missing = self.algebra.without(when, entering.below[region]);
            self.add_with_descendants(region, is_missing, entering);
        }
    }

    fn enter(&mut self, entering: &Entering) -> Result<(), Refusal> {
        let chart = self.chart;
        for (number, state) in chart
            .states
            .iter()
            .enumerate()
            .filter(|(number, _)| entering.states[*number] != Term::FALSE)
        {
            let when = entering.states[number];
            self.store.active[number] = self.algebra.or(self.store.active[number], when);
            self.bind(number, when)?;
            self.run_all(&state.on_entry, when)?;
            for &owner in [number].iter().chain(&state.histories) {
                let by_default = self.algebra.and(when, entering.by_default[owner]);
                self.run(&chart.states[owner].initial.1, by_default)?;
            }
            if state.kind == Kind::Final && state.parent != 0 {
                let (data, failures) = self.data(&state.done_data, when, state.span)?;
                failures.into_iter().for_each(|fails| self.report("error.execution", None, fails));
                let (parent, grandparent) =
                    (&chart.states[state.parent], chart.states[state.parent].parent);
                self.raise(&format!("done.state.{}", parent.name), "platform", data, when);
                if chart.states[grandparent].kind == Kind::Parallel {
                    let are_all_done = self.is_done(grandparent);
                    let are_all_done = self.algebra.and(when, are_all_done);
                    self.raise(
                        &format!("done.state.{}", chart.states[grandparent].name),
                        "platform",
                        Vec::new(),
                        are_all_done,
                    );
                }
            }
        }
        Ok(())
    }

    /// Whether a compound state is in a final child, or a parallel one in all regions.
    pub fn is_done(&mut self, state: StateId) -> Term {
        let (states, children) = (&self.chart.states, self.chart.states[state].children.iter());
        if states[state].kind == Kind::Parallel {
            let regions: Vec<Term> = children.map(|&region| self.is_done(region)).collect();
            return self.algebra.terms.and(regions);
        }
        self.algebra.terms.or(children
            .filter(|&&child| states[child].kind == Kind::Final)
            .map(|&child| self.store.active[child]))
    }
}
