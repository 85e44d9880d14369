//! Forgetting the exact values of variables that take many. The constants that the program compares a
//! variable with cut its values into *cells*, and all that is kept is the cell.

use crate::algebra::Value;
use crate::ranges::Ranges;
use crate::symbolic::{Executor, State};
use quod_base::{Map, Set};
use quod_code::{Code, Instruction, Kind, Operand, Operation};
use std::collections::BTreeSet;

/// A variable is widened once it has had more values than this at the heads of loops.
const MOST_VALUES: usize = 12;
/// The first and the last cell reach so far that arithmetic on them overflows. So of those only what has
/// been met is kept, until that has grown this often.
const MOST_GROWTHS: usize = 24;
/// One state is split into at most this many.
const MOST_PARTS: usize = 256;

/// A register, with its procedure if it is local.
type Key = (u32, Operand);

fn key(procedure: u32, register: Operand) -> Key {
    (if let Operand::Local(_) = register { procedure } else { 0 }, register)
}

pub(crate) struct Widening {
    /// The least value of each cell but the first, as signed numbers.
    cuts: Map<Key, BTreeSet<i128>>,
    values: Map<Key, Set<Value>>,
    /// By the start of a cell: the part of it that has been met, and how often that has grown.
    hulls: Map<(Key, i128), ((i128, i128), usize)>,
}

impl Widening {
    pub fn new(code: &Code) -> Self {
        let mut cuts: Map<Key, BTreeSet<i128>> = Map::default();
        for (site, instruction) in code.instructions() {
            let &Instruction::Compute {
                operation,
                kind: kind @ Kind::Int { bits: ..=64, .. },
                operands: [left, right, _],
                ..
            } = instruction
            else {
                continue;
            };
            for (register, other, is_left) in [(left, right, true), (right, left, false)] {
                let Some(bound) =
                    code.constant(other).map(|bits| Kind::signed(kind.bits()).extend(bits))
                else {
                    continue;
                };
                cuts.entry(key(site.procedure, register)).or_default().extend(
                    match (operation, is_left) {
                        (Operation::Equal | Operation::NotEqual, _) => [bound, bound + 1],
                        (Operation::Less, true) | (Operation::LessEqual, false) => [bound; 2],
                        (Operation::Less, false) | (Operation::LessEqual, true) => [bound + 1; 2],
                        _ => continue,
                    },
                );
            }
        }
        Self { cuts, values: Map::default(), hulls: Map::default() }
    }

    /// States that together cover `state`, which is at the head of a loop.
    pub fn apply(&mut self, executor: &mut Executor<'_>, mut state: State) -> Vec<State> {
        let (site, flow) = (state.frame.site, &*executor.question.flow);
        let mut changes = Vec::new();
        for register in flow
            .live(site)
            .iter()
            .map(Operand::Local)
            .chain(flow.globals.iter().map(Operand::Global))
        {
            let (kind @ Kind::Int { bits: 2..=64, .. }, value) =
                (executor.code.kind(site.procedure, register), executor.get(&mut state, register))
            else {
                continue;
            };
            let seen = self.values.entry(key(site.procedure, register)).or_default();
            if seen.len() <= MOST_VALUES {
                seen.extend(Some(value).filter(|value| !matches!(value, Value::Open(term) if executor.algebra.terms.is_variable(*term))));
                continue;
            }
            let term = executor.algebra.term(value, kind);
            let (low, high) =
                executor.interval(&state.guard, term, &mut 400).expect("a narrow term");
            let (least, greatest) = Kind::signed(kind.bits()).range();
            let cuts = self
                .cuts
                .get(&key(site.procedure, register))
                .into_iter()
                .flatten()
                .copied()
                .filter(|&cut| least < cut && cut <= greatest);
            let starts: Vec<i128> = [least].into_iter().chain(cuts).chain([greatest + 1]).collect();
            let cells = starts
                .windows(2)
                .map(|pair| (pair[0], pair[1] - 1))
                .filter(|cell| cell.0 <= high && low <= cell.1);
            let narrowed = |cell: (i128, i128)| {
                let own = (low.max(cell.0), high.min(cell.1));
                let (hull, growths) =
                    self.hulls.entry((key(site.procedure, register), cell.0)).or_insert((own, 0));
                if own.0 < hull.0 || own.1 > hull.1 {
                    *growths += 1;
                    let is_outer = cell.0 == least || cell.1 == greatest;
                    *hull = if is_outer && *growths <= MOST_GROWTHS {
                        (own.0.min(hull.0), own.1.max(hull.1))
                    } else {
                        cell
                    };
                }
                *hull
            };
            changes.push((register, kind, cells.map(narrowed).collect::<Vec<_>>()));
        }
        let mut states = vec![state];
        for (register, kind, mut cells) in changes {
            if states.len() * cells.len() > MOST_PARTS {
                cells = vec![(cells[0].0, cells[cells.len() - 1].1)];
            }
            let mut place = |mut state: State, (low, high): (i128, i128)| {
                let variable = executor.algebra.variable("", kind);
                let values =
                    Ranges::between(0, (high - low) as u64).moved(low as u64, kind.mask() as u64);
                state.set(
                    register,
                    values.single().map_or(Value::Open(variable), |only| Value::Known(only.into())),
                );
                state.guard.facts.insert(variable.index() as u64, values);
                state
            };
            states = states
                .iter()
                .flat_map(|state| cells.iter().map(move |&cell| (state, cell)))
                .map(|(state, cell)| place(state.clone(), cell))
                .collect();
        }
        states
    }
}
