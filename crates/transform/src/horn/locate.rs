//! Recovering the control flow that an encoding has packed into truth-valued parameters.
//!
//! Each combination of their values that clauses can lead to becomes a predicate of its own. Its
//! clauses are small, chains of them can be inlined, and each loop head gets its own invariant.

use quod_base::{OrderedSet, Stopped};
use quod_model::{
    Application, Clause, Context, Derivation, Horn, Lift, Predicate, Solution, Transform,
};
use quod_smt::Solver;
use quod_term::{Op, Rewriter, Sort, Substitution, Term, Terms, Value};

/// With more truth values than this, a predicate's are taken to be data.
const MOST_BITS: usize = 12;
const MOST_CLAUSES: usize = 1000;
/// The places of a program have few successors. With more than this, the bits are probably data.
const USUAL_BRANCHING: f64 = 5.0;

/// Splits the predicates of linear clauses by the values of their truth-valued parameters.
#[derive(Clone, Copy, Debug, Default)]
pub struct Locate;

/// What [`Locate`] did.
pub struct Located {
    /// For each predicate of the source, the positions of the parameters that it is split by.
    bits: Vec<Vec<usize>>,
    /// For each new predicate, the old one and the values of those parameters.
    places: OrderedSet<(usize, Vec<bool>)>,
    /// For each new clause, the old one and the variables of it that have been fixed.
    origins: Vec<(usize, Vec<(Term, Value)>)>,
}

impl Transform<Horn> for Locate {
    type Target = Horn;
    type Lift = Located;

    fn apply(&self, source: &Horn, context: &mut Context) -> Result<(Horn, Located), Stopped> {
        let bits_of = |predicate: &Predicate| {
            let is_bit = |&own: &usize| context.terms.sort(predicate.parameters[own]) == Sort::Bool;
            let bits: Vec<usize> = (0..predicate.parameters.len()).filter(is_bit).collect();
            if bits.len() <= MOST_BITS { bits } else { Vec::new() }
        };
        let bits: Vec<Vec<usize>> = source.predicates.iter().map(bits_of).collect();
        if !source.is_linear() || bits.iter().all(|own| own.len() < 2) {
            return Err(Stopped::Declined("the clauses show no program counter".into()));
        }
        let mut found = Located { bits, places: OrderedSet::default(), origins: Vec::new() };
        let mut solver = context.solver.start_incremental(&context.terms, &source.roots())?;
        let mut horn = Horn { open_division: source.open_division, ..Horn::default() };
        for (number, clause) in source.clauses.iter().enumerate() {
            if clause.premises.is_empty() {
                found.follow((number, clause), None, &mut horn, &mut *solver, context)?;
            }
        }
        let users = source.users();
        while let Some(&(old, _)) = found.places.get_index(horn.predicates.len()) {
            let place = horn.predicates.len();
            let Predicate { name, parameters } = &source.predicates[old];
            let parameters = found.data(old, parameters);
            let parameters = parameters.iter().map(|&own| context.terms.copy(own, "")).collect();
            horn.predicates.push(Predicate { name: format!("{name}.{place}"), parameters });
            for &number in &users[old] {
                let clause = (number, &source.clauses[number]);
                found.follow(clause, Some(place), &mut horn, &mut *solver, context)?;
            }
        }
        Ok((horn, found))
    }
}

impl Located {
    /// Those of a predicate's `arguments` that it is not split by.
    fn data(&self, predicate: usize, arguments: &[Term]) -> Vec<Term> {
        let all = arguments.iter().enumerate();
        all.filter(|(own, _)| !self.bits[predicate].contains(own)).map(|(_, &own)| own).collect()
    }

    fn control(&self, predicate: usize, arguments: &[Term]) -> Vec<Term> {
        self.bits[predicate].iter().map(|&position| arguments[position]).collect()
    }

