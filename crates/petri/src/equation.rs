//! The state equation: a reachable marking is the initial one plus each transition's effect times
//! the number of its firings. If no solution meets a goal, no run does.
//!
//! A solution is tried as a walk. If that fails, a trap (Esparza and Melzer, 2000) or a siphon of
//! the transitions that it uses (Fraca and Haddad, 2015) may rule it out.

use crate::agenda::Item;
use crate::indexed::Indexed;
use crate::reduce::Reduced;
use crate::turn::{Job, Turn};
use crate::walk::Walks;
use quod_base::{Budget, Map, Stopped};
use quod_model::net::{Arcs, Condition, Firing, Sum, Tokens, Transition};
use quod_smt::{Solver, SolverChoice};
use quod_term::{NumberOp, Sort, Term, Terms};
use std::sync::Arc;
use std::time::Duration;

/// How many walks follow one solution, and how long each may be.
const ATTEMPTS: usize = 12;
const LONGEST_WALK: Tokens = 100_000;
/// How many solutions that nothing rules out are tried for one goal.
const MOST_SOLUTIONS: usize = 8;
const FIRST_PATIENCE: Duration = Duration::from_millis(100);

pub enum Solved {
    Unreachable,
    Reached(Vec<Firing>),
    /// There are solutions, but no run was found for them.
    Undecided,
}

/// Facts are conditions on one vector: the marking, followed by the numbers of firings.
pub struct Equation<'a> {
    net: &'a Indexed,
    terms: Terms,
    solver: Box<dyn Solver>,
    unknowns: Vec<Term>,
    facts: &'a mut Vec<Condition>,
}

impl<'a> Equation<'a> {
    /// `facts` hold of every run, and what is learnt is added to them.
    pub fn new(
        net: &'a Indexed,
        facts: &'a mut Vec<Condition>,
        solver: &SolverChoice,
    ) -> Result<Self, Stopped> {
        let mut terms = Terms::new();
        let unknowns: Vec<Term> = (0..net.size()).map(|_| terms.variable("n", Sort::Int)).collect();
        let solver = solver.start_incremental(&terms, &unknowns)?;
        let mut equation = Self { net, terms, solver, unknowns, facts };
        let places = net.places.len();
        let mut rows: Vec<Arcs> = (0..places).map(|place| vec![(place, -1)]).collect();
        for (transition, effect) in net.effects.iter().enumerate() {
            effect
                .iter()
                .for_each(|&(place, change)| rows[place].push((places + transition, change)));
        }
        for (row, &tokens) in rows.into_iter().zip(&net.net.initial) {
            let (change, lost) = (
                Sum(row).term(&equation.unknowns, &mut equation.terms),
                equation.terms.int(-tokens),
            );
            let balance = equation.terms.equal(change, lost);
            equation.solver.assert(&mut equation.terms, balance)?;
        }
        for unknown in equation.unknowns.clone() {
            let zero = equation.terms.int(0);
            let sign = equation.terms.apply(NumberOp::LessEqual, &[zero, unknown]);
            equation.solver.assert(&mut equation.terms, sign)?;
        }
        for fact in equation.facts.clone() {
            equation.assert(&fact)?;
        }
        Ok(equation)
    }

    fn assert(&mut self, fact: &Condition) -> Result<(), Stopped> {
        let term = fact.term(&self.unknowns, &mut self.terms);
        self.solver.assert(&mut self.terms, term)
    }

