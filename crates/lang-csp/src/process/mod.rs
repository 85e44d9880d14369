//! Processes as terms, with the operational semantics of Roscoe's "Understanding Concurrent
//! Systems". Each term is stored once, and so are its transitions.

mod compress;
mod network;
mod prefix;
mod rules;
mod step;
mod unfold;

pub(crate) use network::Network;

use crate::evaluate::{Evaluator, Value, Values};
use crate::syntax::Id;
use compress::Machine;
use quod_base::{Map, OrderedMap, OrderedSet, Set};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Process(u32);

impl Process {
    pub const STOP: Self = Self(0);
    pub const SKIP: Self = Self(1);
    pub const DIVERGE: Self = Self(2);
    /// What is left after termination.
    pub const ENDED: Self = Self(3);
}

/// Events with the processes that they lead to, in order. Tau and tick come first.
pub(crate) type Transitions = Rc<[(Value, Process)]>;

/// What becomes of the events of a process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Relabelling {
    Hide(Value),
    /// Blocks all events outside this set.
    Only(Value),
    /// A position in [`Engine::renamings`].
    Rename(usize),
}

/// An operand that is not yet running stays a [`Value`], so that recursion is unfolded on demand.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Stop,
    Skip,
    Diverge,
    Ended,
    /// The closure of a prefix.
    Prefix(Value),
    /// The process of an expression that has no value.
    Failure(Option<Id>, Rc<str>),
    Run(Value),
    Chaos(Value),
    /// What a prefix offers once the process has made its own choices.
    Offers(Box<[(Value, Process)]>),
    /// An internal choice.
    Either(Values),
    External(Box<[Process]>),
    /// A choice that the events of the set do not resolve: both sides take them together.
    SharedChoice(Value, Process, Process),
    /// A process, and those that follow it.
    Sequence(Process, Values),
    Interrupt(Value, Process, Process),
    Timeout(Process, Value),
    Exception(Value, Process, Value),
    Parallel(Value, Process, Process),
    Relabel(Relabelling, Process),
    Chase(Process),
    /// With a sequence of sets of events, the most urgent first.
    Prioritise(Value, Process),
    /// A state of a compressed process.
    Machine(u32, u32),
}

/// The processes of one script.
pub(crate) struct Engine {
    pub evaluator: Evaluator,
    terms: OrderedSet<Term>,
    transitions: Vec<Option<Transitions>>,
    /// The processes that values stand for. `None` marks one that is being unfolded.
    unfolded: Map<Value, Option<Process>>,
    /// For each set of pairs, the images of events.
    renamings: OrderedMap<Value, Map<Value, Vec<Value>>>,
    /// The sets that are known to hold only events.
    event_sets: Set<Value>,
    machines: Vec<Machine>,
    compressed: Map<Process, Process>,
    /// For a process, the call that gave it.
    names: Map<Process, Value>,
    /// How many transitions have been computed.
    work: usize,
}

impl Engine {
    pub fn new(evaluator: Evaluator) -> Self {
        Self {
            evaluator,
            terms: [Term::Stop, Term::Skip, Term::Diverge, Term::Ended].into_iter().collect(),
            transitions: Vec::new(),
            unfolded: Map::default(),
            renamings: OrderedMap::default(),
            event_sets: Set::default(),
            machines: Vec::new(),
            compressed: Map::default(),
            names: Map::default(),
            work: 0,
        }
    }

    fn term(&self, process: Process) -> &Term {
        &self.terms[process.0 as usize]
    }

    fn make(&mut self, term: Term) -> Process {
        Process(self.terms.insert_full(term).0 as u32)
    }

    fn external(&mut self, choices: impl IntoIterator<Item = Process>) -> Process {
        let mut all = Vec::new();
        for choice in choices {
            match self.term(choice) {
                Term::External(inner) => all.extend_from_slice(inner),
                Term::Stop => {}
                _ => all.push(choice),
            }
        }
        all.sort_unstable();
        // Only for a prefix is `P [] P` the same as `P` in every model.
        all.dedup_by(|&mut left, &mut right| {
            left == right && matches!(self.term(left), Term::Prefix(_))
        });
        match all[..] {
            [] => Process::STOP,
            [only] => only,
            _ => self.make(Term::External(all.into())),
        }
    }

    /// Hiding twice is hiding once, which keeps a recursion through hiding finite.
    fn relabel(&mut self, relabelling: Relabelling, process: Process) -> Process {
        match (relabelling, &self.terms[process.0 as usize]) {
            (_, Term::Stop | Term::Skip | Term::Diverge | Term::Ended)
            | (Relabelling::Hide(Value::NOTHING), _) => process,
            (Relabelling::Hide(outer), &Term::Relabel(Relabelling::Hide(inner), hidden))
                if let Ok(both) = if outer == inner {
                    Ok(outer)
                } else {
                    self.evaluator.union(&[outer, inner])
                } =>
            {
                self.make(Term::Relabel(Relabelling::Hide(both), hidden))
            }
            _ => self.make(Term::Relabel(relabelling, process)),
        }
    }
}