    /// Adds a copy of the clause for each place that it can lead to from the place `from`.
    fn follow(
        &mut self,
        (number, clause): (usize, &Clause),
        from: Option<usize>,
        horn: &mut Horn,
        solver: &mut dyn Solver,
        context: &mut Context,
    ) -> Result<(), Stopped> {
        let (terms, mut clause, mut fixed) = (&mut context.terms, clause.clone(), Vec::new());
        if let Some(place) = from {
            let Application { predicate, ref arguments } = clause.premises[0];
            let control = self.control(predicate, arguments);
            clause.premises[0] =
                Application { predicate: place, arguments: self.data(predicate, arguments) };
            clause = pin(clause, &control, &self.places[place].1, &mut fixed, terms);
        }
        let control = clause.head.as_ref().map(|own| self.control(own.predicate, &own.arguments));
        let control = control.unwrap_or_default();
        solver.push()?;
        solver.assert(terms, clause.constraint)?;
        while solver.check(terms, &[], &context.budget)? {
            if horn.clauses.len() == MOST_CLAUSES {
                return Err(Stopped::Declined("the program counter has too many values".into()));
            }
            let read = |&bit: &Term| Ok(solver.value(terms, bit)?.is_true());
            let values = control.iter().map(read).collect::<Result<Vec<bool>, Stopped>>()?;
            let seen = cube(&control, &values, terms);
            let other = terms.not(seen);
            solver.assert(terms, other)?;
            let mut fixed = fixed.clone();
            let mut copy = pin(clause.clone(), &control, &values, &mut fixed, terms);
            if let Some(Application { predicate, arguments }) = &mut copy.head {
                *arguments = self.data(*predicate, arguments);
                *predicate = self.places.insert_full((*predicate, values)).0;
            }
            horn.clauses.push(copy);
            self.origins.push((number, fixed));
            let branching = horn.clauses.len() as f64 / (horn.predicates.len() + 1) as f64;
            context.listener.promise((USUAL_BRANCHING / branching).powi(2).clamp(0.05, 1.0));
        }
        solver.pop()
    }
}

fn cube(bits: &[Term], values: &[bool], terms: &mut Terms) -> Term {
    let literals =
        Vec::from_iter(bits.iter().zip(values).map(|(&bit, &set)| terms.signed(bit, set)));
    terms.and(literals)
}

/// `clause` for the case that `bits` have these `values`. Variables among them go into `fixed`.
fn pin(
    mut clause: Clause,
    bits: &[Term],
    values: &[bool],
    fixed: &mut Vec<(Term, Value)>,
    terms: &mut Terms,
) -> Clause {
    let mut rewriter = Rewriter::default();
    for (&bit, &value) in bits.iter().zip(values).filter(|&(&bit, _)| terms.is_variable(bit)) {
        rewriter.replace(bit, value.into());
        fixed.push((bit, Value::Bool(value)));
    }
    let case = cube(bits, values, terms);
    clause.constraint = terms.and([clause.constraint, case]);
    clause = clause.map(|term| rewriter.apply(terms, term));
    clause.constraint = propagate(clause.constraint, terms);
    clause
}

/// Simplifies the disjunctions in a conjunction by its other parts. That frees the equations of a
/// branch from its guard.
fn propagate(mut formula: Term, terms: &mut Terms) -> Term {
    loop {
        let (open, known): (Vec<Term>, Vec<Term>) =
            terms.conjuncts(formula).into_iter().partition(|&part| terms.op(part) == Op::Or);
        let truth = |&part: &Term| match terms.op(part) {
            Op::Not => (terms.arguments(part)[0], Term::FALSE),
            _ => (part, Term::TRUE),
        };
        let unknown = known.iter().filter(|&&part| terms.value(part).is_none());
        let mut truths = Substitution::new(unknown.map(truth));
        let simpler: Vec<Term> = open.iter().map(|&part| truths.apply(terms, part)).collect();
        if simpler == open {
            return formula;
        }
        formula = terms.and([known, simpler].concat());
    }
}

impl Lift<Horn, Horn> for Located {
    fn refutation(
        &self,
        _: &Horn,
        _: &Horn,
        mut derivation: Derivation,
        _: &mut Context,
    ) -> Result<Derivation, Stopped> {
        for inference in &mut derivation.0 {
            let (clause, fixed) = &self.origins[inference.clause];
            inference.clause = *clause;
            inference.values.extend_from_slice(fixed);
        }
        Ok(derivation)
    }

    fn proof(
        &self,
        source: &Horn,
        target: &Horn,
        mut solution: Solution,
        context: &mut Context,
    ) -> Result<Solution, Stopped> {
        let (Solution::Model(model), terms) = (&mut solution, &mut context.terms) else {
            return Ok(solution);
        };
        let mut cases = vec![Vec::new(); source.predicates.len()];
        for (place, (old, values)) in self.places.iter().enumerate() {
            let definition = model.definitions[place]
                .ok_or_else(|| Stopped::Declined("a location is left undefined".into()))?;
            let parameters = &source.predicates[*old].parameters;
            let holds =
                target.predicates[place].instance(terms, definition, &self.data(*old, parameters));
            let is_here = cube(&self.control(*old, parameters), values, terms);
            cases[*old].push(terms.and([is_here, holds]));
        }
        model.definitions = cases.into_iter().map(|own| Some(terms.or(own))).collect();
        Ok(solution)
    }
}
