//! Transitive relation learning (Frohn and Giesl, "Infinite State Model Checking by Learning
//! Transitive Relations").
//!
//! Runs are unrolled as in bounded model checking. A loop in a run is generalised to a transitive
//! relation, which becomes one more way to step, and runs that it would shorten are blocked. When
//! no run is left, the states on the way are all that can be reached.

mod learn;

use crate::Bmc;
use crate::timeline::Timeline;
use learn::{Passes, transitive};
use quod_base::{Map, Set, Stopped};
use quod_model::{Context, Engine, Invariant, Outcome, Safety};
use quod_smt::{Solver, Valuation, implicant, project, project_model};
use quod_term::{Sort, Substitution, Term, Terms};
use std::ops::Range;

/// The most steps that one learned step may stand for when a trace is replayed.
const LONGEST_REPLAY: usize = 1000;

/// The engine `trl`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trl {
    /// The greatest number of steps to unroll. A learned step counts as one.
    pub bound: Option<usize>,
}

impl Engine<Safety> for Trl {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        let mut search = Search::new(model, context)?;
        loop {
            let terms = &mut context.terms;
            let bad = search.line.later(terms, model.bad, search.depth());
            if search.solver.check(terms, &[bad], &context.budget)? {
                let (steps, _) = search.steps(terms)?;
                let bound = Some(steps.iter().map(|step| step.length).sum());
                return Ok(match (Bmc { bound }).run(model, context)? {
                    Outcome::Unknown(_) => Outcome::Unknown(
                        "a trace through a learned relation could not be replayed".into(),
                    ),
                    outcome => outcome,
                });
            }
            let (depth, learned) = (search.depth(), search.learned.len());
            if self.bound == Some(depth) {
                return Ok(Outcome::Unknown(format!("runs go on for more than {depth} steps")));
            }
            search.extend(terms)?;
            context.progress(format_args!("depth {depth}, {learned} relations"));
            while search.learned.len() == learned {
                if !search.solver.check(&mut context.terms, &[], &context.budget)? {
                    return search.invariant(context).map(Outcome::Holds);
                }
                if !search.block_loop(context)? {
                    break;
                }
            }
            if search.learned.len() > learned {
                search.restart(&mut context.terms)?;
            }
        }
    }
}

/// A transitive relation between moments 0 and 1.
struct Learned {
    relation: Term,
    /// Whether the step from moment 0 takes it.
    taken: Term,
    /// About how many steps of the system one pass takes.
    length: usize,
}

/// A step of the run that the solver has found.
struct Step {
    /// The case of the system's step, or the learned relation, between moments 0 and 1.
    case: Term,
    is_learned: bool,
    /// About how many steps of the system it stands for.
    length: usize,
}

struct Search {
    line: Timeline,
    solver: Box<dyn Solver>,
    /// An empty solver for side questions.
    spare: Box<dyn Solver>,
    /// The condition on the first moment, then each step.
    run: Vec<Term>,
    /// Whether the step from moment 0 is the system's own.
    original: Term,
    passes: Passes,
    learned: Vec<Learned>,
    /// Formulas that exclude runs with a shortcut, by the last moment that they read.
    blocks: Map<usize, Vec<Term>>,
    /// The pairs of cases that have been seen in a row.
    follows: Set<(Term, Term)>,
}

impl Search {
    fn new(model: &Safety, context: &mut Context) -> Result<Self, Stopped> {
        let terms = &mut context.terms;
        let mut search = Self {
            line: Timeline::new(model, terms),
            solver: context.solver.start(terms, &model.roots())?,
            spare: context.solver.start(terms, &model.roots())?,
            run: Vec::new(),
            original: terms.variable("original", Sort::Bool),
            passes: Passes::new(terms),
            learned: Vec::new(),
            blocks: Map::default(),
            follows: Set::default(),
        };
        search.solver.push()?;
        search.restart(terms)?;
        Ok(search)
    }

