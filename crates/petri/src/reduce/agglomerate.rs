//! Agglomeration: where nothing is lost if a token leaves a place as soon as it arrives, each
//! transition that gives to the place is joined with each that takes from it.

use super::{Aim, Draft, Recipe, repeat};
use quod_model::net::{Arcs, Firing, Tokens, Transition, merged, weight};

/// Limits on what is made: transitions beyond those that go, and the firings behind one.
const MOST_GROWTH: usize = 4;
const LONGEST_RECIPE: usize = 1 << 12;

/// `first`, and then `second` so many `times`, without what passes through `place`. `second` must
/// need nothing else that `first` gives.
fn join(
    first: &Transition,
    second: &Transition,
    times: Tokens,
    place: usize,
) -> Option<Transition> {
    let both = |ours: &Arcs, theirs: &Arcs| {
        let mut arcs = ours.clone();
        for &(place, tokens) in theirs {
            arcs.push((place, tokens.checked_mul(times)?));
        }
        arcs.retain(|arc| arc.0 != place);
        merged(arcs)
    };
    Some(Transition {
        takes: both(&first.takes, &second.takes)?,
        gives: both(&first.gives, &second.gives)?,
        inhibitors: both(&first.inhibitors, &second.inhibitors)?,
    })
}

impl Draft {
    pub(super) fn agglomerate(&mut self) -> bool {
        if !matches!(self.aim, Aim::Reach | Aim::Deadlock) {
            return false;
        }
        let (mut kept, mut added) = (vec![true; self.net.effects.len()], Vec::new());
        let products = |place: usize| {
            let links = &self.net.places[place];
            links.raisers.len() * links.takers.len()
        };
        let mut places: Vec<usize> =
            (0..self.wants.len()).filter(|&one| products(one) > 0).collect();
        places.sort_by_key(|&place| products(place));
        for place in places {
            let links = &self.net.places[place];
            let around = links.raisers.iter().chain(&links.lowerers);
            if !around.clone().all(|&one| kept[one]) || !self.is_a_passage(place) {
                continue;
            }
            let is_prompt = self.takers_are_prompt(place);
            if !is_prompt && !self.givers_can_wait(place) {
                continue;
            }
            let Some(joined) = self.joined(place) else { continue };
            if !is_prompt && self.aim == Aim::Deadlock {
                let recipes = links.raisers.iter().map(|&one| self.origin.recipes[one].clone());
                self.origin.delayed.extend(Vec::from_iter(recipes));
            }
            around.for_each(|&one| kept[one] = false);
            added.extend(joined);
        }
        self.replace_transitions(&kept, added)
    }

    /// Whether `place` is empty at first and only ever filled and emptied, by few transitions.
    fn is_a_passage(&self, place: usize) -> bool {
        let (links, transitions) = (&self.net.places[place], &self.net.net.transitions);
        let (givers, takers) = (links.raisers.len(), links.takers.len());
        !self.is_read(place)
            && self.net.net.initial[place] == 0
            && links.inhibited.is_empty()
            && givers * takers <= givers + takers + MOST_GROWTH
            && links.takers.iter().all(|&(one, _)| weight(&transitions[one].gives, place) == 0)
    }

    /// Whether the takers need only `place` and do no harm, so that one may as well fire at once.
    fn takers_are_prompt(&self, place: usize) -> bool {
        self.net.places[place].takers.iter().all(|&(taker, _)| {
            let taker = &self.net.net.transitions[taker];
            taker.takes.len() == 1
                && taker.inhibitors.is_empty()
                && taker.gives.iter().all(|arc| self.welcomes_tokens(arc.0))
        })
    }

    /// Whether the givers give only to `place`, so that they may wait until their token is needed.
    /// One that could take a token from another transition might cause a deadlock by not waiting.
    fn givers_can_wait(&self, place: usize) -> bool {
        let links = &self.net.places[place];
        links.raisers.iter().all(|&giver| {
            let giver = &self.net.net.transitions[giver];
            let is_its_own = |arc: &(usize, Tokens)| self.net.places[arc.0].takers.len() == 1;
            giver.gives == [(place, links.heaviest)]
                && giver.inhibitors.is_empty()
                && giver.takes.iter().all(|arc| self.welcomes_tokens(arc.0))
                && (self.aim == Aim::Reach
                    || !giver.takes.is_empty() && giver.takes.iter().all(is_its_own))
        })
    }

    /// Each giver with each taker, if the weights always leave `place` empty.
    fn joined(&self, place: usize) -> Option<Vec<(Transition, Recipe)>> {
        let (links, transitions) = (&self.net.places[place], &self.net.net.transitions);
        let mut joined = Vec::new();
        for &giver in &links.raisers {
            let given = weight(&transitions[giver].gives, place);
            for &(taker, taken) in &links.takers {
                (given == taken || links.takers.len() == 1 && given % taken == 0).then_some(())?;
                let (mut recipe, times) = (self.origin.recipes[giver].clone(), given / taken);
                repeat(&mut recipe, &self.origin.recipes[taker], times, LONGEST_RECIPE)?;
                joined
                    .push((join(&transitions[giver], &transitions[taker], times, place)?, recipe));
            }
        }
        Some(joined)
    }

    /// Fires, before all else, the only taker of a place that has tokens at first, if it is prompt.
    /// That leaves the place empty for agglomeration.
    pub(super) fn start_later(&mut self) -> bool {
        if !matches!(self.aim, Aim::Reach | Aim::Deadlock) {
            return false;
        }
        let mut has_fired = false;
        for place in 0..self.wants.len() {
            let links = &self.net.places[place];
            let &[(taker, taken)] = &links.takers[..] else { continue };
            let firing = Firing { transition: taker, times: self.net.net.initial[place] / taken };
            if firing.times == 0
                || self.is_read(place)
                || !links.inhibited.is_empty()
                || !self.takers_are_prompt(place)
                || std::mem::replace(&mut self.has_started[place], true)
            {
                continue;
            }
            let (mut marking, mut firings) = (self.net.net.initial.clone(), Vec::new());
            if self.net.net.transitions[taker].fire(&mut marking, firing.times).is_some()
                && repeat(&mut firings, &self.origin.recipes[taker], firing.times, LONGEST_RECIPE)
                    .is_some()
            {
                self.origin.prefix.extend(firings);
                (self.net.net.initial, has_fired) = (marking, true);
            }
        }
        has_fired
    }
}
