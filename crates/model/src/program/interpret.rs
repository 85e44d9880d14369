//! The meaning of programs, one edge at a time. The lowering is tested against this.

use super::{Edge, Location, Program, Statement};
use quod_term::{Term, Terms, Value};
use std::collections::BTreeMap;

type Values = BTreeMap<Term, Value>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Frame {
    procedure: usize,
    location: Location,
    locals: Values,
    /// The caller's variables that receive the results.
    receivers: Vec<Term>,
}

/// Where a run is, and the values of its variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State {
    globals: Values,
    frames: Vec<Frame>,
}

/// What taking an edge leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The run goes on from here.
    Moved(State),
    /// The edge cannot be taken.
    Blocked,
    /// The run ends with the failure at this position.
    Failed(usize),
}

impl State {
    fn top(&self) -> &Frame {
        self.frames.last().expect("the first procedure never returns")
    }

    /// The running procedure and its location.
    pub fn place(&self) -> (usize, Location) {
        (self.top().procedure, self.top().location)
    }

    /// The value of a term over the globals and the running procedure's locals.
    pub fn value(&self, terms: &Terms, term: Term) -> Value {
        terms.evaluate(term, |variable| {
            self.top().locals.get(&variable).unwrap_or_else(|| &self.globals[&variable]).clone()
        })
    }

    fn set(&mut self, variable: Term, value: Value) {
        let locals = &mut self.frames.last_mut().expect("a frame").locals;
        let owner = if locals.contains_key(&variable) { locals } else { &mut self.globals };
        owner.insert(variable, value);
    }
}

impl Program {
    /// The first state when `choose` gives the values that are open, if they meet [`Self::init`].
    pub fn start(&self, terms: &Terms, choose: &mut dyn FnMut(Term) -> Value) -> Option<State> {
        let mut state = State { globals: Values::new(), frames: vec![self.frame(0, choose)] };
        for global in &self.globals {
            let known = global.initial.map(|initial| state.value(terms, initial));
            state.set(global.term, known.unwrap_or_else(|| choose(global.term)));
        }
        self.init.iter().all(|&condition| state.value(terms, condition).is_true()).then_some(state)
    }

    /// The edges that leave the location of `state`.
    pub fn edges_from(&self, state: &State) -> impl Iterator<Item = &Edge> {
        let (procedure, location) = state.place();
        self.procedures[procedure].edges.iter().filter(move |edge| edge.source == location)
    }

    /// Takes one of [`Self::edges_from`], and returns from each call that then has ended.
    pub fn execute(
        &self,
        terms: &Terms,
        before: &State,
        edge: &Edge,
        choose: &mut dyn FnMut(Term) -> Value,
    ) -> Effect {
        let value = |term: Term| before.value(terms, term);
        let mut state = before.clone();
        state.frames.last_mut().expect("a frame").location = edge.target;
        match edge.statement {
            Statement::Assign(variable, term) => state.set(variable, value(term)),
            Statement::Havoc(variable) => state.set(variable, choose(variable)),
            Statement::Assume(condition) if !value(condition).is_true() => return Effect::Blocked,
            Statement::Check { condition, failure } if !value(condition).is_true() => {
                return Effect::Failed(failure);
            }
            Statement::Assume(_) | Statement::Check { .. } => {}
            Statement::Call { procedure, ref arguments, ref results } => {
                state
                    .frames
                    .push(Frame { receivers: results.clone(), ..self.frame(procedure, choose) });
                for (&parameter, &argument) in
                    self.procedures[procedure].parameters.iter().zip(arguments)
                {
                    state.set(parameter, value(argument));
                }
            }
        }
        let has_ended =
            |frame: &Frame| self.procedures[frame.procedure].exit == Some(frame.location);
        while state.frames.len() > 1 && has_ended(state.top()) {
            let frame = state.frames.pop().expect("a frame");
            for (&receiver, result) in
                frame.receivers.iter().zip(&self.procedures[frame.procedure].results)
            {
                state.set(receiver, frame.locals[result].clone());
            }
        }
        Effect::Moved(state)
    }

    fn frame(&self, procedure: usize, choose: &mut dyn FnMut(Term) -> Value) -> Frame {
        let body = &self.procedures[procedure];
        let locals = body.locals.iter().map(|&local| (local, choose(local))).collect();
        Frame { procedure, location: body.entry, locals, receivers: Vec::new() }
    }
}
