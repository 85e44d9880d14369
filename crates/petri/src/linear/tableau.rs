//! The negation of an LTL formula as an automaton that is made on demand. A state is a set of
//! obligations. A run is accepted if it puts no `Until` off for ever.

use quod_base::{Map, OrderedSet, Stopped};
use quod_model::net::{Condition, Tokens};
use quod_model::{Formula, Node};
use std::sync::Arc;

/// The most ways to meet one set of obligations.
const MOST_WAYS: usize = 1 << 12;

/// Nodes with the truth that each must have, in order.
type Obligations = Vec<(usize, bool)>;

/// One bit for each `Until`.
pub type Marks = u128;

/// The next state, and the `Until`s that the step does not put off.
pub type Way = (u32, Marks);

pub struct Tableau {
    nodes: Vec<Node<Condition>>,
    bits: Vec<Marks>,
    states: OrderedSet<Obligations>,
    letters: OrderedSet<Vec<bool>>,
    letter: Vec<bool>,
    ways: Map<(u32, usize), Arc<[Way]>>,
}

/// Obligations for the next marking, and the `Until`s that are put off.
type Partial = (Obligations, Marks);

impl Tableau {
    /// The state that accepts every run, and the one to start in.
    pub const FREE: u32 = 0;
    pub const START: u32 = 1;

    pub fn new(Formula { nodes, .. }: Formula<Condition>) -> Result<Self, Stopped> {
        let (mut bits, mut untils) = (Vec::new(), 0..Marks::BITS);
        for node in &nodes {
            let too_many =
                || Stopped::Declined("the formula has too many temporal operators".into());
            bits.push(if let Node::Until(..) = node {
                1 << untils.next().ok_or_else(too_many)?
            } else {
                0
            });
        }
        let states = OrderedSet::from_iter([Vec::new(), vec![(nodes.len() - 1, false)]]);
        let (letters, letter, ways) = Default::default();
        Ok(Self { nodes, bits, states, letters, letter, ways })
    }

    /// The ways to go on from `state` in `marking`.
    pub fn ways(&mut self, state: u32, marking: &[Tokens]) -> Result<Arc<[Way]>, Stopped> {
        self.letter.clear();
        self.letter.extend(
            self.nodes.iter().map(|node| matches!(node, Node::Atom(atom) if atom.holds(marking))),
        );
        let letter = self.letters.get_index_of(&self.letter);
        let letter = letter.unwrap_or_else(|| self.letters.insert_full(self.letter.clone()).0);
        if let Some(known) = self.ways.get(&(state, letter)) {
            return Ok(known.clone());
        }
        let mut all = vec![Partial::default()];
        for &(node, truth) in &self.states[state as usize] {
            all = both(&all, &self.meet(node, truth)?)?;
        }
        let way = |(next, put_off): Partial| (self.states.insert_full(next).0 as u32, !put_off);
        let ways: Arc<[Way]> = all.into_iter().map(way).collect();
        self.ways.insert((state, letter), ways.clone());
        Ok(ways)
    }

    fn meet(&self, node: usize, truth: bool) -> Result<Vec<Partial>, Stopped> {
        let later = |node: usize, put_off: Marks| vec![(vec![(node, truth)], put_off)];
        let either = |one: Vec<Partial>, other: Vec<Partial>| weakest([one, other].concat());
        match self.nodes[node] {
            Node::Atom(_) => {
                Ok(Vec::from_iter((self.letter[node] == truth).then(Partial::default)))
            }
            Node::Not(one) => self.meet(one, !truth),
            Node::Next(one) => Ok(later(one, 0)),
            Node::And(left, right) if truth => {
                both(&self.meet(left, true)?, &self.meet(right, true)?)
            }
            Node::And(left, right) => either(self.meet(left, false)?, self.meet(right, false)?),
            Node::Until(left, right) if truth => either(
                self.meet(right, true)?,
                both(&self.meet(left, true)?, &later(node, self.bits[node]))?,
            ),
            Node::Until(left, right) => {
                both(&self.meet(right, false)?, &either(self.meet(left, false)?, later(node, 0))?)
            }
        }
    }
}

fn both(ones: &[Partial], others: &[Partial]) -> Result<Vec<Partial>, Stopped> {
    let join = |one: &Partial, other: &Partial| {
        let mut next = [&one.0[..], &other.0].concat();
        next.sort_unstable();
        next.dedup();
        (next, one.1 | other.1)
    };
    let pairs = ones.iter().flat_map(|one| others.iter().map(move |other| join(one, other)));
    weakest(pairs.take(MOST_WAYS + 1).collect())
}

/// Leaves out each way that demands and puts off all that another does.
fn weakest(mut all: Vec<Partial>) -> Result<Vec<Partial>, Stopped> {
    if all.len() > MOST_WAYS {
        return Err(Stopped::Declined("the formula's automaton is too large".into()));
    }
    all.sort_by_key(|(next, put_off)| (next.len(), put_off.count_ones()));
    let mut kept: Vec<Partial> = Vec::new();
    for way in all {
        let is_weaker = |other: &Partial| {
            other.1 & !way.1 == 0 && other.0.iter().all(|one| way.0.contains(one))
        };
        if !kept.iter().any(is_weaker) {
            kept.push(way);
        }
    }
    Ok(kept)
}
