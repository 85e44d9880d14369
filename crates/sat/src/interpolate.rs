//! Interpolants from resolution proofs (McMillan, "Interpolation and SAT-Based Model Checking").
//!
//! CaDiCaL reports each derived clause with the clauses that imply it by unit propagation. Those
//! that the empty clause needs are replayed afterwards as resolution steps.

use crate::{Aig, Cadical, Lit};
use cadical_sys::{CaDiCal, ProofTracer};
use quod_base::{Budget, Map, Set, Stopped};
use std::cell::RefCell;
use std::rc::Rc;

/// Simplifying across the two sides makes interpolants far larger.
const OPTIONS: &[(&str, i32)] = &[("inprocessing", 0), ("preprocesslight", 0)];

/// A signal over the inputs that `first` and `second` share, which `first` implies and which
/// contradicts `second`. `None` if both can be true at once.
pub fn interpolate(
    aig: &mut Aig,
    first: Lit,
    second: Lit,
    budget: &Budget,
) -> Result<Option<Lit>, Stopped> {
    let (proof, mut traced) = (Rc::new(RefCell::new(Proof::default())), CaDiCal::new());
    traced.connect_proof_tracer1(proof.clone(), true, false);
    let mut solver = Cadical::configure(traced, OPTIONS);
    let mut encoding = Encoding { origins: vec![Lit::FALSE], inputs: Map::default() };
    // The second side goes first, so its variables are exactly those below `local`.
    encoding.add(aig, second, &mut solver);
    let local = encoding.origins.len();
    proof.borrow_mut().in_first = true;
    encoding.add(aig, first, &mut solver);
    if solver.solve(&[], budget)? {
        return Ok(None);
    }
    let shared = |literal: i32| {
        let variable = literal.unsigned_abs() as usize - 1;
        (variable < local).then(|| encoding.origins[variable] ^ (literal < 0))
    };
    proof.borrow().interpolant(aig, shared, budget).map(Some)
}

/// The sides share inputs. A gate that both read gets a variable for each.
struct Encoding {
    origins: Vec<Lit>,
    inputs: Map<usize, Lit>,
}

impl Encoding {
    fn add(&mut self, aig: &Aig, root: Lit, solver: &mut Cadical) {
        let mut own: Map<usize, Lit> = Map::from_iter([(0, Lit::FALSE)]);
        let (mut pending, mut gates) = (vec![root.variable()], Vec::new());
        while let Some(variable) = pending.pop() {
            if own.contains_key(&variable) {
                continue;
            }
            let mut fresh = || {
                self.origins.push(Lit::of(variable));
                Lit::of(self.origins.len() - 1)
            };
            let literal = match aig.fanins(variable) {
                None => *self.inputs.entry(variable).or_insert_with(fresh),
                Some(_) => fresh(),
            };
            own.insert(variable, literal);
            gates.push((variable, aig.gate(variable)));
            pending.extend(aig.gate(variable).inputs().into_iter().map(Lit::variable));
        }
        let mut add = |clause: &[Lit]| {
            solver.add_clause(clause.iter().map(|one| own[&one.variable()] ^ one.is_negated()));
        };
        gates.into_iter().for_each(|(variable, gate)| gate.clauses(Lit::of(variable), &mut add));
        add(&[root]);
    }
}

enum Reason {
    First,
    Second,
    Chain(Box<[i64]>),
}

#[derive(Default)]
struct Proof {
    in_first: bool,
    clauses: Map<i64, (Box<[i32]>, Reason)>,
    empty: Option<i64>,
}

fn broken() -> Stopped {
    Stopped::Failed("CaDiCaL's proof is not a resolution proof".into())
}

impl Proof {
    fn record(&mut self, id: i64, clause: &[i32], reason: Reason) {
        self.clauses.insert(id, (clause.into(), reason));
        self.empty = self.empty.or(clause.is_empty().then_some(id));
    }

