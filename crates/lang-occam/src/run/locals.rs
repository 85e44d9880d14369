//! The local states of all processes and the messages between them, numbered as they turn up.

use super::evaluate::Halt;
use super::machine::{Machine, Offer, Parts};
use super::{Inputs, Setting, environment};
use crate::code::{Address, Cell, Fault, Op, UNKNOWN, UNSET};
use crate::flow::MESSAGE;
use crate::types::Protocol;
use quod_base::{Budget, Map, OrderedMap, OrderedSet, Set, Stopped};
use std::sync::Arc;

/// The local state of a process that is not running.
pub(crate) const IDLE: u32 = 0;
/// With this many local states, it is time to ask whether a variable is to blame.
const MANY_LOCALS: usize = 1 << 16;
const MOST_LOCALS: usize = 1 << 22;
/// A variable with this many values is worth forgetting.
const MANY_VALUES: usize = 1 << 11;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub address: Address,
    /// At a `PAR`, how many branches have been started and then joined. At an output, whether the
    /// process has made itself known to a `PRI ALT`.
    phase: u32,
    guesses: Vec<u32>,
    message: Option<Parts>,
    /// The kept variables, one after the other.
    cells: Box<[Cell]>,
}

/// What a process can do in a local state.
#[derive(Clone, Debug)]
pub(crate) enum Status {
    Idle,
    /// It takes one step alone.
    Running,
    Guessing(u32, Address),
    Failed(Fault, Address),
    Sending {
        channel: u32,
        message: u32,
    },
    Waiting(Arc<[Offer]>),
    Starting(u32),
    Joining(u32),
    Ended,
}

/// What moves a process on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cause {
    /// Its only step: it runs, sends, or starts a branch.
    Itself,
    Guess(u32),
    /// The offer at this position, with a message if it is an input.
    Offer(u32, u32),
    /// Its parent starts it from this local state.
    Start(u32),
    /// The branch that it is joining has ended in this local state.
    Join(u32),
}

pub(super) struct Locals {
    setting: Arc<Setting>,
    budget: Budget,
    states: Vec<OrderedSet<Local>>,
    total: usize,
    /// Channels with their messages. The first stands for no communication.
    pub messages: OrderedMap<(u32, Parts), Arc<Protocol>>,
    scopes: Map<Address, Arc<[u32]>>,
}

impl Locals {
    pub fn new(setting: Arc<Setting>, budget: Budget) -> Self {
        let idle = OrderedSet::from_iter([Local { address: Address::MAX, ..Local::default() }]);
        let messages =
            OrderedMap::from_iter([((u32::MAX, Parts::default()), Protocol::Any.into())]);
        let states = vec![idle; setting.code.processes.len()];
        Self { setting, budget, states, total: 0, messages, scopes: Map::default() }
    }

    pub fn get(&self, process: u32, local: u32) -> &Local {
        &self.states[process as usize][local as usize]
    }

    /// The variables that a state holds.
    fn kept(&mut self, address: Address, phase: u32) -> Arc<[u32]> {
        let Setting { code, flow, .. } = &*self.setting;
        let live = match code.op(address) {
            Op::Par(branches, join) if phase as usize >= branches.len() => flow.live(*join),
            _ => flow.live(address),
        };
        if !self.setting.keeps_everything {
            return live.clone();
        }
        let is_in_scope = |&own: &u32| code.variables[own as usize].scope.contains(&address);
        let all =
            || (0..code.variables.len() as u32).filter(is_in_scope).chain([MESSAGE]).collect();
        self.scopes.entry(address).or_insert_with(all).clone()
    }

    /// The memory of a process. What the state does not hold has no value.
    pub fn memory(&mut self, process: u32, local: u32) -> Vec<Cell> {
        let Local { address, phase, .. } = *self.get(process, local);
        let (kept, code) = (self.kept(address, phase), &self.setting.code);
        let mut memory = vec![UNSET; code.processes[process as usize].memory as usize];
        let mut cells = &self.get(process, local).cells[..];
        for variable in kept.iter().filter_map(|&own| code.variables.get(own as usize)) {
            memory[variable.cells()]
                .copy_from_slice(cells.split_off(..variable.size as usize).expect("it was kept"));
        }
        memory
    }

