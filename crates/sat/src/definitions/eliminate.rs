//! Variable elimination that keeps every clause with the gate that it defines.
//!
//! A gate is eliminated by substituting its definition into those of its users (Eén and Biere,
//! "Effective Preprocessing in SAT through Variable and Clause Elimination"), when that leaves no
//! more clauses than before. Chains of and-gates thus become wide gates, and trees of multiplexers
//! become one.

use crate::{Aig, Lit};
use quod_base::{Budget, Stopped};
use smallvec::SmallVec;

/// Literals in increasing order, so the defined variable comes last.
type Clause = SmallVec<[Lit; 4]>;

/// Limits that keep the work on one gate constant.
const MAX_USERS: usize = 8;
const MAX_CLAUSES: usize = 48;
const MAX_LENGTH: usize = 24;

struct Eliminator {
    definitions: Vec<Vec<Clause>>,
    users: Vec<SmallVec<[u32; 4]>>,
}

/// The variables that remain in the cones of `kept`, in increasing order, with their clauses.
pub fn simplified(
    aig: &Aig,
    kept: &[Lit],
    budget: &Budget,
) -> Result<impl Iterator<Item = (usize, Vec<Clause>)>, Stopped> {
    let mut is_kept = vec![false; aig.count()];
    kept.iter().for_each(|literal| is_kept[literal.variable()] = true);
    let mut state = Eliminator {
        definitions: vec![Vec::new(); aig.count()],
        users: vec![SmallVec::new(); aig.count()],
    };
    for variable in (1..aig.count()).rev() {
        if is_kept[variable] || !state.users[variable].is_empty() {
            let mut clauses = Vec::new();
            aig.gate(variable)
                .clauses(Lit::of(variable), |clause| clauses.extend(normal(clause.into())));
            state.redefine(variable, clauses);
        }
    }
    // Gates with one user go first: those are the eliminations that lose no sharing.
    for most_users in [1, MAX_USERS] {
        for variable in (1..aig.count()).filter(|&variable| !is_kept[variable]) {
            if variable % 1024 == 0 {
                budget.poll()?;
            }
            if (1..=most_users).contains(&state.users[variable].len())
                && !state.definitions[variable].is_empty()
            {
                state.try_to_eliminate(variable);
            }
        }
    }
    let mut needed = is_kept;
    for variable in (1..aig.count()).rev() {
        if needed[variable] {
            state.definitions[variable]
                .iter()
                .flatten()
                .for_each(|literal| needed[literal.variable()] = true);
        }
    }
    Ok(state
        .definitions
        .into_iter()
        .enumerate()
        .skip(1)
        .filter(move |&(variable, _)| needed[variable]))
}

/// The clause in order and without repeats, unless it is always true.
fn normal(mut clause: Clause) -> Option<Clause> {
    clause.sort_unstable();
    clause.dedup();
    clause.windows(2).all(|pair| pair[0] != !pair[1]).then_some(clause)
}

fn inputs(clauses: &[Clause]) -> SmallVec<[usize; 32]> {
    let mut inputs: SmallVec<[usize; 32]> =
        clauses.iter().flatten().map(|literal| literal.variable()).collect();
    inputs.sort_unstable();
    inputs.dedup();
    inputs.pop();
    inputs
}

/// If `small` subsumes `large`, `Some(None)`; if it does so but for the sign of one literal,
/// the position in `large` of that literal, which can then be removed.
fn subsumes(small: &Clause, large: &Clause) -> Option<Option<usize>> {
    let (mut flipped, mut position) = (None, 0);
    for &literal in small {
        while large.get(position)?.variable() < literal.variable() {
            position += 1;
        }
        if large[position] != literal
            && (large[position] != !literal || flipped.replace(position).is_some())
        {
            return None;
        }
    }
    Some(flipped)
}

/// Adds `clause` to a definition, removing what is then redundant.
fn insert(clauses: &mut Vec<Clause>, clause: Clause) {
    let mut pending: SmallVec<[Clause; 2]> = SmallVec::from_iter([clause]);
    'pending: while let Some(mut clause) = pending.pop() {
        for other in clauses.iter() {
            match subsumes(other, &clause) {
                Some(None) => continue 'pending,
                Some(Some(position)) if position + 1 < clause.len() => _ = clause.remove(position),
                _ => {}
            }
        }
        clauses.retain(|other| match subsumes(&clause, other) {
            Some(None) => false,
            Some(Some(position)) if position + 1 < other.len() => {
                pending.push(
                    other.iter().copied().filter(|&literal| literal != other[position]).collect(),
                );
                false
            }
            _ => true,
        });
        clauses.push(clause);
    }
}

impl Eliminator {
    fn redefine(&mut self, variable: usize, clauses: Vec<Clause>) {
        let (old, new) = (inputs(&self.definitions[variable]), inputs(&clauses));
        for &input in old.iter().filter(|input| !new.contains(input)) {
            // A signal with very many users is never eliminated, so its list may go stale.
            if self.users[input].len() <= 8 * MAX_USERS {
                self.users[input].retain(|user| *user as usize != variable);
            }
        }
        for &input in new.iter().filter(|input| !old.contains(input)) {
            self.users[input].push(variable as u32);
        }
        self.definitions[variable] = clauses;
    }

    fn try_to_eliminate(&mut self, variable: usize) -> Option<()> {
        let own = &self.definitions[variable];
        let mut spare = own.len() as isize;
        let mut replacements: SmallVec<[(usize, Vec<Clause>); 2]> = SmallVec::new();
        for &user in &self.users[variable] {
            let old = &self.definitions[user as usize];
            let mentions = |clause: &Clause| {
                clause.iter().copied().find(|literal| literal.variable() == variable)
            };
            let mut resolvents = Vec::new();
            for (clause, pivot) in old.iter().filter_map(|clause| Some((clause, mentions(clause)?)))
            {
                spare += 1;
                for other in own.iter().filter(|other| other.last() == Some(&!pivot)) {
                    let joined = clause
                        .iter()
                        .chain(other)
                        .copied()
                        .filter(|literal| literal.variable() != variable);
                    resolvents.extend(normal(joined.collect()));
                }
            }
            spare -= resolvents.len() as isize;
            if spare < 0
                || old.len() + resolvents.len() > MAX_CLAUSES
                || resolvents.iter().any(|clause| clause.len() > MAX_LENGTH)
            {
                return None;
            }
            replacements.push((user as usize, resolvents));
        }
        for (user, resolvents) in replacements {
            let untouched = self.definitions[user]
                .iter()
                .filter(|clause| clause.iter().all(|literal| literal.variable() != variable));
            let mut clauses: Vec<Clause> = untouched.cloned().collect();
            resolvents.into_iter().for_each(|clause| insert(&mut clauses, clause));
            self.redefine(user, clauses);
        }
        self.redefine(variable, Vec::new());
        Some(())
    }
}
