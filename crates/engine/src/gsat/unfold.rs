//! A system's actions as a relation on vectors, unfolded on demand.
//!
//! A step is a *residual*: a guard and updates, into which the values of all higher levels have
//! been put. Equal residuals are one step. An update that still reads lower levels is looked up in
//! the diagram below, and each value that it takes there becomes a demand of the guard.

use super::choices::Choices;
use super::formulas::{Formulas, Reads, branches, by_branch, is_small};
use quod_base::{Map, OrderedSet, Stopped};
use quod_dd::mdd::{Edge, Forest, Relation, Step, Vectors, deep};
use quod_model::Context;
use quod_term::{Term, Terms, Value};
use std::rc::Rc;

/// The value that stands for every value of a variable with many.
pub const ANY: u32 = 0;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Residual {
    pub guard: Term,
    /// Levels with their next values, the highest last.
    pub updates: Vec<(u32, Term)>,
}

/// What a step does with one value of its level.
struct Outcomes {
    certain: Vec<(u32, Step)>,
    /// The next value and the rest of the step, if the value depends on what lies below.
    open: Option<(Term, Residual)>,
}

/// How much of an infinite domain one round explores.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The values of one variable.
    pub values: usize,
    /// The values of one update that a solver is asked for.
    pub choices: usize,
}

pub struct Unfolding<'a> {
    pub context: &'a mut Context,
    pub formulas: Formulas,
    pub choices: Choices,
    /// The variables, from level 1 up.
    pub variables: Vec<Term>,
    /// The constants that each has met. At [`ANY`] is an input that stands in for the variable.
    pub domains: Vec<OrderedSet<Term>>,
    pub events: Vec<Vec<Step>>,
    limits: Limits,
    /// Whether the limits have kept a value or a choice out.
    pub cut_values: bool,
    pub cut_choices: bool,
    residuals: OrderedSet<Residual>,
    levels: Vec<u32>,
    outcomes: Map<(Step, u32), Rc<Outcomes>>,
    demanded: Map<(Step, u32, Term), Option<(u32, Step)>>,
    possible: Map<(Vectors, Term, Term), Rc<[Term]>>,
}

impl<'a> Unfolding<'a> {
    pub fn new(variables: Vec<Term>, sample: Vec<Term>, context: &'a mut Context) -> Self {
        let stand_in = |&one: &Term| OrderedSet::from_iter([context.terms.copy(one, ".any")]);
        Self {
            domains: variables.iter().map(stand_in).collect(),
            formulas: Formulas::new(&variables),
            choices: Choices::new(sample),
            events: vec![Vec::new(); variables.len() + 1],
            variables,
            context,
            limits: Limits { values: 0, choices: 0 },
            cut_values: false,
            cut_choices: false,
            residuals: OrderedSet::from_iter([Residual { guard: Term::TRUE, updates: Vec::new() }]),
            levels: vec![0],
            outcomes: Map::default(),
            demanded: Map::default(),
            possible: Map::default(),
        }
    }

    pub fn set_limits(&mut self, limits: Limits) {
        (self.limits, self.cut_values, self.cut_choices) = (limits, false, false);
        self.possible.clear();
    }

    pub fn number(&mut self, level: u32, constant: Term) -> u32 {
        self.domains[level as usize - 1].insert_full(constant).0 as u32
    }

    /// The values at `level` that together mean every value.
    pub fn all_values(&mut self, level: u32) -> Vec<u32> {
        let sort = self.context.terms.sort(self.variables[level as usize - 1]);
        if !is_small(sort) {
            return vec![ANY];
        }
        let number = |value| {
            let constant = self.context.terms.constant(value);
            self.number(level, constant)
        };
        Value::all(sort).map(number).collect()
    }

    pub fn reads(&mut self, term: Term) -> Reads {
        self.formulas.reads(&self.context.terms, term)
    }

    /// `term`, which reads no higher level, when `level` has `value`.
    pub fn assign(&mut self, term: Term, level: u32, value: u32) -> Term {
        let position = level as usize - 1;
        let (variable, image) = (self.variables[position], self.domains[position][value as usize]);
        self.formulas.replace(&mut self.context.terms, term, variable, image)
    }

