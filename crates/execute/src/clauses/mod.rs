//! Code as Horn clauses, by symbolic execution from one loop head or recursive call to the next.

mod cuts;
mod meaning;

use crate::algebra::{Algebra, Encoding, Value};
use crate::symbolic::{Event, Executor, Halt, History};
use cuts::{Edge, Node, Point, Translation, halted, interface};
use quod_base::{Map, Set, Stopped};
use quod_code::{Kind, Operand, Question, Site};
use quod_model::{Application, Clause, Context, Horn, Predicate};
use quod_term::{NumberOp, Op, Substitution, Term, Terms};

/// How the inferences by one clause give a part of a run.
struct Passage {
    /// Conditions of which one is true, each with its choices.
    ways: Vec<(Term, History)>,
    /// Whether the first premise is only the context of a recursive procedure's first part.
    starts_procedure: bool,
    /// Whether the second premise is a call that has returned.
    has_call: bool,
}

/// A program as clauses that have a model if no run goes wrong.
pub struct Clauses {
    /// The clauses. The first premise of each, if it has any, is where its part of the run starts.
    pub horn: Horn,
    /// The steps that a proof about the clauses does not cover.
    pub trusted: Vec<String>,
    /// For each predicate: its loop or procedure, and what its shape says of named variables.
    places: Vec<Option<(Site, Term)>>,
    passages: Vec<Passage>,
    events: Vec<(History, Event)>,
}

impl Clauses {
    /// Translates the program of `question`. What the encoding cannot say counts as going wrong.
    pub fn new(
        question: &Question,
        encoding: Encoding,
        context: &mut Context,
    ) -> Result<Self, Stopped> {
        let mut loops = Set::default();
        loop {
            let mut executor =
                Executor::new(question, &mut context.terms, &context.budget, encoding);
            (executor.sites, executor.most_cells) =
                (Some(Map::default()), if encoding == Encoding::Bits { 64 } else { 12 });
            for procedure in (0..question.code.procedures.len() as u32)
                .filter(|&procedure| question.flow.effects[procedure as usize].recursive)
            {
                executor.global_kinds.extend(
                    interface(question, procedure)
                        .0
                        .into_iter()
                        .map(|input| question.code.kind(procedure, input)),
                );
            }
            let mut translation = Translation::new(loops);
            match translation.explore(&mut executor) {
                _ if translation.is_stale && context.budget.poll().is_ok() => {
                    loops = translation.loops
                }
                explored => return explored.and_then(|()| Self::assemble(executor, translation)),
            }
        }
    }

    fn assemble(mut executor: Executor<'_>, mut translation: Translation) -> Result<Self, Stopped> {
        let (mut horn, mut passages, mut places) = (Horn::default(), Vec::new(), Vec::new());
        for source in 0..translation.nodes.len() {
            let (point, node) = translation.nodes.get_index(source).expect("a node");
            let parameters: Vec<Term> = node
                .parameters
                .iter()
                .map(|&parameter| executor.algebra.terms.copy(parameter, ""))
                .collect();
            places.push(Self::place(&mut executor, point, node));
            horn.predicates.push(Predicate { name: format!("p{source}"), parameters });
            let own = (*point != Point::Start)
                .then(|| Application { predicate: source, arguments: node.parameters.clone() });
            let (starts_procedure, summary) =
                (matches!(point, Point::Entry(_)), node.summary.clone());
            let (failures, edges): (Vec<Edge>, Vec<Edge>) =
                std::mem::take(&mut translation.nodes[source].edges)
                    .into_iter()
                    .partition(|edge| edge.target.is_none());
            let mut add = |executor: &mut Executor<'_>,
                           head: Option<Application>,
                           ways: Vec<(Term, History)>,
                           has_call: bool| {
                let premises =
                    own.iter().chain(summary.iter().filter(|_| has_call)).cloned().collect();
                let mut clause = Clause {
                    premises,
                    constraint: executor.algebra.terms.or(ways.iter().map(|way| way.0)),
                    head,
                };
                clause.constraint = Self::with_ranges(&mut executor.algebra, &clause);
                horn.clauses.push(clause);
                passages.push(Passage { ways, starts_procedure, has_call });
            };
            if !failures.is_empty() {
                add(
                    &mut executor,
                    None,
                    failures.iter().map(|edge| (edge.condition, edge.history)).collect(),
                    summary.is_some(),
                );
            }
            for Edge { target, condition, mut history, arrival } in edges {
                let (predicate, (point, node)) = (
                    target.expect("no failure"),
                    translation.nodes.get_index(target.expect("no failure")).expect("a node"),
                );
                let arguments = match arrival {
                    Err(arguments) => arguments,
                    Ok(mut state) => {
                        let given = Translation::fit(&mut executor, node, &mut state)?
                            .map_err(|_| halted(Halt::Over))?;
                        history = state.history;
                        node.parameters
                            .iter()
                            .map(|parameter| *given.get(parameter).unwrap_or(parameter))
                            .collect()
                    }
                };
                add(
                    &mut executor,
                    Some(Application { predicate, arguments }),
                    vec![(condition, history)],
                    summary.is_some() && !matches!(point, Point::Entry(_)),
                );
            }
        }
        let trusted = executor.trusted("the translation of the program to Horn clauses");
        Ok(Self { horn, trusted, places, passages, events: executor.into_events() })
    }

