//! Models and derivations of Horn clauses.

use crate::{Accepted, Checkable, NotAccepted};
use quod_base::{Map, Stopped};
use quod_model::{
    Application, Clause, Context, Derivation, Horn, Interpretation, Solution, array_indices,
};
use quod_term::{Sort, Substitution, Term, Terms};

impl Checkable for Horn {
    fn check_refutation(
        &self,
        derivation: &Derivation,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        let facts = derivation.replay(self, &context.terms).map_err(NotAccepted::Rejected)?;
        if derivation.0.last().is_none_or(|last| self.clauses[last.clause].head.is_some()) {
            return Err(NotAccepted::Rejected("the derivation does not end in a query".into()));
        }
        if facts.open.is_some() {
            let reason =
                "the derivation depends on a division by zero, whose result SMT-LIB leaves open";
            return Err(Stopped::Declined(reason.into()).into());
        }
        Ok(Accepted::default())
    }

    fn check_proof(
        &self,
        solution: &Solution,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        let model = match solution {
            Solution::Model(model) => model,
            Solution::Elsewhere(steps) => {
                return Ok(Accepted { unchecked: true, trusted: steps.clone(), notes: Vec::new() });
            }
        };
        let terms = &mut context.terms;
        well_formed(self, model, terms).map_err(NotAccepted::Rejected)?;
        let sample: Vec<Term> =
            self.roots().into_iter().chain(model.definitions.iter().flatten().copied()).collect();
        let (mut solver, sources) = (context.solver.start(terms, &sample)?, self.sources());
        for (number, clause) in self.clauses.iter().enumerate() {
            let conclusion = match &clause.head {
                None => Term::FALSE,
                Some(head) => match model.definitions[head.predicate] {
                    None | Some(Term::TRUE) => continue,
                    Some(formula) => {
                        self.predicates[head.predicate].instance(terms, formula, &head.arguments)
                    }
                },
            };
            let mut body = Body {
                horn: self,
                model,
                terms,
                instances: Map::default(),
                pending: Vec::new(),
                defined: Vec::new(),
            };
            let mut parts = vec![body.clause(clause, 0)];
            while let Some(instance) = body.pending.pop() {
                context.budget.poll()?;
                parts.push(body.unfold(&instance, &sources[instance.used.predicate]));
            }
            let definitions = body.definitions(&parts, clause);
            solver.push()?;
            parts.into_iter().chain(definitions).try_for_each(|part| solver.assert(terms, part))?;
            let negation = terms.not(conclusion);
            solver.assert(terms, negation)?;
            if solver.check(terms, &[], &context.budget)? {
                return Err(match model.index {
                    None => NotAccepted::Rejected(format!("clause {} can be false", number + 1)),
                    Some(_) => Stopped::Declined(format!(
                        "clause {} does not follow from the model at the array indices that it mentions", number + 1
                    )).into(),
                });
            }
            solver.pop()?;
        }
        let mut accepted = Accepted::default();
        if self.clauses.iter().all(|clause| clause.head.is_some()) {
            accepted.notes.push("this holds vacuously: no clause is a query".into());
        } else if self.clauses.iter().all(|clause| !clause.premises.is_empty()) {
            accepted.notes.push("this holds vacuously: no clause starts a derivation".into());
        }
        Ok(accepted)
    }
}

fn well_formed(horn: &Horn, model: &Interpretation, terms: &Terms) -> Result<(), String> {
    if model.definitions.len() != horn.predicates.len() {
        return Err("the model does not define each predicate once".into());
    }
    for (predicate, definition) in horn.predicates.iter().zip(&model.definitions) {
        let is_own = |variable: &Term| {
            predicate.parameters.contains(variable) || model.index == Some(*variable)
        };
        if !terms.variables(*definition).iter().all(is_own) {
            return Err(format!(
                "the definition of `{}` mentions more than its parameters",
                predicate.name
            ));
        }
    }
    if model.index.is_some_and(|index| terms.variables(horn.roots()).contains(&index)) {
        return Err("the quantified variable belongs to the clauses".into());
    }
    match horn.acyclic_order(|predicate| model.definitions[predicate].is_none()) {
        Some(_) => Ok(()),
        None => Err("the definitions form a cycle".into()),
    }
}