    /// Removes the inputs that the guard defines, from it and from `others`.
    fn pin<'b>(&mut self, guard: &mut Term, others: impl IntoIterator<Item = &'b mut Term>) {
        let (terms, mut others) = (&mut self.context.terms, Vec::from_iter(others));
        while let Some((input, image)) = self.formulas.pinned_input(terms, *guard) {
            for term in others.iter_mut().map(|term| &mut **term).chain([&mut *guard]) {
                *term = self.formulas.replace(terms, *term, input, image);
            }
        }
    }

    /// The conjuncts of `guard` that read only inputs, and the others.
    fn split_guard(&mut self, guard: Term) -> (Term, Term) {
        let conjuncts = self.context.terms.conjuncts(guard).into_iter();
        let (own, others): (Vec<Term>, Vec<Term>) =
            conjuncts.partition(|&conjunct| self.reads(conjunct).level == 0);
        (self.context.terms.and(own), self.context.terms.and(others))
    }

    /// The step for `residual`; `None` if it is plain that it can never be taken.
    pub fn step(&mut self, mut residual: Residual) -> Result<Option<Step>, Stopped> {
        self.pin(&mut residual.guard, residual.updates.iter_mut().map(|update| &mut update.1));
        let (on_inputs, on_state) = self.split_guard(residual.guard);
        if !self.choices.is_satisfiable(on_inputs, self.context)? {
            return Ok(None);
        }
        residual.updates.retain(|&(level, value)| value != self.variables[level as usize - 1]);
        let mut reads = self.reads(on_state);
        for &(level, value) in &residual.updates {
            reads = reads.join(self.reads(value)).join(Reads { level, inputs: 0 });
        }
        if self.reads(on_inputs).inputs & reads.inputs == 0 {
            residual.guard = on_state;
        }
        let (number, is_new) = self.residuals.insert_full(residual);
        self.levels.extend(is_new.then_some(reads.level));
        Ok(Some(Step(number as u32)))
    }

    fn unfold(&mut self, step: Step, value: u32) -> Result<Outcomes, Stopped> {
        self.context.budget.poll()?;
        let (level, mut rest) = (self.level(step), self.residuals[step.0 as usize].clone());
        let mut outcomes = Outcomes { certain: Vec::new(), open: None };
        rest.guard = self.assign(rest.guard, level, value);
        if rest.guard == Term::FALSE {
            return Ok(outcomes);
        }
        let written = rest.updates.pop_if(|update| update.0 == level);
        let own = written.map_or(self.variables[level as usize - 1], |update| update.1);
        let mut own = self.assign(own, level, value);
        rest.updates.iter_mut().for_each(|update| update.1 = self.assign(update.1, level, value));
        let others = rest.updates.iter_mut().map(|update| &mut update.1);
        self.pin(&mut rest.guard, others.chain([&mut own]));
        if self.context.terms.value(own).is_some() {
            let next = self.step(rest)?;
            outcomes.certain.extend(next.map(|next| (self.number(level, own), next)));
            return Ok(outcomes);
        }
        let unbound = self.unbound(own, &rest);
        if unbound != Term::FALSE {
            let guard = self.context.terms.and([rest.guard, unbound]);
            let next = self.step(Residual { guard, ..rest.clone() })?;
            outcomes.certain.extend(next.map(|next| (ANY, next)));
            let bound = self.context.terms.not(unbound);
            rest.guard = self.context.terms.and([rest.guard, bound]);
        }
        outcomes.open = (rest.guard != Term::FALSE).then_some((own, rest));
        Ok(outcomes)
    }

    /// The condition under which `own` is an input with many values that nothing else reads.
    fn unbound(&mut self, own: Term, rest: &Residual) -> Term {
        if is_small(self.context.terms.sort(own)) || self.reads(own).inputs == 0 {
            return Term::FALSE;
        }
        let terms = &mut self.context.terms;
        let (choices, leaves) = branches(terms, own);
        let (inputs, mut others): (Vec<Term>, Vec<Term>) =
            leaves.into_iter().partition(|&leaf| self.formulas.is_input(terms, leaf));
        if inputs.is_empty() {
            return Term::FALSE;
        }
        others.extend(choices.iter().map(|&choice| terms.arguments(choice)[0]));
        others.extend(rest.updates.iter().map(|update| update.1).chain([rest.guard]));
        let read = terms.variables(others);
        by_branch(terms, own, |_, leaf| (inputs.contains(&leaf) && !read.contains(&leaf)).into())
    }

    /// At least the constants that `own` equals where `guard` holds, for the vectors of `set`.
    fn possible(
        &mut self,
        forest: &Forest,
        set: Vectors,
        mut guard: Term,
        mut own: Term,
    ) -> Result<Rc<[Term]>, Stopped> {
        if guard == Term::FALSE {
            return Ok(Rc::from([]));
        } else if self.context.terms.value(own).is_some() {
            return Ok(Rc::from([own]));
        }
        let is_decided = self.reads(own).level == 0
            && (self.reads(guard).level == 0 || has_few_values(&self.context.terms, own));
        let key = (if is_decided { Vectors::UNIT } else { set }, guard, own);
        if let Some(known) = self.possible.get(&key) {
            return Ok(known.clone());
        }
        self.context.budget.poll()?;
        self.pin(&mut guard, [&mut own]);
        let mut found = Vec::new();
        if (guard, own) != (key.1, key.2) {
            found.extend_from_slice(&self.possible(forest, set, guard, own)?);
        } else if is_decided {
            let (on_inputs, _) = self.split_guard(guard);
            let few = has_few_values(&self.context.terms, own);
            let most = if few { usize::MAX } else { self.limits.choices };
            let (values, are_all) = self.choices.values(on_inputs, own, most, self.context)?;
            self.cut_choices |= !are_all;
            found = values;
        } else {
            let level = forest.level(set);
            for edge in forest.edges(set) {
                let [guard, own] = [guard, own].map(|term| self.assign(term, level, edge.value));
                found.extend_from_slice(&deep(|| self.possible(forest, edge.child, guard, own))?);
            }
            found.sort_unstable();
            found.dedup();
        }
        let found = Rc::<[Term]>::from(found);
        // What pinning uncovered may read `set`.
        self.possible
            .insert((if guard == key.1 { key.0 } else { set }, key.1, key.2), found.clone());
        Ok(found)
    }

    fn demand(
        &mut self,
        own: Term,
        constant: Term,
        rest: &Residual,
    ) -> Result<Option<Step>, Stopped> {
        let terms = &mut self.context.terms;
        let equal = by_branch(terms, own, |terms, leaf| {
            let equal = terms.equal(leaf, constant);
            terms.simplify_root(equal)
        });
        let guard = terms.and([rest.guard, equal]);
        let guard = terms.simplify_root(guard);
        self.step(Residual { guard, ..rest.clone() })
    }
}

