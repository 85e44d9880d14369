//! A circuit as IC3's solvers see it.

use super::localise::Parts;
use quod_base::{Budget, Stopped};
use quod_model::Circuit;
use quod_sat::{Definitions, Lit};
use std::rc::Rc;

/// What a variable of the definitions is to IC3.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Gate,
    /// An input, with its position in the circuit.
    Input(u32),
    /// A latch, with its position in the circuit.
    Latch(u32),
    /// A latch that localisation treats as an input.
    Hidden(u32),
    /// A gate over latches alone, which lemmas may mention.
    Signal,
}

pub struct Transition {
    pub definitions: Rc<Definitions>,
    /// The circuit's signal for each variable that a lemma may mention.
    pub origin: Vec<Lit>,
    pub roles: Vec<Role>,
    /// The next value of each latch and signal.
    next: Vec<Lit>,
    /// For each literal, whether it is false in every initial state.
    never_initial: Vec<bool>,
    /// The first value of each latch, by its position in the circuit.
    pub resets: Vec<Option<bool>>,
    /// The circuit's watched latches.
    pub flags: Vec<Lit>,
    pub constraints: Vec<Lit>,
    /// The constraints that localisation leaves out, each with its position in the circuit.
    hidden_constraints: Vec<(usize, Lit)>,
    pub bad: Lit,
}

impl Transition {
    pub fn new(circuit: &Circuit, with_signals: bool, budget: &Budget) -> Result<Self, Stopped> {
        let mut kept = [&circuit.inputs[..], &circuit.constraints, &[circuit.bad]].concat();
        kept.extend(circuit.latches.iter().flat_map(|latch| [latch.state, latch.next]));
        let (mut definitions, origin) = Definitions::encode(&circuit.aig, &kept, budget)?;
        let mut image = vec![Lit::FALSE; circuit.aig.count()];
        origin
            .iter()
            .enumerate()
            .for_each(|(variable, signal)| image[signal.variable()] = Lit::of(variable));

        let count = origin.len();
        let (mut roles, mut next, mut never_initial) =
            (vec![Role::Gate; count], vec![Lit::FALSE; count], vec![false; 2 * count]);
        for (input, position) in circuit.inputs.iter().zip(0..) {
            roles[input.through(&image).variable()] = Role::Input(position);
        }
        for (latch, position) in circuit.latches.iter().zip(0..) {
            let state = latch.state.through(&image);
            (roles[state.variable()], next[state.variable()]) =
                (Role::Latch(position), latch.next.through(&image));
            latch.reset.into_iter().for_each(|reset| never_initial[(state ^ reset).code()] = true);
        }
        for gate in (1..count).filter(|_| with_signals) {
            let inputs = definitions.inputs(gate);
            if inputs.is_empty()
                || !inputs
                    .iter()
                    .all(|&input| matches!(roles[input as usize], Role::Latch(_) | Role::Signal))
            {
                continue;
            }
            // Only gates with a known initial value qualify, so that meeting the initial states
            // stays a matter of looking at literals.
            let clauses: Vec<Vec<Lit>> = definitions.clauses(gate).map(<[Lit]>::to_vec).collect();
            let mut split = clauses.iter().filter_map(|clause| clause.split_last());
            let Some((&initial, _)) =
                split.find(|(_, rest)| rest.iter().all(|literal| never_initial[literal.code()]))
            else {
                continue;
            };
            (roles[gate], next[gate], never_initial[(!initial).code()]) =
                (Role::Signal, Lit::of(definitions.count()), true);
            definitions.define(
                clauses.iter().map(|clause| clause.iter().map(|literal| literal.through(&next))),
            );
        }
        roles.resize(definitions.count(), Role::Gate);
        let constraints =
            circuit.constraints.iter().map(|constraint| constraint.through(&image)).collect();
        Ok(Self {
            definitions: Rc::new(definitions),
            origin,
            roles,
            next,
            never_initial,
            resets: circuit.latches.iter().map(|latch| latch.reset).collect(),
            flags: circuit.watched.iter().map(|flag| flag.through(&image)).collect(),
            constraints,
            hidden_constraints: Vec::new(),
            bad: circuit.bad.through(&image),
        })
    }

    /// Cuts all latches but the flags loose, and leaves out all constraints.
    pub fn hide_all(&mut self) {
        self.hidden_constraints = self.constraints.drain(..).enumerate().collect();
        for (variable, role) in self.roles.iter_mut().enumerate() {
            if let Role::Latch(position) = *role
                && !self.flags.contains(&Lit::of(variable))
            {
                *role = Role::Hidden(position);
            }
        }
    }

    /// What is still left out.
    pub fn hidden(&self) -> Parts {
        let position = |role: &Role| match *role {
            Role::Hidden(position) => Some(position as usize),
            _ => None,
        };
        Parts {
            latches: self.roles.iter().filter_map(position).collect(),
            constraints: self.hidden_constraints.iter().map(|&(position, _)| position).collect(),
        }
    }

    /// Takes `parts` back. Gives the constraints among them.
    pub fn reveal(&mut self, parts: &Parts) -> &[Lit] {
        for role in &mut self.roles {
            if let Role::Hidden(position) = *role
                && parts.latches.contains(&(position as usize))
            {
                *role = Role::Latch(position);
            }
        }
        let known = self.constraints.len();
        let back =
            self.hidden_constraints.extract_if(.., |(own, _)| parts.constraints.contains(own));
        self.constraints.extend(back.map(|(_, constraint)| constraint));
        &self.constraints[known..]
    }

    /// Lets the flag of this number start unset.
    pub fn lower(&mut self, flag: usize) {
        let flag = self.flags[flag];
        let Role::Latch(position) = self.roles[flag.variable()] else {
            unreachable!("flags are latches, and never hidden")
        };
        self.resets[position as usize] = Some(false);
        (self.never_initial[flag.code()], self.never_initial[(!flag).code()]) = (true, false);
    }

    #[inline]
    pub fn next(&self, literal: Lit) -> Lit {
        literal.through(&self.next)
    }

    #[inline]
    pub fn is_never_initial(&self, literal: Lit) -> bool {
        self.never_initial[literal.code()]
    }

    /// Whether the cube has an initial state in it.
    pub fn meets_initial(&self, cube: &[Lit]) -> bool {
        !cube.iter().any(|&literal| self.is_never_initial(literal))
    }

    /// The literals that all initial states have.
    pub fn initial(&self) -> impl Iterator<Item = Lit> + '_ {
        (0..self.never_initial.len() as u32)
            .map(Lit::from_code)
            .filter(|&literal| self.is_never_initial(!literal))
    }

    /// Whether lemmas may mention the variable of `literal`.
    #[inline]
    pub fn is_state(&self, literal: Lit) -> bool {
        matches!(self.roles[literal.variable()], Role::Latch(_) | Role::Signal)
    }
}
