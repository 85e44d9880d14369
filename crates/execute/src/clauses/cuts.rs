//! Finding the cuts of a program, and the ways between them.
//!
//! A cut is the head of a loop or a call of a recursive procedure, with the calls that lead to it. It
//! has a *shape*: a state in which whatever is not always the same constant is a parameter of its
//! predicate. Shapes are generalised until they fit every state that arrives. So calls are inlined,
//! pointers are resolved and memory becomes scalars and arrays, all by the one executor. A recursive
//! procedure, which must not use memory, gets a predicate for its calls and one for its results.

use crate::algebra::{Algebra, OBJECT, Value};
use crate::sweep::{Policy, sweep};
use crate::symbolic::{Executor, Guard, Halt, History, State};
use quod_base::{Map, OrderedMap, OrderedSet, Set, Stopped};
use quod_code::{Instruction, Kind, Operand, Question, Site};
use quod_model::Application;
use quod_term::Term;

/// A loop whose end is known is unrolled if it takes at most this many rounds and steps.
const MOST_UNROLLED: (u64, u64) = (16, 40_000);
/// How often a shape may change.
const MOST_CHANGES: usize = 64;
const MOST_CUTS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Point {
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
pub(super) struct Edge {
    pub target: Option<usize>,
    pub condition: Term,
    pub history: History,
    /// The state at a cut, and else the arguments.
    pub arrival: Result<Box<State>, Vec<Term>>,
}

#[derive(Default)]
pub(super) struct Node {
    pub shape: Option<State>,
    pub parameters: Vec<Term>,
    changes: usize,
    /// What a call of a recursive procedure adds to the premises, and that call as an edge.
    pub summary: Option<Application>,
    pub edges: Vec<Edge>,
}

#[derive(Default)]
pub(super) struct Translation {
    pub nodes: OrderedMap<Point, Node>,
    pending: OrderedSet<usize>,
    /// The heads of the loops that are not unrolled.
    pub loops: Set<Site>,
    /// Set when a loop has turned out not to unroll, so that the translation must start again.
    pub is_stale: bool,
    edges: Vec<Edge>,
    /// The executor's steps when the current sweep began.
    first_step: u64,
}

pub(super) fn halted(halt: Halt) -> Stopped {
    match halt {
        Halt::Stopped(stopped) => stopped,
        Halt::Over => Stopped::Declined("two states of a loop cannot be joined".into()),
    }
}

/// The registers that a procedure's behaviour depends on, and the globals that it changes.
pub(super) fn interface(question: &Question, procedure: u32) -> (Vec<Operand>, Vec<Operand>) {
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
    /// A translation that does not try to unroll `loops`.
    pub fn new(loops: Set<Site>) -> Self {
        Self { loops, ..Self::default() }
    }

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
    pub fn fit(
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
    pub fn explore(&mut self, executor: &mut Executor<'_>) -> Result<(), Stopped> {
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
