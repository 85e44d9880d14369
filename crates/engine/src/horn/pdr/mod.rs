//! Property-directed reachability for Horn clauses, after Spacer (Komuravelli, Gurfinkel and Chaki).
//!
//! Each predicate has *lemmas*, which hold of all that derivations up to some height yield, and
//! *facts*, all of whose solutions are derivable. An *obligation* asks whether a derivation of
//! bounded height meets a cube. It ends in a new lemma or a new fact, or projects a model onto one
//! premise and asks about that first.

mod examples;
mod facts;
mod generalise;
mod guide;
mod node;

use examples::Example;
use node::{FOREVER, Node};
use quod_base::{Set, Stopped};
use quod_model::{Context, Engine, Horn, Outcome, Solution};
use quod_smt::project;
use quod_term::{Comparison, Op, Sort, Term, Terms};

/// Property-directed reachability with model-based projection.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pdr;

impl Engine<Horn> for Pdr {
    fn run(&mut self, horn: &Horn, context: &mut Context) -> Result<Outcome<Horn>, Stopped> {
        let mut search = Search::new(horn, context)?;
        for level in 1.. {
            search.top = level;
            let query = Obligation::new(horn.predicates.len(), Vec::new(), level);
            if let Some(fact) = search.settle(query, None)? {
                return Ok(Outcome::Violated(search.derivation(fact)?));
            }
            if let Some(fixed) = search.propagate()? {
                let nodes = &search.nodes[..horn.predicates.len()];
                let formulas =
                    nodes.iter().map(|node| node.frame(&mut search.context.terms, fixed));
                return Ok(Outcome::Holds(Solution::from_formulas(formulas)));
            }
            let lemmas: usize = search.nodes.iter().map(|node| node.lemmas.len()).sum();
            search.context.progress(format_args!("level {level}, {lemmas} lemmas"));
        }
        unreachable!("the budget ends first")
    }

    fn prepare(&mut self, horn: &Horn, context: &mut Context) -> Result<(), Stopped> {
        context.solver.prepare(&context.terms, &horn.roots())
    }
}

/// Literals over the parameters of a predicate, in order.
type Cube = Vec<Term>;

struct Obligation {
    node: usize,
    cube: Cube,
    level: usize,
    /// The rule that is being followed, with a fact for each premise that has been derived.
    progress: Option<(usize, Vec<Option<usize>>)>,
    /// The premise that the obligation above this one is about.
    waiting: usize,
}

impl Obligation {
    fn new(node: usize, cube: Cube, level: usize) -> Self {
        Self { node, cube, level, progress: None, waiting: 0 }
    }
}

enum Expansion {
    Blocked(Cube, usize),
    Derived(usize),
    Needs(Obligation),
}

struct Search<'a> {
    context: &'a mut Context,
    /// One for each predicate, and a last one for the queries.
    nodes: Vec<Node>,
    /// The literals that switch on the lemmas of each level. That of level 0 forbids all premises.
    levels: Vec<Term>,
    /// Allows premises to ignore their lemmas, since facts stand for them.
    resuming: Term,
    /// Finds facts that meet a cube, for as many more checks as the number says.
    fact_solver: Option<(Box<dyn quod_smt::Solver>, usize)>,
    top: usize,
    conjectured: Set<(usize, Cube)>,
}

impl<'a> Search<'a> {
    fn new(horn: &Horn, context: &'a mut Context) -> Result<Self, Stopped> {
        let nodes = node::build(horn, context)?;
        let resuming = context.terms.variable("resuming", Sort::Bool);
        Ok(Self {
            context,
            nodes,
            levels: Vec::new(),
            resuming,
            fact_solver: None,
            top: 0,
            conjectured: Set::default(),
        })
    }

    /// Blocks `root`, or gives a fact that meets it. A conjecture is given up after `steps`.
    fn settle(
        &mut self,
        root: Obligation,
        mut steps: Option<usize>,
    ) -> Result<Option<usize>, Stopped> {
        let mut stack = vec![root];
        while let Some(mut obligation) = stack.pop().filter(|_| steps != Some(0)) {
            steps = steps.map(|steps| steps - 1);
            let fact = match self.expand(&mut obligation)? {
                Expansion::Derived(fact) => fact,
                Expansion::Blocked(core, level) => {
                    let Obligation { node, cube, .. } = obligation;
                    if node + 1 < self.nodes.len() {
                        let (lemma, level) =
                            self.generalise(node, (core, level), obligation.level)?;
                        self.learn(node, lemma.clone(), level)?;
                        if steps.is_none() {
                            self.guide(node, &lemma, &cube, obligation.level)?;
                        }
                    }
                    continue;
                }
                Expansion::Needs(child) => {
                    stack.push(obligation);
                    let Some(fact) = self.known_fact(child.node, &child.cube)? else {
                        stack.push(child);
                        continue;
                    };
                    fact
                }
            };
            let Some(parent) = stack.last_mut() else { return Ok(Some(fact)) };
            parent.progress.as_mut().expect("a parent follows a rule").1[parent.waiting] =
                Some(fact);
        }
        Ok(None)
    }

