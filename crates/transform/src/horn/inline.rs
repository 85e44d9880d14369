//! Removing predicates: those that nothing derives, those that no query needs, and those whose
//! clauses can take their place without making the problem much larger.

use super::history::{Origin, expand};
use super::tidy::tidy;
use quod_base::{Set, Stopped};
use quod_model::{
    Application, Clause, Context, Derivation, Horn, Interpretation, Lift, Solution, Transform,
};
use quod_term::{Term, Terms};

/// How many terms inlining one predicate may add by copying.
const MOST_COPIED: usize = 20_000;

/// Simplifies clauses and removes predicates. Those that remain keep their positions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inline {
    /// Removes only predicates for which a model can state a formula.
    pub explicit: bool,
}

/// What [`Inline`] did.
pub struct Inlined {
    origins: Vec<Origin>,
    /// The origin of each clause that remains.
    current: Vec<usize>,
    /// The predicates that are gone, with their definitions.
    removed: Vec<Option<Option<Term>>>,
    /// For each predicate, the heads of the source's clauses that use it.
    successors: Vec<Vec<usize>>,
    /// If definitions must be explicit: each predicate in the order of its removal, with the clauses
    /// that then used it.
    uses: Option<Vec<(usize, Vec<Clause>)>>,
}

impl Transform<Horn> for Inline {
    type Target = Horn;
    type Lift = Inlined;

    fn apply(&self, source: &Horn, context: &mut Context) -> Result<(Horn, Inlined), Stopped> {
        let count = source.clauses.len();
        let origins = (0..count).map(Origin::Given).collect();
        let heads = |users: Vec<usize>| {
            users.into_iter().filter_map(|user| source.clauses[user].target()).collect()
        };
        let mut done = Inlined {
            origins,
            current: (0..count).collect(),
            removed: vec![None; source.predicates.len()],
            successors: source.users().into_iter().map(heads).collect(),
            uses: self.explicit.then(Vec::new),
        };
        let mut horn = source.clone();
        done.prune(&mut horn);
        for (clause, origin) in
            std::mem::take(&mut horn.clauses).into_iter().zip(std::mem::take(&mut done.current))
        {
            done.add(&mut horn, clause, origin, context)?;
        }
        done.prune(&mut horn);
        while done.round(&mut horn, context)? {
            done.prune(&mut horn);
        }
        Ok((horn, done))
    }
}

impl Inlined {
    fn record(&mut self, origin: Origin) -> usize {
        self.origins.push(origin);
        self.origins.len() - 1
    }

    fn add(
        &mut self,
        horn: &mut Horn,
        clause: Clause,
        mut origin: usize,
        context: &mut Context,
    ) -> Result<(), Stopped> {
        let (clause, rounds) = tidy(clause, &mut context.terms, &context.budget)?;
        for definitions in rounds.into_iter().filter(|definitions| !definitions.is_empty()) {
            origin = self.record(Origin::Solved(origin, definitions));
        }
        let tautology = clause.head.as_ref().is_some_and(|head| clause.premises.contains(head));
        if clause.constraint != Term::FALSE && !tautology {
            horn.clauses.push(clause);
            self.current.push(origin);
        }
        Ok(())
    }

    fn retain(&mut self, horn: &mut Horn, mut keep: impl FnMut(usize, &Clause) -> bool) {
        let all =
            std::mem::take(&mut horn.clauses).into_iter().zip(std::mem::take(&mut self.current));
        let kept = all.enumerate().filter(|(position, (clause, _))| keep(*position, clause));
        (horn.clauses, self.current) = kept.map(|(_, pair)| pair).unzip();
    }

    /// Drops the clauses that can be in no derivation of a query.
    fn prune(&mut self, horn: &mut Horn) {
        let (users, sources) = (horn.users(), horn.sources());
        let mut missing: Vec<usize> =
            horn.clauses.iter().map(|clause| clause.premises.len()).collect();
        let mut ready: Vec<usize> =
            (0..missing.len()).filter(|&clause| missing[clause] == 0).collect();
        let (mut derivable, mut needed) = (vec![false; users.len()], vec![false; users.len()]);
        while let Some(clause) = ready.pop() {
            if let Some(target) = horn.clauses[clause].target()
                && !std::mem::replace(&mut derivable[target], true)
            {
                for &user in &users[target] {
                    missing[user] -= 1;
                    ready.extend((missing[user] == 0).then_some(user));
                }
            }
        }
        let mut pending: Vec<usize> =
            (0..missing.len()).filter(|&clause| horn.clauses[clause].head.is_none()).collect();
        let mut useful = Set::default();
        while let Some(clause) = pending.pop() {
            if missing[clause] == 0 && useful.insert(clause) {
                for premise in &horn.clauses[clause].premises {
                    if !std::mem::replace(&mut needed[premise.predicate], true) {
                        pending.extend(&sources[premise.predicate]);
                    }
                }
            }
        }
        for predicate in (0..needed.len()).filter(|&predicate| !needed[predicate]) {
            self.removed[predicate].get_or_insert(Some(Term::from(derivable[predicate])));
        }
        let mut seen = Set::default();
        self.retain(horn, |position, clause| {
            useful.contains(&position) && seen.insert(clause.clone())
        });
    }

    /// Whether the source leads from `predicate` back to it through inlined predicates alone. The
    /// clauses of that cycle may have been dropped, but a model cannot define it by its clauses.
    fn closes_cycle(&self, predicate: usize) -> bool {
        let (mut pending, mut seen) = (vec![predicate], Set::default());
        while let Some(next) = pending.pop() {
            if self.successors[next].contains(&predicate) {
                return true;
            }
            pending.extend(
                self.successors[next]
                    .iter()
                    .filter(|&&later| self.removed[later] == Some(None) && seen.insert(later)),
            );
        }
        false
    }

