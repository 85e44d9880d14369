//! Which data matters where. A variable is live if its value may yet steer control, cause a fault
//! or be seen by a claim, in its own process or after travelling through channels. No other value is
//! part of a state.

use crate::code::{Address, Code, Datum, Formula, Location, Node, Op, Rank, Use};
use crate::scalar::Scalar;
use quod_base::{Map, Set};
use std::collections::BinaryHeap;
use std::sync::Arc;

/// Stands among the variables for the message that a process is taking apart.
pub(crate) const MESSAGE: u32 = u32::MAX;

pub(crate) struct Flow {
    /// For each instruction, the variables that are live before it, in order.
    live: Vec<Arc<[u32]>>,
    /// For each channel, a bit for each part of a message that matters.
    carried: Vec<u64>,
    /// The variables and the channels that claims look at.
    pub observed: Vec<u32>,
    pub watched: Set<u32>,
    /// The instructions before which a claim must be able to see the process.
    pub pauses: Set<Address>,
    /// The channels that a `PRI ALT` may favour.
    pub ranked: Set<u32>,
}

fn bit(part: usize) -> u64 {
    1 << part.min(63)
}

/// Adds the variables that `formula` reads: all if its value is `needed`, or else those that decide
/// whether and how it can be computed.
fn reads(formula: &Formula, needed: bool, out: &mut Vec<u32>) {
    let Formula::Node(node) = formula else { return };
    let steers = match &**node {
        Node::Load(_, location) => {
            out.extend(location.variable.filter(|_| needed));
            true
        }
        Node::Dyadic(operator, scalar, [_, right]) => operator.can_fail(*scalar, right.constant()),
        Node::Convert { from, to, .. } => !Scalar::always_fits(*from, *to),
        _ => true,
    };
    node.operands().for_each(|operand| reads(operand, needed || steers, out));
}

fn datum_reads(datum: &Datum, needed: bool, out: &mut Vec<u32>) {
    match datum {
        Datum::Scalar(_, formula) => reads(formula, needed, out),
        Datum::Block(source, _) => out.extend(source.variable.filter(|_| needed)),
    }
}

/// The instructions whose live variables those of `address` depend on.
fn successors(code: &Code, joins: &Map<Address, (u32, Address)>, address: Address) -> Vec<Address> {
    match code.op(address) {
        Op::Check(Formula::Constant(0), _) | Op::Wait => Vec::new(),
        Op::Jump(target) | Op::Branch(Formula::Constant(0), target) => vec![*target],
        Op::Branch(Formula::Node(_), target) | Op::Offer(_, target) => vec![address + 1, *target],
        Op::Par(branches, join) => branches
            .iter()
            .map(|&own| code.processes[own as usize].code.start)
            .chain([*join])
            .collect(),
        Op::End => joins.get(&address).map(|&(_, join)| join).into_iter().collect(),
        _ => vec![address + 1],
    }
}

impl Flow {
    /// With `shows_values`, what the environment sends and receives matters too.
    pub fn new(code: &Code, shows_values: bool) -> Self {
        let count = code.instructions.len() as Address;
        let is_shown = |is_external: bool| if is_external && shows_values { u64::MAX } else { 0 };
        let mut flow = Self {
            live: vec![Arc::from([]); count as usize],
            carried: code.channels.iter().map(|channel| is_shown(channel.is_external)).collect(),
            observed: Vec::new(),
            watched: Set::default(),
            pauses: Set::default(),
            ranked: Set::default(),
        };
        flow.observe(code);
        let (mut joins, mut outputs, mut depth) =
            (Map::default(), Map::<u32, Vec<Address>>::default(), 0);
        let mut dependents = Vec::new();
        for address in 0..count {
            match code.op(address) {
                Op::Par(branches, join) => joins.extend(
                    branches
                        .iter()
                        .map(|&own| (code.processes[own as usize].code.end - 1, (own, *join))),
                ),
                Op::Output(end, _) => end
                    .possible
                    .iter()
                    .for_each(|&channel| outputs.entry(channel).or_default().push(address)),
                Op::Rank(Rank::Open) => depth += 1,
                Op::Rank(Rank::Close) => depth -= 1,
                _ if depth > 0 => {
                    flow.ranked.extend(code.end(address).into_iter().flat_map(|end| &end.possible))
                }
                _ => {}
            }
            dependents
                .extend(successors(code, &joins, address).into_iter().map(|next| (next, address)));
        }
        dependents.sort_unstable();
        let (mut pending, mut is_pending) =
            (BinaryHeap::from_iter(0..count), vec![true; count as usize]);
        while let Some(address) = pending.pop() {
            is_pending[address as usize] = false;
            let mut wake = |address: Address| {
                pending.extend(
                    (!std::mem::replace(&mut is_pending[address as usize], true))
                        .then_some(address),
                )
            };
            if let Op::Take { target, offer, part, .. } = code.op(address)
                && flow.is_live(target, address + 1)
            {
                for channel in &code.end(*offer).expect("an input").possible {
                    let known = flow.carried[*channel as usize];
                    flow.carried[*channel as usize] |= bit(*part as usize);
                    if known != flow.carried[*channel as usize] {
                        outputs.get(channel).into_iter().flatten().copied().for_each(&mut wake);
                    }
                }
            }
            let live = flow.before(code, &joins, address);
            if *live != *flow.live[address as usize] {
                let next = flow.live.get(address as usize + 1).filter(|next| ***next == *live);
                flow.live[address as usize] = next.cloned().unwrap_or_else(|| live.into());
                let first = dependents.partition_point(|&(next, _)| next < address);
                dependents[first..]
                    .iter()
                    .take_while(|own| own.0 == address)
                    .for_each(|own| wake(own.1));
            }
        }
        flow
    }