/// A predicate without a formula, said of new variables if `flag` is set.
#[derive(Clone)]
struct Instance {
    flag: Term,
    used: Application,
    path: usize,
}

/// The parent's path; the parent and the premise's position, unless that is the first; the predicate.
type Place = (usize, Option<(Option<usize>, usize)>, usize);

/// The body of a clause, with the definitions put in.
///
/// A predicate without a formula is unfolded into its clauses. Any one derivation of it is a tree.
/// Each inference continues the *path* of its parent if it derives the first premise, and starts
/// one otherwise. Having no cycles, a path meets a predicate once, so one instance for each path
/// and predicate serves all derivations.
struct Body<'a> {
    horn: &'a Horn,
    model: &'a Interpretation,
    terms: &'a mut Terms,
    instances: Map<Place, Instance>,
    pending: Vec<Instance>,
    /// Flags, each with a formula that it implies for every value of the model's index.
    defined: Vec<(Term, Term)>,
}

impl Body<'_> {
    fn clause(&mut self, clause: &Clause, path: usize) -> Term {
        let mut parts = vec![clause.constraint];
        for (position, premise) in clause.premises.iter().enumerate() {
            let predicate = &self.horn.predicates[premise.predicate];
            if let Some(formula) = self.model.definitions[premise.predicate] {
                let flag = self.terms.variable("premise", Sort::Bool);
                self.defined
                    .push((flag, predicate.instance(self.terms, formula, &premise.arguments)));
                parts.push(flag);
                continue;
            }
            let branch = (position > 0).then_some((clause.target(), position));
            let own_path = if position > 0 { self.instances.len() + 1 } else { path };
            let instance =
                self.instances.entry((path, branch, premise.predicate)).or_insert_with(|| {
                    let arguments = predicate
                        .parameters
                        .iter()
                        .map(|&parameter| self.terms.copy(parameter, ""))
                        .collect();
                    let used = Application { predicate: premise.predicate, arguments };
                    let instance = Instance {
                        flag: self.terms.variable("derived", Sort::Bool),
                        used,
                        path: own_path,
                    };
                    self.pending.push(instance.clone());
                    instance
                });
            parts.extend([
                instance.flag,
                self.terms.all_equal(&premise.arguments, &instance.used.arguments),
            ]);
        }
        self.terms.and(parts)
    }

    fn unfold(&mut self, instance: &Instance, sources: &[usize]) -> Term {
        let mut ways = vec![self.terms.not(instance.flag)];
        for &source in sources {
            let (clause, _) = self.horn.clauses[source].instantiate(self.terms);
            let same = self.terms.all_equal(
                &clause.head.as_ref().expect("a source").arguments,
                &instance.used.arguments,
            );
            let body = self.clause(&clause, instance.path);
            ways.push(self.terms.and([same, body]));
        }
        self.terms.or(ways)
    }

    /// What the flags of defined premises mean. The model's index stands for the value at which
    /// the head fails, and premises are also used at each array index in sight.
    fn definitions(&mut self, parts: &[Term], clause: &Clause) -> Vec<Term> {
        let meanings: Vec<Term> =
            self.defined.iter().map(|&(flag, formula)| self.terms.implies(flag, formula)).collect();
        let Some(index) = self.model.index else { return meanings };
        let (all, roots) = (self.terms.and(meanings), [parts, &clause.roots()].concat());
        let places = array_indices(self.terms, roots, index).into_iter().chain([index]);
        places.map(|place| Substitution::new([(index, place)]).apply(self.terms, all)).collect()
    }
}
