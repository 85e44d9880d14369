//! Code as Horn clauses, by symbolic execution from one *cut* to the next.
//!
//! A cut is the head of a loop or a call of a recursive procedure, with the calls that lead to it. It
//! has a *shape*: a state in which whatever is not always the same constant is a parameter of its
//! predicate. Shapes are generalised until they fit every state that arrives. So calls are inlined,
//! pointers are resolved and memory becomes scalars and arrays, all by the one executor. A recursive
//! procedure, which must not use memory, gets a predicate for its calls and one for its results.

use crate::algebra::{Algebra, Encoding, OBJECT, Value};
use crate::sweep::{Policy, sweep};
use crate::symbolic::{Event, Executor, Guard, Halt, History, Recorder, State};
use quod_base::{Map, OrderedMap, OrderedSet, Set, Stopped};
use quod_code::{Fact, Instruction, Kind, Operand, Question, Run, Site};
use quod_model::{Application, Clause, Context, Derivation, Horn, Interpretation, Predicate};
use quod_smt::Valuation;
use quod_term::{NumberOp, Op, Substitution, Term, Terms};

/// A loop whose end is known is unrolled if it takes at most this many rounds and steps.
const MOST_UNROLLED: (u64, u64) = (16, 40_000);
/// How often a shape may change.
const MOST_CHANGES: usize = 64;
const MOST_CUTS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Point {
    /// The start of the program.
    Start,
    /// The sites of all running procedures, innermost first.
    Cut(Vec<Site>),
    /// The calls of a recursive procedure.
    Entry(u32),
    /// Its inputs with its outputs.
    Summary(u32),
}

/// A way from one point to another, or to a failure.
struct Edge {
    target: Option<usize>,
    condition: Term,
    history: History,
    /// The state at a cut, and else the arguments.
    arrival: Result<Box<State>, Vec<Term>>,
}

#[derive(Default)]
struct Node {
    shape: Option<State>,
    parameters: Vec<Term>,
    changes: usize,
    /// What a call of a recursive procedure adds to the premises, and that call as an edge.
    summary: Option<Application>,
    edges: Vec<Edge>,
}

#[derive(Default)]
struct Translation {
    nodes: OrderedMap<Point, Node>,
    pending: OrderedSet<usize>,
    /// The heads of the loops that are not unrolled.
    loops: Set<Site>,
    /// Set when a loop has turned out not to unroll, so that the translation must start again.
    is_stale: bool,
    edges: Vec<Edge>,
    /// The executor's steps when the current sweep began.
    first_step: u64,
}

fn halted(halt: Halt) -> Stopped {
    match halt {
        Halt::Stopped(stopped) => stopped,
        Halt::Over => Stopped::Declined("two states of a loop cannot be joined".into()),
    }
}

/// The registers that a procedure's behaviour depends on, and the globals that it changes.
fn interface(question: &Question, procedure: u32) -> (Vec<Operand>, Vec<Operand>) {
    let (flow, effects) = (&question.flow, &question.flow.effects[procedure as usize]);
    let count = question.code.procedures[procedure as usize].parameters as u32;
    let parameters = flow
        .live(Site { procedure, position: 0 })
        .iter()
        .filter(|&number| number < count)
        .map(Operand::Local);
    let [uses, sets] = [&effects.uses, &effects.sets]
        .map(|set| set.iter().filter(|&global| flow.globals.contains(global)).map(Operand::Global));
    (parameters.chain(uses).collect(), sets.collect())
}

/// The kind of a procedure's result, if that matters.
fn result_kind(question: &Question, procedure: u32) -> Option<Kind> {
    let mut instructions = question.code.procedures[procedure as usize].instructions.iter();
    let result = instructions
        .find_map(|one| if let Instruction::Return(result) = one { *result } else { None });
    Some(question.code.kind(procedure, result.filter(|_| question.flow.result_matters(procedure))?))
}

impl Policy for Translation {
    fn enters_loop(
        &mut self,
        executor: &mut Executor<'_>,
        state: State,
    ) -> Result<Option<State>, Stopped> {
        if self.loops.contains(&state.frame.site) {
            self.cut(executor, state)
        } else {
            Ok(Some(state))
        }
    }

