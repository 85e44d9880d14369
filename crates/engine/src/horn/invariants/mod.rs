//! Invariants that are cheap to find: affine equalities, congruences, bounds and the clauses' own atoms.
//!
//! Each predicate starts empty. While a clause leads outside what its head is believed to be, the
//! solver's model gives a point, and the belief is weakened just enough to take it in.

mod cell;
mod segments;
mod templates;

use cell::Cell;
use quod_base::{OrderedMap, OrderedSet, Stopped};
use quod_model::{Context, Derivation, Horn, Lift, Solution, Transform};
use quod_smt::Valuation;
use quod_term::{Term, Terms};
use templates::Templates;

/// Beyond this many phases of one predicate, further points share one.
const MOST_PHASES: usize = 96;

/// Finds invariants and adds them to the bodies of the clauses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strengthen {
    /// Keeps one belief for each predicate.
    Whole,
    /// Keeps a belief of its own for each *phase*: each way in which the conditions that the
    /// predicate's loops branch on can turn out.
    Phases,
    /// Keeps a belief about the elements in each segment of the arrays. The last parameter of a
    /// predicate with arrays must be an arbitrary index.
    Segments,
}

/// The invariant of each predicate.
pub struct Invariants(Vec<Term>);

struct Belief {
    templates: Templates,
    /// By the formula that tells the phase.
    cells: OrderedMap<Term, Cell>,
    formula: Term,
}

impl Belief {
    fn include(&mut self, terms: &mut Terms, point: &mut Valuation, cost: usize) {
        let literal = |&condition: &Term| {
            let truth = point.holds(terms, condition);
            terms.signed(condition, truth)
        };
        let literals: Vec<Term> = self.templates.conditions.iter().map(literal).collect();
        let phase = Some(terms.and(literals))
            .filter(|phase| self.cells.len() < MOST_PHASES || self.cells.contains_key(phase));
        let cell = self.cells.entry(phase.unwrap_or(Term::TRUE));
        cell.and_modify(|cell| cell.include(terms, &self.templates, point, cost))
            .or_insert_with(|| Cell::new(terms, &self.templates, point));
        let cases: Vec<Term> =
            self.cells.iter().map(|(&phase, cell)| terms.and([phase, cell.formula])).collect();
        self.formula = terms.or(cases);
    }
}

impl Transform<Horn> for Strengthen {
    type Target = Horn;
    type Lift = Invariants;

    fn apply(&self, horn: &Horn, context: &mut Context) -> Result<(Horn, Invariants), Stopped> {
        let (terms, users) = (&mut context.terms, horn.users());
        let templates = match self {
            Self::Segments => segments::mine(horn, terms, &context.budget)?,
            _ => templates::mine(horn, terms, *self == Self::Phases, &context.budget)?,
        };
        if *self == Self::Phases && templates.iter().all(|own| own.conditions.is_empty()) {
            return Err(Stopped::Declined("no loop has phases".into()));
        }
        let belief =
            |templates| Belief { templates, cells: OrderedMap::default(), formula: Term::FALSE };
        let mut beliefs: Vec<Belief> = templates.into_iter().map(belief).collect();
        let believed = |terms: &mut Terms, beliefs: &[Belief], used: &quod_model::Application| {
            horn.predicates[used.predicate].instance(
                terms,
                beliefs[used.predicate].formula,
                &used.arguments,
            )
        };
        let mut solver = context.solver.start_incremental(terms, &horn.roots())?;
        let mut pending: OrderedSet<usize> = (0..horn.clauses.len())
            .filter(|&clause| horn.clauses[clause].premises.is_empty())
            .collect();
        while let Some(clause) =
            pending.shift_remove_index(0).map(|position| &horn.clauses[position])
        {
            let Some(head) = &clause.head else { continue };
            let (parameters, before) =
                (&horn.predicates[head.predicate].parameters, beliefs[head.predicate].formula);
            let same = terms.all_equal(parameters, &head.arguments);
            solver.push()?;
            [clause.constraint, same]
                .into_iter()
                .try_for_each(|part| solver.assert(terms, part))?;
            loop {
                let mut query: Vec<Term> = clause
                    .premises
                    .iter()
                    .map(|premise| believed(terms, &beliefs, premise))
                    .collect();
                let old = beliefs[head.predicate].formula;
                query.push(terms.not(old));
                solver.push()?;
                query.into_iter().try_for_each(|part| solver.assert(terms, part))?;
                let escapes = solver.check(terms, &[], &context.budget)?;
                let point = escapes
                    .then(|| Valuation::read(&mut *solver, terms, parameters))
                    .transpose()?;
                solver.pop()?;
                let Some(mut point) = point else { break };
                // What a fact allows is often bounded, and what a loop adds seldom is.
                let cost = if clause.premises.is_empty() { 1 } else { cell::PATIENCE / 2 };
                beliefs[head.predicate].include(terms, &mut point, cost);
                if beliefs[head.predicate].formula == old {
                    return Err(Stopped::Declined(
                        "the solver's model does not satisfy its formula".into(),
                    ));
                }
            }
            solver.pop()?;
            if beliefs[head.predicate].formula != before {
                pending.extend(
                    users[head.predicate]
                        .iter()
                        .filter(|&&user| !std::ptr::eq(&horn.clauses[user], clause)),
                );
            }
        }
        let mut strengthened = horn.clone();
        for clause in &mut strengthened.clauses {
            let known: Vec<Term> =
                clause.premises.iter().map(|premise| believed(terms, &beliefs, premise)).collect();
            clause.constraint = terms.and(known.into_iter().chain([clause.constraint]));
        }
        Ok((strengthened, Invariants(beliefs.into_iter().map(|belief| belief.formula).collect())))
    }
}

impl Lift<Horn, Horn> for Invariants {
    fn refutation(
        &self,
        _: &Horn,
        _: &Horn,
        derivation: Derivation,
        _: &mut Context,
    ) -> Result<Derivation, Stopped> {
        Ok(derivation)
    }

    fn proof(
        &self,
        _: &Horn,
        _: &Horn,
        solution: Solution,
        context: &mut Context,
    ) -> Result<Solution, Stopped> {
        Ok(solution.map(|model| {
            for (definition, &invariant) in model.definitions.iter_mut().zip(&self.0) {
                *definition = definition.map(|formula| context.terms.and([formula, invariant]));
            }
        }))
    }
}
