//! One process, and what MPI keeps for it.

use crate::Setting;
use crate::communicator::{Communicator, Members};
use crate::datatype::Datatype;
use crate::handles::Table;
use crate::interface::{OPERATIONS, Sort};
use crate::request::{Request, Wait};
use quod_code::{Access, Code, Digest, Place, Process, Site};
use std::cell::OnceCell;
use std::hash::Hash;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    Before,
    Running,
    Finalized,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Activity {
    /// It can run up to its next call.
    Computes,
    /// It is to go on in one of several ways, for which this number stands.
    Guesses(u128),
    /// It is about to make a call.
    Calls,
    /// It is inside a call.
    Waits(Wait),
    /// It has ended as it should.
    Ended,
    /// It has aborted the program, or computes for ever.
    Halted,
    /// It has done something that quod cannot follow.
    Lost(String),
}

/// Memory that belongs to MPI until a request is complete.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Guard {
    pub access: Access,
    pub request: usize,
}

#[derive(Clone)]
pub(crate) struct Rank {
    pub process: Process,
    pub activity: Activity,
    pub phase: Phase,
    pub requests: Table<Request>,
    pub guards: Vec<Guard>,
    pub communicators: Table<Communicator>,
    pub groups: Table<Members>,
    pub datatypes: Table<Rc<Datatype>>,
    /// The name of each, unless the program has made it.
    pub operations: Table<Option<&'static str>>,
    /// The address and size of the buffer for buffered sends.
    pub attached: Option<(u128, u64)>,
    /// Whoever changes the rank empties this.
    pub digest: OnceCell<u128>,
}

impl Rank {
    pub fn new(setting: &Setting, own: usize) -> Self {
        let world = Communicator::new(0, (0..setting.ranks).collect());
        Self {
            process: Process::new(&setting.question),
            activity: Activity::Computes,
            phase: Phase::Before,
            requests: Table::new(Sort::Request, []),
            guards: Vec::new(),
            communicators: Table::new(
                Sort::Comm,
                [world, Communicator::new(1 + own as u64, [own].into())],
            ),
            groups: Table::new(Sort::Group, [[].into()]),
            datatypes: Table::new(
                Sort::Datatype,
                Datatype::predefined(setting.question.code.pointer_size),
            ),
            operations: Table::new(Sort::Op, OPERATIONS.map(Some)),
            attached: None,
            digest: OnceCell::new(),
        }
    }

    /// Where it is in the user's source.
    pub fn place(&self, code: &Code) -> Place {
        let is_shown = |&site: &Site| !code.is_hidden(site);
        code.place(
            self.process.sites().find(is_shown).or(self.process.sites().next()).expect("a site"),
        )
    }

    /// A number that stands for its state, which must be at rest.
    pub fn digest(&self, setting: &Setting) -> u128 {
        *self.digest.get_or_init(|| {
            let mut digest = Digest::default();
            match self.activity {
                Activity::Guesses(_) | Activity::Ended | Activity::Halted | Activity::Lost(_) => {}
                _ => self.process.hash(&setting.question, &mut digest),
            }
            (&self.activity, self.phase, &self.requests, &self.guards, self.attached)
                .hash(&mut digest);
            (&self.communicators, &self.groups, &self.operations).hash(&mut digest);
            let made = self.datatypes.iter().filter(|own| !self.datatypes.is_predefined(own.0));
            made.for_each(|own| own.hash(&mut digest));
            digest.value()
        })
    }
}
