//! From formulas over a system to decision diagrams, by way of gates.
//!
//! The variable for the next value of a state bit comes right after that for its present value.

use super::order;
use quod_base::{Budget, Map, OrderedMap, OrderedSet, Set, Stopped};
use quod_dd::bdd::{Bdd, MAX_VARIABLES, Manager};
use quod_model::System;
use quod_sat::Lit;
use quod_smt::Blaster;
use quod_term::{Term, Terms, Value};

/// What a variable of the diagrams stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Present,
    Next,
    Input,
}

pub(super) struct Encoding {
    pub manager: Manager,
    pub blaster: Blaster,
    pub roles: Vec<Role>,
    /// Each state variable with the diagram's variables for its present bits.
    pub state: OrderedMap<Term, Vec<u32>>,
    /// The diagram's variable for each input of the gates.
    pub leaves: Map<usize, u32>,
}

/// Pairs of an input and a variable that takes its value wherever it is read. Such an input needs
/// no bits of its own: it is the variable's next value.
fn copied_inputs(system: &System, roots: &[Term], terms: &Terms) -> Map<Term, Term> {
    let mut readers: Map<Term, usize> = system.inputs.iter().map(|&input| (input, 0)).collect();
    let mut copies: OrderedMap<(Term, Term), usize> = OrderedMap::default();
    for &(variable, value) in system.actions.iter().flat_map(|action| &action.updates) {
        if readers.contains_key(&value) {
            *copies.entry((value, variable)).or_default() += 1;
        }
    }
    let mut count = |read: Vec<Term>, actions: usize| {
        for unknown in terms.variables(read) {
            readers
                .entry(unknown)
                .and_modify(|count| *count = system.actions.len().min(*count + actions));
        }
    };
    for action in system.actions.iter().filter(|_| !copies.is_empty()) {
        count(action.updates.iter().map(|&(_, value)| value).chain([action.guard]).collect(), 1);
    }
    count([roots, &system.constraints, &system.fairness].concat(), system.actions.len());
    copies.retain(|(input, _), count| readers[input] == *count);
    copies.into_keys().collect()
}

impl Encoding {
    /// Lays out the bits of `system`, for which and for `roots` diagrams will be wanted.
    pub fn new(
        system: &System,
        roots: &[Term],
        terms: &Terms,
        budget: &Budget,
    ) -> Result<Self, Stopped> {
        let mut blaster = Blaster::new(budget.clone());
        let mut state: OrderedMap<Term, Vec<u32>> = OrderedMap::default();
        for variable in &system.variables {
            state.insert(variable.term, vec![0; blaster.blast(terms, variable.term)?.len()]);
        }
        system.inputs.iter().try_for_each(|&input| blaster.blast(terms, input).map(drop))?;
        if blaster.aig.count() > MAX_VARIABLES {
            return Err(Stopped::Declined("the model has too many bits for diagrams".into()));
        }
        let bits = |word: Term| blaster.known(word).expect("blasted");
        let (copied, mut leaves) = (copied_inputs(system, roots, terms), Map::default());
        let (mut sizes, mut roles) = (Vec::new(), Vec::new());
        for block in order::blocks(system, roots, &copied.keys().copied().collect(), terms, budget)
        {
            let start = roles.len();
            for (word, position) in block {
                leaves.insert(bits(word)[position].variable(), roles.len() as u32);
                if let Some(present) = state.get_mut(&word) {
                    present[position] = roles.len() as u32;
                    roles.extend([Role::Present, Role::Next]);
                } else {
                    roles.push(Role::Input);
                }
            }
            sizes.push(roles.len() - start);
        }
        for (&input, variable) in &copied {
            let pairs = bits(input).iter().zip(&state[variable]);
            leaves.extend(pairs.map(|(bit, present)| (bit.variable(), present + 1)));
        }
        Ok(Self { manager: Manager::new(&sizes, budget.clone())?, blaster, roles, state, leaves })
    }

    /// The signals whose conjunction is that of `formulas`.
    pub fn conjuncts(&mut self, terms: &Terms, formulas: &[Term]) -> Result<Vec<Lit>, Stopped> {
        let whole = formulas.iter().rev().map(|&formula| self.blaster.literal(terms, formula));
        let whole = whole.collect::<Result<_, _>>()?;
        Ok(self.factors(whole, |_| true))
    }

    /// What is left of `pending` when the and-gates that pass `opens` are taken apart.
    fn factors(&self, mut pending: Vec<Lit>, opens: impl Fn(usize) -> bool) -> Vec<Lit> {
        let (mut seen, mut factors) = (Set::from_iter([Lit::TRUE]), Vec::new());
        while let Some(signal) = pending.pop() {
            match self.blaster.aig.fanins(signal.variable()) {
                _ if !seen.insert(signal) => {}
                Some([left, right]) if !signal.is_negated() && opens(signal.variable()) => {
                    pending.extend([right, left])
                }
                _ => factors.push(signal),
            }
        }
        factors
    }

