//! Symbolic execution, one path at a time. A path ends when it comes to the head of a loop in a state
//! that has been seen there, so a program with finitely many such states is proved.

use crate::fingerprint::fingerprint;
use crate::symbolic::{Executor, Halt, History, Knowledge, Next, State};
use crate::widen::Widening;
use quod_base::{Map, Stopped, components};
use quod_code::{Machine, Question, Run};
use quod_model::{Context, Engine, Outcome};
use std::collections::VecDeque;

/// With more paths than this waiting, the search turns from breadth to depth.
const MOST_WAITING: usize = 60_000;
/// A fingerprint that takes less work than this is always worth it.
const CHEAP: u64 = 3000;
/// The steps after which a path that does not fork lets the others have a turn.
const TURN: u64 = 1 << 18;

/// Follows paths.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paths {
    /// Keeps only a range for each variable that takes many values. That can prove, but not refute.
    pub widens: bool,
}

struct Path {
    state: State,
    /// The newest state with a fingerprint, as a position in [`Search::nodes`].
    node: Option<usize>,
    /// The guard when the path last waited, and when it last had a fingerprint.
    waited: usize,
    printed: usize,
    /// The steps since the last fingerprint, and what that cost.
    steps: u64,
    cost: u64,
    rounds: u64,
}

struct Node {
    parent: Option<usize>,
    history: History,
    successors: Vec<usize>,
}

struct Search<'a> {
    executor: Executor<'a>,
    seen: Map<u128, usize>,
    nodes: Vec<Node>,
    waiting: VecDeque<Path>,
    /// Why there will be no proof.
    gap: Option<&'static str>,
    /// Whether some path has come back to a state.
    has_loops: bool,
    widening: Option<Widening>,
}

impl Engine<Question> for Paths {
    fn run(
        &mut self,
        question: &Question,
        context: &mut Context,
    ) -> Result<Outcome<Question>, Stopped> {
        let mut executor =
            Executor::new(question, &mut context.terms, &context.budget, crate::Encoding::Bits);
        executor.knowledge = Some(Knowledge::default());
        let first = Path {
            state: executor.start(),
            node: None,
            waited: 0,
            printed: usize::MAX,
            steps: 0,
            cost: 0,
            rounds: 0,
        };
        let mut search = Search {
            executor,
            seen: Map::default(),
            nodes: Vec::new(),
            waiting: [first].into(),
            gap: None,
            has_loops: false,
            widening: self.widens.then(|| Widening::new(&question.code)),
        };
        while let Some(path) = search.waiting.pop_front() {
            if let Some(run) = search.follow(path)? {
                return Ok(Outcome::Violated(run));
            }
            if let Some(reason) = search.gap.filter(|_| self.widens) {
                return Ok(Outcome::Unknown(reason.into()));
            }
            context.listener.progress(format_args!(
                "{} states, {} paths waiting",
                search.seen.len(),
                search.waiting.len()
            ));
        }
        let successors = |node: usize| search.nodes[node].successors.iter().copied();
        let is_cycle = |group: &Vec<usize>| {
            group.len() > 1 || successors(group[0]).any(|next| next == group[0])
        };
        if question.termination && components(search.nodes.len(), successors).iter().any(is_cycle) {
            search.gap = Some("some states repeat, but no run was found that does");
        }
        let (executor, ends) = (&search.executor, search.has_loops);
        Ok(match search.gap {
            Some(reason) => Outcome::Unknown(reason.into()),
            None => Outcome::Holds(crate::exhausted(
                executor.trusted("the search of all paths"),
                ends || !executor.exits.is_empty(),
            )),
        })
    }
}

