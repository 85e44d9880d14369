//! Properties over the places and transitions of a document.

use quod_model::Classified;
use quod_model::net::Arcs;

/// The names of the properties that any net has.
pub const GLOBAL_PROPERTIES: [&str; 6] =
    ["deadlock-free", "one-safe", "states", "quasi-live", "live", "stable-marking"];

/// A condition on a marking. A place or a transition stands for all its colours.
#[derive(Clone, Debug)]
pub(crate) enum Fact {
    /// Places with factors add up to at most this.
    AtMost(Arcs, i128),
    /// One of these transitions is enabled.
    Fireable(Vec<usize>),
    Deadlock,
}

pub(crate) type Logic = quod_model::Logic<Fact>;

/// What a property asks.
#[derive(Clone, Debug)]
pub(crate) enum Asked {
    Formula(Classified<Fact>),
    Bound(Arcs),
    /// One of [`GLOBAL_PROPERTIES`].
    Global(&'static str),
}

/// A named property.
#[derive(Clone, Debug)]
pub struct Property {
    /// What results call it.
    pub name: String,
    pub(crate) asked: Asked,
}

impl Property {
    /// The one of [`GLOBAL_PROPERTIES`] with this name.
    pub fn global(name: &str) -> Option<Self> {
        let known = GLOBAL_PROPERTIES.iter().find(|&&known| known == name)?;
        Some(Self { name: name.into(), asked: Asked::Global(known) })
    }

    /// Whether it asks only if some numbers of tokens can be reached, whatever their colours.
    pub fn is_about_totals(&self) -> bool {
        match &self.asked {
            Asked::Global(name) => *name == "one-safe",
            Asked::Formula(Classified::Branching(formula)) => {
                formula.as_reachability().is_some_and(|(_, goal)| {
                    !goal.has(&|part| {
                        matches!(part, Logic::Atom(Fact::Fireable(_) | Fact::Deadlock))
                    })
                })
            }
            Asked::Formula(Classified::Linear(_)) | Asked::Bound(_) => false,
        }
    }
}

pub(crate) fn at_most(places: Arcs, bound: i128) -> Logic {
    Logic::Atom(Fact::AtMost(places, bound))
}
