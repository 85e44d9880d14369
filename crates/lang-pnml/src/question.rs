//! From a property of a document to a question about its unfolded net.

use crate::logic::{Asked, Fact, Logic, at_most};
use crate::{Property, Unfolded};
use quod_model::net::{Arcs, Condition, Question, Sum};
use quod_model::{Classified, Paths};

impl Unfolded {
    /// What `property` asks of the net.
    pub fn question(&self, property: &Property) -> Question {
        match &property.asked {
            Asked::Global(name) => self.global(name),
            Asked::Bound(places) => Question::Bound(self.sum(places)),
            Asked::Formula(Classified::Linear(path)) => {
                Question::Linear(path.linear(&mut |plain| self.condition(plain)))
            }
            Asked::Formula(Classified::Branching(formula)) => match formula.as_reachability() {
                Some((true, goal)) => Question::Reachable(self.condition(goal)),
                Some((false, always)) => Question::Never(self.condition(always).negated()),
                None => Question::Branching(
                    formula.branching(Paths::Maximal, &mut |plain| self.condition(plain)),
                ),
            },
        }
    }

    fn global(&self, name: &str) -> Question {
        let places = 0..self.instances.len();
        let fireable = (0..self.bindings.len()).map(|one| Logic::Atom(Fact::Fireable(vec![one])));
        let (possibly, always) = (|goal: Logic| goal.under("EF"), |kept: Logic| kept.under("AG"));
        let formula = match name {
            "states" => return Question::Count,
            "deadlock-free" => always(Logic::Atom(Fact::Deadlock).negated()),
            "one-safe" => {
                always(Logic::And(places.map(|one| at_most(vec![(one, 1)], 1)).collect()))
            }
            "quasi-live" => Logic::And(fireable.map(possibly).collect()),
            "live" => {
                // Implied by the rest if there is a transition, and much easier to refute.
                let first = fireable.clone().take(1).map(|_| Logic::Atom(Fact::Deadlock).negated());
                Logic::And(first.chain(fireable.map(possibly)).map(always).collect())
            }
            "stable-marking" => {
                let stays = |place: usize| {
                    let first = self.sum(&vec![(place, 1)]).value(&self.net.initial);
                    let limit = |sign: i64| at_most(vec![(place, sign)], first * i128::from(sign));
                    always(Logic::And(vec![limit(1), limit(-1)]))
                };
                Logic::Or(places.map(stays).collect())
            }
            _ => unreachable!("a global property"),
        };
        self.question(&Property {
            name: String::new(),
            asked: Asked::Formula(Classified::Branching(formula)),
        })
    }

    fn sum(&self, places: &Arcs) -> Sum {
        let instances = |&(declared, factor): &(usize, i64)| {
            self.instances[declared].iter().map(move |&place| (place, factor))
        };
        let mut summands: Arcs = places.iter().flat_map(instances).collect();
        summands.sort_unstable();
        Sum(summands)
    }

    fn condition(&self, plain: &Logic) -> Condition {
        let parts = plain.operands().iter().map(|part| self.condition(part));
        match plain {
            Logic::Atom(Fact::AtMost(places, bound)) => {
                Condition::at_most(self.sum(places), *bound)
            }
            Logic::Atom(Fact::Fireable(declared)) => {
                let all = declared.iter().flat_map(|&one| self.bindings[one].0.clone());
                Condition::any(all.map(|one| self.net.transitions[one].enabling()))
            }
            Logic::Atom(Fact::Deadlock) => self.net.deadlock(),
            Logic::Not(operand) => self.condition(operand).negated(),
            Logic::And(_) => Condition::all(parts),
            Logic::Or(_) => Condition::any(parts),
            _ => unreachable!("a plain formula"),
        }
    }
}