    pub fn solve(
        &mut self,
        goal: &Condition,
        solutions: usize,
        budget: &Budget,
    ) -> Result<Solved, Stopped> {
        let mut assumptions = vec![goal.term(&self.unknowns, &mut self.terms)];
        let (mut walks, places) = (None, self.net.places.len());
        while self.solver.check(&mut self.terms, &assumptions, budget)? {
            let mut values = Vec::new();
            for &unknown in &self.unknowns {
                let value = self.solver.value(&mut self.terms, unknown)?;
                values.push(Tokens::try_from(value.as_int()).unwrap_or(Tokens::MAX));
            }
            let (marking, counts) = values.split_at(places);
            let facts = objections(self.net, marking, counts);
            let walks =
                walks.get_or_insert_with(|| Walks::new(self.net, [goal], self.facts.len() as u64));
            let length = counts
                .iter()
                .fold(0, |sum, &count| (sum + count.min(LONGEST_WALK)).min(LONGEST_WALK));
            for _ in 0..if facts.is_empty() { ATTEMPTS } else { 1 } {
                if walks.follow(self.net, counts, 2 * length as usize + 100) {
                    return Ok(Solved::Reached(walks.firings().to_vec()));
                }
            }
            if facts.is_empty() {
                if assumptions.len() >= solutions {
                    return Ok(Solved::Undecided);
                }
                // Only a way to another solution: it rules out runs too.
                let used = (0..counts.len()).filter(|&one| counts[one] > 0);
                let other =
                    Condition::any(used.map(|one| Condition::at_least(places + one, 1).negated()));
                assumptions.push(other.term(&self.unknowns, &mut self.terms));
            }
            for fact in facts {
                self.assert(&fact)?;
                self.facts.push(fact);
            }
        }
        Ok(if assumptions.len() == 1 { Solved::Unreachable } else { Solved::Undecided })
    }
}

/// The two ways to read a net: a siphon of the net is a trap of the net that runs backwards.
#[derive(Clone, Copy)]
struct Direction {
    enters: fn(&Transition) -> &Arcs,
    leaves: fn(&Transition) -> &Arcs,
}

const FORWARD: Direction = Direction { enters: |one| &one.gives, leaves: |one| &one.takes };
const BACKWARD: Direction = Direction { enters: |one| &one.takes, leaves: |one| &one.gives };

/// Traps among the `empty` places: each of the `used` transitions that leaves one also enters it.
struct Traps<'a> {
    used: Vec<&'a Transition>,
    direction: Direction,
    leaving: Vec<Vec<usize>>,
    /// The largest trap.
    inside: Vec<bool>,
}

impl<'a> Traps<'a> {
    fn new(used: Vec<&'a Transition>, direction: Direction, marking: &[Tokens]) -> Self {
        let mut inside: Vec<bool> = marking.iter().map(|&tokens| tokens == 0).collect();
        let (mut entering, mut leaving) = (vec![vec![]; inside.len()], vec![vec![]; inside.len()]);
        let mut entries = vec![0; used.len()];
        for (number, transition) in used.iter().enumerate() {
            (direction.leaves)(transition).iter().for_each(|arc| leaving[arc.0].push(number));
            for arc in (direction.enters)(transition).iter().filter(|arc| inside[arc.0]) {
                entering[arc.0].push(number);
                entries[number] += 1;
            }
        }
        let mut leaks: Vec<usize> = (0..used.len()).filter(|&one| entries[one] == 0).collect();
        while let Some(leak) = leaks.pop() {
            for &(place, _) in (direction.leaves)(used[leak]) {
                if std::mem::take(&mut inside[place]) {
                    for &other in &entering[place] {
                        entries[other] -= 1;
                        leaks.extend((entries[other] == 0).then_some(other));
                    }
                }
            }
        }
        Self { used, direction, leaving, inside }
    }

    /// Small traps, each of which holds one of `seeds` that no earlier one does.
    fn around(&self, seeds: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        let (mut traps, mut latest) = (Vec::new(), vec![usize::MAX; self.inside.len()]);
        for seed in seeds.filter(|&seed| self.inside[seed]) {
            if latest[seed] != usize::MAX {
                continue;
            }
            let (mut trap, mut visited) = (vec![seed], 0);
            latest[seed] = seed;
            while let Some(&place) = trap.get(visited) {
                visited += 1;
                for &transition in &self.leaving[place] {
                    let targets = (self.direction.enters)(self.used[transition]).iter();
                    let targets = targets.map(|arc| arc.0).filter(|&one| self.inside[one]);
                    let target =
                        targets.min_by_key(|&one| (latest[one] != seed, self.leaving[one].len()));
                    let target = target.expect("the largest trap is one");
                    if std::mem::replace(&mut latest[target], seed) != seed {
                        trap.push(target);
                    }
                }
            }
            trap.sort_unstable();
            traps.push(trap);
        }
        traps
    }
}