impl Search<'_> {
    /// Follows a path until it ends or has to wait.
    fn follow(&mut self, mut path: Path) -> Result<Option<Run>, Stopped> {
        let started = self.executor.steps;
        loop {
            let before = self.executor.steps;
            let next = self.executor.run(&mut path.state)?;
            path.steps += self.executor.steps - before;
            let (mut is_over, mut may_wait) = (false, false);
            match next {
                Next::Jumped { .. } => {}
                Next::Forked(other) => self.waiting.push_front(Path { state: *other, ..path }),
                Next::Call(callee) => {
                    may_wait = self.executor.enter(&mut path.state)
                        && self.executor.question.flow.effects[callee as usize].recursive
                }
                Next::Return => self.executor.leave(&mut path.state),
                Next::Ended | Next::Shared => is_over = true,
                Next::Round if let Some(widening) = &mut self.widening => {
                    for state in widening.apply(&mut self.executor, path.state) {
                        let mut part = Path { state, printed: usize::MAX, cost: 0, ..path };
                        match self.revisit(&mut part) {
                            Ok(None) => self.waiting.push_back(part),
                            Err(Halt::Stopped(stopped)) => return Err(stopped),
                            Ok(Some(_)) | Err(Halt::Over) => {}
                        }
                    }
                    self.gap = self.gap.or(self
                        .executor
                        .failures
                        .first()
                        .map(|_| "a heap object may be lost"));
                    return Ok(None);
                }
                Next::Round => match self.revisit(&mut path) {
                    Ok(None) => may_wait = true,
                    Ok(Some(run)) => return Ok(Some(run)),
                    Err(Halt::Over) => is_over = true,
                    Err(Halt::Stopped(stopped)) => return Err(stopped),
                },
            }
            while let Some(failure) = self.executor.failures.pop() {
                let run = (failure.refutes && self.widening.is_none())
                    .then(|| self.executor.model(failure.condition))
                    .transpose()?
                    .flatten();
                match run.map(|mut model| self.executor.recorded(failure.history, &mut model)) {
                    Some(run)
                        if run
                            .replay(self.executor.question, &self.executor.budget)?
                            .refutes(self.executor.question) =>
                    {
                        return Ok(Some(run));
                    }
                    _ => {
                        self.gap = Some("a path seems to go wrong, but no run was found that does")
                    }
                }
            }
            if is_over {
                self.executor.exits.truncate(1);
                return Ok(None);
            }
            let is_due = path.waited != path.state.guard.link && self.waiting.len() < MOST_WAITING
                || self.executor.steps - started > TURN;
            if may_wait && is_due && !self.waiting.is_empty() {
                path.waited = path.state.guard.link;
                self.waiting.push_back(path);
                return Ok(None);
            }
        }
    }

    /// At the head of a loop: ends the path if its state is old. Gives a run that repeats for ever, if
    /// that is what the question looks for.
    fn revisit(&mut self, path: &mut Path) -> Result<Option<Run>, Halt> {
        path.rounds += 1;
        let is_new = path.printed != path.state.guard.link
            && (path.cost < CHEAP || path.steps > 4 * path.cost);
        if !is_new && !path.rounds.is_power_of_two() && path.steps < 64 * path.cost.max(16) {
            return Ok(None);
        }
        self.executor.check_heap(&mut path.state, false)?;
        let (print, cost) = fingerprint(&mut self.executor, &mut path.state);
        (path.printed, path.steps, path.cost) = (path.state.guard.link, 0, cost);
        let fresh = self.seen.len();
        let (node, termination) =
            (*self.seen.entry(print).or_insert(fresh), self.executor.question.termination);
        if termination {
            self.nodes.extend((node == fresh).then(|| Node {
                parent: path.node,
                history: path.state.history,
                successors: Vec::new(),
            }));
            path.node.into_iter().for_each(|before| self.nodes[before].successors.push(node));
        }
        if node == fresh {
            path.node = Some(node);
            return Ok(None);
        }
        self.has_loops = true;
        let mut ancestors = std::iter::successors(path.node.filter(|_| termination), |&later| {
            self.nodes[later].parent
        });
        if ancestors.any(|ancestor| ancestor == node)
            && let Some(mut model) =
                self.executor.model(self.executor.formula(&path.state.guard))?
        {
            let cycle = self.executor.recorded(self.nodes[node].history, &mut model).choices.len();
            let run = Run {
                cycle: Some(cycle),
                ..self.executor.recorded(path.state.history, &mut model)
            };
            let (question, mut fuel) =
                (self.executor.question, 8 * self.executor.steps.min(1 << 20) + (1 << 12));
            if Machine::new(question)
                .run(&mut run.oracle(), &mut fuel)
                .is_some_and(|end| end.refutes(question))
            {
                return Ok(Some(run));
            }
        }
        Err(Halt::Over)
    }
}
