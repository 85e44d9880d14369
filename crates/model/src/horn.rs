//! Constrained Horn clauses, and the question whether they have a model.

use crate::Model;
use quod_base::Map;
use quod_term::{HasTerms, Op, Substitution, Term, Terms, Value};
use serde::{Deserialize, Serialize};

/// An unknown relation.
#[derive(Clone, Debug)]
pub struct Predicate {
    /// What the user calls it.
    pub name: String,
    /// The variables that its definition is written over. No clause mentions them.
    pub parameters: Vec<Term>,
}

impl Predicate {
    /// `formula`, which is over the parameters, said of `arguments`.
    pub fn instance(&self, terms: &mut Terms, formula: Term, arguments: &[Term]) -> Term {
        Substitution::new(self.parameters.iter().copied().zip(arguments.iter().copied()))
            .apply(terms, formula)
    }
}

/// A predicate with arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Application {
    /// Its position in [`Horn::predicates`].
    pub predicate: usize,
    /// Any terms of the parameters' sorts.
    pub arguments: Vec<Term>,
}

/// For all values of its variables: the premises and the constraint imply the head.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clause {
    /// The predicates of the body.
    pub premises: Vec<Application>,
    /// The rest of the body.
    pub constraint: Term,
    /// A *query* has none: its body must be false.
    pub head: Option<Application>,
}

impl Clause {
    /// The premises, then the head.
    pub fn applications(&self) -> impl Iterator<Item = &Application> {
        self.premises.iter().chain(&self.head)
    }

    /// The predicate of the head.
    pub fn target(&self) -> Option<usize> {
        self.head.as_ref().map(|head| head.predicate)
    }

    /// Every term that the clause holds.
    pub fn roots(&self) -> Vec<Term> {
        self.applications()
            .flat_map(|used| &used.arguments)
            .copied()
            .chain([self.constraint])
            .collect()
    }

    /// The clause with each of its terms replaced by its image.
    #[must_use]
    pub fn map(&self, mut image: impl FnMut(Term) -> Term) -> Self {
        let mut clause = self.clone();
        for application in clause.premises.iter_mut().chain(&mut clause.head) {
            application.arguments.iter_mut().for_each(|argument| *argument = image(*argument));
        }
        clause.constraint = image(clause.constraint);
        clause
    }

    /// The clause with `variables` as the arguments of its premises, in their order. Also gives the
    /// old variables that have been renamed for that, each with its new name.
    pub fn with_premise_variables(
        &self,
        terms: &mut Terms,
        variables: &[Term],
    ) -> (Self, Map<Term, Term>) {
        let (mut renamed, mut parts) = (Map::default(), vec![self.constraint]);
        for (&argument, &variable) in
            self.premises.iter().flat_map(|premise| &premise.arguments).zip(variables)
        {
            if terms.is_variable(argument) && !renamed.contains_key(&argument) {
                renamed.insert(argument, variable);
            } else {
                parts.push(terms.equal(argument, variable));
            }
        }
        let mut renaming = Substitution::new(renamed.clone());
        let mut clause = Self { constraint: terms.and(parts), ..self.clone() }
            .map(|term| renaming.apply(terms, term));
        for (argument, &variable) in
            clause.premises.iter_mut().flat_map(|premise| &mut premise.arguments).zip(variables)
        {
            *argument = variable;
        }
        (clause, renamed)
    }

    /// The clause over new variables, and each old variable with its new one.
    pub fn instantiate(&self, terms: &mut Terms) -> (Self, Vec<(Term, Term)>) {
        let variables = terms.variables(self.roots());
        let pairs: Vec<_> = variables.into_iter().map(|old| (old, terms.copy(old, ""))).collect();
        let mut renaming = Substitution::new(pairs.iter().copied());
        (self.map(|term| renaming.apply(terms, term)), pairs)
    }
}

/// Is there a definition of each predicate that makes all clauses true?
#[derive(Clone, Debug, Default)]
pub struct Horn {
    /// The unknown relations.
    pub predicates: Vec<Predicate>,
    /// What they must satisfy.
    pub clauses: Vec<Clause>,
    /// Whether a number divided by zero is left open, as in SMT-LIB. A model may then choose our
    /// total division, but a derivation must not depend on that choice.
    pub open_division: bool,
}

impl Horn {
    /// Every term that the problem holds.
    pub fn roots(&self) -> Vec<Term> {
        let parameters = self.predicates.iter().flat_map(|predicate| &predicate.parameters);
        self.clauses.iter().flat_map(Clause::roots).chain(parameters.copied()).collect()
    }

    /// Whether no clause has more than one premise.
    pub fn is_linear(&self) -> bool {
        self.clauses.iter().all(|clause| clause.premises.len() <= 1)
    }

