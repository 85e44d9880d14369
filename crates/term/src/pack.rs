//! Carrying terms from one store to another that shares its first terms, as a forked worker's
//! store does with its parent's.

use crate::{Op, Sort, Term, Terms, Value};
use quod_base::Map;
use serde::{Deserialize, Serialize};

/// Data that mentions terms.
pub trait HasTerms {
    /// Calls `visit` on every term that this holds.
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term));
}

impl HasTerms for Term {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        visit(self);
    }
}

impl<T: HasTerms> HasTerms for Vec<T> {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        self.iter_mut().for_each(|item| item.visit_terms(visit));
    }
}

impl HasTerms for (Term, Value) {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        visit(&mut self.0);
    }
}

#[derive(Serialize, Deserialize)]
enum Definition {
    Variable(String, Sort),
    Constant(Value),
    Application(Op, Vec<Term>),
}

/// Data together with the definitions of those of its terms that the receiver lacks.
#[derive(Serialize, Deserialize)]
pub struct Pack<T> {
    definitions: Vec<(Term, Definition)>,
    content: T,
}

impl<T: HasTerms> Pack<T> {
    /// Packs `content` for a store whose first `shared` terms are those of `terms`.
    pub fn new(terms: &Terms, shared: usize, mut content: T) -> Self {
        let mut roots = Vec::new();
        content.visit_terms(&mut |term| roots.push(*term));
        let define = |term| match terms.op(term) {
            Op::Variable(_) => Definition::Variable(terms.name(term).into(), terms.sort(term)),
            Op::Constant(_) => Definition::Constant(terms.value(term).expect("a constant").clone()),
            op => Definition::Application(op, terms.arguments(term).to_vec()),
        };
        let new = terms.subterms_until(roots, |term| term.index() < shared);
        Self { definitions: new.into_iter().map(|term| (term, define(term))).collect(), content }
    }

    /// The content, with its terms now in `terms`.
    pub fn unpack(mut self, terms: &mut Terms) -> T {
        let mut moved: Map<Term, Term> = Map::default();
        let image = |moved: &Map<Term, Term>, term: Term| moved.get(&term).copied().unwrap_or(term);
        for (old, definition) in self.definitions {
            let new = match definition {
                Definition::Variable(name, sort) => terms.variable(name, sort),
                Definition::Constant(value) => terms.constant(value),
                Definition::Application(op, arguments) => terms.apply(
                    op,
                    &arguments.iter().map(|&term| image(&moved, term)).collect::<Vec<_>>(),
                ),
            };
            moved.insert(old, new);
        }
        self.content.visit_terms(&mut |term| *term = image(&moved, *term));
        self.content
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_arrive_whole_in_a_store_that_has_grown_since() {
        let mut parent = Terms::new();
        let x = parent.variable("x", Sort::Int);
        let (mut child, shared) = (parent.clone(), parent.count());
        parent.variable("unrelated", Sort::Bool);
        let seven = child.int(7);
        let claim = child.equal(x, seven);
        let arrived = Pack::new(&child, shared, vec![claim, x]).unpack(&mut parent);
        let seven = parent.int(7);
        assert_eq!(arrived, [parent.equal(x, seven), x]);
    }
}
