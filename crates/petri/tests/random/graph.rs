//! The whole reachability graph, and each question answered by its definition.

use quod_base::OrderedSet;
use quod_model::net::{Condition, Net, Question, Tokens};
use quod_model::{Ctl, CtlNode, Formula, Node};
use quod_petri::Value;

const MOST_MARKINGS: usize = 300;

pub struct Graph {
    pub markings: OrderedSet<Vec<Tokens>>,
    successors: Vec<Vec<usize>>,
}

/// Applies `step` to each of `count` truths, which start as `first`, until none changes.
fn fixed_point(count: usize, first: bool, step: impl Fn(usize, &[bool]) -> bool) -> Vec<bool> {
    let mut set = vec![first; count];
    loop {
        let next: Vec<bool> = (0..count).map(|state| step(state, &set)).collect();
        if std::mem::replace(&mut set, next) == set {
            return set;
        }
    }
}

impl Graph {
    pub fn of(net: &Net) -> Option<Self> {
        let mut graph =
            Self { markings: OrderedSet::from_iter([net.initial.clone()]), successors: Vec::new() };
        while let Some(marking) = graph.markings.get_index(graph.successors.len()).cloned() {
            let successors = net.transitions.iter().filter_map(|transition| {
                let mut next = marking.clone();
                transition.fire(&mut next, 1).map(|()| graph.markings.insert_full(next).0)
            });
            graph.successors.push(successors.collect());
            (graph.markings.len() <= MOST_MARKINGS).then_some(())?;
        }
        Some(graph)
    }

    pub fn answer(&self, question: &Question) -> Value {
        let reaches = |goal: &Condition| self.markings.iter().any(|marking| goal.holds(marking));
        match question {
            Question::Reachable(goal) => Value::Truth(reaches(goal)),
            Question::Never(goal) => Value::Truth(!reaches(goal)),
            Question::Branching(formula) => Value::Truth(self.satisfies(formula)),
            Question::Linear(formula) => Value::Truth(!self.has_violation(formula)),
            Question::Bound(sum) => Value::Number(
                self.markings.iter().map(|one| sum.value(one)).max().unwrap().to_string(),
            ),
            Question::Count => Value::Number(self.markings.len().to_string()),
        }
    }

    fn satisfies(&self, formula: &Ctl<Condition>) -> bool {
        let some =
            |state: usize, set: &[bool]| self.successors[state].iter().any(|&next| set[next]);
        let mut sets: Vec<Vec<bool>> = Vec::new();
        for node in &formula.nodes {
            let is_greatest = matches!(node, CtlNode::ExistsAlways(_));
            sets.push(fixed_point(self.markings.len(), is_greatest, |state, own| match *node {
                CtlNode::Atom(ref atom) => atom.holds(&self.markings[state]),
                CtlNode::Not(one) => !sets[one][state],
                CtlNode::And(left, right) => sets[left][state] && sets[right][state],
                CtlNode::ExistsNext(one) => some(state, &sets[one]),
                CtlNode::ExistsUntil(left, right) => {
                    sets[right][state] || sets[left][state] && some(state, own)
                }
                CtlNode::ExistsAlways(one) => {
                    sets[one][state] && (self.successors[state].is_empty() || some(state, own))
                }
            }));
        }
        sets[formula.root()][0]
    }

    /// Pairs each marking with every guess of what the temporal operators see next, and looks for
    /// a path of right guesses on which no `Until` waits for ever.
    fn has_violation(&self, formula: &Formula<Condition>) -> bool {
        let is_temporal =
            |&node: &usize| matches!(formula.nodes[node], Node::Next(_) | Node::Until(..));
        let temporal: Vec<usize> = (0..formula.nodes.len()).filter(is_temporal).collect();
        let (guesses, count) = (1 << temporal.len(), self.markings.len() << temporal.len());
        let evaluate = |pair: usize| {
            let guess = |node: usize| pair >> temporal.binary_search(&node).unwrap() & 1 == 1;
            let mut truths: Vec<bool> = Vec::new();
            for (position, node) in formula.nodes.iter().enumerate() {
                truths.push(match *node {
                    Node::Atom(ref atom) => atom.holds(&self.markings[pair / guesses]),
                    Node::Not(one) => !truths[one],
                    Node::And(left, right) => truths[left] && truths[right],
                    Node::Next(_) => guess(position),
                    Node::Until(left, right) => truths[right] || truths[left] && guess(position),
                });
            }
            truths
        };
        let truths: Vec<Vec<bool>> = (0..count).map(evaluate).collect();
        let right_guess = |pair: usize| {
            let seen =
                |node: usize| if let Node::Next(one) = formula.nodes[node] { one } else { node };
            temporal
                .iter()
                .rfold(0, |guess, &node| 2 * guess + usize::from(truths[pair][seen(node)]))
        };
        let follow = |pair: usize| -> Vec<usize> {
            let (state, successors) = (pair / guesses, &self.successors[pair / guesses]);
            let states = successors.iter().copied().chain(successors.is_empty().then_some(state));
            let pairs = states.flat_map(|next| next * guesses..(next + 1) * guesses);
            pairs.filter(|&next| right_guess(next) == pair % guesses).collect()
        };
        let edges: Vec<Vec<usize>> = (0..count).map(follow).collect();
        let mut fair = vec![true; count];
        loop {
            let before = fair.clone();
            for (position, node) in formula.nodes.iter().enumerate() {
                let is_content = |pair: usize| match *node {
                    Node::Until(_, right) => truths[pair][right] || !truths[pair][position],
                    _ => true,
                };
                fair = fixed_point(count, false, |pair, own| {
                    fair[pair]
                        && edges[pair]
                            .iter()
                            .any(|&next| own[next] || fair[next] && is_content(next))
                });
            }
            if fair == before {
                return (0..guesses)
                    .any(|pair| fair[pair] && !truths[pair][formula.nodes.len() - 1]);
            }
        }
    }
}