    /// For each predicate, the positions of the clauses that have it as their head.
    pub fn sources(&self) -> Vec<Vec<usize>> {
        let mut sources = vec![Vec::new(); self.predicates.len()];
        for (position, clause) in self.clauses.iter().enumerate() {
            clause.target().into_iter().for_each(|target| sources[target].push(position));
        }
        sources
    }

    /// For each predicate, the positions of the clauses that have it as a premise, once for each time.
    pub fn users(&self) -> Vec<Vec<usize>> {
        let mut users = vec![Vec::new(); self.predicates.len()];
        for (position, clause) in self.clauses.iter().enumerate() {
            clause.premises.iter().for_each(|premise| users[premise.predicate].push(position));
        }
        users
    }

    /// The `chosen` predicates, each after those of them that its clauses use, or `None` if they
    /// form a cycle.
    pub fn acyclic_order(&self, chosen: impl Fn(usize) -> bool) -> Option<Vec<usize>> {
        let (users, mut waiting) = (self.users(), vec![0usize; self.predicates.len()]);
        let all: Vec<usize> =
            (0..self.predicates.len()).filter(|&predicate| chosen(predicate)).collect();
        let later = |predicate: usize| {
            users[predicate].iter().filter_map(|&user| self.clauses[user].target())
        };
        all.iter().flat_map(|&predicate| later(predicate)).for_each(|target| waiting[target] += 1);
        let mut order: Vec<usize> =
            all.iter().copied().filter(|&predicate| waiting[predicate] == 0).collect();
        let mut done = 0;
        while let Some(&predicate) = order.get(done) {
            done += 1;
            for target in later(predicate) {
                waiting[target] -= 1;
                order.extend(Some(target).filter(|&target| waiting[target] == 0 && chosen(target)));
            }
        }
        (order.len() == all.len()).then_some(order)
    }
}

/// The terms at which `roots` read or write arrays, where those have the sort of `index`. A claim
/// about every `index` is used at just these.
pub fn array_indices(
    terms: &Terms,
    roots: impl IntoIterator<Item = Term>,
    index: Term,
) -> Vec<Term> {
    let accesses = terms
        .subterms(roots)
        .into_iter()
        .filter(|&term| matches!(terms.op(term), Op::Select | Op::Store));
    let mut indices: Vec<Term> = accesses.map(|access| terms.arguments(access)[1]).collect();
    indices.retain(|&term| terms.sort(term) == terms.sort(index));
    indices.sort_unstable();
    indices.dedup();
    indices
}

impl Model for Horn {
    type Proof = Solution;
    type Refutation = Derivation;
}

/// Evidence that clauses have a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Solution {
    /// The model itself.
    Model(Interpretation),
    /// A proof of another form has been checked on a translation of the clauses. These are the
    /// steps of that translation, which the verdict trusts.
    Elsewhere(Vec<String>),
}

impl Solution {
    /// This solution with `change` applied to its model, if it has one.
    #[must_use]
    pub fn map(mut self, change: impl FnOnce(&mut Interpretation)) -> Self {
        if let Self::Model(model) = &mut self {
            change(model);
        }
        self
    }

    /// The model that gives each predicate its formula.
    pub fn from_formulas(formulas: impl IntoIterator<Item = Term>) -> Self {
        Self::Model(Interpretation {
            definitions: formulas.into_iter().map(Some).collect(),
            index: None,
        })
    }
}

/// A definition of each predicate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interpretation {
    /// A formula over the predicate's parameters. Without one, it holds of just what its clauses
    /// derive from the other definitions; such predicates must not form a cycle.
    pub definitions: Vec<Option<Term>>,
    /// A further variable that formulas may mention. Each then speaks of all its values.
    pub index: Option<Term>,
}

impl HasTerms for Solution {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        if let Self::Model(model) = self {
            model.definitions.iter_mut().flatten().chain(&mut model.index).for_each(visit);
        }
    }
}

/// One use of a clause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inference {
    /// Its position in [`Horn::clauses`].
    pub clause: usize,
    /// For each premise, the position of the earlier inference that derives it.
    pub premises: Vec<usize>,
    /// The values of the clause's variables. One that is not listed is [`Value::zero`].
    pub values: Vec<(Term, Value)>,
}

/// Evidence that clauses have no model: inferences, of which the last uses a query.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Derivation(pub Vec<Inference>);

impl Derivation {
    /// Adds an inference, and gives its position.
    pub fn infer(
        &mut self,
        clause: usize,
        premises: Vec<usize>,
        values: Vec<(Term, Value)>,
    ) -> usize {
        self.0.push(Inference { clause, premises, values });
        self.0.len() - 1
    }
}

impl HasTerms for Derivation {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        self.0.iter_mut().for_each(|inference| inference.values.visit_terms(visit));
    }
}
