//! From a property of a document to a question about its unfolded net.

use crate::logic::{Asked, Logic};
use crate::{Property, Unfolded};
use quod_model::net::{Arcs, Condition, Question, Sum};
use quod_model::{Ctl, Formula, Node, Paths};

impl Unfolded {
    /// What `property` asks of the net.
    pub fn question(&self, property: &Property) -> Question {
        match &property.asked {
            Asked::Global(name) => self.global(name),
            Asked::Bound(places) => Question::Bound(self.sum(places)),
            Asked::Linear(path) => {
                let mut nodes = Vec::new();
                self.linear(path, &mut nodes);
                Question::Linear(Formula { nodes, observed: true.into() })
            }
            Asked::Branching(formula) => match formula.as_reachability() {
                Some((true, goal)) => Question::Reachable(self.condition(goal)),
                Some((false, always)) => Question::Never(self.condition(always).negated()),
                None => {
                    let mut ctl = Ctl::new(Paths::Maximal);
                    self.branching(formula, &mut ctl);
                    Question::Branching(ctl)
                }
            },
        }
    }

    fn global(&self, name: &str) -> Question {
        let places = 0..self.instances.len();
        let fireable = (0..self.bindings.len()).map(|one| Logic::Fireable(vec![one]));
        let possibly = |goal| Logic::quantified(true, Logic::Finally(Box::new(goal)));
        let always = |formula| Logic::quantified(false, Logic::Globally(Box::new(formula)));
        let formula = match name {
            "states" => return Question::Count,
            "deadlock-free" => always(Logic::Deadlock.not()),
            "one-safe" => {
                always(Logic::And(places.map(|one| Logic::AtMost(vec![(one, 1)], 1)).collect()))
            }
            "quasi-live" => Logic::And(fireable.map(possibly).collect()),
            "live" => {
                // Implied by the rest if there is a transition, and much easier to refute.
                let first = fireable.clone().take(1).map(|_| Logic::Deadlock.not());
                Logic::And(first.chain(fireable.map(possibly)).map(always).collect())
            }
            "stable-marking" => {
                let stays = |place: usize| {
                    let first = self.sum(&vec![(place, 1)]).value(&self.net.initial);
                    let limit =
                        |sign: i64| Logic::AtMost(vec![(place, sign)], first * i128::from(sign));
                    always(Logic::And(vec![limit(1), limit(-1)]))
                };
                Logic::Or(places.map(stays).collect())
            }
            _ => unreachable!("a global property"),
        };
        self.question(&Property { name: String::new(), asked: Asked::Branching(formula) })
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
            Logic::AtMost(places, bound) => Condition::at_most(self.sum(places), *bound),
            Logic::Fireable(declared) => {
                let all = declared.iter().flat_map(|&one| self.bindings[one].0.clone());
                Condition::any(all.map(|one| self.net.transitions[one].enabling()))
            }
            Logic::Deadlock => self.net.deadlock(),
            Logic::Not(operand) => self.condition(operand).negated(),
            Logic::And(_) => Condition::all(parts),
            Logic::Or(_) => Condition::any(parts),
            _ => unreachable!("a plain formula"),
        }
    }

    /// Adds `formula` as the last node of `ctl`.
    fn branching(&self, formula: &Logic, ctl: &mut Ctl<Condition>) -> usize {
        if formula.is_plain() {
            return ctl.atom(self.condition(formula));
        }
        let (exists, operator) = match formula {
            Logic::Quantified { exists, path } if !path.is_plain() => (*exists, &**path),
            _ => (true, formula),
        };
        let operands: Vec<usize> =
            operator.operands().iter().map(|operand| self.branching(operand, ctl)).collect();
        let (first, rest) = (operands[0], operands[1..].iter());
        match (operator, exists) {
            (Logic::Not(_), _) => ctl.not(first),
            (Logic::And(_), _) => rest.fold(first, |left, &right| ctl.and(left, right)),
            (Logic::Or(_), _) => rest.fold(first, |left, &right| ctl.or(left, right)),
            (Logic::Next(_), true) => ctl.exists_next(first),
            (Logic::Next(_), false) => ctl.all_next(first),
            (Logic::Finally(_), true) => ctl.exists_eventually(first),
            (Logic::Finally(_), false) => ctl.all_eventually(first),
            (Logic::Globally(_), true) => ctl.exists_always(first),
            (Logic::Globally(_), false) => ctl.all_always(first),
            (Logic::Until(_), true) => ctl.exists_until(first, operands[1]),
            (Logic::Until(_), false) => ctl.all_until(first, operands[1]),
            // A quantifier before a formula about one marking changes nothing.
            (Logic::Quantified { .. }, _) => first,
            (Logic::AtMost(..) | Logic::Fireable(_) | Logic::Deadlock, _) => unreachable!("plain"),
        }
    }

    /// Adds `formula` as the last of `nodes`.
    fn linear(&self, formula: &Logic, nodes: &mut Vec<Node<Condition>>) -> usize {
        let is_plain = formula.is_plain();
        let operands = formula.operands().iter().filter(|_| !is_plain);
        let mut operands: Vec<usize> = operands.map(|part| self.linear(part, nodes)).collect();
        let mut push = |node| {
            nodes.push(node);
            nodes.len() - 1
        };
        // `Or` and `Globally` are the duals of `And` and `Finally`.
        let is_dual = !is_plain && matches!(formula, Logic::Or(_) | Logic::Globally(_));
        if is_dual {
            operands.iter_mut().for_each(|operand| *operand = push(Node::Not(*operand)));
        }
        let whole = match formula {
            _ if is_plain => push(Node::Atom(self.condition(formula))),
            Logic::Not(_) => push(Node::Not(operands[0])),
            Logic::And(_) | Logic::Or(_) => {
                operands[1..].iter().fold(operands[0], |left, &right| push(Node::And(left, right)))
            }
            Logic::Next(_) => push(Node::Next(operands[0])),
            Logic::Until(_) => push(Node::Until(operands[0], operands[1])),
            Logic::Finally(_) | Logic::Globally(_) => {
                let anything = push(Node::Atom(true.into()));
                push(Node::Until(anything, operands[0]))
            }
            _ => unreachable!("a formula of LTL"),
        };
        if is_dual { push(Node::Not(whole)) } else { whole }
    }
}
