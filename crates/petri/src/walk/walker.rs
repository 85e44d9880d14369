//! A marking that moves on by firings, with its enabled transitions always at hand.

use crate::indexed::Indexed;
use crate::monitor::Monitor;
use quod_model::net::{Firing, Tokens};

/// A walk stops short of overflow.
const MOST_TOKENS: Tokens = 1 << 62;

#[derive(Clone)]
pub struct Position {
    pub marking: Vec<Tokens>,
    /// For each transition, how many of its arcs forbid it.
    pub obstacles: Vec<u32>,
    /// Those that became enabled last tend to be last.
    pub enabled: Vec<usize>,
    slots: Vec<usize>,
}

pub struct Walker {
    pub at: Position,
    pub monitor: Monitor,
    pub firings: Vec<Firing>,
    start: Position,
}

impl Walker {
    pub fn new(net: &Indexed, monitor: Monitor) -> Self {
        let (marking, mut slots) = (net.net.initial.clone(), vec![0; net.effects.len()]);
        let obstacles = net.net.transitions.iter().map(|one| {
            let lacking = one.takes.iter().filter(|arc| marking[arc.0] < arc.1);
            lacking.chain(one.inhibitors.iter().filter(|arc| marking[arc.0] >= arc.1)).count()
                as u32
        });
        let enabled: Vec<usize> = net.enabled(&marking).collect();
        enabled.iter().enumerate().for_each(|(slot, &transition)| slots[transition] = slot);
        let start = Position { obstacles: obstacles.collect(), marking, enabled, slots };
        Self { at: start.clone(), monitor, firings: Vec::new(), start }
    }

    pub fn restart(&mut self) {
        self.at.marking.copy_from_slice(&self.start.marking);
        self.at.obstacles.copy_from_slice(&self.start.obstacles);
        self.at.slots.copy_from_slice(&self.start.slots);
        self.at.enabled.clone_from(&self.start.enabled);
        self.firings.clear();
        self.monitor.load(&self.at.marking);
    }

    /// How often an enabled transition can fire in a row; `None` if nothing ever stops it.
    pub fn most_times(&self, net: &Indexed, transition: usize) -> Option<Tokens> {
        let own = &net.net.transitions[transition];
        let limit = |&(place, change): &(usize, Tokens)| {
            let (arcs, tokens) =
                (if change < 0 { &own.takes } else { &own.inhibitors }, self.at.marking[place]);
            let &(_, edge) = arcs.iter().find(|arc| arc.0 == place)?;
            Some(
                1 + if change < 0 {
                    (tokens - edge) / -change
                } else {
                    (edge - 1 - tokens) / change
                },
            )
        };
        net.effects[transition].iter().filter_map(limit).min()
    }

    /// Makes a firing that is possible. False, and a walker that must restart, if there are then
    /// too many tokens.
    #[inline]
    pub fn fire(&mut self, net: &Indexed, Firing { transition, times }: Firing) -> bool {
        for &(place, change) in &net.effects[transition] {
            let (before, links) = (self.at.marking[place], &net.places[place]);
            let after = before.saturating_add(change.saturating_mul(times));
            if after > MOST_TOKENS {
                return false;
            }
            self.at.marking[place] = after;
            let (low, high) = (before.min(after), before.max(after));
            if low < links.heaviest {
                for (arcs, frees) in [(&links.takers, change > 0), (&links.inhibited, change < 0)] {
                    for &(other, _) in arcs.iter().filter(|arc| low < arc.1 && arc.1 <= high) {
                        if frees { self.at.free(other) } else { self.at.block(other) }
                    }
                }
            }
        }
        self.monitor.fire(transition, times);
        self.firings.push(Firing { transition, times });
        true
    }
}

impl Position {
    #[inline]
    fn free(&mut self, transition: usize) {
        self.obstacles[transition] -= 1;
        if self.obstacles[transition] == 0 {
            self.slots[transition] = self.enabled.len();
            self.enabled.push(transition);
        }
    }

    #[inline]
    fn block(&mut self, transition: usize) {
        self.obstacles[transition] += 1;
        if self.obstacles[transition] == 1 {
            let slot = self.slots[transition];
            self.enabled.swap_remove(slot);
            if let Some(&moved) = self.enabled.get(slot) {
                self.slots[moved] = slot;
            }
        }
    }
}
