//! Simplifying one clause: variables that its equations define are replaced.

use quod_base::{Budget, Set, Stopped};
use quod_model::Clause;
use quod_smt::solve_for;
use quod_term::{Op, Rewriter, Sort, Term, Terms};
use std::collections::VecDeque;

/// Each round takes a pass over the clause, and late rounds gain little.
const MOST_ROUNDS: usize = 48;

/// Variables, each with a term over those that remain.
pub(super) type Definitions = Vec<(Term, Term)>;

/// `clause` simplified, with the definitions of each round. The variables that are arguments of
/// premises stay, so that the head becomes a function of them where it can.
pub(super) fn tidy(
    mut clause: Clause,
    terms: &mut Terms,
    budget: &Budget,
) -> Result<(Clause, Vec<Definitions>), Stopped> {
    let mut rounds = Vec::new();
    for round in 0..MOST_ROUNDS {
        let (ordered, rest) = definitions(&clause, terms, budget)?;
        if ordered.is_empty() && round > 0 {
            break;
        }
        let mut rewriter = Rewriter::default();
        let resolve = |(variable, term)| {
            let image = rewriter.apply(terms, term);
            rewriter.replace(variable, image);
            (variable, image)
        };
        rounds.push(ordered.into_iter().map(resolve).collect());
        clause.constraint = terms.and(rest);
        clause = clause.map(|term| rewriter.apply(terms, term));
    }
    Ok((clause, rounds))
}

/// Definitions, each of which uses only those before it, and the conjuncts that remain.
fn definitions(
    clause: &Clause,
    terms: &mut Terms,
    budget: &Budget,
) -> Result<(Definitions, Vec<Term>), Stopped> {
    let kept: Set<Term> =
        clause.premises.iter().flat_map(|premise| &premise.arguments).copied().collect();
    let (mut ordered, mut rest) = (VecDeque::new(), Vec::new());
    let (mut defined, mut used) = (Set::default(), Set::default());
    let (mut pending, mut seen) = (vec![clause.constraint], Set::default());
    while let Some(conjunct) = pending.pop() {
        budget.poll()?;
        if !seen.insert(conjunct) {
            continue;
        }
        let positive = terms.op(conjunct) != Op::Not;
        let atom = terms.signed(conjunct, positive);
        let equation = match (terms.op(atom), terms.arguments(atom).to_vec(), positive) {
            (Op::And, parts, true) | (Op::Or, parts, false) => {
                pending.extend(parts.into_iter().rev().map(|part| terms.signed(part, positive)));
                continue;
            }
            (Op::Variable(_), ..) | (Op::Equal, _, true) => conjunct,
            (Op::Equal, sides, false) if terms.sort(sides[0]) == Sort::Bool => {
                let negated = terms.not(sides[1]);
                terms.equal(sides[0], negated)
            }
            _ => {
                rest.push(conjunct);
                continue;
            }
        };
        let variables = terms.variables([equation]);
        let independent = !variables.iter().any(|variable| defined.contains(variable));
        let mut candidates = near_the_top(terms, equation);
        candidates.retain(|variable| {
            !kept.contains(variable)
                && !defined.contains(variable)
                && (independent || !used.contains(variable))
        });
        let solved = candidates.into_iter().find_map(|variable| {
            let image = if variable == atom {
                Some(Term::from(positive))
            } else {
                solve_for(terms, equation, variable)
            };
            Some((variable, image?))
        });
        let Some((variable, image)) = solved else {
            rest.push(conjunct);
            continue;
        };
        if used.contains(&variable) {
            ordered.push_front((variable, image));
        } else {
            ordered.push_back((variable, image));
        }
        defined.insert(variable);
        used.extend(variables);
    }
    Ok((ordered.into(), rest))
}

/// The variables that an equation may be solved for, outermost first.
fn near_the_top(terms: &Terms, equation: Term) -> Vec<Term> {
    let mut found = vec![equation];
    let mut next = 0;
    while let Some(&term) = found.get(next).filter(|_| next < 64) {
        if next == 0 || matches!(terms.op(term), Op::Not | Op::Number(_) | Op::Bits(_)) {
            found.extend(terms.arguments(term));
        }
        next += 1;
    }
    found.retain(|&term| terms.is_variable(term));
    found
}
