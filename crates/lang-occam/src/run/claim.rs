//! The truth of a claim's conditions in a state.

use super::Setting;
use super::evaluate::{Halt, World};
use super::locals::{IDLE, Locals};
use crate::code::{Cell, Code, Formula, Node, UNSET};
use quod_base::{Map, Stopped};

/// The observed variables with their values, and whether each label is reached.
pub(super) type Appearance = (Vec<(u32, Vec<Cell>)>, Vec<bool>);

/// A state as a claim sees it.
pub(super) struct View<'a> {
    code: &'a Code,
    /// Where each running process is.
    addresses: Vec<u32>,
    /// The observed variables that exist.
    pub variables: Map<u32, Vec<Cell>>,
    last_channel: Option<u32>,
}

impl<'a> View<'a> {
    pub fn new(setting: &'a Setting, locals: &mut Locals, state: &[u32]) -> Self {
        let code = &*setting.code;
        let mut view = Self {
            code,
            addresses: Vec::new(),
            variables: Map::default(),
            last_channel: state.get(code.processes.len()).and_then(|last| last.checked_sub(1)),
        };
        // A branch comes after its parent, and has the newer values of what it changes.
        for ((own, &local), process) in
            code.processes.iter().zip(state).zip(0..).filter(|((_, local), _)| **local != IDLE)
        {
            let address = locals.get(process, local).address;
            view.addresses.push(address);
            let mut memory = None;
            for &number in &setting.flow.observed {
                let variable = &code.variables[number as usize];
                let changed = own
                    .writes
                    .iter()
                    .filter(|write| write.0 == number)
                    .map(|write| write.1.clone());
                let is_owner = variable.process == process && variable.scope.contains(&address);
                for cells in is_owner.then(|| variable.cells()).into_iter().chain(changed) {
                    let memory = memory.get_or_insert_with(|| locals.memory(process, local));
                    let value = view
                        .variables
                        .entry(number)
                        .or_insert_with(|| vec![UNSET; variable.size as usize]);
                    value[cells.start - variable.address as usize..][..cells.len()]
                        .copy_from_slice(&memory[cells]);
                }
            }
        }
        view
    }

    pub fn appearance(&self) -> Appearance {
        let mut variables = Vec::from_iter(self.variables.clone());
        variables.sort();
        (
            variables,
            self.code
                .labels
                .iter()
                .map(|(name, _)| self.observe(&Node::At(name.clone())))
                .collect(),
        )
    }

    /// The truth of `condition`, unless it needs a variable that has no value.
    pub fn decide(&mut self, condition: &Formula) -> Result<Option<bool>, Stopped> {
        match self.truth(condition) {
            Ok(truth) => Ok(Some(truth)),
            Err(Halt::Absent) => Ok(None),
            Err(Halt::Fault(fault)) => {
                Err(Stopped::Declined(format!("the claim itself fails: {fault}")))
            }
            Err(Halt::Guess(_) | Halt::Vague) => {
                Err(Stopped::Declined("the claim reads a value that is not known".into()))
            }
        }
    }
}

impl World for View<'_> {
    fn code(&self) -> &Code {
        self.code
    }

    fn variable(&self, variable: u32) -> Result<&[Cell], Halt> {
        self.variables.get(&variable).map(Vec::as_slice).ok_or(Halt::Absent)
    }

    fn guess(&mut self, count: u32) -> Result<u32, Halt> {
        Err(Halt::Guess(count))
    }

    fn observe(&self, node: &Node) -> bool {
        match node {
            Node::At(name) => (self.code.labels.iter().filter(|(own, _)| own == name))
                .any(|(_, range)| self.addresses.iter().any(|address| range.contains(address))),
            Node::Used(channels) => self.last_channel.is_some_and(|last| channels.contains(&last)),
            _ => unreachable!("{node:?} is computed"),
        }
    }

    fn vague(&self, cells: &[Cell]) -> Result<(), Halt> {
        if cells.contains(&UNSET) { Err(Halt::Absent) } else { Ok(()) }
    }
}
