//! Finding latches and gates that are equal in every reachable state (van Eijk, "Sequential
//! Equivalence Checking Based on Structural Similarities").
//!
//! Simulation guesses classes of equal signals. Counterexamples to induction split the classes,
//! until the equalities that remain are inductive together.

use quod_base::{Budget, Map, Stopped};
use quod_model::{Circuit, Context, Simulator, Start};
use quod_sat::{Aig, ConeSolver, Definitions, Lit, Query};
use std::rc::Rc;

/// Simulation ends after this many moments without a split.
const PATIENCE_AT_FIRST: usize = 32;
const PATIENCE_AFTER_COUNTEREXAMPLE: usize = 2;
/// An equality that takes more conflicts than this is given up.
const CONFLICTS: u64 = 1000;

pub struct Classes<'a> {
    circuit: &'a Circuit,
    /// For each variable, the literal of the smallest one that it seems to equal.
    pub representative: Vec<Lit>,
    /// The variables that do not represent themselves, in order.
    members: Vec<usize>,
    simulator: Simulator<'a>,
    budget: Budget,
}

/// One moment of the circuit, in which every signal is read from its representative.
struct Moment {
    /// For each variable, its own function of what it reads.
    own: Vec<Lit>,
    /// What stands for it.
    merged: Vec<Lit>,
}

impl<'a> Classes<'a> {
    /// The classes that random runs do not split.
    pub fn guess(circuit: &'a Circuit, context: &Context) -> Result<Self, Stopped> {
        let simulator = Simulator::new(circuit, context.seed);
        let mut classes = Self {
            circuit,
            representative: simulator.words().iter().map(|word| Lit::from(word & 1 == 1)).collect(),
            members: (1..circuit.aig.count()).collect(),
            simulator,
            budget: context.budget.clone(),
        };
        classes.simulate(PATIENCE_AT_FIRST)?;
        Ok(classes)
    }

    /// Splits the classes until they are proved, and gives each variable's representative.
    pub fn settle(mut self, context: &mut Context) -> Result<Vec<Lit>, Stopped> {
        for start in [Start::Initial, Start::Anywhere] {
            while !self.prove(start)? {
                context.progress(format_args!("{} signals may merge", self.members.len()));
            }
        }
        Ok(self.representative)
    }

    /// Splits the classes by the simulator's present moment and those that follow.
    fn simulate(&mut self, patience: usize) -> Result<(), Stopped> {
        let mut quiet = 0;
        loop {
            self.budget.poll()?;
            quiet = if self.split() { 0 } else { quiet + 1 };
            if quiet >= patience || self.simulator.legal() == 0 {
                return Ok(());
            }
            self.simulator.step();
        }
    }

    fn split(&mut self) -> bool {
        let mut leaders: Map<(usize, u64), Lit> = Map::default();
        self.members.retain(|&variable| {
            let old = self.representative[variable];
            let difference = (self.simulator.value(Lit::of(variable)) ^ self.simulator.value(old))
                & self.simulator.arrived();
            if difference != 0 {
                let leader = leaders
                    .entry((old.variable(), difference))
                    .or_insert(Lit::of(variable) ^ old.is_negated());
                self.representative[variable] = *leader ^ old.is_negated();
            }
            self.representative[variable].variable() != variable
        });
        !leaders.is_empty()
    }

    /// Copies one moment into `aig`. `state` gives the latches' values; free ones where it gives none.
    fn moment(&self, aig: &mut Aig, state: impl Fn(usize) -> Option<Lit>) -> Moment {
        let mut own = vec![Lit::FALSE; self.representative.len()];
        self.circuit.inputs.iter().for_each(|input| own[input.variable()] = aig.input());
        for (position, latch) in self.circuit.latches.iter().enumerate() {
            own[latch.state.variable()] = state(position).unwrap_or_else(|| aig.input());
        }
        let mut merged = own.clone();
        for (variable, &representative) in self.representative.iter().enumerate() {
            if let Some([left, right]) = self.circuit.aig.fanins(variable) {
                own[variable] = aig.and(left.through(&merged), right.through(&merged));
            }
            merged[variable] = own[variable];
            merged[variable] = representative.through(&merged);
        }
        Moment { own, merged }
    }

    /// Whether the equalities hold initially, or are kept by a step from anywhere. If not, the
    /// classes have been split.
    fn prove(&mut self, start: Start) -> Result<bool, Stopped> {
        let (mut aig, latches) = (Aig::default(), &self.circuit.latches);
        let before = (start == Start::Anywhere).then(|| self.moment(&mut aig, |_| None));
        let now = self.moment(&mut aig, |position| match &before {
            Some(before) => Some(latches[position].next.through(&before.merged)),
            None => latches[position].reset.map(Lit::from),
        });
        let pairs = |moment: &Moment| -> Vec<(usize, Lit, Lit)> {
            let all = self
                .members
                .iter()
                .map(|&member| (member, moment.own[member], moment.merged[member]));
            all.filter(|(_, own, merged)| own != merged).collect()
        };
        let mut solver = ConeSolver::new(Rc::new(Definitions::plain(&aig)));
        if let Some(before) = &before {
            for (_, own, merged) in pairs(before) {
                solver.add_clause([own, !merged]);
                solver.add_clause([!own, merged]);
            }
            self.circuit
                .constraints
                .iter()
                .for_each(|constraint| solver.add_clause([constraint.through(&before.merged)]));
        }

        let (assumed, mut proved) = (self.representative.clone(), true);
        for (member, own, merged) in pairs(&now) {
            self.budget.poll()?;
            if self.representative[member] != assumed[member] {
                continue;
            }
            let query =
                |same_domain| Query { clause: &[], same_domain, conflicts: Some(CONFLICTS) };
            let mut differ = solver.solve(&[own, !merged], query(false), &self.budget)?;
            if differ == Some(false) {
                differ = solver.solve(&[!own, merged], query(true), &self.budget)?;
            }
            proved &= differ == Some(false);
            match differ {
                Some(false) => {}
                Some(true) => self.replay(&solver, before.as_ref(), &now)?,
                None => {
                    self.representative[member] = Lit::of(member);
                    self.members.retain(|&other| other != member);
                }
            }
        }
        Ok(proved)
    }

    /// Splits by the solver's model. Its first state has all the equalities that will remain, so
    /// every state that follows it is a fair test too.
    fn replay(
        &mut self,
        solver: &ConeSolver,
        before: Option<&Moment>,
        now: &Moment,
    ) -> Result<(), Stopped> {
        let first = before.unwrap_or(now);
        self.simulator.jump(|leaf| solver.value(leaf.through(&first.own)));
        if before.is_some() {
            self.simulator.step_with(|input| solver.value(input.through(&now.own)));
        }
        self.simulate(PATIENCE_AFTER_COUNTEREXAMPLE)
    }
}
