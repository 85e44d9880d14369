//! A process as a state space.

use crate::evaluate::Value;
use crate::process::{Engine, Network};
use quod_base::Stopped;
use quod_model::{Cast, Event, Move, Path, StateSpace, StepKind, Successors};
use std::cell::RefCell;
use std::rc::Rc;

/// How many of its last events, and of its offers, a component shows.
const SHOWN_EVENTS: usize = 12;
const SHOWN_COMPONENTS: usize = 40;

pub(crate) struct Space {
    pub engine: Rc<RefCell<Engine>>,
    pub network: Network,
}

impl StateSpace for Space {
    fn initial(&mut self, out: &mut Successors) -> Result<(), Stopped> {
        out.push(Move::new(StepKind::Internal, Value::TAU.0), &self.network.initial());
        Ok(())
    }

    fn successors(&mut self, state: &[u32], out: &mut Successors) -> Result<(), Stopped> {
        let engine = &mut *self.engine.borrow_mut();
        self.network.successors(engine, state, out).map_err(|halt| engine.evaluator.explain(halt))
    }

    fn has_ended(&mut self, state: &[u32]) -> bool {
        state.is_empty()
    }

    fn event(&mut self, label: u32) -> Event {
        self.engine.borrow().evaluator.spelled(Value(label))
    }

    fn satisfies(&mut self, _: &[u32], _: usize) -> Result<bool, Stopped> {
        Err(Stopped::Declined("the states of a CSP process have no conditions".into()))
    }

    fn cast(&mut self, path: &Path) -> Cast {
        let components = self.network.components(&self.engine.borrow(), &path.states[0]);
        let parts = |&step| self.network.parts(step).iter().map(|part| part.0 as usize).collect();
        Cast {
            names: components.into_iter().map(|(name, _)| name).collect(),
            parts: path.moves[1..].iter().map(parts).collect(),
        }
    }

    fn shares(&mut self, path: &Path) -> Vec<String> {
        let engine = &*self.engine.borrow();
        let components = self.network.components(engine, &path.states[path.states.len() - 1]);
        let mut events = vec![Vec::new(); components.len()];
        for &(leaf, event) in path.moves[1..].iter().flat_map(|&step| self.network.parts(step)) {
            events[leaf as usize].push(event);
        }
        let list = |events: &[Value]| {
            let name = |&event: &Value| engine.evaluator.sketch(event);
            let shown = events[events.len().saturating_sub(SHOWN_EVENTS)..].iter().map(name);
            (events.len() > SHOWN_EVENTS)
                .then(|| "...".into())
                .into_iter()
                .chain(shown)
                .collect::<Vec<_>>()
                .join(", ")
        };
        let line = |((name, offers), events): (&(String, Vec<Value>), &Vec<Value>)| {
            let past = if events.is_empty() {
                "takes no part".into()
            } else {
                format!("performs {}", list(events))
            };
            match &engine.evaluator.sorted(offers)[..] {
                _ if path.states.last().is_some_and(Vec::is_empty)
                    || offers[..] == [Value::TICK] =>
                {
                    format!("{name} {past}, and terminates")
                }
                [] => format!("{name} {past}, and offers nothing"),
                offers => format!("{name} {past}, and offers {{{}}}", list(offers)),
            }
        };
        let mut lines: Vec<String> =
            components.iter().zip(&events).map(line).filter(|_| components.len() > 1).collect();
        if lines.len() > SHOWN_COMPONENTS {
            let more = lines.drain(SHOWN_COMPONENTS..).count();
            lines.push(format!("... and {more} more components"));
        }
        lines
    }
}
