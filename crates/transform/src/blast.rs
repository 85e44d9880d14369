//! From a system of finite sorts to a circuit.
//!
//! A circuit has one total step and constant resets. Two extra latches express the rest. `enabled`
//! records that the last step's action was enabled, and a constraint demands it; so a run may still
//! end in a dead end. `first` is set at the first moment only, where a constraint demands the
//! initial conditions that are not constants.

use quod_base::{Map, OrderedSet, Stopped};
use quod_model::{
    Circuit, CircuitInvariant, CircuitTrace, Context, Invariant, Latch, Lift, Relation, Safety,
    Step, Trace, Transform,
};
use quod_sat::Lit;
use quod_smt::{Blaster, has_only};
use quod_term::{Substitution, Term, Terms, Value};

/// Bit-blasts the variables that the property, the guards and the constraints depend on.
pub struct Blast;

/// Where the bits of a blasted system came from.
pub struct Bits {
    relation: Relation,
    /// Each variable or input of the system that the circuit has, with its bits.
    words: Vec<(Term, Vec<Lit>)>,
    enabled: Option<Lit>,
    first: Option<Lit>,
}

impl Blast {
    /// Whether every sort in `model` has a fixed and modest number of bits.
    pub fn handles(model: &Safety, terms: &Terms) -> bool {
        terms.all_sorts(Blaster::handles) || has_only(terms, &model.roots(), Blaster::handles)
    }
}

impl Transform<Safety> for Blast {
    type Target = Circuit;
    type Lift = Bits;

    fn apply(&self, model: &Safety, context: &mut Context) -> Result<(Circuit, Bits), Stopped> {
        Self::watching(model, &[], context)
    }
}

impl Blast {
    /// The circuit of `model`, with a signal for each of the formulas `watched`.
    pub fn watching(
        model: &Safety,
        watched: &[Term],
        context: &mut Context,
    ) -> Result<(Circuit, Bits), Stopped> {
        let (system, terms) = (&model.system, &mut context.terms);
        let relation = Relation::new(system, terms);
        let initial: Map<Term, Term> = system
            .variables
            .iter()
            .filter_map(|variable| Some((variable.term, variable.initial?)))
            .collect();
        let roots =
            [&[model.bad, relation.enabled][..], &system.constraints, &system.init, watched]
                .concat();
        let cone = terms.subterms_through(roots, |variable| {
            [relation.next.get(&variable), initial.get(&variable)].into_iter().flatten().copied()
        });
        let mut blaster = Blaster::new(context.budget.clone());
        blaster.blast_in_order(terms, &cone)?;

        let bits = |term: Term| blaster.known(term).expect("in the cone");
        let mut circuit = Circuit { bad: bits(model.bad)[0], ..Circuit::default() };
        circuit.constraints =
            system.constraints.iter().map(|&constraint| bits(constraint)[0]).collect();
        circuit.watched = watched.iter().map(|&formula| bits(formula)[0]).collect();
        let mut at_first: Vec<Lit> =
            system.init.iter().map(|&condition| bits(condition)[0]).collect();
        let (mut words, mut equal_at_first) = (Vec::new(), Vec::new());
        for variable in cone.into_iter().filter(|&term| terms.is_variable(term)) {
            words.push((variable, bits(variable).to_vec()));
            let Some(&next) = relation.next.get(&variable) else {
                circuit.inputs.extend(bits(variable));
                continue;
            };
            for (position, (&state, &next)) in bits(variable).iter().zip(bits(next)).enumerate() {
                let start = initial.get(&variable).map(|&initial| bits(initial)[position]);
                equal_at_first
                    .extend(start.filter(|start| !start.is_constant()).map(|start| (state, start)));
                let reset =
                    start.filter(|start| start.is_constant()).map(|start| start == Lit::TRUE);
                circuit.latches.push(Latch { state, next, reset });
            }
        }
        let is_enabled = bits(relation.enabled)[0];
        circuit.constraints.extend(blaster.conditions);
        circuit.aig = blaster.aig;
        at_first.extend(
            equal_at_first.into_iter().map(|(state, start)| !circuit.aig.xor(state, start)),
        );
        let is_initial = circuit.aig.all(&at_first);

        let mut flag = |next: Lit| {
            let state = circuit.aig.input();
            circuit.latches.push(Latch { state, next, reset: Some(true) });
            state
        };
        let enabled = (is_enabled != Lit::TRUE).then(|| flag(is_enabled));
        let first = (is_initial != Lit::TRUE).then(|| flag(Lit::FALSE));
        circuit.constraints.extend(enabled);
        circuit.constraints.extend(first.map(|first| circuit.aig.or(!first, is_initial)));
        Ok((circuit, Bits { relation, words, enabled, first }))
    }
}