    fn repeats(
        &mut self,
        executor: &mut Executor<'_>,
        state: State,
        counted: bool,
        rounds: &mut u64,
    ) -> Result<Option<State>, Stopped> {
        *rounds += 1;
        if self.loops.contains(&state.frame.site) {
            return self.cut(executor, state);
        }
        let unrolls = counted
            && *rounds <= MOST_UNROLLED.0
            && executor.steps - self.first_step <= MOST_UNROLLED.1;
        if unrolls {
            return Ok(Some(state));
        }
        self.is_stale = true;
        self.loops.insert(state.frame.site);
        // Going on from here finds the later loops too, and saves new starts.
        self.cut(executor, state)
    }

    fn recurses(
        &mut self,
        executor: &mut Executor<'_>,
        state: State,
    ) -> Result<Option<State>, Stopped> {
        self.cut(executor, state)
    }

    fn finishes(&mut self, executor: &mut Executor<'_>, mut state: State) {
        let (question, procedure) = (executor.question, state.frame.site.procedure);
        let mut arguments = Self::inputs(executor, &state, procedure);
        let result =
            result_kind(question, procedure).map(|kind| (executor.result(&mut state), kind));
        let globals = interface(question, procedure)
            .1
            .into_iter()
            .map(|global| (state.peek(global), question.code.kind(procedure, global)));
        arguments.extend(
            result
                .into_iter()
                .chain(globals)
                .map(|(value, kind)| executor.algebra.term(value, kind)),
        );
        let target = Some(self.node(Point::Summary(procedure)));
        self.edges.push(Edge {
            target,
            condition: executor.formula(&state.guard),
            history: state.history,
            arrival: Err(arguments),
        });
    }
}

impl Translation {
    fn node(&mut self, point: Point) -> usize {
        let entry = self.nodes.entry(point);
        let position = entry.index();
        entry.or_default();
        position
    }

    /// Where the state keeps the inputs of the recursive procedure that it has started in.
    fn ghosts(question: &Question, procedure: u32) -> std::ops::Range<usize> {
        let count = |procedure: u32| {
            if question.flow.effects[procedure as usize].recursive {
                interface(question, procedure).0.len()
            } else {
                0
            }
        };
        let first = question.code.globals.len() + (0..procedure).map(count).sum::<usize>();
        first..first + count(procedure)
    }

    fn inputs(executor: &mut Executor<'_>, state: &State, procedure: u32) -> Vec<Term> {
        Self::ghosts(executor.question, procedure)
            .map(|slot| executor.algebra.term(state.globals[slot], executor.global_kinds[slot]))
            .collect()
    }

    fn cut(
        &mut self,
        executor: &mut Executor<'_>,
        mut state: State,
    ) -> Result<Option<State>, Stopped> {
        match executor.check_heap(&mut state, false) {
            Ok(()) => {}
            Err(Halt::Over) => return Ok(None),
            Err(Halt::Stopped(stopped)) => return Err(stopped),
        }
        let target = self.node(Point::Cut(state.frame.stack().map(|frame| frame.site).collect()));
        self.generalise(executor, target, &state)?;
        self.edges.push(Edge {
            target: Some(target),
            condition: executor.formula(&state.guard),
            history: state.history,
            arrival: Ok(state.into()),
        });
        Ok(None)
    }