    /// `shared` gives the signal of each literal that the second side has.
    fn interpolant(
        &self,
        aig: &mut Aig,
        shared: impl Fn(i32) -> Option<Lit>,
        budget: &Budget,
    ) -> Result<Lit, Stopped> {
        let empty = self.empty.ok_or_else(broken)?;
        let (mut partial, mut pending) = (Map::<i64, Lit>::default(), vec![empty]);
        while let Some(&id) = pending.last() {
            budget.poll()?;
            let (clause, reason) = self.clauses.get(&id).ok_or_else(broken)?;
            let signal = match reason {
                _ if partial.contains_key(&id) => partial[&id],
                Reason::Second => Lit::TRUE,
                Reason::First => {
                    aig.any(&clause.iter().filter_map(|&one| shared(one)).collect::<Vec<_>>())
                }
                Reason::Chain(chain) => {
                    let waiting = pending.len();
                    pending.extend(chain.iter().filter(|used| !partial.contains_key(used)));
                    if pending.len() > waiting {
                        continue;
                    }
                    let (conflict, steps) = self.resolutions(clause, chain).ok_or_else(broken)?;
                    steps.into_iter().fold(
                        partial[&conflict],
                        |signal, (pivot, used)| match shared(pivot) {
                            Some(_) => aig.and(signal, partial[&used]),
                            None => aig.or(signal, partial[&used]),
                        },
                    )
                }
            };
            partial.insert(id, signal);
            pending.pop();
        }
        Ok(partial[&empty])
    }

    /// The clause that conflicts when `clause` is false, and the pivots and clauses that resolve it
    /// to a part of `clause`.
    fn resolutions(&self, clause: &[i32], chain: &[i64]) -> Option<(i64, Vec<(i32, i64)>)> {
        let (mut falsified, mut steps) = (Set::from_iter(clause.iter().copied()), Vec::new());
        for &id in chain {
            let literals = &self.clauses[&id].0;
            let mut open = literals.iter().filter(|literal| !falsified.contains(literal));
            let Some(&pivot) = open.next() else {
                let mut resolvent = Set::from_iter(literals.iter().copied());
                steps.reverse();
                steps.retain(|&(pivot, used): &(i32, i64)| {
                    let needed = resolvent.remove(&-pivot);
                    resolvent.extend(self.clauses[&used].0.iter().filter(|_| needed));
                    needed
                });
                return Some((id, steps));
            };
            if open.any(|&other| other != pivot) {
                return None;
            }
            if falsified.insert(-pivot) {
                steps.push((pivot, id));
            }
        }
        None
    }
}

impl ProofTracer for Proof {
    fn add_original_clause(&mut self, id: i64, _: bool, clause: &[i32], _: bool) {
        self.record(id, clause, if self.in_first { Reason::First } else { Reason::Second });
    }

    fn add_derived_clause(&mut self, id: i64, _: bool, _: i32, clause: &[i32], chain: &[i64]) {
        self.record(id, clause, Reason::Chain(chain.into()));
    }

    fn delete_clause(&mut self, _: i64, _: bool, _: &[i32]) {}
    fn weaken_minus(&mut self, _: i64, _: &[i32]) {}
    fn strengthen(&mut self, _: i64) {}
    fn finalize_clause(&mut self, _: i64, _: &[i32]) {}
    fn add_assumption(&mut self, _: i32) {}
    fn add_constraint(&mut self, _: &[i32]) {}
    fn reset_assumptions(&mut self) {}
    fn add_assumption_clause(&mut self, _: i64, _: &[i32], _: &[i64]) {}
    fn conclude_sat(&mut self, _: i32, _: &[i32]) {}
    fn conclude_unsat(&mut self, _: i32, _: &[i64]) {}
    fn conclude_unknown(&mut self, _: &[i32]) {}
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::AigSolver;

    #[test]
    fn interpolants_separate_random_formulas_over_their_shared_inputs() -> Result<(), Stopped> {
        let (mut random, budget, mut separated) =
            (fastrand::Rng::with_seed(1), Budget::unlimited(), 0);
        for round in 0..300 {
            let (mut aig, size) = (Aig::default(), 2 + round / 8);
            let inputs: Vec<Lit> = (0..3 * size).map(|_| aig.input()).collect();
            let [first, second] = [&inputs[..2 * size], &inputs[size..]].map(|own| {
                let mut pick = || own[random.usize(..own.len())] ^ random.bool();
                let clauses: Vec<Lit> =
                    (0..7 * size).map(|_| aig.any(&[pick(), pick(), pick()])).collect();
                aig.all(&clauses)
            });
            let interpolant = interpolate(&mut aig, first, second, &budget)?;
            let mut solver = AigSolver::new(&[]);
            assert_eq!(interpolant.is_none(), solver.solve(&aig, &[first, second], &budget)?);
            let Some(interpolant) = interpolant else { continue };
            assert!(!solver.solve(&aig, &[first, !interpolant], &budget)?);
            assert!(!solver.solve(&aig, &[interpolant, second], &budget)?);
            let cone = aig.cone([interpolant]);
            let mut locals = inputs[..size].iter().chain(&inputs[2 * size..]);
            assert!(locals.all(|input| !cone[input.variable()]));
            separated += usize::from(!interpolant.is_constant());
        }
        assert!(separated > 50);
        Ok(())
    }
}