impl Lift<Safety, Circuit> for Bits {
    fn refutation(
        &self,
        model: &Safety,
        circuit: &Circuit,
        run: CircuitTrace,
        context: &mut Context,
    ) -> Result<Trace, Stopped> {
        let mut values = vec![false; circuit.aig.count()];
        let read = |values: &[bool], (variable, bits): &(Term, Vec<Lit>)| {
            let bits: Vec<bool> = bits.iter().map(|bit| values[bit.variable()]).collect();
            // What a trace leaves out is zero.
            bits.contains(&true)
                .then(|| (*variable, Value::from_bits(context.terms.sort(*variable), &bits)))
        };
        let (state, inputs): (Vec<_>, Vec<_>) =
            self.words.iter().partition(|(variable, _)| self.relation.next.contains_key(variable));
        circuit
            .latches
            .iter()
            .zip(run.initial)
            .for_each(|(latch, value)| values[latch.state.variable()] = value);
        let free: quod_base::Set<Term> = model
            .system
            .variables
            .iter()
            .filter(|variable| variable.initial.is_none())
            .map(|variable| variable.term)
            .collect();
        let initial = state
            .into_iter()
            .filter(|word| free.contains(&word.0))
            .filter_map(|word| read(&values, word))
            .collect();
        let steps = run.inputs.into_iter().map(|moment| {
            circuit
                .inputs
                .iter()
                .zip(moment)
                .for_each(|(input, value)| values[input.variable()] = value);
            let (selected, inputs): (Vec<_>, Vec<_>) =
                (inputs.iter().filter_map(|word| read(&values, word)))
                    .partition(|(input, _)| self.relation.selectors.contains(input));
            Step {
                inputs,
                action: self.relation.action(|bit| selected.iter().any(|(set, _)| *set == bit)),
            }
        });
        Ok(Trace { initial, steps: steps.collect(), loop_start: None })
    }

    fn proof(
        &self,
        model: &Safety,
        circuit: &Circuit,
        proof: CircuitInvariant,
        context: &mut Context,
    ) -> Result<Invariant, Stopped> {
        let terms = &mut context.terms;
        let count = circuit.aig.count();
        let read = proof.clauses.iter().flatten().chain(proof.gates.iter().flatten()).copied();
        let mut signals = self.signals(circuit, read.filter(|own| own.variable() < count), terms);
        for gate in &proof.gates {
            let fanins = gate.map(|own| terms.signed(signals[own.variable()], !own.is_negated()));
            signals.push(terms.and(fanins));
        }
        // The clauses describe every moment but the first, which the initial condition describes.
        let initial =
            if self.first.is_some() { model.system.initial_condition(terms) } else { Term::FALSE };
        let mut conjuncts = OrderedSet::default();
        for clause in &proof.clauses {
            let mut literals: Vec<Term> = clause
                .iter()
                .map(|literal| terms.signed(signals[literal.variable()], !literal.is_negated()))
                .collect();
            literals.push(initial);
            conjuncts.insert(terms.or(literals));
        }
        // The clauses hold whichever action is chosen next, and the system has no selectors.
        for &selector in &self.relation.selectors {
            context.budget.poll()?;
            let mut cases =
                [Term::FALSE, Term::TRUE].map(|value| Substitution::new([(selector, value)]));
            let split = |conjunct| cases.each_mut().map(|case| case.apply(terms, conjunct));
            conjuncts = conjuncts.into_iter().flat_map(split).collect();
        }
        conjuncts.shift_remove(&Term::TRUE);
        Ok(Invariant { conjuncts: conjuncts.into_iter().collect(), depth: proof.depth })
    }
}

impl Bits {
    /// The latches that stand for no bit of the system.
    pub(crate) fn latches_of_its_own(&self) -> impl Iterator<Item = Lit> {
        self.enabled.into_iter().chain(self.first)
    }

    /// For each variable of the graph that `roots` read, the formula that it stands for.
    pub(crate) fn signals(
        &self,
        circuit: &Circuit,
        roots: impl IntoIterator<Item = Lit>,
        terms: &mut Terms,
    ) -> Vec<Term> {
        let words = self.words.iter().map(|(variable, bits)| (*variable, &bits[..]));
        let enabled = self.enabled.iter().map(|bit| (Term::TRUE, std::slice::from_ref(bit)));
        quod_smt::signals(&circuit.aig, roots, words.chain(enabled), terms)
    }
}
