//! A circuit as clauses that keep its structure: each variable owns the clauses that define it from
//! smaller variables. A solver can then load, and search, only the cone that a query is about.

mod eliminate;

use crate::{Aig, Lit};
use quod_base::{Budget, Stopped};
use smallvec::SmallVec;

/// The definitions of a set of variables. Variable 0 is false, and one without clauses is free.
pub struct Definitions {
    /// Where each variable's clauses start in `clause_starts`, and its inputs in `inputs`.
    starts: Vec<(u32, u32)>,
    clause_starts: Vec<u32>,
    literals: Vec<Lit>,
    inputs: Vec<u32>,
}

impl Definitions {
    fn empty() -> Self {
        Self {
            starts: vec![(0, 0); 2],
            clause_starts: vec![0],
            literals: Vec::new(),
            inputs: Vec::new(),
        }
    }

    /// Encodes every variable of `aig`, under its own number.
    pub fn plain(aig: &Aig) -> Self {
        let mut definitions = Self::empty();
        for variable in 1..aig.count() {
            let mut clauses: SmallVec<[SmallVec<[Lit; 3]>; 4]> = SmallVec::new();
            aig.gate(variable).clauses(Lit::of(variable), |clause| clauses.push(clause.into()));
            definitions.define(clauses.iter().map(|clause| clause.iter().copied()));
        }
        definitions
    }

    /// Encodes the cones of `kept`, and eliminates what other gates it can without adding clauses.
    /// Also gives, for each variable of the result, the literal of `aig` that it stands for; these
    /// are in increasing order.
    pub fn encode(aig: &Aig, kept: &[Lit], budget: &Budget) -> Result<(Self, Vec<Lit>), Stopped> {
        let mut definitions = Self::empty();
        let (mut origin, mut image) = (vec![Lit::FALSE], vec![Lit::FALSE; aig.count()]);
        for (variable, clauses) in eliminate::simplified(aig, kept, budget)? {
            image[variable] = Lit::of(origin.len());
            origin.push(Lit::of(variable));
            definitions.define(
                clauses.iter().map(|clause| clause.iter().map(|literal| literal.through(&image))),
            );
        }
        Ok((definitions, origin))
    }

    /// Adds a variable. Its `clauses` must fix it for all values of the smaller variables in them.
    pub fn define(&mut self, clauses: impl Iterator<Item = impl Iterator<Item = Lit>>) -> Lit {
        let (variable, first) = (self.count(), self.literals.len());
        for clause in clauses {
            self.literals.extend(clause);
            self.clause_starts.push(self.literals.len() as u32);
        }
        let mut inputs: Vec<u32> =
            self.literals[first..].iter().map(|literal| literal.variable() as u32).collect();
        inputs.sort_unstable();
        inputs.dedup();
        inputs.pop();
        self.inputs.extend(inputs);
        self.starts.push((self.clause_starts.len() as u32 - 1, self.inputs.len() as u32));
        Lit::of(variable)
    }

    /// How many variables there are, the constant included.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The clauses that define `variable`.
    pub fn clauses(&self, variable: usize) -> impl ExactSizeIterator<Item = &[Lit]> {
        let (start, end) = (self.starts[variable].0 as usize, self.starts[variable + 1].0 as usize);
        self.clause_starts[start..=end]
            .windows(2)
            .map(|bounds| &self.literals[bounds[0] as usize..bounds[1] as usize])
    }

    /// The other variables in those clauses.
    pub fn inputs(&self, variable: usize) -> &[u32] {
        &self.inputs[self.starts[variable].1 as usize..self.starts[variable + 1].1 as usize]
    }
}
