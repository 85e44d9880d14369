//! The relation of one action as a conjunction of clusters, from which each variable is quantified
//! as early as possible (Burch, Clarke and Long, 1991; Ranjan and others, 1995).

use super::encode::{Encoding, Role};
use quod_base::{OrderedSet, Stopped};
use quod_dd::bdd::{Bdd, Manager};

/// Parts are joined while their diagram has at most this many nodes.
const CLUSTER_SIZE: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

impl Direction {
    pub fn opposite(self) -> Self {
        if self == Self::Forward { Self::Backward } else { Self::Forward }
    }
}

/// One action. The bits that it leaves alone have no next value in it.
pub(super) struct Partition {
    clusters: Vec<Bdd>,
    /// For each direction, the clusters in turn, each with the variables that go with it.
    schedules: [Vec<(usize, Bdd)>; 2],
    /// The present and the next values of the bits that it may change.
    changed: [Bdd; 2],
}

impl Partition {
    /// The conjunction of `parts`. Conditions on its steps may read the inputs in `observed`.
    pub fn new(
        encoding: &mut Encoding,
        parts: Vec<Bdd>,
        changed: &[u32],
        observed: &OrderedSet<u32>,
    ) -> Result<Self, Stopped> {
        let clusters = cluster(encoding, parts, observed)?;
        let (manager, roles) = (&mut encoding.manager, &encoding.roles);
        let supports: Vec<Vec<u32>> =
            clusters.iter().map(|cluster| manager.support(cluster)).collect();
        let read = supports.iter().flatten().chain(observed).copied();
        let inputs: Vec<u32> = read.filter(|&read| roles[read as usize] == Role::Input).collect();
        let side = |offset: u32| changed.iter().map(move |bit| bit + offset);
        let schedules = [0, 1].map(|offset| {
            schedule(manager, &supports, &side(offset).chain(inputs.clone()).collect(), roles.len())
        });
        Ok(Self { clusters, schedules, changed: [0, 1].map(|offset| manager.set(side(offset))) })
    }

    /// Takes in the steps of `other`, which changes the same bits, if one small diagram holds both.
    pub fn absorb(&mut self, manager: &mut Manager, other: &Self) -> Result<bool, Stopped> {
        let ([own], [theirs]) = (&mut self.clusters[..], &other.clusters[..]) else {
            return Ok(false);
        };
        let both = manager.or(own, theirs)?;
        let fits = self.schedules == other.schedules && manager.size(&both) <= CLUSTER_SIZE;
        if fits {
            *own = both;
        }
        Ok(fits)
    }

    /// The step that changes nothing and is allowed where some inputs meet `parts`, forwards only.
    pub fn standstill(
        encoding: &mut Encoding,
        parts: Vec<Bdd>,
        observed: &OrderedSet<u32>,
    ) -> Result<Self, Stopped> {
        let clusters = cluster(encoding, parts, observed)?;
        let (manager, roles) = (&mut encoding.manager, &encoding.roles);
        let supports: Vec<Vec<u32>> =
            clusters.iter().map(|cluster| manager.support(cluster)).collect();
        let choices = (0..roles.len() as u32).filter(|&read| roles[read as usize] != Role::Present);
        let schedules = [schedule(manager, &supports, &choices.collect(), roles.len()), Vec::new()];
        Ok(Self { clusters, schedules, changed: [true.into(), true.into()] })
    }

    /// The states one step from `states`, where that step meets `condition` at its start.
    pub fn image(
        &self,
        manager: &mut Manager,
        states: &Bdd,
        condition: &Bdd,
        direction: Direction,
    ) -> Result<Bdd, Stopped> {
        let mut product = match direction {
            Direction::Forward => states.clone(),
            Direction::Backward => manager.shift(states, &self.changed[0], true)?,
        };
        product = manager.and(&product, condition)?;
        for (cluster, variables) in &self.schedules[direction as usize] {
            product = manager.and_exists(&product, &self.clusters[*cluster], variables)?;
        }
        match direction {
            Direction::Forward => manager.shift(&product, &self.changed[1], false),
            Direction::Backward => Ok(product),
        }
    }

