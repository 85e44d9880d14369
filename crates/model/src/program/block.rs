//! Large blocks (Beyer, Cimatti, Griggio, Keremoglu and Sebastiani, 2009): all loop-free paths from
//! one cut point to the next ones, run symbolically and merged at each join.

use super::{Location, Procedure, Statement, branch};
use crate::Passage;
use quod_base::{OrderedMap, OrderedSet};
use quod_term::{Sort, Substitution, Term, Terms};
use std::collections::BTreeMap;

/// Where a block ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Stop {
    At(Location),
    Failed(usize),
}

/// A node in the tree of path conditions, which says what paths have in common.
struct Condition {
    parent: usize,
    own: Term,
    whole: Term,
}

/// The paths that arrive somewhere.
#[derive(Clone, Default)]
pub(super) struct Flow {
    condition: usize,
    /// The variables that have been written, with their values in terms of the block's start.
    pub values: BTreeMap<Term, Term>,
}

impl Flow {
    /// The value of `term` after these paths.
    pub fn value(&self, terms: &mut Terms, term: Term) -> Term {
        let read = terms.variables([term]).into_iter();
        Substitution::new(
            read.filter_map(|variable| Some((variable, *self.values.get(&variable)?))),
        )
        .apply(terms, term)
    }
}

pub(super) struct Block {
    pub exits: OrderedMap<Stop, Vec<Flow>>,
    pub passages: Vec<Passage>,
}

/// Builds the blocks of a procedure without calls.
pub(super) struct Blocks<'a> {
    body: &'a Procedure,
    leaving: Vec<Vec<usize>>,
    is_cut: Vec<bool>,
    /// Every edge that does not end at a cut point leads to a lower rank.
    rank: Vec<usize>,
    conditions: Vec<Condition>,
    /// The inputs, by edge and name. A block passes an edge at most once, so blocks share them.
    pub inputs: OrderedMap<(usize, String), Term>,
}

impl<'a> Blocks<'a> {
    /// Cuts `body` at its entry, at the `observed` locations, and in each loop that is left.
    pub fn new(body: &'a Procedure, observed: &[Location]) -> Self {
        let count = body.locations.len();
        let mut leaving = vec![Vec::new(); count];
        body.edges.iter().enumerate().for_each(|(number, edge)| leaving[edge.source].push(number));
        let roots: OrderedSet<Location> = [body.entry].iter().chain(observed).copied().collect();
        let mut is_cut: Vec<bool> = (0..count).map(|location| roots.contains(&location)).collect();
        let (mut rank, mut seen, mut finished) = (vec![0; count], is_cut.clone(), 0);
        let mut stack: Vec<_> =
            roots.iter().rev().map(|&root| (root, leaving[root].iter())).collect();
        while let Some((location, edges)) = stack.last_mut() {
            match edges.next().map(|&edge| body.edges[edge].target) {
                Some(target) if seen[target] => is_cut[target] |= rank[target] == 0,
                Some(target) => {
                    seen[target] = true;
                    stack.push((target, leaving[target].iter()));
                }
                None => {
                    finished += 1;
                    rank[*location] = finished;
                    stack.pop();
                }
            }
        }
        let conditions = vec![Condition { parent: 0, own: Term::TRUE, whole: Term::TRUE }];
        Self { body, leaving, is_cut, rank, conditions, inputs: OrderedMap::default() }
    }

    /// The condition under which one of the paths of `flow` is taken.
    pub fn condition(&self, flow: &Flow) -> Term {
        self.conditions[flow.condition].whole
    }

    /// The block that starts at the cut point `start`, where `first` says what is known.
    pub fn run(&mut self, terms: &mut Terms, start: Location, first: Flow) -> Block {
        let mut block = Block { exits: OrderedMap::default(), passages: Vec::new() };
        let mut waiting = BTreeMap::from([((self.rank[start], start), vec![first])]);
        while let Some(((_, location), flows)) = waiting.pop_last() {
            let mut flow = self.merge(terms, flows);
            let mut branches = self.fork(terms, location, &flow).into_iter().peekable();
            while let Some((number, taken)) = branches.next() {
                let edge = &self.body.edges[number];
                let is_last = branches.peek().is_none();
                let mut flow = if is_last { std::mem::take(&mut flow) } else { flow.clone() };
                self.restrict(terms, &mut flow, taken);
                block.passages.push(Passage {
                    taken: self.condition(&flow),
                    line: edge.span.line,
                    place: self.body.locations[location].clone(),
                });
                self.execute(terms, number, &mut flow, &mut block);
                if self.condition(&flow) == Term::FALSE {
                    continue;
                }
                if self.is_cut[edge.target] {
                    block.exits.entry(Stop::At(edge.target)).or_default().push(flow);
                } else {
                    waiting.entry((self.rank[edge.target], edge.target)).or_default().push(flow);
                }
            }
        }
        block
    }

