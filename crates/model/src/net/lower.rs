//! A net as a transition system over integers.

use super::{Condition, Firing, Net, Run, Sum};
use crate::{Action, System, Trace, Variable};
use quod_term::{NumberOp, Sort, Term, Terms};

impl Sum {
    /// The sum as a term, given one for each place.
    pub fn term(&self, places: &[Term], terms: &mut Terms) -> Term {
        let summand = |&(place, factor): &(usize, i64)| match factor {
            1 => places[place],
            _ => {
                let factor = terms.int(factor);
                terms.apply(NumberOp::Multiply, &[factor, places[place]])
            }
        };
        let summands: Vec<Term> = self.0.iter().map(summand).collect();
        if summands.is_empty() { terms.int(0) } else { terms.apply(NumberOp::Add, &summands) }
    }
}

impl Condition {
    /// The condition as a term, given one for each place.
    pub fn term(&self, places: &[Term], terms: &mut Terms) -> Term {
        let parts: Vec<Term> = self.parts().iter().map(|part| part.term(places, terms)).collect();
        let sides = match self {
            Self::All(_) => return terms.and(parts),
            Self::Any(_) => return terms.or(parts),
            Self::AtMost(sum, bound) if sum.0.iter().all(|summand| summand.1 < 0) => {
                [terms.int(-bound), sum.negated().term(places, terms)]
            }
            Self::AtMost(sum, bound) => [sum.term(places, terms), terms.int(*bound)],
        };
        terms.apply(NumberOp::LessEqual, &sides)
    }
}

impl Net {
    /// The system with a variable for each place and an action for each transition, in their
    /// order, and a last action that stays in a dead marking.
    pub fn system(
        &self,
        place_name: impl Fn(usize) -> String,
        transition_name: impl Fn(usize) -> String,
        terms: &mut Terms,
    ) -> System {
        let mut system = System::default();
        for (place, &tokens) in self.initial.iter().enumerate() {
            let term = terms.variable(place_name(place), Sort::Int);
            system.variables.push(Variable { term, initial: Some(terms.int(tokens)) });
        }
        let places: Vec<Term> = system.variables.iter().map(|variable| variable.term).collect();
        for (number, transition) in self.transitions.iter().enumerate() {
            let update = |(place, change): (usize, i64)| {
                let (variable, change) = (places[place], terms.int(change));
                (variable, terms.apply(NumberOp::Add, &[variable, change]))
            };
            let updates = transition.effect().into_iter().map(update).collect();
            let guard = transition.enabling().term(&places, terms);
            system.actions.push(Action { label: transition_name(number), guard, updates });
        }
        let guard = self.deadlock().term(&places, terms);
        system.actions.push(Action { label: "deadlock".into(), guard, updates: Vec::new() });
        system
    }

    /// The run that a trace of [`Self::system`] stands for.
    pub fn run_of(&self, trace: &Trace) -> Run {
        let taken = trace.steps.len() - usize::from(trace.loop_start.is_none());
        let actions = trace.steps[..taken].iter().map(|step| step.action);
        let alive = actions.take_while(|&action| action < self.transitions.len());
        let firings: Vec<Firing> = alive.map(Firing::once).collect();
        Run { loop_start: trace.loop_start.map(|start| start.min(firings.len())), firings }
    }
}