    fn depth(&self) -> usize {
        self.run.len() - 1
    }

    fn restart(&mut self, terms: &mut Terms) -> Result<(), Stopped> {
        self.solver.pop()?;
        self.solver.push()?;
        self.run = vec![terms.and([self.line.initial, self.line.legal])];
        self.solver.assert(terms, self.run[0])
    }

    fn extend(&mut self, terms: &mut Terms) -> Result<(), Stopped> {
        let (from, mut shortcuts) = (self.depth(), Vec::new());
        let mut facts = self.blocks.get(&(from + 1)).cloned().unwrap_or_default();
        for learned in &self.learned {
            shortcuts.push(terms.and([learned.taken, learned.relation]));
            if from > 0 {
                let twice = [from - 1, from].map(|at| self.line.copy(terms, learned.taken, at));
                let twice = terms.and(twice);
                facts.push(terms.not(twice));
            }
        }
        let shortcut = [terms.or(shortcuts), self.line.later(terms, self.line.legal, 1)];
        let shortcut = terms.and(shortcut);
        let step = terms.ite(self.original, self.line.step, shortcut);
        let step = self.line.later(terms, step, from);
        self.run.push(step);
        facts.into_iter().chain([step]).try_for_each(|fact| self.solver.assert(terms, fact))
    }

    /// The steps of the run that the solver has just found, and all its values.
    fn steps(&mut self, terms: &mut Terms) -> Result<(Vec<Step>, Valuation), Stopped> {
        let mut roots = self.run.clone();
        for moment in 0..self.run.len() {
            roots.extend(self.line.state_at(terms, moment));
        }
        let mut model = Valuation::read(&mut *self.solver, terms, &roots)?;
        let mut steps = Vec::new();
        for moment in 0..self.depth() {
            let mut holds = |terms: &mut Terms, formula| {
                let formula = self.line.later(terms, formula, moment);
                model.holds(terms, formula)
            };
            let is_learned = !holds(terms, self.original);
            let shortcut = self.learned.iter().find(|learned| {
                is_learned && holds(terms, learned.taken) && holds(terms, learned.relation)
            });
            steps.push(if let Some(learned) = shortcut {
                let passes = self.passes.0.map(|count| {
                    let count = self.line.copy(terms, count, moment);
                    let count = model.value(terms, count).to_rational().ceil();
                    usize::try_from(count.max(1.into())).unwrap_or(usize::MAX)
                });
                let length = learned.length.saturating_mul(passes[0].max(passes[1]));
                Step { case: learned.relation, is_learned, length: length.min(LONGEST_REPLAY) }
            } else {
                let step = self.line.later(terms, self.line.step, moment);
                let case = implicant(terms, &mut model, &[step]);
                let case = terms.and(case);
                let case = self.line.moved(terms, case, |at| at - moment);
                let mut literals = terms.conjuncts(case);
                literals.sort_unstable();
                Step { case: terms.and(literals), is_learned: false, length: 1 }
            });
        }
        Ok((steps, model))
    }