    fn observe(&mut self, code: &Code) {
        for condition in code.claims.iter().flat_map(|claim| &claim.conditions) {
            reads(condition, true, &mut self.observed);
            condition.walk(&mut |node| match node {
                Node::Used(channels) => self.watched.extend(channels),
                Node::At(name) => {
                    for (_, range) in code.labels.iter().filter(|(own, _)| own == name) {
                        self.pauses.extend([range.start - 1, range.start, range.end - 1]);
                    }
                }
                _ => {}
            });
        }
        self.observed.sort_unstable();
        self.observed.dedup();
        for address in (0..code.instructions.len() as Address).filter(|_| !self.observed.is_empty())
        {
            if self.is_observed_write(code, address) {
                self.pauses.insert(address + 1);
                self.pauses.extend(matches!(code.op(address), Op::Assign(_)).then_some(address));
            }
        }
    }

    pub fn is_observed_write(&self, code: &Code, address: Address) -> bool {
        let mut is_seen = false;
        code.op(address).uses(|used| {
            is_seen |= matches!(used, Use::Writes(Location { variable: Some(own), .. }, _) if self.observed.contains(own));
        });
        is_seen
    }

    pub fn live(&self, address: Address) -> &Arc<[u32]> {
        &self.live[address as usize]
    }

    fn is_live(&self, location: &Location, address: Address) -> bool {
        location.variable.is_some_and(|own| self.live(address).binary_search(&own).is_ok())
    }

    pub fn carries(&self, channel: u32, part: usize) -> bool {
        self.carried[channel as usize] & bit(part) != 0
    }

    fn before(
        &self,
        code: &Code,
        joins: &Map<Address, (u32, Address)>,
        address: Address,
    ) -> Vec<u32> {
        let after = successors(code, joins, address);
        let mut live: Vec<u32> =
            after.iter().flat_map(|&next| self.live(next).iter().copied()).collect();
        let writes = |branch: u32| &code.processes[branch as usize].writes;
        match code.op(address) {
            Op::Declare(variable) => live.retain(|own| own != variable),
            Op::Offer(..) => live.retain(|&own| own != MESSAGE),
            Op::Take { .. } => live.push(MESSAGE),
            Op::End => {
                live.retain(|&own| writes(joins[&address].0).iter().any(|write| write.0 == own))
            }
            Op::Par(branches, join) => {
                // A branch that answers for a whole variable carries its old value, if that is needed.
                let is_replaced = |&own: &u32| {
                    let whole =
                        (own, code.variables.get(own as usize).map_or(0..0, |own| own.cells()));
                    branches.iter().any(|&branch| writes(branch).contains(&whole))
                };
                live.truncate(live.len() - self.live(*join).len());
                live.extend(self.live(*join).iter().filter(|own| !is_replaced(own)));
            }
            _ => {}
        }
        let mut read = self.observed.clone();
        code.op(address).uses(|used| match used {
            Use::Steers(formula) => reads(formula, true, &mut read),
            Use::Stores(datum, target) => {
                datum_reads(datum, self.is_live(target, address + 1), &mut read)
            }
            Use::Sends(datum, part) => {
                let channels = &code.end(address).expect("an output").possible;
                datum_reads(datum, channels.iter().any(|&own| self.carries(own, part)), &mut read)
            }
            Use::Writes(
                Location { variable: Some(variable), offset: Formula::Constant(0) },
                size,
            ) if size.constant() == Some(code.variables[*variable as usize].size.into()) => {
                live.retain(|own| own != variable)
            }
            Use::Writes(..) => {}
        });
        live.extend(read);
        live.retain(|&own| own == MESSAGE || code.variables[own as usize].scope.contains(&address));
        live.sort_unstable();
        live.dedup();
        live
    }
}
