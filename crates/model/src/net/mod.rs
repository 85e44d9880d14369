//! Place/transition nets, the questions about them, and their runs.

mod condition;
mod lower;

pub use condition::{Condition, Sum};

use crate::{Ctl, Formula};

/// A number of tokens, or a change in one.
pub type Tokens = i64;

/// Places with a number each, by rising place. No number is 0.
pub type Arcs = Vec<(usize, Tokens)>;

/// `arcs` in order, with the numbers of each place added up. `None` if a sum is too large.
pub fn merged(mut arcs: Arcs) -> Option<Arcs> {
    arcs.sort_unstable();
    let mut fits = true;
    arcs.dedup_by(|later, kept| {
        if later.0 == kept.0 {
            let (sum, overflows) = kept.1.overflowing_add(later.1);
            (kept.1, fits) = (sum, fits && !overflows);
        }
        later.0 == kept.0
    });
    arcs.retain(|arc| arc.1 != 0);
    fits.then_some(arcs)
}

/// The number that `arcs` has for `place`.
pub fn weight(arcs: &[(usize, Tokens)], place: usize) -> Tokens {
    arcs.binary_search_by_key(&place, |arc| arc.0).map_or(0, |position| arcs[position].1)
}

/// One way to change a marking.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Transition {
    /// The tokens that it needs and removes.
    pub takes: Arcs,
    /// The tokens that it adds.
    pub gives: Arcs,
    /// It is enabled only while each of these places has fewer tokens than this.
    pub inhibitors: Arcs,
}

impl Transition {
    /// Whether it may fire.
    pub fn is_enabled(&self, marking: &[Tokens]) -> bool {
        self.takes.iter().all(|&(place, needed)| marking[place] >= needed)
            && self.inhibitors.iter().all(|&(place, limit)| marking[place] < limit)
    }

    /// What firing it adds to each place.
    pub fn effect(&self) -> Arcs {
        let taken = self.takes.iter().map(|&(place, tokens)| (place, -tokens));
        merged(taken.chain(self.gives.iter().copied()).collect()).expect("the signs differ")
    }

    /// The condition that it may fire.
    pub fn enabling(&self) -> Condition {
        let needs = self.takes.iter().map(|&(place, needed)| Condition::at_least(place, needed));
        let limits = self.inhibitors.iter();
        let limits = limits.map(|&(place, limit)| Condition::at_least(place, limit).negated());
        Condition::all(needs.chain(limits))
    }

    /// Fires it `times` times in a row. `None`, and any marking, if it cannot fire so often or the
    /// tokens do not fit.
    pub fn fire(&self, marking: &mut [Tokens], times: Tokens) -> Option<()> {
        (times > 0 && self.is_enabled(marking)).then_some(())?;
        // Markings change linearly, so what allows the first and the last firing allows all.
        if times > 1 {
            for (place, change) in self.effect() {
                marking[place] = marking[place].checked_add(change.checked_mul(times - 1)?)?;
            }
            self.is_enabled(marking).then_some(())?;
        }
        self.takes.iter().for_each(|&(place, tokens)| marking[place] -= tokens);
        for &(place, tokens) in &self.gives {
            marking[place] = marking[place].checked_add(tokens)?;
        }
        Some(())
    }
}

/// A place/transition net with inhibitor arcs.
#[derive(Clone, Debug, Default)]
pub struct Net {
    /// The tokens of each place at the start.
    pub initial: Vec<Tokens>,
    /// The transitions.
    pub transitions: Vec<Transition>,
    /// Groups of places that the source says belong together. No verdict depends on them.
    pub units: Vec<Vec<usize>>,
}

impl Net {
    /// The condition that no transition is enabled.
    pub fn deadlock(&self) -> Condition {
        Condition::any(self.transitions.iter().map(Transition::enabling)).negated()
    }

    /// The marking after `firings`, or the position of the first that is not possible.
    pub fn replay(&self, firings: &[Firing]) -> Result<Vec<Tokens>, usize> {
        let mut marking = self.initial.clone();
        for (position, firing) in firings.iter().enumerate() {
            self.transitions[firing.transition].fire(&mut marking, firing.times).ok_or(position)?;
        }
        Ok(marking)
    }
}

/// One transition, fired one or more times in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Firing {
    /// Its position in the net.
    pub transition: usize,
    /// How often.
    pub times: Tokens,
}

impl Firing {
    /// A single firing.
    pub fn once(transition: usize) -> Self {
        Self { transition, times: 1 }
    }
}

/// Firings from the initial marking.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// The firings.
    pub firings: Vec<Firing>,
    /// For an endless run, the position from which the firings repeat. It is their number if the
    /// run stays in a dead marking.
    pub loop_start: Option<usize>,
}

impl From<Vec<Firing>> for Run {
    fn from(firings: Vec<Firing>) -> Self {
        Self { firings, loop_start: None }
    }
}

/// What can be asked of a net.
#[derive(Clone, Debug)]
pub enum Question {
    /// Whether some reachable marking meets the condition.
    Reachable(Condition),
    /// Whether none does.
    Never(Condition),
    /// Whether the initial marking satisfies a formula over maximal paths.
    Branching(Ctl<Condition>),
    /// Whether every run satisfies a formula. A dead marking repeats for ever.
    Linear(Formula<Condition>),
    /// The greatest value of a sum in a reachable marking.
    Bound(Sum),
    /// The number of reachable markings.
    Count,
}
