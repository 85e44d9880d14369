//! A net with the tables that lead from places to transitions.

use quod_base::Stopped;
use quod_model::net::{Arcs, Net, Tokens};

/// The transitions around one place.
#[derive(Clone, Default)]
pub struct Links {
    /// With the tokens that each needs.
    pub takers: Vec<(usize, Tokens)>,
    /// With the tokens that disable each.
    pub inhibited: Vec<(usize, Tokens)>,
    pub raisers: Vec<usize>,
    pub lowerers: Vec<usize>,
    /// Above this number, more tokens enable and disable nothing.
    pub heaviest: Tokens,
}

pub struct Indexed {
    pub net: Net,
    pub effects: Vec<Arcs>,
    pub places: Vec<Links>,
}

pub fn overflow() -> Stopped {
    Stopped::Declined("a place holds more than 2^63 tokens".into())
}

impl Indexed {
    pub fn new(net: Net) -> Self {
        let effects: Vec<Arcs> = net.transitions.iter().map(|one| one.effect()).collect();
        let mut places = vec![Links::default(); net.initial.len()];
        for (number, transition) in net.transitions.iter().enumerate() {
            for &(place, tokens) in &transition.takes {
                places[place].takers.push((number, tokens));
                places[place].heaviest = places[place].heaviest.max(tokens);
            }
            for &(place, tokens) in &transition.inhibitors {
                places[place].inhibited.push((number, tokens));
                places[place].heaviest = places[place].heaviest.max(tokens);
            }
            for &(place, change) in &effects[number] {
                let links = &mut places[place];
                if change > 0 { &mut links.raisers } else { &mut links.lowerers }.push(number);
            }
        }
        Self { net, effects, places }
    }

    /// The number of places and transitions.
    pub fn size(&self) -> usize {
        self.places.len() + self.effects.len()
    }

    pub fn enabled<'a>(&'a self, marking: &'a [Tokens]) -> impl Iterator<Item = usize> + 'a {
        (0..self.effects.len()).filter(|&one| self.net.transitions[one].is_enabled(marking))
    }

    /// Fires a transition that is enabled.
    #[inline]
    pub fn fire(&self, transition: usize, marking: &mut [Tokens]) -> Result<(), Stopped> {
        for &(place, change) in &self.effects[transition] {
            marking[place] = marking[place].checked_add(change).ok_or_else(overflow)?;
        }
        Ok(())
    }

    #[inline]
    pub fn undo(&self, transition: usize, marking: &mut [Tokens]) {
        self.effects[transition].iter().for_each(|&(place, change)| marking[place] -= change);
    }
}