fn positive(unknowns: impl Iterator<Item = usize>) -> Condition {
    Condition::at_most(Sum(unknowns.map(|unknown| (unknown, -1)).collect()), -1)
}

/// Facts about all runs that this solution violates.
fn objections(net: &Indexed, marking: &[Tokens], counts: &[Tokens]) -> Vec<Condition> {
    let (transitions, initial, places) = (&net.net.transitions, &net.net.initial, marking.len());
    let marked = || (0..places).filter(|&place| initial[place] > 0);
    let traps = Traps::new(transitions.iter().collect(), FORWARD, marking).around(marked());
    if !traps.is_empty() {
        return traps.into_iter().map(|trap| positive(trap.into_iter())).collect();
    }
    let used: Vec<&Transition> =
        transitions.iter().zip(counts).filter(|one| *one.1 > 0).map(|one| one.0).collect();
    let mut facts = Vec::new();
    for (direction, is_forward) in [(BACKWARD, false), (FORWARD, true)] {
        let traps = Traps::new(used.clone(), direction, if is_forward { marking } else { initial });
        let seeds = used.iter().flat_map(|&one| (direction.enters)(one)).map(|arc| arc.0);
        for trap in traps.around(seeds) {
            // If a token was ever in the trap, it is there at the end, or something took the last.
            let touches = |arcs: &Arcs| arcs.iter().any(|arc| trap.binary_search(&arc.0).is_ok());
            let (entering, others): (Vec<usize>, Vec<usize>) =
                (0..counts.len()).partition(|&one| touches((direction.enters)(&transitions[one])));
            let leaks =
                others.into_iter().filter(|&one| touches((direction.leaves)(&transitions[one])));
            let at_end = trap.iter().copied().filter(|_| is_forward);
            facts.push(Condition::any([
                positive(entering.into_iter().map(|one| places + one)).negated(),
                positive(at_end.chain(leaks.map(|one| places + one))),
            ]));
        }
    }
    facts
}

/// The equation for one goal on its own net, or for the lemmas on the common net.
pub struct Solving {
    own: Option<Arc<Item>>,
    facts: Vec<Condition>,
    /// For each item, the time that it gets next; `None` if there is no hope.
    patience: Map<usize, Option<Duration>>,
}

impl Solving {
    pub fn new(own: Option<Arc<Item>>) -> Self {
        Self { own, facts: Vec::new(), patience: Map::default() }
    }
}

impl Job for Solving {
    fn run(&mut self, turn: &Turn<'_>) -> Result<(), Stopped> {
        let mut items = turn.items(&self.own);
        items.retain(|item| self.own.is_some() || item.is_lemma());
        items.retain(|item| {
            self.patience.entry(item.number).or_insert(Some(FIRST_PATIENCE)).is_some()
        });
        items.sort_by_key(|item| self.patience[&item.number]);
        if items.is_empty() {
            return Ok(());
        }
        let net: Arc<Reduced> = turn.net(&self.own);
        let (mut equation, mut result) =
            (Equation::new(&net.indexed, &mut self.facts, &turn.stage.solver.0)?, Ok(()));
        for item in items.iter().filter(|item| item.is_open()) {
            // A query that is cut short is lost, so it runs for its own time, not for the turn's.
            let patience = self.patience.insert(item.number, None).flatten().unwrap_or_default();
            let solutions = if item.is_lemma() { 1 } else { MOST_SOLUTIONS };
            match equation.solve(&item.goal(&net), solutions, &turn.whole.within(patience)) {
                Ok(Solved::Reached(firings)) => turn.reached(item, &net, &firings),
                Ok(Solved::Unreachable) => {
                    turn.unreachable(item, &net, &["state equation", &turn.stage.solver.1])
                }
                Ok(Solved::Undecided) => {}
                Err(stopped) => {
                    self.patience.insert(item.number, Some(3 * patience));
                    result = Err(stopped);
                }
            }
            if self.own.is_none() {
                turn.budget.poll()?;
            }
        }
        result
    }
}