    /// Joins the shape of a cut with a state. Gives the joined state, unless the shape fits it already;
    /// then gives the arguments of the parameters that the state does not share.
    fn fit(
        executor: &mut Executor<'_>,
        node: &Node,
        state: &mut State,
    ) -> Result<Result<Map<Term, Term>, State>, Stopped> {
        let Some(mut shape) = node.shape.clone() else { return Ok(Err(state.clone())) };
        let (parameters, mut arguments, mut fits): (Set<Term>, Map<Term, Term>, _) =
            (node.parameters.iter().copied().collect(), Map::default(), true);
        let (choice, mut pointers) = (executor.algebra.variable("", Kind::BOOL), Vec::new());
        let mut joiner = |algebra: &mut Algebra<'_>, kind, own, theirs| {
            fits &= parameters.contains(&own) && arguments.insert(own, theirs).is_none();
            pointers.extend((kind == Some(OBJECT)).then_some((own, theirs)));
            algebra.terms.ite(choice, own, theirs)
        };
        // What the state has read of unwritten memory must become a parameter.
        executor.garbage.clear();
        let failures = executor.failures.len();
        executor.join(&mut shape, state, &mut joiner).map_err(halted)?;
        if executor.failures.len() > failures {
            return Err(halted(Halt::Over));
        }
        fits &= pointers.into_iter().all(|(own, theirs)| {
            let known = executor.candidates(own);
            executor.candidates(theirs).iter().all(|object| known.contains(object))
        });
        Ok(if fits { Ok(arguments) } else { Err(shape) })
    }

    fn generalise(
        &mut self,
        executor: &mut Executor<'_>,
        target: usize,
        state: &State,
    ) -> Result<(), Stopped> {
        let Err(mut shape) = Self::fit(executor, &self.nodes[target], &mut state.clone())? else {
            return Ok(());
        };
        let mut parameters = Vec::new();
        executor.replace_terms(&mut shape, &mut |executor, kind, term, name| {
            let name = name
                .filter(|_| !matches!(kind, Some(Kind::Pointer | Kind::Float(_) | OBJECT)))
                .unwrap_or("");
            let parameter = match kind {
                Some(kind) => executor.algebra.variable(name, kind),
                None => executor.algebra.terms.variable("", executor.algebra.terms.sort(term)),
            };
            if kind == Some(OBJECT) {
                executor.aliases.insert(parameter, executor.candidates(term));
            }
            parameters.push(parameter);
            parameter
        });
        (shape.guard, shape.history) = (Guard::default(), History::EMPTY);
        let node = &mut self.nodes[target];
        (node.shape, node.parameters, node.changes) = (Some(shape), parameters, node.changes + 1);
        if node.changes > MOST_CHANGES || self.nodes.len() > MOST_CUTS {
            return Err(Stopped::Declined(
                "the loops are too many, or their states have no fixed shape".into(),
            ));
        }
        self.pending.insert(target);
        Ok(())
    }

    /// Gives a recursive procedure its predicates, if it has none.
    fn open_procedure(
        &mut self,
        executor: &mut Executor<'_>,
        procedure: u32,
    ) -> Result<(usize, usize), Stopped> {
        let (question, entry, summary) = (
            executor.question,
            self.node(Point::Entry(procedure)),
            self.node(Point::Summary(procedure)),
        );
        if self.nodes[entry].shape.is_some() {
            return Ok((entry, summary));
        }
        let (inputs, outputs) = interface(question, procedure);
        let kinds: Vec<Kind> = inputs
            .iter()
            .chain(&outputs)
            .map(|&register| question.code.kind(procedure, register))
            .chain(result_kind(question, procedure))
            .collect();
        if question.flow.effects[procedure as usize].memory || kinds.contains(&Kind::Pointer) {
            return Err(Stopped::Declined("a recursive function uses memory".into()));
        }
        let mut shape = executor.blank(procedure);
        for (&input, slot) in inputs.iter().zip(Self::ghosts(question, procedure)) {
            let register = question.code.register(procedure, input).expect("a register");
            let parameter = executor
                .algebra
                .variable(register.name.map_or("", |name| question.code.text(name)), register.kind);
            [input, Operand::Global(slot as u32)]
                .into_iter()
                .for_each(|register| shape.set(register, Value::Open(parameter)));
            self.nodes[entry].parameters.push(parameter);
        }
        let results = result_kind(question, procedure)
            .into_iter()
            .chain(kinds[inputs.len()..][..outputs.len()].iter().copied());
        self.nodes[summary].parameters = kinds[..inputs.len()]
            .iter()
            .copied()
            .chain(results)
            .map(|kind| executor.algebra.variable("", kind))
            .collect();
        self.nodes[entry].shape = Some(shape);
        self.pending.insert(entry);
        Ok((entry, summary))
    }

    /// Takes a state past the call of a recursive procedure that it is at.
    fn pass_call(
        &mut self,
        executor: &mut Executor<'_>,
        source: usize,
        state: &mut State,
    ) -> Result<(), Stopped> {
        let (question, site) = (executor.question, state.frame.site);
        let Instruction::Call { target, callee, ref arguments } = *question.code.instruction(site)
        else {
            return Ok(());
        };
        if !matches!(self.nodes.get_index(source), Some((Point::Cut(_), _)))
            || !question.flow.effects[callee as usize].recursive
        {
            return Ok(());
        }
        let ((entry, summary), (inputs, outputs)) =
            (self.open_procedure(executor, callee)?, interface(question, callee));
        let mut all = Vec::new();
        for input in inputs {
            let value = executor.get(
                state,
                if let Operand::Local(number) = input { arguments[number as usize] } else { input },
            );
            all.push(executor.algebra.term(value, question.code.kind(callee, input)));
        }
        self.edges.push(Edge {
            target: Some(entry),
            condition: Term::TRUE,
            history: History::EMPTY,
            arrival: Err(all.clone()),
        });
        let result = result_kind(question, callee).map(|kind| (target, kind));
        let mut changes: Vec<_> = result
            .into_iter()
            .chain(
                outputs
                    .into_iter()
                    .map(|global| (Some(global), question.code.kind(callee, global))),
            )
            .map(|(register, kind)| (register, executor.algebra.variable("", kind)))
            .collect();
        all.extend(changes.iter().map(|change| change.1));
        // The result is assigned last, and may go to a global.
        changes.reverse();
        changes
            .into_iter()
            .filter_map(|(register, term)| Some((register?, term)))
            .for_each(|(register, term)| state.set(register, Value::Open(term)));
        self.nodes[source].summary = Some(Application { predicate: summary, arguments: all });
        state.frame.site.position += 1;
        Ok(())
    }

    /// Sweeps from each point until no shape changes.
    fn explore(&mut self, executor: &mut Executor<'_>) -> Result<(), Stopped> {
        let start = self.node(Point::Start);
        self.nodes[start].shape = Some(executor.start());
        self.pending.insert(start);
        while let Some(source) = self.pending.iter().copied().min() {
            self.pending.swap_remove(&source);
            let mut state = self.nodes[source].shape.clone().expect("a shape");
            self.first_step = executor.steps;
            self.pass_call(executor, source, &mut state)?;
            sweep(executor, state, self)?;
            let fails = |failure: crate::symbolic::Failure| Edge {
                target: None,
                condition: failure.condition,
                history: failure.history,
                arrival: Err(Vec::new()),
            };
            self.edges.extend(executor.failures.drain(..).map(fails));
            self.nodes[source].edges = std::mem::take(&mut self.edges);
        }
        Ok(())
    }
}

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
            let mut translation = Translation { loops, ..Translation::default() };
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

    /// The run that a derivation stands for.
    pub fn run(&self, question: &Question, derivation: &Derivation, terms: &Terms) -> Run {
        enum Task {
            /// An inference and all before it; if the flag is set, only back to its procedure's start.
            Expand(usize, bool),
            Record(usize),
        }
        let (mut recorder, mut tasks) =
            (Recorder::new(&question.code), vec![Task::Expand(derivation.0.len() - 1, false)]);
        while let Some(task) = tasks.pop() {
            let (Task::Expand(position, _) | Task::Record(position)) = task;
            let (inference, passage) =
                (&derivation.0[position], &self.passages[derivation.0[position].clause]);
            if let Task::Expand(_, is_call) = task {
                tasks.push(Task::Record(position));
                let callee = inference.premises.get(1).filter(|_| passage.has_call);
                let chooses = question
                    .flow
                    .effects
                    .iter()
                    .any(|effects| effects.recursive && effects.chooses);
                tasks.extend(callee.filter(|_| chooses).map(|&callee| Task::Expand(callee, true)));
                tasks.extend(
                    inference
                        .premises
                        .first()
                        .filter(|_| !(is_call && passage.starts_procedure))
                        .map(|&before| Task::Expand(before, is_call)),
                );
            } else {
                let mut model = Valuation::new(inference.values.iter().cloned());
                let way = passage
                    .ways
                    .iter()
                    .find(|way| model.holds(terms, way.0))
                    .unwrap_or(&passage.ways[0]);
                recorder.add(&self.events, way.1, terms, &mut model);
            }
        }
        recorder.run
    }

    /// What a model, and for each predicate a ranking, say in the source's terms.
    pub fn facts(
        &self,
        model: &Interpretation,
        rankings: &[Vec<Term>],
        terms: &mut Terms,
    ) -> Vec<Fact> {
        let is_named = |terms: &Terms, term: Term| {
            terms
                .variables([term])
                .iter()
                .all(|&variable| !terms.name(variable).is_empty() && Some(variable) != model.index)
        };
        let mut facts = Vec::new();
        for (predicate, &(site, constants)) in self
            .places
            .iter()
            .enumerate()
            .filter_map(|(predicate, place)| Some((predicate, place.as_ref()?)))
        {
            let formula = model.definitions[predicate].unwrap_or(Term::TRUE);
            let parts: Vec<Term> = terms
                .conjuncts(formula)
                .into_iter()
                .filter(|&part| is_named(terms, part))
                .collect();
            let ranking = rankings
                .get(predicate)
                .filter(|ranks| ranks.iter().all(|&rank| is_named(terms, rank)))
                .cloned()
                .unwrap_or_default();
            facts.push(Fact {
                site,
                invariant: terms.and(parts.into_iter().chain(terms.conjuncts(constants))),
                ranking,
            });
        }
        facts
    }
}
