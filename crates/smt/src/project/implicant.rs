//! The literals that make formulas true in a model.

use crate::Valuation;
use quod_base::{Map, OrderedSet, Set};
use quod_term::{NumberOp, Op, Sort, Term, Terms};

/// Literals that are true in `model` and together imply `formulas`, which must be true in it.
///
/// They hold no `ite` and no read of a written array, and two numbers that differ are ordered.
pub fn implicant(terms: &mut Terms, model: &mut Valuation, formulas: &[Term]) -> Vec<Term> {
    let mut walk = Walk {
        terms,
        model,
        pending: formulas.to_vec(),
        explained: Set::default(),
        images: Map::default(),
    };
    let mut literals = OrderedSet::default();
    // A disjunction waits, since what else is needed may make one of its parts true anyway.
    let mut choices = Vec::new();
    loop {
        let Some(formula) = walk.pending.pop() else {
            let Some(choice) = choices.pop() else { break };
            walk.choose(choice);
            continue;
        };
        if !walk.explained.insert(formula) {
            continue;
        }
        let truth = walk.model.holds(walk.terms, formula);
        match (walk.terms.op(formula), walk.terms.arguments(formula)) {
            (Op::Constant(_), _) => {}
            (op @ (Op::And | Op::Or), _) if truth == (op == Op::Or) => choices.push(formula),
            (Op::And | Op::Or | Op::Not, parts) => walk.pending.extend(parts),
            (Op::Equal, &[left, right]) if walk.terms.sort(left) == Sort::Bool => {
                walk.pending.extend([left, right])
            }
            (Op::Ite, &[condition, then, otherwise]) => {
                let branch = if walk.model.holds(walk.terms, condition) { then } else { otherwise };
                walk.pending.extend([condition, branch]);
            }
            _ => drop(literals.insert(walk.literal(formula, truth))),
        }
    }
    literals.into_iter().filter(|&literal| literal != Term::TRUE).collect()
}

struct Walk<'a> {
    terms: &'a mut Terms,
    model: &'a mut Valuation,
    /// Formulas whose value in the model the literals must imply.
    pending: Vec<Term>,
    explained: Set<Term>,
    images: Map<Term, Term>,
}

impl Walk<'_> {
    fn choose(&mut self, junction: Term) {
        let terms = &*self.terms;
        let deciding = terms.op(junction) == Op::Or;
        let parts = terms.arguments(junction).iter().copied();
        let parts = parts.filter(|&part| self.model.holds(terms, part) == deciding);
        let is_new = |&part: &Term| {
            let atom = if terms.op(part) == Op::Not { terms.arguments(part)[0] } else { part };
            !self.explained.contains(&atom)
        };
        self.pending.extend(parts.min_by_key(is_new));
    }

    fn literal(&mut self, atom: Term, truth: bool) -> Term {
        let atom = self.resolve(atom);
        let (atom, truth) = match (self.terms.op(atom), self.terms.arguments(atom)) {
            (Op::Equal, &[left, right]) if !truth && self.terms.sort(left).is_number() => {
                let less = self.terms.apply(NumberOp::Less, &[left, right]);
                let ordered = self.model.holds(self.terms, less);
                (
                    if ordered { less } else { self.terms.apply(NumberOp::Less, &[right, left]) },
                    true,
                )
            }
            _ => (atom, truth),
        };
        let arithmetic = self
            .terms
            .arguments(atom)
            .first()
            .is_some_and(|&first| self.terms.sort(first).is_number());
        let atom = if arithmetic { self.terms.simplify_root(atom) } else { atom };
        self.terms.signed(atom, truth)
    }

    /// `root` with every choice in it made as the model makes it.
    fn resolve(&mut self, root: Term) -> Term {
        let mut stack = vec![root];
        while let Some(&term) = stack.last() {
            let (height, terms) = (stack.len(), &*self.terms);
            let needed = match (terms.op(term), terms.arguments(term)) {
                (Op::Ite, parts) => {
                    &parts[if self.model.holds(terms, parts[0]) { 1..2 } else { 2..3 }]
                }
                (_, parts) => parts,
            };
            stack.extend(needed.iter().filter(|part| !self.images.contains_key(part)));
            if stack.len() > height {
                continue;
            }
            stack.pop();
            let image = if terms.op(term) == Op::Ite {
                self.pending.push(terms.arguments(term)[0]);
                self.images[&needed[0]]
            } else {
                let image = self.terms.map_arguments(term, |part| self.images[&part]);
                self.read_through_writes(image)
            };
            self.images.insert(term, image);
        }
        self.images[&root]
    }

    fn read_through_writes(&mut self, term: Term) -> Term {
        let (Op::Select, &[mut array, index]) = (self.terms.op(term), self.terms.arguments(term))
        else {
            return term;
        };
        loop {
            match (self.terms.op(array), self.terms.arguments(array)) {
                (Op::Fill, &[_, element]) => return element,
                (Op::Store, &[inner, written, element]) => {
                    let same = self.terms.equal(written, index);
                    self.pending.push(same);
                    if self.model.holds(self.terms, same) {
                        return element;
                    }
                    array = inner;
                }
                _ => return self.terms.apply(Op::Select, &[array, index]),
            }
        }
    }
}
