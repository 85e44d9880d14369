//! From an asserted formula to clauses.

use quod_base::{OrderedMap, Set};
use quod_model::{Application, Clause};
use quod_term::smtlib::Opaque;
use quod_term::{Op, Sort, Substitution, Term, Terms, Value};

/// How many clauses one assertion may multiply out to.
const MOST_CLAUSES: usize = 1 << 16;

/// A clause in the making: a disjunction.
#[derive(Clone, Default)]
struct Partial {
    /// Disjuncts still to be looked at: formulas, negated unless the flag is set.
    open: Vec<(Term, bool)>,
    seen: Set<(Term, bool)>,
    premises: Vec<Application>,
    constraints: Vec<Term>,
    head: Option<Application>,
}

#[derive(Default)]
pub(crate) struct Clausifier {
    /// Whether a term holds a predicate or a quantifier, by its index, as far as that is known.
    impure: Vec<Option<bool>>,
    /// Puts divisions back in place of the variables that stand for them.
    divisions: Option<Substitution>,
    /// How many of the reader's opaque parts have been seen.
    seen: usize,
    /// Variables that stand for zero as a divisor, where the constant would fold the division away.
    zeros: Vec<Term>,
}

type Opaques = OrderedMap<Term, Opaque>;

impl Clausifier {
    /// Clauses that together say `formula`, or its negation unless `positive`.
    pub fn clauses(
        &mut self,
        terms: &mut Terms,
        opaque: &Opaques,
        formula: Term,
        positive: bool,
    ) -> Result<Vec<Clause>, String> {
        self.note_new_parts(terms, opaque);
        let mut pending = vec![Partial { open: vec![(formula, positive)], ..Partial::default() }];
        let mut clauses = Vec::new();
        while let Some(mut partial) = pending.pop() {
            while let Some((formula, positive)) = partial.open.pop() {
                if !partial.seen.insert((formula, positive)) {
                    continue;
                }
                let mut cases = self.open(terms, opaque, formula, positive, &mut partial)?;
                let own = cases.pop().unwrap_or_default();
                for case in cases {
                    pending.push(Partial {
                        open: [&partial.open[..], &case].concat(),
                        ..partial.clone()
                    });
                    if pending.len() + clauses.len() > MOST_CLAUSES {
                        return Err(format!("this stands for more than {MOST_CLAUSES} clauses"));
                    }
                }
                partial.open.extend(own.into_iter().rev());
            }
            let constraint = terms.and(partial.constraints);
            let mut clause = Clause { premises: partial.premises, constraint, head: partial.head };
            if !self.zeros.is_empty() {
                let mut parts = vec![constraint];
                for variable in terms
                    .variables(clause.roots())
                    .into_iter()
                    .filter(|variable| self.zeros.binary_search(variable).is_ok())
                {
                    let zero = terms.constant(Value::zero(terms.sort(variable)));
                    parts.push(terms.equal(variable, zero));
                }
                clause.constraint = terms.and(parts);
            }
            clauses.push(clause);
        }
        Ok(clauses)
    }

    fn note_new_parts(&mut self, terms: &mut Terms, opaque: &Opaques) {
        self.impure.resize(terms.count(), None);
        for (&variable, part) in &opaque[self.seen..] {
            let Opaque::Division(op, operands) = part else {
                self.impure[variable.index()] = Some(true);
                continue;
            };
            let [dividend, mut divisor] = operands.map(|operand| self.restore(terms, operand));
            if terms.value(divisor).is_some_and(|value| value.to_rational().is_zero()) {
                divisor = terms.variable("zero", terms.sort(divisor));
                self.zeros.push(divisor);
            }
            self.divisions
                .get_or_insert_default()
                .insert(variable, terms.apply(*op, &[dividend, divisor]));
            let impure = operands.iter().any(|&operand| self.is_impure(terms, operand));
            self.impure[variable.index()] = Some(impure);
        }
        self.seen = opaque.len();
    }

    fn restore(&mut self, terms: &mut Terms, term: Term) -> Term {
        self.divisions.as_mut().map_or(term, |divisions| divisions.apply(terms, term))
    }

    fn is_impure(&mut self, terms: &Terms, term: Term) -> bool {
        self.impure.resize(terms.count(), None);
        if let Some(known) = self.impure[term.index()] {
            return known;
        }
        let mut pending = vec![term];
        while let Some(&next) = pending.last() {
            let (arguments, waiting) = (terms.arguments(next), pending.len());
            pending.extend(arguments.iter().filter(|below| self.impure[below.index()].is_none()));
            if pending.len() == waiting {
                let impure = arguments.iter().any(|below| self.impure[below.index()] == Some(true));
                self.impure[next.index()] = Some(impure);
                while pending.pop_if(|done| self.impure[done.index()].is_some()).is_some() {}
            }
        }
        self.impure[term.index()] == Some(true)
    }

    /// Adds a disjunct to `partial`, or gives cases to put in its place, each a disjunction.
    fn open(
        &mut self,
        terms: &mut Terms,
        opaque: &Opaques,
        formula: Term,
        positive: bool,
        partial: &mut Partial,
    ) -> Result<Vec<Vec<(Term, bool)>>, String> {
        let not_horn = |why: &str| Err(format!("this is not a Horn clause: {why}"));
        if !self.is_impure(terms, formula) {
            let formula = self.restore(terms, formula);
            partial.constraints.push(terms.signed(formula, !positive));
            return Ok(Vec::new());
        }
        let parts = terms.arguments(formula).to_vec();
        Ok(match (opaque.get(&formula), terms.op(formula), &parts[..]) {
            (Some(Opaque::Application(predicate, arguments)), ..) => {
                if arguments.iter().any(|&argument| self.is_impure(terms, argument)) {
                    return not_horn("an argument holds a predicate or a quantifier");
                }
                let arguments =
                    arguments.iter().map(|&argument| self.restore(terms, argument)).collect();
                let application = Application { predicate: *predicate, arguments };
                if !positive {
                    partial.premises.push(application);
                } else if partial.head.replace(application).is_some() {
                    return not_horn("it has two heads, or a negated predicate in its body");
                }
                Vec::new()
            }
            (Some(&Opaque::Quantifier { universal, body, .. }), ..) if universal == positive => {
                vec![vec![(body, positive)]]
            }
            (Some(_), ..) => {
                return not_horn("it has `forall` in its body, or `exists` in its head");
            }
            (_, Op::Not, &[inner]) => vec![vec![(inner, !positive)]],
            (_, op @ (Op::And | Op::Or), _) if positive == (op == Op::Or) => {
                vec![parts.iter().map(|&part| (part, positive)).collect()]
            }
            (_, op @ (Op::And | Op::Or), _) => {
                let (mut cases, pure): (Vec<Term>, Vec<Term>) =
                    parts.iter().partition(|&&part| self.is_impure(terms, part));
                cases.extend((!pure.is_empty()).then(|| terms.apply(op, &pure)));
                cases.into_iter().rev().map(|case| vec![(case, positive)]).collect()
            }
            (_, Op::Ite, &[condition, then, otherwise]) => {
                vec![
                    vec![(condition, true), (otherwise, positive)],
                    vec![(condition, false), (then, positive)],
                ]
            }
            (_, Op::Equal, &[left, right]) if terms.sort(left) == Sort::Bool => {
                vec![vec![(left, true), (right, !positive)], vec![(left, false), (right, positive)]]
            }
            _ => return not_horn("a term holds a predicate or a quantifier"),
        })
    }
}