    fn expand(&mut self, obligation: &mut Obligation) -> Result<Expansion, Stopped> {
        let (node, level) = (obligation.node, obligation.level);
        let mut progress =
            obligation.progress.take().filter(|(_, facts)| facts.iter().any(Option::is_some));
        if let Some((rule, facts)) = &progress {
            let assumptions =
                [self.following(node, *rule, facts), obligation.cube.clone()].concat();
            if !self.check(node, level, &assumptions, true)? {
                progress = None;
            }
        }
        if progress.is_none() && !self.check(node, level, &obligation.cube, false)? {
            let (core, level) = self.core(node, &obligation.cube)?;
            return Ok(Expansion::Blocked(core, level));
        }
        let (rule, mut model) = self.model(node, progress.as_ref().map(|progress| progress.0))?;
        let slots = self.nodes[node].rules[rule].slots.clone();
        let mut facts = progress.map_or_else(|| vec![None; slots.len()], |progress| progress.1);
        let mut formulas = vec![self.nodes[node].rules[rule].formula];
        for (&slot, fact) in slots.iter().zip(&mut facts) {
            if fact.is_none() && slots.len() > 1 {
                *fact = self.fact_in_model(node, slot, &mut model);
            }
            formulas.extend(fact.map(|fact| self.fact_at(node, slot, fact)));
        }
        let Some(waiting) = facts.iter().position(Option::is_none) else {
            let premises = facts.into_iter().flatten().collect();
            return Ok(Expansion::Derived(
                self.add_fact(node, rule, premises, &formulas, &mut model),
            ));
        };
        for position in (waiting + 1..slots.len()).filter(|&position| facts[position].is_none()) {
            formulas.push(self.frame_at(node, slots[position], level - 1));
        }
        formulas.extend(&obligation.cube);
        let (terms, slot) = (&mut self.context.terms, &mut self.nodes[node].slots[slots[waiting]]);
        let kept: Set<Term> = slot.variables.iter().copied().collect();
        let mut cube = Vec::new();
        let literals = project(terms, &mut model, &formulas, &|variable| kept.contains(&variable));
        for literal in name_indices(terms, literals, slot.variables.last().copied()) {
            let literal = slot.outward.apply(terms, literal);
            // Half of an equation often makes a better lemma than the whole.
            match Comparison::of(terms, literal) {
                Some(comparison) => {
                    cube.extend(comparison.inequalities().iter().map(|half| half.term(terms)))
                }
                None => cube.push(literal),
            }
        }
        cube.sort_unstable();
        cube.dedup();
        (obligation.progress, obligation.waiting) = (Some((rule, facts)), waiting);
        Ok(Expansion::Needs(Obligation::new(slot.predicate, cube, level - 1)))
    }

    /// Raises each lemma as far as it holds. Gives a level whose lemmas are inductive, if there is one.
    fn propagate(&mut self) -> Result<Option<usize>, Stopped> {
        let fixed = |search: &Self, level| {
            search.nodes.iter().flat_map(|node| &node.lemmas).all(|lemma| lemma.level != level)
        };
        for level in 1..self.top {
            for node in 0..self.nodes.len() {
                let lemmas = self.nodes[node].lemmas.iter().filter(|lemma| lemma.level == level);
                for cube in lemmas.map(|lemma| lemma.cube.clone()).collect::<Vec<_>>() {
                    self.push(node, cube, level)?;
                }
            }
            if fixed(self, level) {
                return Ok(Some(level));
            }
        }
        let bounded =
            self.nodes.iter().flat_map(|node| &node.lemmas).any(|lemma| lemma.level != FOREVER);
        Ok((!bounded && !self.check(self.nodes.len() - 1, FOREVER, &[], false)?).then_some(FOREVER))
    }

    fn push(&mut self, node: usize, cube: Cube, level: usize) -> Result<(), Stopped> {
        let Some(position) = self.nodes[node].lemmas.iter().position(|lemma| lemma.cube == cube)
        else {
            return Ok(());
        };
        let stands = |example: &Example| {
            example.enters(&self.context.terms, &self.nodes, node, &cube, level + 1)
        };
        if self.nodes[node].lemmas[position].obstacle.as_ref().is_some_and(stands) {
            return Ok(());
        }
        let obstacle = match self.example(node, &cube, level + 1) {
            Some(example) => example,
            None if self.check(node, level + 1, &cube, false)? => {
                self.keep_example(node, level + 1)?
            }
            None => {
                let (core, level) = self.core(node, &cube)?;
                return self.learn(node, core, level);
            }
        };
        self.nodes[node].lemmas[position].obstacle = Some(obstacle);
        Ok(())
    }
}

/// Reads arrays at the variable `last` wherever `literals` equate the index with it. The last
/// parameter is the one that stands for an arbitrary index, if any does, and cubes that differ only
/// in where it lies then have one shape.
fn name_indices(terms: &mut Terms, literals: Vec<Term>, last: Option<Term>) -> Vec<Term> {
    let Some(last) = last else { return literals };
    let mut renaming = quod_term::Substitution::default();
    for read in terms.subterms(literals.iter().copied()) {
        if let (Op::Select, &[array, index]) = (terms.op(read), terms.arguments(read))
            && terms.sort(index) == terms.sort(last)
        {
            let same = terms.equal(index, last);
            if literals.contains(&terms.simplify_root(same)) {
                renaming.insert(read, terms.apply(Op::Select, &[array, last]));
            }
        }
    }
    literals.into_iter().map(|literal| renaming.apply(terms, literal)).collect()
}