    /// The edges that may leave `location`, each with the condition for taking it.
    fn fork(&mut self, terms: &mut Terms, location: Location, flow: &Flow) -> Vec<(usize, Term)> {
        let guarded =
            self.leaving[location].iter().map(|&edge| match self.body.edges[edge].statement {
                Statement::Assume(guard) => (edge, flow.value(terms, guard)),
                _ => (edge, Term::TRUE),
            });
        let (edges, guards): (Vec<usize>, Vec<Term>) =
            guarded.filter(|&(_, guard)| guard != Term::FALSE).unzip();
        let taken = branch::fork(terms, &guards, |terms, branch| {
            self.input(terms, edges[branch], "choice".into(), Sort::Bool)
        });
        edges.into_iter().zip(taken).collect()
    }

    fn execute(&mut self, terms: &mut Terms, edge: usize, flow: &mut Flow, block: &mut Block) {
        match self.body.edges[edge].statement {
            Statement::Assign(variable, value) => {
                let value = flow.value(terms, value);
                flow.values.insert(variable, value);
            }
            Statement::Havoc(variable) => {
                let (name, sort) = (terms.name(variable).to_owned(), terms.sort(variable));
                flow.values.insert(variable, self.input(terms, edge, name, sort));
            }
            Statement::Check { condition, failure } => {
                let passes = flow.value(terms, condition);
                if passes != Term::TRUE {
                    let (mut failing, fails) = (flow.clone(), terms.not(passes));
                    self.restrict(terms, &mut failing, fails);
                    block.exits.entry(Stop::Failed(failure)).or_default().push(failing);
                    self.restrict(terms, flow, passes);
                }
            }
            Statement::Assume(_) => {}
            Statement::Call { .. } => unreachable!("calls have been inlined"),
        }
    }

    fn input(&mut self, terms: &mut Terms, edge: usize, name: String, sort: Sort) -> Term {
        let line = self.body.edges[edge].span.line;
        let new = |(_, name): &(usize, String)| terms.variable(format!("{name}@{line}"), sort);
        *self.inputs.entry((edge, name)).or_insert_with_key(new)
    }

    fn restrict(&mut self, terms: &mut Terms, flow: &mut Flow, own: Term) {
        if own != Term::TRUE {
            let whole = terms.and([self.condition(flow), own]);
            self.conditions.push(Condition { parent: flow.condition, own, whole });
            flow.condition = self.conditions.len() - 1;
        }
    }

    /// The one flow that stands for `flows`, of which no run takes two.
    pub fn merge(&mut self, terms: &mut Terms, mut flows: Vec<Flow>) -> Flow {
        if flows.len() == 1 {
            return flows.remove(0);
        }
        // Values are told apart only by what has been decided since the paths parted.
        let common = flows.iter().map(|flow| flow.condition).reduce(|mut one, mut other| {
            while one != other {
                (one, other) = (one.min(other), self.conditions[one.max(other)].parent);
            }
            one
        });
        let mut merged = Flow { condition: common.expect("a flow"), values: BTreeMap::new() };
        let since = |flow: &Flow| {
            let path = std::iter::successors(Some(flow.condition), |&node| {
                Some(self.conditions[node].parent)
            });
            terms.and(
                path.take_while(|&node| node != merged.condition)
                    .map(|node| self.conditions[node].own),
            )
        };
        let cases: Vec<Term> = flows.iter().map(since).collect();
        let written: OrderedSet<Term> =
            flows.iter().flat_map(|flow| flow.values.keys().copied()).collect();
        for variable in written {
            let mut groups: OrderedMap<Term, Vec<Term>> = OrderedMap::default();
            for (flow, &case) in flows.iter().zip(&cases) {
                groups
                    .entry(*flow.values.get(&variable).unwrap_or(&variable))
                    .or_default()
                    .push(case);
            }
            let usual = groups.iter().max_by_key(|(_, cases)| cases.len()).map(|(&value, _)| value);
            let mut value = usual.expect("a flow");
            for (other, cases) in groups.into_iter().filter(|&(other, _)| Some(other) != usual) {
                let case = terms.or(cases);
                value = select(terms, case, other, value);
            }
            merged.values.insert(variable, value);
        }
        let any = branch::join(terms, &cases);
        self.restrict(terms, &mut merged, any);
        merged
    }
}

/// If-then-else, as a connective where a branch is a truth constant.
fn select(terms: &mut Terms, case: Term, then: Term, otherwise: Term) -> Term {
    let opposite = terms.not(case);
    match (then, otherwise) {
        (Term::TRUE, _) => terms.or([case, otherwise]),
        (Term::FALSE, _) => terms.and([opposite, otherwise]),
        (_, Term::TRUE) => terms.or([opposite, then]),
        (_, Term::FALSE) => terms.and([case, then]),
        _ => terms.ite(case, then, otherwise),
    }
}
