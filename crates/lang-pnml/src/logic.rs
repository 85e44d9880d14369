//! Properties over the places and transitions of a document.

use quod_model::Classified;
use quod_model::net::{Arcs, merged};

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

const LARGEST_FACTOR: i128 = 1_000_000_000;
const LARGEST_CONSTANT: i128 = 1 << 90;

/// Places with factors, plus a constant.
#[derive(Clone)]
pub(crate) struct Linear {
    pub places: Arcs,
    pub constant: i128,
}

impl Linear {
    pub fn number(constant: i64) -> Self {
        Self { places: Arcs::new(), constant: constant.into() }
    }

    /// Itself plus `factor` times `other`.
    pub fn plus(mut self, factor: i128, other: Self) -> Result<Self, &'static str> {
        let too_large = "a place may count at most 10^9 times, and a constant be at most 2^90";
        let scaled = |number: i128, most: i128| {
            number.checked_mul(factor).filter(|product| product.abs() <= most).ok_or(too_large)
        };
        for (place, own) in other.places {
            self.places.push((place, scaled(own.into(), LARGEST_FACTOR)? as i64));
        }
        self.constant += scaled(other.constant, LARGEST_CONSTANT)?;
        let fits =
            |places: &Arcs| places.iter().all(|one| i128::from(one.1).abs() <= LARGEST_FACTOR);
        Ok(Self { places: merged(self.places).filter(fits).ok_or(too_large)?, ..self })
    }

    pub fn compare(self, relation: &str, other: Self) -> Result<Logic, &'static str> {
        let Self { places, constant } = self.plus(-1, other)?;
        let below = |gap: i128| at_most(places.clone(), -constant - gap);
        Ok(match relation {
            "<=" => below(0),
            "<" => below(1),
            ">" => below(0).negated(),
            ">=" => below(1).negated(),
            "!=" => Logic::Or(vec![below(1), below(0).negated()]),
            _ => Logic::And(vec![below(0), below(1).negated()]),
        })
    }
}
