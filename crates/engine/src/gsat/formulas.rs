//! Formulas over levels and inputs, and putting values into them one variable at a time.

use quod_base::Map;
use quod_smt::solve_for;
use quod_term::{Op, Sort, Term, Terms};

/// What a term reads.
#[derive(Clone, Copy, Default)]
pub struct Reads {
    /// The highest level; 0 for none.
    pub level: u32,
    /// One bit for each input. Inputs share bits if there are very many.
    pub inputs: u128,
}

impl Reads {
    pub fn join(self, other: Self) -> Self {
        Self { level: self.level.max(other.level), inputs: self.inputs | other.inputs }
    }
}

/// Side tables for the terms of one system. A variable without a level is an input.
#[derive(Default)]
pub struct Formulas {
    reads: Vec<Option<Reads>>,
    inputs: u32,
    /// By term, variable and the variable's image. Residuals share most of their terms, and so
    /// most of this work.
    replaced: Map<(Term, Term, Term), Term>,
}

impl Formulas {
    /// `variables` go from level 1 up.
    pub fn new(variables: &[Term]) -> Self {
        let mut formulas = Self::default();
        for (level, &variable) in (1..).zip(variables) {
            formulas.record(variable, Reads { level, inputs: 0 });
        }
        formulas
    }

    fn record(&mut self, term: Term, reads: Reads) {
        self.reads.resize(self.reads.len().max(term.index() + 1), None);
        self.reads[term.index()] = Some(reads);
    }

    fn known(&self, term: Term) -> Option<Reads> {
        self.reads.get(term.index()).copied().flatten()
    }

    pub fn reads(&mut self, terms: &Terms, term: Term) -> Reads {
        if let Some(known) = self.known(term) {
            return known;
        }
        for below in terms.subterms_until([term], |below| self.known(below).is_some()) {
            let parts = terms.arguments(below).iter().filter_map(|&part| self.known(part));
            let mut reads = parts.fold(Reads::default(), Reads::join);
            if terms.is_variable(below) {
                reads.inputs = 1 << (self.inputs % u128::BITS);
                self.inputs += 1;
            }
            self.record(below, reads);
        }
        self.known(term).expect("just recorded")
    }

    pub fn is_input(&mut self, terms: &Terms, term: Term) -> bool {
        terms.is_variable(term) && self.reads(terms, term).level == 0
    }

    /// `term`, simplified, with `image` for `variable`: an input, or the highest level in `term`.
    pub fn replace(&mut self, terms: &mut Terms, term: Term, variable: Term, image: Term) -> Term {
        let own = self.reads(terms, variable);
        self.reads(terms, term);
        let done = |this: &Self, term: Term| {
            let reads = this.known(term).expect("a part of a recorded term");
            if term == variable {
                Some(image)
            } else if reads.level < own.level || reads.inputs & own.inputs != own.inputs {
                Some(term)
            } else {
                this.replaced.get(&(term, variable, image)).copied()
            }
        };
        let mut pending = vec![term];
        while let Some(&next) = pending.last() {
            if done(self, next).is_some() {
                pending.pop();
                continue;
            }
            // A branch that is not taken is never visited.
            let needed = match (terms.op(next), terms.arguments(next)) {
                (Op::Ite, all @ [condition, ..]) => match done(self, *condition) {
                    None => &all[..1],
                    Some(Term::TRUE) => &all[1..2],
                    Some(Term::FALSE) => &all[2..],
                    Some(_) => all,
                },
                (_, all) => all,
            };
            let waiting = pending.len();
            pending.extend(needed.iter().filter(|&&part| done(self, part).is_none()));
            if pending.len() == waiting {
                let result = terms.map_arguments(next, |part| done(self, part).unwrap_or(part));
                let result = terms.simplify_root(result);
                self.replaced.insert((next, variable, image), result);
            }
        }
        done(self, term).expect("just replaced")
    }

    /// An input that a conjunct of `guard` defines, with its definition.
    pub fn pinned_input(&mut self, terms: &mut Terms, guard: Term) -> Option<(Term, Term)> {
        if self.reads(terms, guard).inputs == 0 {
            return None;
        }
        terms.conjuncts(guard).into_iter().find_map(|conjunct| {
            match (terms.op(conjunct), terms.arguments(conjunct)) {
                _ if self.reads(terms, conjunct).inputs == 0 => None,
                (Op::Variable(_), _) => Some((conjunct, Term::TRUE)),
                (Op::Not, &[inner]) if terms.is_variable(inner) => Some((inner, Term::FALSE)),
                (Op::Equal, _) => {
                    let near = terms.subterms_until([conjunct], |part| terms.op(part) == Op::Ite);
                    near.into_iter().find_map(|input| {
                        self.is_input(terms, input).then_some(())?;
                        Some((input, solve_for(terms, conjunct, input)?))
                    })
                }
                _ => None,
            }
        })
    }
}

/// `value` and the branches of its nested if-then-elses, each before its users, and the leaves
/// among them.
pub fn branches(terms: &Terms, value: Term) -> (Vec<Term>, Vec<Term>) {
    quod_transform::branches(terms, value).into_iter().partition(|&term| terms.op(term) == Op::Ite)
}

/// The condition that holds as `leaf` says for the branch that `value` takes.
pub fn by_branch(
    terms: &mut Terms,
    value: Term,
    mut leaf: impl FnMut(&mut Terms, Term) -> Term,
) -> Term {
    let (choices, leaves) = branches(terms, value);
    let mut conditions: Map<Term, Term> =
        leaves.into_iter().map(|term| (term, leaf(terms, term))).collect();
    for choice in choices {
        let &[condition, then, otherwise] = terms.arguments(choice) else { unreachable!() };
        let merged = terms.ite(condition, conditions[&then], conditions[&otherwise]);
        conditions.insert(choice, terms.simplify_root(merged));
    }
    conditions[&value]
}

/// Whether it is cheap to list every value of `sort`.
pub fn is_small(sort: Sort) -> bool {
    sort.value_count().is_some_and(|count| count <= 16)
}