    /// The diagram of a formula.
    pub fn formula(&mut self, terms: &Terms, formula: Term) -> Result<Bdd, Stopped> {
        let signal = self.blaster.literal(terms, formula)?;
        Ok(self.functions(&[signal])?.remove(0))
    }

    /// The diagrams of `roots`. That of a gate is dropped after its last use.
    pub fn functions(&mut self, roots: &[Lit]) -> Result<Vec<Bdd>, Stopped> {
        self.functions_with(roots, &Map::default())
    }

    /// The same, where a gate reads the `stand_ins` of other gates instead of their functions.
    pub fn functions_with(
        &mut self,
        roots: &[Lit],
        stand_ins: &Map<usize, Bdd>,
    ) -> Result<Vec<Bdd>, Stopped> {
        let aig = &self.blaster.aig;
        let (cone, mut readers) = (aig.cone(roots.iter().copied()), vec![0u32; aig.count()]);
        let gates = (0..cone.len()).filter(|&gate| cone[gate]);
        for signal in gates.flat_map(|gate| aig.fanins(gate)).flatten().chain(roots.iter().copied())
        {
            readers[signal.variable()] += 1;
        }
        // A tree of and-gates is one conjunction, whose inner gates are never built.
        let (mut uses, mut plan) = (vec![0u32; cone.len()], Vec::new());
        roots.iter().for_each(|root| uses[root.variable()] += 1);
        for gate in (1..cone.len()).rev() {
            if uses[gate] > 0 {
                let fanins = aig.fanins(gate).map(Vec::from).unwrap_or_default();
                let factors = self.factors(fanins, |inner| readers[inner] == 1);
                factors.iter().for_each(|factor| uses[factor.variable()] += 1);
                plan.push((gate, factors));
            }
        }
        let mut known: Vec<Option<Bdd>> = vec![None; cone.len()];
        known[0] = Some(false.into());
        let mut take = |known: &mut [Option<Bdd>], signal: &Lit| {
            let gate = signal.variable();
            uses[gate] -= 1;
            let function = if uses[gate] == 0 { known[gate].take() } else { known[gate].clone() };
            let function = function.expect("built before its readers");
            if signal.is_negated() { function.not() } else { function }
        };
        for (gate, factors) in plan.into_iter().rev() {
            let part = |factor: &Lit| match (
                take(&mut known, factor),
                stand_ins.get(&factor.variable()),
            ) {
                (function, None) => function,
                (_, Some(stand_in)) if factor.is_negated() => stand_in.not(),
                (_, Some(stand_in)) => stand_in.clone(),
            };
            let parts: Vec<Bdd> = factors.iter().map(part).collect();
            known[gate] = Some(match self.leaves.get(&gate) {
                Some(&variable) => self.manager.set([variable]),
                None => self.manager.all(parts)?,
            });
        }
        Ok(roots.iter().map(|root| take(&mut known, root)).collect())
    }

    /// The variables of `function` that are not present state.
    pub fn choices(&self, function: &Bdd) -> OrderedSet<u32> {
        let read = self.manager.support(function).into_iter();
        read.filter(|&variable| self.roles[variable as usize] != Role::Present).collect()
    }

    /// The set whose only member is one of `states`, which must not be empty.
    pub fn pick(&mut self, states: &Bdd) -> Bdd {
        let values = self.manager.example(states).expect("a state");
        self.manager.cube(self.state.values().flatten().map(|&bit| (bit, values[bit as usize])))
    }

    /// The values of the state variables in one of `states`.
    pub fn values(&self, terms: &Terms, states: &Bdd) -> Vec<Value> {
        let values = self.manager.example(states).expect("a state");
        let value = |(&variable, bits): (&Term, &Vec<u32>)| {
            let bits: Vec<bool> = bits.iter().map(|&bit| values[bit as usize]).collect();
            Value::from_bits(terms.sort(variable), &bits)
        };
        self.state.iter().map(value).collect()
    }

    /// A set of states as a formula.
    pub fn term(&self, terms: &mut Terms, states: &Bdd) -> Term {
        let words =
            self.state.keys().map(|&word| (word, self.blaster.known(word).expect("blasted")));
        let bits: Vec<Lit> = words.clone().flat_map(|(_, bits)| bits).copied().collect();
        let signals = quod_smt::signals(&self.blaster.aig, bits.iter().copied(), words, terms);
        let formulas: Map<u32, Term> = bits
            .iter()
            .map(|bit| (self.leaves[&bit.variable()], signals[bit.variable()]))
            .collect();
        self.manager.fold(states, [Term::FALSE, Term::TRUE], |variable, low, high| {
            terms.ite(formulas[&variable], high, low)
        })
    }
}
