//! A run that shows why a formula is true or false: the witness of the outermost path quantifier
//! that has one. For `AG EF a` it ends in a marking from which `a` is lost.

use crate::indexed::Indexed;
use crate::markings::{Markings, State};
use quod_model::net::{Condition, Firing, Run, Tokens};
use quod_model::{Ctl, CtlNode};

/// The most successors that are looked at.
const MOST_WORK: usize = 50_000;

struct Explanation<'a, F> {
    formula: &'a Ctl<Condition>,
    net: &'a Indexed,
    known: F,
}

/// `known` gives the truth of a node in a marking, as far as that is known.
pub fn explain(
    formula: &Ctl<Condition>,
    truth: bool,
    net: &Indexed,
    known: impl FnMut(usize, &[Tokens]) -> Option<bool>,
) -> Option<Run> {
    let mut explanation = Explanation { formula, net, known };
    let (mut pending, mut tries) = (vec![(formula.root(), truth)], 0..MOST_WORK);
    while let Some(((node, truth), _)) = pending.pop().zip(tries.next()) {
        let initial = &net.net.initial;
        match formula.nodes[node] {
            CtlNode::Not(one) => pending.push((one, !truth)),
            CtlNode::And(left, right) => {
                let agree = [right, left]
                    .into_iter()
                    .filter(|&one| explanation.truth(one, initial, 2) != Some(!truth));
                pending.extend(agree.map(|one| (one, truth)));
            }
            CtlNode::Atom(_) => {}
            _ if truth && let Some(run) = explanation.witness(node) => return Some(run),
            _ => {}
        }
    }
    None
}

impl<F: FnMut(usize, &[Tokens]) -> Option<bool>> Explanation<'_, F> {
    fn truth(&mut self, node: usize, marking: &[Tokens], depth: usize) -> Option<bool> {
        (self.known)(node, marking).or_else(|| match self.formula.nodes[node] {
            CtlNode::Atom(ref atom) => Some(atom.holds(marking)),
            CtlNode::Not(one) => self.truth(one, marking, depth).map(|truth| !truth),
            CtlNode::And(left, right) => {
                let depth = depth.checked_sub(1)?;
                let sides = [left, right].map(|one| self.truth(one, marking, depth));
                if sides.contains(&Some(false)) { Some(false) } else { sides[0].and(sides[1]) }
            }
            CtlNode::ExistsUntil(_, right) => {
                self.truth(right, marking, depth).filter(|&truth| truth)
            }
            CtlNode::ExistsAlways(one) => self.truth(one, marking, depth).filter(|&truth| !truth),
            CtlNode::ExistsNext(_) => None,
        })
    }

    fn holds(&mut self, node: usize, marking: &[Tokens]) -> bool {
        self.truth(node, marking, 8) == Some(true)
    }

    /// Searches breadth first for `EU`, and follows one path for `EX` and `EG`.
    fn witness(&mut self, node: usize) -> Option<Run> {
        let (net, mut marking) = (self.net, self.net.net.initial.clone());
        let (mut markings, mut origins) = (Markings::new(&marking), vec![(0, 0)]);
        let path = |origins: &[(State, usize)], last: State| {
            let states =
                std::iter::successors(Some(last), |&state| Some(origins[state as usize].0));
            let fired =
                states.take_while(|&state| state != 0).map(|state| origins[state as usize].1);
            fired.map(Firing::once).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>()
        };
        let (mut work, is_labelled) = (0..MOST_WORK, self.holds(node, &marking));
        for state in 0..MOST_WORK as State {
            origins.get(state as usize)?;
            markings.load(state, &mut marking);
            let enabled: Vec<usize> = net.enabled(&marking).collect();
            match self.formula.nodes[node] {
                CtlNode::ExistsUntil(_, right) if self.holds(right, &marking) => {
                    return Some(path(&origins, state).into());
                }
                CtlNode::ExistsUntil(left, _) if !self.holds(left, &marking) => continue,
                CtlNode::ExistsAlways(_) if enabled.is_empty() => {
                    return Some(Run {
                        firings: path(&origins, state),
                        loop_start: Some(state as usize),
                    });
                }
                _ => {}
            }
            for transition in enabled {
                work.next()?;
                net.fire(transition, &mut marking).ok()?;
                let is_followed = match self.formula.nodes[node] {
                    CtlNode::ExistsNext(one) if self.holds(one, &marking) => {
                        return Some(vec![Firing::once(transition)].into());
                    }
                    CtlNode::ExistsNext(_) => false,
                    CtlNode::ExistsUntil(..) if !is_labelled => true,
                    _ => self.holds(node, &marking),
                };
                if is_followed {
                    let (next, is_new) =
                        markings.insert(state, &net.effects[transition], &marking).ok()?;
                    origins.extend(is_new.then_some((state, transition)));
                    if let CtlNode::ExistsAlways(_) = self.formula.nodes[node] {
                        if is_new {
                            break;
                        }
                        let firings =
                            [path(&origins, state), vec![Firing::once(transition)]].concat();
                        return Some(Run { firings, loop_start: Some(next as usize) });
                    }
                }
                net.undo(transition, &mut marking);
            }
        }
        None
    }
}