    fn machine<'s>(&mut self, setting: &'s Setting, process: u32, local: u32) -> Machine<'s> {
        let memory = self.memory(process, local);
        let Local { address, guesses, message, .. } = self.get(process, local);
        Machine {
            address: *address,
            message: message.clone(),
            guesses: guesses.clone(),
            ..Machine::new(setting, memory)
        }
    }

    fn number(&mut self, process: u32, machine: Machine<'_>, phase: u32) -> Result<u32, Stopped> {
        self.budget.poll()?;
        let (kept, mut cells) = (self.kept(machine.address, phase), Vec::new());
        for &variable in kept.iter().filter(|&&own| own != MESSAGE) {
            let own = &machine.memory[machine.code.variables[variable as usize].cells()];
            match self.setting.precision.forgotten.contains(&variable) {
                true => cells.extend(own.iter().map(|&cell| cell.max(UNKNOWN))),
                false => cells.extend(own),
            }
        }
        let message = machine.message.filter(|_| kept.last() == Some(&MESSAGE));
        let local = Local {
            address: machine.address,
            phase,
            guesses: machine.guesses,
            message,
            cells: cells.into(),
        };
        let (number, is_new) = self.states[process as usize].insert_full(local);
        self.total += usize::from(is_new);
        if is_new && self.total >= MANY_LOCALS && self.total.is_power_of_two() {
            self.check_growth()?;
        }
        Ok(number as u32)
    }

    /// Fails, naming the variables that are to blame, if the states have become too many.
    fn check_growth(&mut self) -> Result<(), Stopped> {
        let setting = self.setting.clone();
        if setting.keeps_everything || !setting.precision.is_impatient && self.total < MOST_LOCALS {
            return Ok(());
        }
        let mut values = Map::<u32, Set<Box<[Cell]>>>::default();
        for process in 0..self.states.len() {
            for local in (1..self.states[process].len()).rev().take(MANY_LOCALS) {
                let Local { address, phase, .. } = self.states[process][local];
                let (kept, mut cells) =
                    (self.kept(address, phase), &self.states[process][local].cells[..]);
                for &own in kept.iter().filter(|&&own| own != MESSAGE) {
                    let size = setting.code.variables[own as usize].size as usize;
                    let value = cells.split_off(..size).expect("it was kept");
                    let seen = values.entry(own).or_default();
                    seen.extend((seen.len() < MANY_VALUES && size <= 8).then(|| value.into()));
                }
            }
        }
        let culprits = values.iter().filter(|(_, seen)| seen.len() >= MANY_VALUES);
        let mut names: Vec<String> = culprits.map(|(&own, _)| setting.describe(own)).collect();
        names.sort();
        names.dedup();
        match names[..] {
            [] if self.total < MOST_LOCALS => Ok(()),
            [] => Err(Stopped::Declined(format!(
                "the processes have over {MOST_LOCALS} local states"
            ))),
            _ => Err(Stopped::Declined(format!("too many values of {}", names.join(", ")))),
        }
    }

    pub fn first(&mut self) -> Result<u32, Stopped> {
        let setting = self.setting.clone();
        let mut machine =
            Machine::new(&setting, vec![UNSET; setting.code.processes[0].memory as usize]);
        machine.run(false);
        self.number(0, machine, 0)
    }

    fn message(&mut self, channel: u32, parts: Vec<Box<[Cell]>>, address: Address) -> u32 {
        let entry = self.messages.entry((channel, parts.into()));
        let number = entry.index() as u32;
        entry.or_insert_with(|| {
            self.setting.code.end(address).expect("a communication").protocol.clone()
        });
        number
    }

    /// The messages that the environment may send to the offer at `address`.
    pub fn inputs(&mut self, channel: u32, address: Address) -> Arc<[u32]> {
        let all = environment::messages(&self.setting, channel, address);
        all.into_iter().map(|parts| self.message(channel, parts, address)).collect()
    }

    pub fn status(&mut self, process: u32, local: u32) -> Result<Status, Stopped> {
        if local == IDLE {
            return Ok(Status::Idle);
        }
        let (setting, phase) = (self.setting.clone(), self.get(process, local).phase as usize);
        let mut machine = self.machine(&setting, process, local);
        let status = match setting.code.op(machine.address) {
            Op::End => Ok(Status::Ended),
            Op::Par(branches, _) if phase < branches.len() => Ok(Status::Starting(branches[phase])),
            Op::Par(branches, _) => Ok(Status::Joining(branches[phase - branches.len()])),
            Op::Alt => machine.offers(usize::MAX).map(|offers| Status::Waiting(offers.into())),
            Op::Output(..) => machine.output().map(|(channel, mut parts)| {
                if phase == 0 && setting.must_arrive(channel) {
                    return Status::Running;
                }
                for (position, part) in parts.iter_mut().enumerate() {
                    if !setting.keeps_everything && !setting.flow.carries(channel, position) {
                        part.fill(UNKNOWN);
                    }
                }
                Status::Sending { channel, message: self.message(channel, parts, machine.address) }
            }),
            _ => machine.step().map(|()| Status::Running),
        };
        match status {
            Ok(status) => Ok(status),
            Err(Halt::Fault(fault)) => Ok(Status::Failed(fault, machine.address)),
            Err(Halt::Guess(_)) if setting.precision.inputs == Inputs::Samples => {
                Ok(Status::Guessing(1, machine.address))
            }
            Err(Halt::Guess(count)) => Ok(Status::Guessing(count, machine.address)),
            Err(Halt::Vague | Halt::Absent) => Err(Stopped::Declined(format!(
                "too little is known of the data at {}",
                setting.files.place(setting.code.at(machine.address))
            ))),
        }
    }

    /// The local state that `cause` leads to.
    pub fn follow(&mut self, process: u32, local: u32, cause: Cause) -> Result<u32, Stopped> {
        let setting = self.setting.clone();
        let (code, own) = (&*setting.code, &setting.code.processes[process as usize]);
        if let Cause::Start(from) = cause {
            let mut machine = self.machine(&setting, own.parent.expect("a branch"), from);
            machine.memory.resize(own.memory as usize, UNSET);
            machine.go_on(own.code.start);
            machine.run(false);
            return self.number(process, machine, 0);
        }
        let (mut machine, phase) =
            (self.machine(&setting, process, local), self.get(process, local).phase);
        let mut resumes = false;
        match (cause, code.op(machine.address)) {
            // Where only sure runs are wanted, a guess leads nowhere.
            (Cause::Guess(_), _) if setting.precision.inputs == Inputs::Samples => {
                return Ok(local);
            }
            (Cause::Guess(outcome), _) => {
                machine.guesses.push(outcome);
                resumes = true;
            }
            (Cause::Offer(position, message), _) => {
                machine.offers(position as usize).expect("the offer has been made before");
                let Op::Offer(_, body) = *code.op(machine.address) else {
                    unreachable!("an offer")
                };
                machine.message =
                    self.messages.get_index(message as usize).map(|((_, parts), _)| parts.clone());
                machine.go_on(body);
            }
            (_, Op::Par(branches, join)) => {
                if let Cause::Join(end) = cause {
                    let branch = branches[phase as usize - branches.len()];
                    let theirs = self.memory(branch, end);
                    for (_, cells) in &code.processes[branch as usize].writes {
                        machine.memory[cells.clone()].copy_from_slice(&theirs[cells.clone()]);
                    }
                }
                if (phase as usize) + 1 < 2 * branches.len() {
                    return self.number(process, machine, phase + 1);
                }
                machine.go_on(*join);
            }
            (_, Op::Output(..)) => {
                let (channel, _) = machine.output().expect("the output has been offered before");
                if phase == 0 && setting.must_arrive(channel) {
                    return self.number(process, machine, 1);
                }
                machine.go_on(machine.address + 1);
            }
            _ => resumes = true,
        }
        machine.run(resumes);
        self.number(process, machine, 0)
    }
}