    /// Blocks the shortest loop in the run that the solver has just found, if there is one.
    fn block_loop(&mut self, context: &mut Context) -> Result<bool, Stopped> {
        let terms = &mut context.terms;
        let (steps, mut model) = self.steps(terms)?;
        self.follows.extend(steps.windows(2).map(|pair| (pair[0].case, pair[1].case)));
        let count = steps.len();
        let mut spans =
            (1..=count).flat_map(|size| (0..=count - size).map(move |from| from..from + size));
        let is_loop = |span: &Range<usize>| {
            let (first, last) = (&steps[span.start], &steps[span.end - 1]);
            self.follows.contains(&(last.case, first.case)) && (span.len() > 1 || !first.is_learned)
        };
        let Some(span) = spans.find(is_loop) else { return Ok(false) };
        let ends = [span.start, span.end].map(|moment| self.line.state_at(terms, moment));
        let mut covered = None;
        for number in 0..self.learned.len() {
            covered = self.cover(self.learned[number].relation, &span, &mut model, context)?;
            if covered.is_some() {
                break;
            }
        }
        if covered.is_none() {
            let terms = &mut context.terms;
            let body: Vec<Term> =
                span.clone().map(|at| self.line.later(terms, steps[at].case, at)).collect();
            let passes = Passes(self.passes.0.map(|one| self.line.copy(terms, one, span.start)));
            let relation = transitive(terms, &mut model, &body, [&ends[0], &ends[1]], passes);
            let relation = self.line.moved(terms, relation, |at| usize::from(at == span.end));
            let length = steps[span.clone()].iter().map(|step| step.length).sum();
            let taken = terms.variable("taken", Sort::Bool);
            self.learned.push(Learned { relation, taken, length });
            covered = self.cover(relation, &span, &mut model, context)?;
        }
        let covered =
            covered.ok_or_else(|| Stopped::Failed("a learned relation misses its loop".into()))?;
        let terms = &mut context.terms;
        // A single step gives way to a learned one only if it is not learned itself.
        let replaceable = match span.len() {
            1 => self.line.copy(terms, self.original, span.start),
            _ => Term::TRUE,
        };
        let needless = terms.and([replaceable, covered]);
        let block = terms.not(needless);
        self.blocks.entry(span.end).or_default().push(block);
        self.solver.assert(terms, block)?;
        Ok(true)
    }

    /// A cube over the states at the ends of `span` that holds in `model` and implies that
    /// `relation` leads from one to the other, if it does.
    fn cover(
        &mut self,
        relation: Term,
        span: &Range<usize>,
        model: &mut Valuation,
        context: &mut Context,
    ) -> Result<Option<Term>, Stopped> {
        let (terms, ends) = (&mut context.terms, [span.start, span.end]);
        let relation = self.line.moved(terms, relation, |moment| ends[moment]);
        let states = ends.map(|moment| self.line.state_at(terms, moment)).concat();
        let mut values: Vec<_> =
            states.iter().map(|&one| (one, model.value(terms, one).clone())).collect();
        let constants: Vec<_> =
            values.iter().map(|(one, value)| (*one, terms.constant(value.clone()))).collect();
        let instance = Substitution::new(constants).apply(terms, relation);
        if instance == Term::FALSE || !self.spare.check(terms, &[instance], &context.budget)? {
            return Ok(None);
        }
        for count in terms.variables([instance]) {
            values.push((count, self.spare.value(terms, count)?));
        }
        let is_state = |variable| states.contains(&variable);
        let cube = project(terms, &mut Valuation::new(values), &[relation], &is_state);
        Ok(Some(terms.and(cube)))
    }

    /// The states of all runs that are not blocked, once no run has the present depth.
    fn invariant(&mut self, context: &mut Context) -> Result<Invariant, Stopped> {
        let (terms, diameter, mut cubes) = (&mut context.terms, self.depth(), Vec::new());
        self.restart(terms)?;
        for moment in 0..diameter {
            let state = self.line.state_at(terms, moment).into_iter().collect();
            let run = terms.and(self.run.iter().copied());
            let known = terms.or(cubes.iter().copied());
            let mut found = self.line.later(terms, known, moment);
            self.solver.push()?;
            loop {
                let elsewhere = terms.not(found);
                self.solver.assert(terms, elsewhere)?;
                if !self.solver.check(terms, &[], &context.budget)? {
                    break;
                }
                let cube = project_model(&mut *self.solver, terms, run, &state)?;
                found = terms.and(cube);
                cubes.push(self.line.moved(terms, found, |_| 0));
            }
            self.solver.pop()?;
            self.extend(terms)?;
        }
        Ok(Invariant { conjuncts: vec![terms.or(cubes)], depth: 1 })
    }
}