    /// The constraint of `clause`, with the ranges of the integers that it uses.
    fn with_ranges(algebra: &mut Algebra<'_>, clause: &Clause) -> Term {
        let given: Set<Term> =
            clause.premises.iter().flat_map(|premise| premise.arguments.iter().copied()).collect();
        // A parameter that is only passed on needs none, and without one it can be sliced away.
        let computed = clause
            .head
            .iter()
            .flat_map(|head| &head.arguments)
            .filter(|argument| !given.contains(argument));
        let ranges = algebra.ranges(computed.copied().chain([clause.constraint]));
        algebra.terms.and([algebra.terms.conjuncts(ranges), vec![clause.constraint]].concat())
    }

    fn place(executor: &mut Executor<'_>, point: &Point, node: &Node) -> Option<(Site, Term)> {
        let (code, flow, shape) = (executor.code, &*executor.question.flow, node.shape.as_ref()?);
        let (site, mut constants) = (shape.frame.site, Vec::new());
        if matches!(point, Point::Start) || node.summary.is_some() {
            return None;
        }
        let locals = flow.live(site).iter().map(Operand::Local);
        for operand in locals.chain(
            flow.globals
                .iter()
                .filter(|_| {
                    matches!(point, Point::Cut(_))
                        && shape.frame.stack().any(|frame| frame.site.procedure == 0)
                })
                .map(Operand::Global),
        ) {
            let (register, value) =
                (code.register(site.procedure, operand).expect("a register"), shape.peek(operand));
            if let (Some(name), Kind::Int { .. }, Value::Known(_)) =
                (register.name, register.kind, value)
            {
                let sides = [
                    executor.algebra.variable(code.text(name), register.kind),
                    executor.algebra.term(value, register.kind),
                ];
                constants.push(executor.algebra.terms.equal(sides[0], sides[1]));
            }
        }
        Some((site, executor.algebra.terms.and(constants)))
    }

    /// Makes each product or quotient of unknowns an arbitrary value. No solver is reliable with them.
    pub fn linearise(&mut self, terms: &mut Terms) {
        let mut arbitrary = Substitution::default();
        for term in terms.subterms(self.horn.roots()) {
            let mut unknown =
                terms.arguments(term).iter().map(|&argument| terms.value(argument).is_none());
            let is_hard = match terms.op(term) {
                Op::Number(NumberOp::Multiply) => unknown.filter(|&unknown| unknown).count() > 1,
                op => {
                    matches!(op, Op::Number(NumberOp::Divide | NumberOp::Modulo))
                        && unknown.nth(1) == Some(true)
                }
            };
            if is_hard {
                arbitrary.insert(term, terms.variable("", terms.sort(term)));
            }
        }
        self.horn
            .clauses
            .iter_mut()
            .for_each(|clause| *clause = clause.map(|term| arbitrary.apply(terms, term)));
    }
}