    /// Lets the action do anything from states outside `care`, where that makes it smaller.
    pub fn restrict(&mut self, manager: &mut Manager, care: &Bdd) -> Result<(), Stopped> {
        for cluster in &mut self.clusters {
            let restricted = manager.restrict(cluster, care)?;
            if manager.size(&restricted) < manager.size(cluster) {
                *cluster = restricted;
            }
        }
        Ok(())
    }
}

/// Joins parts that are neighbours in the order, while the result stays small. An input that only
/// one cluster reads is quantified there once and for all.
fn cluster(
    encoding: &mut Encoding,
    parts: Vec<Bdd>,
    observed: &OrderedSet<u32>,
) -> Result<Vec<Bdd>, Stopped> {
    let (manager, roles) = (&mut encoding.manager, &encoding.roles);
    let mut parts: Vec<(Vec<u32>, Bdd)> =
        parts.into_iter().map(|part| (manager.support(&part), part)).collect();
    parts.sort_by_cached_key(|(support, _)| {
        let deepest = |role: Option<Role>| {
            let read = support
                .iter()
                .filter(|&&read| role.is_none_or(|role| roles[read as usize] == role));
            read.map(|&read| manager.level(read)).max()
        };
        std::cmp::Reverse(deepest(Some(Role::Next)).or_else(|| deepest(None)))
    });
    // For each variable, the first and the last part that reads it.
    let mut spans = vec![(usize::MAX, 0); roles.len()];
    for (position, (support, _)) in parts.iter().enumerate() {
        for &read in support {
            spans[read as usize] = (spans[read as usize].0.min(position), position);
        }
    }
    let (mut clusters, mut open, mut start) = (Vec::new(), Bdd::from(true), 0);
    for (position, (support, part)) in parts.into_iter().enumerate() {
        let local = |manager: &mut Manager, start: usize| {
            manager.set(support.iter().copied().filter(|read| {
                let (first, last) = spans[*read as usize];
                roles[*read as usize] == Role::Input
                    && !observed.contains(read)
                    && first >= start
                    && last == position
            }))
        };
        if manager.size(&part) <= CLUSTER_SIZE {
            let variables = local(manager, start);
            let joined = manager.and_exists(&open, &part, &variables)?;
            if manager.size(&joined) <= CLUSTER_SIZE {
                open = joined;
                continue;
            }
        }
        clusters.extend(Some(open).filter(|open| !open.is_true()));
        let variables = local(manager, position);
        (open, start) = (manager.exists(&part, &variables)?, position);
    }
    clusters.push(open);
    Ok(clusters)
}

/// Takes next the cluster that lets most of `leaving` go for the fewest variables that it brings.
fn schedule(
    manager: &mut Manager,
    supports: &[Vec<u32>],
    leaving: &OrderedSet<u32>,
    count: usize,
) -> Vec<(usize, Bdd)> {
    let (mut readers, mut present, mut leaves) =
        (vec![0u32; count], vec![false; count], vec![false; count]);
    supports.iter().flatten().for_each(|&read| readers[read as usize] += 1);
    leaving.iter().for_each(|&variable| leaves[variable as usize] = true);
    let mut gone: Vec<u32> =
        leaving.iter().copied().filter(|&read| readers[read as usize] == 0).collect();
    let (mut waiting, mut schedule) = (Vec::from_iter(0..supports.len()), Vec::new());
    while !waiting.is_empty() {
        let gain = |&read: &u32| match (leaves[read as usize], readers[read as usize]) {
            (true, 1) => 16,
            (true, others) => 4 / i64::from(others),
            (false, _) => -8 * i64::from(!present[read as usize]),
        };
        let best = (0..waiting.len())
            .max_by_key(|&place| supports[waiting[place]].iter().map(gain).sum::<i64>());
        let cluster = waiting.remove(best.expect("one is waiting"));
        for &read in &supports[cluster] {
            readers[read as usize] -= 1;
            present[read as usize] = true;
            gone.extend((leaves[read as usize] && readers[read as usize] == 0).then_some(read));
        }
        schedule.push((cluster, manager.set(gone.drain(..))));
    }
    schedule
}
