//! A tree of parallel operators, hidings and renamings as rules, each of which lets some leaves step
//! together. FDR calls these supercombinators.

use super::{Engine, Process, Relabelling, Term};
use crate::evaluate::{Evaluated, Value};
use quod_base::{OrderedMap, deeper};

/// The most leaves that all rules together may name.
const MAX_SIZE: usize = 1 << 23;

/// The operators, each after its operands.
pub(super) enum Shape {
    Leaf(u32),
    Parallel(Value),
    Relabel(Relabelling),
}

#[derive(Clone)]
pub(super) struct Rule {
    pub event: Value,
    pub is_hidden: bool,
    /// The first and the last of the leaves.
    pub ends: [u32; 2],
    /// The leaves that take part, with their own events.
    pub parts: Vec<(u32, Value)>,
}

impl Engine {
    fn is_network(&self, mut process: Process) -> bool {
        while let Term::Relabel(_, inner) = *self.term(process) {
            process = inner;
        }
        matches!(self.term(process), Term::Parallel(..))
    }

    /// Takes `process` apart. Inside a parallel operator a leaf keeps its relabellings, so that they
    /// help its compression.
    pub(super) fn flatten(
        &self,
        process: Process,
        is_inside: bool,
        shape: &mut Vec<Shape>,
        leaves: &mut Vec<Process>,
    ) {
        let top = match *self.term(process) {
            Term::Parallel(shared, left, right) => {
                [left, right]
                    .into_iter()
                    .for_each(|side| deeper(|| self.flatten(side, true, shape, leaves)));
                Shape::Parallel(shared)
            }
            Term::Relabel(relabelling, inner) if !is_inside || self.is_network(inner) => {
                deeper(|| self.flatten(inner, is_inside, shape, leaves));
                Shape::Relabel(relabelling)
            }
            _ => {
                leaves.push(process);
                Shape::Leaf(leaves.len() as u32 - 1)
            }
        };
        shape.push(top);
    }

    /// The rules of `shape` for leaves with these events, unless there are too many.
    pub(super) fn rules(
        &mut self,
        shape: &[Shape],
        alphabets: &[Vec<Value>],
    ) -> Evaluated<Option<Vec<Rule>>> {
        let mut stack: Vec<Vec<Rule>> = Vec::new();
        for operator in shape {
            let mut rules = Vec::new();
            match *operator {
                Shape::Leaf(leaf) => {
                    let alone = |&event: &Value| Rule {
                        event,
                        is_hidden: false,
                        ends: [leaf; 2],
                        parts: vec![(leaf, event)],
                    };
                    rules.extend(alphabets[leaf as usize].iter().map(alone));
                }
                Shape::Relabel(relabelling) => {
                    for rule in stack.pop().expect("an operand") {
                        if rule.is_hidden {
                            rules.push(rule);
                            continue;
                        }
                        rules.extend(self.images(relabelling, rule.event)?.into_iter().map(
                            |image| match image {
                                Value::TAU => Rule { is_hidden: true, ..rule.clone() },
                                event => Rule { event, ..rule.clone() },
                            },
                        ));
                    }
                }
                Shape::Parallel(shared) => {
                    let mut waiting: OrderedMap<Value, [Vec<Rule>; 2]> = OrderedMap::default();
                    for (side, operand) in stack.split_off(stack.len() - 2).into_iter().enumerate()
                    {
                        for rule in operand {
                            self.evaluator.poll()?;
                            if !rule.is_hidden && self.evaluator.contains(shared, rule.event)? {
                                waiting.entry(rule.event).or_default()[side].push(rule);
                            } else {
                                rules.push(rule);
                            }
                        }
                    }
                    let mut size = 0;
                    for [left, right] in waiting.values() {
                        for (left, right) in left
                            .iter()
                            .flat_map(|left| right.iter().map(move |right| (left, right)))
                        {
                            rules.push(Rule {
                                parts: [&left.parts[..], &right.parts].concat(),
                                ends: [left.ends[0], right.ends[1]],
                                ..*left
                            });
                            size += left.parts.len() + right.parts.len();
                            if size > MAX_SIZE {
                                return Ok(None);
                            }
                        }
                    }
                }
            }
            stack.push(rules);
        }
        Ok(stack.pop())
    }
}
