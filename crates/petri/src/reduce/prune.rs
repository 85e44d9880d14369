//! Rules that only remove places or transitions.

use super::{Aim, Draft, FEWER, Image, MORE};
use quod_base::{Map, Set};
use quod_model::net::{Arcs, Tokens, Transition, weight};

/// How many transitions with one effect each is compared with.
const RIVALS: usize = 32;

impl Draft {
    /// A transition is dead if a place lacks tokens and nothing that lives can bring them, or has
    /// too many and nothing can remove them.
    pub(super) fn drop_dead_transitions(&mut self) -> bool {
        let (net, initial) = (&self.net, &self.net.net.initial);
        let obstacles = |transition: &Transition| {
            transition.takes.iter().filter(|arc| initial[arc.0] < arc.1).count()
                + transition.inhibitors.iter().filter(|arc| initial[arc.0] >= arc.1).count()
        };
        let mut waiting: Vec<usize> = net.net.transitions.iter().map(obstacles).collect();
        let mut alive: Vec<usize> = net.enabled(initial).collect();
        let mut moves = vec![[false; 2]; initial.len()];
        while let Some(transition) = alive.pop() {
            for &(place, change) in &net.effects[transition] {
                if std::mem::replace(&mut moves[place][usize::from(change < 0)], true) {
                    continue;
                }
                let links = &net.places[place];
                for &(other, tokens) in if change > 0 { &links.takers } else { &links.inhibited } {
                    if (initial[place] < tokens) == (change > 0) {
                        waiting[other] -= 1;
                        alive.extend((waiting[other] == 0).then_some(other));
                    }
                }
            }
        }
        self.replace_transitions(&Vec::from_iter(waiting.iter().map(|&left| left == 0)), Vec::new())
    }

    /// Keeps only what moves a wanted place the wanted way, or helps such a transition to fire.
    pub(super) fn drop_irrelevant_transitions(&mut self) -> bool {
        let mut kept: Vec<bool> = self.net.effects.iter().map(|one| !one.is_empty()).collect();
        match self.aim {
            Aim::Deadlock | Aim::Steps => return false,
            Aim::Count => return self.replace_transitions(&kept, Vec::new()),
            Aim::Reach => kept.fill(false),
        }
        let all = (0..self.wants.len()).flat_map(|place| [(place, MORE), (place, FEWER)]);
        let mut pending: Vec<_> = all.filter(|&(place, way)| self.wants[place][way]).collect();
        let mut seen = vec![[false; 2]; self.wants.len()];
        while let Some((place, way)) = pending.pop() {
            if std::mem::replace(&mut seen[place][way], true) {
                continue;
            }
            let links = &self.net.places[place];
            for &helper in if way == MORE { &links.raisers } else { &links.lowerers } {
                if !std::mem::replace(&mut kept[helper], true) {
                    let helper = &self.net.net.transitions[helper];
                    pending.extend(helper.takes.iter().map(|arc| (arc.0, MORE)));
                    pending.extend(helper.inhibitors.iter().map(|arc| (arc.0, FEWER)));
                }
            }
        }
        self.replace_transitions(&kept, Vec::new())
    }

    /// A transition is not needed if another with the same effect is enabled whenever it is.
    pub(super) fn drop_dominated_transitions(&mut self) -> bool {
        let transitions = &self.net.net.transitions;
        let dominates = |one: &Transition, other: &Transition| {
            one.takes.iter().all(|arc| weight(&other.takes, arc.0) >= arc.1)
                && (one.inhibitors.iter())
                    .all(|arc| (1..=arc.1).contains(&weight(&other.inhibitors, arc.0)))
        };
        let mut order: Vec<usize> = (0..transitions.len()).collect();
        order.sort_by_key(|&one| transitions[one].takes.len() + transitions[one].inhibitors.len());
        let (mut rivals, mut seen) = (Map::<&Arcs, Vec<usize>>::default(), Set::default());
        let mut kept = vec![false; transitions.len()];
        for number in order {
            let (own, rivals) =
                (&transitions[number], rivals.entry(&self.net.effects[number]).or_default());
            kept[number] =
                !rivals.iter().take(RIVALS).any(|&one| dominates(&transitions[one], own))
                    && (rivals.len() < RIVALS || seen.insert(own));
            rivals.extend(kept[number].then_some(number));
        }
        self.replace_transitions(&kept, Vec::new())
    }

    /// Removes places that never disable a transition, if they never change or nothing reads them.
    pub(super) fn drop_idle_places(&mut self) -> bool {
        let image = |place: usize| {
            let (links, tokens) = (&self.net.places[place], self.net.net.initial[place]);
            let always_allows = (links.takers.is_empty() || links.lowerers.is_empty())
                && links.takers.iter().all(|taker| taker.1 <= tokens)
                && (links.inhibited.is_empty() || links.raisers.is_empty())
                && links.inhibited.iter().all(|inhibited| inhibited.1 > tokens);
            let is_constant = links.raisers.is_empty() && links.lowerers.is_empty();
            let is_unseen = self.aim != Aim::Count && !self.is_read(place);
            let may_go = is_unseen || is_constant && self.widths[place] == 1;
            (self.is_kept(place) && always_allows && may_go)
                .then_some((place, Image::Constant(tokens)))
        };
        self.remove_places((0..self.wants.len()).filter_map(image).collect())
    }

    /// Of two places that change together, the one that always has enough when the other has goes.
    pub(super) fn drop_twin_places(&mut self) -> bool {
        let initial = &self.net.net.initial;
        let mut rows: Vec<Vec<(usize, Tokens)>> = vec![Vec::new(); initial.len()];
        for (transition, effect) in self.net.effects.iter().enumerate() {
            effect.iter().for_each(|&(place, change)| rows[place].push((transition, change)));
        }
        let mut order: Vec<usize> = (0..rows.len()).filter(|&one| !rows[one].is_empty()).collect();
        order.sort_by_key(|&one| {
            (initial[one], std::cmp::Reverse(self.net.places[one].takers.len()))
        });
        let (mut first, mut removed) = (Map::default(), Vec::new());
        for place in order {
            let twin = *first.entry(&rows[place]).or_insert(place);
            let (links, more) = (&self.net.places[place], initial[place] - initial[twin]);
            let is_implied = |&(taker, tokens): &(usize, Tokens)| {
                tokens - more <= weight(&self.net.places[twin].takers, taker)
            };
            if twin != place
                && self.widths[place] == 1
                && links.inhibited.is_empty()
                && links.takers.iter().all(is_implied)
            {
                self.wants[twin] =
                    [MORE, FEWER].map(|way| self.wants[twin][way] || self.wants[place][way]);
                removed.push((place, Image::Place(twin, more)));
            }
        }
        removed.iter().for_each(|&(place, _)| self.wants[place] = [false; 2]);
        self.remove_places(removed)
    }
}