fn has_few_values(terms: &Terms, term: Term) -> bool {
    is_small(terms.sort(term))
        || branches(terms, term).1.iter().all(|&leaf| terms.value(leaf).is_some())
}

impl Relation for Unfolding<'_> {
    fn events(&self, level: u32) -> &[Step] {
        &self.events[level as usize]
    }

    fn level(&self, step: Step) -> u32 {
        self.levels[step.0 as usize]
    }

    fn successors(
        &mut self,
        step: Step,
        edge: Edge,
        forest: &Forest,
        out: &mut Vec<(u32, Step)>,
    ) -> Result<(), Stopped> {
        let outcomes = match self.outcomes.get(&(step, edge.value)) {
            Some(known) => known.clone(),
            None => {
                let outcomes = Rc::new(self.unfold(step, edge.value)?);
                self.outcomes.insert((step, edge.value), outcomes.clone());
                outcomes
            }
        };
        out.extend(&outcomes.certain);
        let level = self.level(step);
        if let Some((own, rest)) = &outcomes.open {
            for &constant in self.possible(forest, edge.child, rest.guard, *own)?.iter() {
                let key = (step, edge.value, constant);
                if !self.demanded.contains_key(&key) {
                    let next = self.demand(*own, constant, rest)?;
                    let next = next.map(|next| (self.number(level, constant), next));
                    self.demanded.insert(key, next);
                }
                out.extend(self.demanded[&key]);
            }
        }
        let (count, most) = (out.len(), self.limits.values);
        if self.domains[level as usize - 1].len() > most {
            let sort = self.context.terms.sort(self.variables[level as usize - 1]);
            if sort.value_count().is_none_or(|values| values > 256) {
                out.retain(|&(value, _)| value as usize <= most);
                self.cut_values |= out.len() < count;
            }
        }
        Ok(())
    }
}
