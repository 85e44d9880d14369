//! The interpreter that replays derivations.

use crate::{Application, Derivation, Horn};
use quod_base::{Map, Set};
use quod_term::{Evaluator, NumberOp, Op, Term, Terms, Value};

/// What a replayed derivation has derived.
pub struct Facts {
    /// For each inference, the arguments of its head.
    pub arguments: Vec<Vec<Value>>,
    /// The first inference that is right only for some results of a division by zero.
    pub open: Option<usize>,
}

impl Derivation {
    /// Evaluates each inference. Fails, with the cause, if one does not follow.
    pub fn replay(&self, horn: &Horn, terms: &Terms) -> Result<Facts, String> {
        let mut facts = Facts { arguments: Vec::new(), open: None };
        let mut compiled: Map<usize, (Evaluator, Vec<Term>)> = Map::default();
        for (number, inference) in self.0.iter().enumerate() {
            let clause = horn
                .clauses
                .get(inference.clause)
                .ok_or_else(|| format!("step {number} uses a clause that does not exist"))?;
            let (evaluator, dividing) = compiled.entry(inference.clause).or_insert_with(|| {
                let mut all = terms.subterms(clause.roots());
                if !horn.open_division
                    || !all.iter().any(|&term| {
                        divisor(terms, term).is_some_and(|divisor| terms.value(divisor).is_none())
                    })
                {
                    all.clear();
                }
                (Evaluator::new(terms, clause.roots()), all)
            });
            if inference.values.iter().any(|(variable, value)| {
                terms.sort(*variable) != value.sort() || !terms.is_variable(*variable)
            }) {
                return Err(format!("step {number} has a value of the wrong sort"));
            }
            evaluator.assign(terms, &inference.values);
            if !evaluator.get(clause.constraint).is_true() {
                return Err(format!("the constraint is false at step {number}"));
            }
            let values = |used: &Application| -> Vec<Value> {
                used.arguments.iter().map(|&argument| evaluator.get(argument).clone()).collect()
            };
            let follows = |(premise, &earlier): (&Application, &usize)| {
                facts.arguments.get(earlier) == Some(&values(premise))
                    && horn.clauses[self.0[earlier].clause].target() == Some(premise.predicate)
            };
            if clause.premises.len() != inference.premises.len()
                || !clause.premises.iter().zip(&inference.premises).all(follows)
            {
                return Err(format!("a premise of step {number} has not been derived"));
            }
            let open = open_terms(terms, dividing, evaluator);
            if !open.is_empty() && clause.roots().iter().any(|root| open.contains(root)) {
                facts.open.get_or_insert(number);
            }
            facts.arguments.push(clause.head.as_ref().map(values).unwrap_or_default());
        }
        Ok(facts)
    }
}

fn divisor(terms: &Terms, term: Term) -> Option<Term> {
    matches!(terms.op(term), Op::Number(NumberOp::Divide | NumberOp::Modulo))
        .then(|| terms.arguments(term)[1])
}

/// Those of `ordered` whose value may depend on the result of a division by zero.
fn open_terms(terms: &Terms, ordered: &[Term], values: &Evaluator) -> Set<Term> {
    let mut open = Set::default();
    for &term in ordered {
        let (op, arguments) = (terms.op(term), terms.arguments(term));
        let decides =
            |part: &Term| !open.contains(part) && values.get(*part).is_true() == (op == Op::Or);
        let is_open = match op {
            Op::And | Op::Or if arguments.iter().any(decides) => false,
            Op::Ite => {
                let branch = arguments[if values.get(arguments[0]).is_true() { 1 } else { 2 }];
                open.contains(&arguments[0]) || open.contains(&branch)
            }
            _ => {
                arguments.iter().any(|part| open.contains(part))
                    || divisor(terms, term)
                        .is_some_and(|divisor| values.get(divisor).to_rational().is_zero())
            }
        };
        open.extend(is_open.then_some(term));
    }
    open
}