    /// Inlines predicates that share no clause, so that a long chain takes few rounds.
    fn round(&mut self, horn: &mut Horn, context: &mut Context) -> Result<bool, Stopped> {
        let (users, sources, mut touched) = (horn.users(), horn.sources(), Set::default());
        let mut order: Vec<usize> =
            (0..users.len()).filter(|&predicate| self.removed[predicate].is_none()).collect();
        order.sort_by_key(|&predicate| users[predicate].len() * sources[predicate].len());
        for predicate in order {
            let (sources, mut users) = (&sources[predicate], users[predicate].clone());
            if sources.iter().chain(&users).any(|clause| touched.contains(clause))
                || !pays(horn, sources, &users, context)
                || self.closes_cycle(predicate)
            {
                continue;
            }
            if let Some(uses) = &mut self.uses {
                let clauses = Vec::from_iter(users.iter().map(|&user| horn.clauses[user].clone()));
                if !clauses.iter().all(|clause| is_function(clause, &context.terms)) {
                    continue;
                }
                uses.push((predicate, clauses));
            }
            users.dedup();
            touched.extend(sources.iter().chain(&users).copied());
            self.removed[predicate] = Some(None);
            for (user, source) in
                users.iter().flat_map(|&user| sources.iter().map(move |&source| (user, source)))
            {
                let (mut clause, mut outer) = (horn.clauses[user].clone(), self.current[user]);
                while let Some(position) =
                    clause.premises.iter().position(|premise| premise.predicate == predicate)
                {
                    let terms = &mut context.terms;
                    let (copy, renaming) = horn.clauses[source].instantiate(terms);
                    let same = terms.all_equal(
                        &copy.head.expect("a source").arguments,
                        &clause.premises[position].arguments,
                    );
                    clause.constraint = terms.and([clause.constraint, copy.constraint, same]);
                    outer = self.record(Origin::Resolved {
                        outer,
                        position,
                        inner: self.current[source],
                        count: copy.premises.len(),
                        renaming,
                    });
                    clause.premises.splice(position..=position, copy.premises);
                }
                self.add(horn, clause, outer, context)?;
            }
        }
        self.retain(horn, |position, _| !touched.contains(&position));
        Ok(!touched.is_empty())
    }
}

/// Whether the variables of `clause` are just the arguments of its one premise.
fn is_function(clause: &Clause, terms: &Terms) -> bool {
    let [premise] = &clause.premises[..] else { return false };
    let mut arguments = premise.arguments.clone();
    arguments.sort_unstable();
    arguments == terms.variables(clause.roots())
}

/// The weakest formula over `parameters` for the premise of `clause`, which [`is_function`], under
/// which the clause holds in `model`.
fn precondition(
    clause: &Clause,
    parameters: &[Term],
    (horn, model): (&Horn, &Interpretation),
    terms: &mut Terms,
) -> Term {
    let (clause, _) = clause.with_premise_variables(terms, parameters);
    let head = clause.head.map_or(Term::FALSE, |Application { predicate, arguments }| {
        let definition = model.definitions[predicate].expect("removed later, or never");
        horn.predicates[predicate].instance(terms, definition, &arguments)
    });
    terms.implies(clause.constraint, head)
}

/// Whether to inline a predicate with these clauses.
fn pays(horn: &Horn, sources: &[usize], users: &[usize], context: &Context) -> bool {
    let size = |clauses: &[usize]| -> usize {
        clauses
            .iter()
            .map(|&clause| context.terms.subterms(horn.clauses[clause].roots()).len())
            .sum()
    };
    let repeated = users.windows(2).any(|pair| pair[0] == pair[1]);
    let widest =
        sources.iter().map(|&source| horn.clauses[source].premises.len()).max().unwrap_or(0);
    sources.len() * users.len() <= sources.len() + users.len()
        && !sources.iter().any(|source| users.binary_search(source).is_ok())
        && (sources.len() == 1 || !repeated)
        && (widest <= 1 || users.len() == 1)
        && (users.len() < 2 || size(sources) * (users.len() - 1) <= MOST_COPIED)
        && (sources.len() < 2 || size(users) * (sources.len() - 1) <= MOST_COPIED / 40)
}

impl Lift<Horn, Horn> for Inlined {
    fn refutation(
        &self,
        source: &Horn,
        _: &Horn,
        derivation: Derivation,
        context: &mut Context,
    ) -> Result<Derivation, Stopped> {
        expand(&self.origins, &self.current, source, derivation, &context.terms, &context.budget)
    }

    fn proof(
        &self,
        source: &Horn,
        _: &Horn,
        solution: Solution,
        context: &mut Context,
    ) -> Result<Solution, Stopped> {
        Ok(solution.map(|model| {
            for (definition, removed) in model.definitions.iter_mut().zip(&self.removed) {
                *definition = removed.unwrap_or(*definition);
            }
            for (predicate, clauses) in self.uses.iter().flatten().rev() {
                let (parameters, terms) =
                    (&source.predicates[*predicate].parameters, &mut context.terms);
                let parts =
                    clauses.iter().map(|own| precondition(own, parameters, (source, model), terms));
                let parts: Vec<Term> = parts.collect();
                model.definitions[*predicate] = Some(terms.and(parts));
            }
        }))
    }
}
