//! Local model checking: a node is evaluated in a marking only when its user asks, by a depth-first
//! search that remembers all it settles.
//!
//! One hard question must not hide an easy answer, so every search has an allowance of work and may
//! end without a verdict. Attempts grow, and each draws how much the inner searches get.

use super::{Envelope, envelopes, explain, translate};
use crate::agenda::{Item, Kind};
use crate::indexed::Indexed;
use crate::markings::{Markings, State};
use crate::monitor::Monitor;
use crate::reduce::Reduced;
use crate::turn::{Job, Turn};
use fastrand::Rng;
use quod_base::{Budget, Stopped};
use quod_model::net::{Condition, Tokens};
use quod_model::{Ctl, CtlNode};
use std::sync::Arc;

/// What is known of a node in a state. From `ON_STACK` on, it is a position on the node's stack.
const UNSEEN: u32 = 0;
const FALSE: u32 = 1;
const TRUE: u32 = 2;
/// The present search has been there and learnt nothing.
const PASSED: u32 = 3;
const ON_STACK: u32 = 4;

/// The powers of a search's allowance that the searches inside it may get.
const EXPONENTS: [f64; 6] = [0.0, 0.35, 0.5, 0.7, 0.85, 1.0];

struct Frame {
    state: State,
    /// The transition that led here, and where this state's untried ones start in the list.
    via: Option<usize>,
    untried: usize,
}

/// One search for `EU` or `EG`. For `EU` the stack also holds states that have been left and can
/// reach one that has not (Gabow, 2000), so that a success settles all of it.
#[derive(Default)]
struct Descent {
    frames: Vec<Frame>,
    untried: Vec<usize>,
    stack: Vec<State>,
    roots: Vec<u32>,
    passed: Vec<State>,
    /// Whether an operand was left undecided, so that no failure is certain.
    has_gaps: bool,
}

struct Checker {
    net: Arc<Reduced>,
    formula: Ctl<Condition>,
    envelopes: Vec<Envelope>,
    guides: Vec<Option<Monitor>>,
    markings: Markings,
    /// That of the state under evaluation.
    marking: Vec<Tokens>,
    cells: Vec<Vec<u32>>,
    /// For each conjunction, the last state and attempt in which it was evaluated, and the result.
    latest: Vec<((State, u64), Option<bool>)>,
    work: u64,
    next_poll: u64,
    budget: Budget,
    stopped: Option<Stopped>,
    random: Rng,
    attempt: u64,
    exponent: f64,
}

impl Checker {
    fn new(net: Arc<Reduced>, formula: &Ctl<Condition>, seed: u64) -> Self {
        let (formula, marking) = (translate(formula, &net), net.indexed.net.initial.clone());
        Self {
            envelopes: envelopes(&formula),
            guides: formula.nodes.iter().map(|_| None).collect(),
            markings: Markings::new(&marking),
            marking,
            cells: vec![Vec::new(); formula.nodes.len()],
            latest: vec![((0, u64::MAX), None); formula.nodes.len()],
            work: 0,
            next_poll: 0,
            budget: Budget::unlimited(),
            stopped: None,
            random: Rng::with_seed(seed),
            attempt: 0,
            exponent: 0.0,
            formula,
            net,
        }
    }

    fn cell(&self, node: usize, state: State) -> u32 {
        self.cells[node].get(state as usize).copied().unwrap_or(UNSEEN)
    }

    fn set(&mut self, node: usize, state: State, value: u32) {
        let cells = &mut self.cells[node];
        cells.resize(cells.len().max(state as usize + 1), UNSEEN);
        cells[state as usize] = value;
    }

    fn may_go_on(&mut self, end: u64) -> bool {
        self.work += 1;
        if self.work >= self.next_poll {
            self.next_poll = self.work + 64;
            self.stopped = self.stopped.take().or(self.budget.poll().err());
        }
        self.work <= end && self.stopped.is_none()
    }

    /// Moves to a successor.
    fn fire(&mut self, net: &Indexed, from: State, transition: usize) -> Option<State> {
        let fired = net.fire(transition, &mut self.marking);
        let next = fired
            .and_then(|()| self.markings.insert(from, &net.effects[transition], &self.marking));
        next.map_err(|stopped| self.stopped = Some(stopped)).ok().map(|(state, _)| state)
    }

    /// The truth of `node` in `state`, whose marking is the present one, if `allowance` suffices.
    fn evaluate(
        &mut self,
        net: &Indexed,
        node: usize,
        state: State,
        allowance: u64,
    ) -> Option<bool> {
        match self.formula.nodes[node] {
            CtlNode::Atom(ref atom) => return Some(atom.holds(&self.marking)),
            CtlNode::Not(one) => {
                return self.evaluate(net, one, state, allowance).map(|truth| !truth);
            }
            _ if let known @ (FALSE | TRUE) = self.cell(node, state) => return Some(known == TRUE),
            _ if !self.envelopes[node].necessary.holds(&self.marking) => return Some(false),
            _ if self.envelopes[node].sufficient.holds(&self.marking) => return Some(true),
            _ if allowance == 0 || self.stopped.is_some() => return None,
            _ if self.latest[node].0 == (state, self.attempt) => return self.latest[node].1,
            _ => {}
        }
        let truth = match self.formula.nodes[node] {
            CtlNode::And(left, right) => {
                let (one, other) = if self.random.bool() { (left, right) } else { (right, left) };
                match self.evaluate(net, one, state, allowance) {
                    Some(false) => Some(false),
                    first => self
                        .evaluate(net, other, state, allowance)
                        .filter(|&truth| !truth || first.is_some()),
                }
            }
            CtlNode::ExistsNext(one) => self.next(net, one, state, allowance),
            _ => self.search(net, node, state, allowance),
        };
        self.latest[node] = ((state, self.attempt), truth);
        truth.inspect(|&truth| self.set(node, state, FALSE + u32::from(truth)))
    }

    fn next(
        &mut self,
        net: &Indexed,
        operand: usize,
        state: State,
        allowance: u64,
    ) -> Option<bool> {
        let mut enabled: Vec<usize> = net.enabled(&self.marking).collect();
        self.random.shuffle(&mut enabled);
        let share = (allowance / enabled.len().max(1) as u64).max(self.inner(allowance)).max(1);
        let mut result = Some(false);
        for allowance in [0, share] {
            result = Some(false);
            for &transition in &enabled {
                self.may_go_on(u64::MAX).then_some(())?;
                let next = self.fire(net, state, transition)?;
                let truth = self.evaluate(net, operand, next, allowance);
                net.undo(transition, &mut self.marking);
                match truth {
                    Some(true) => return truth,
                    Some(false) => {}
                    None => result = None,
                }
            }
            if result.is_some() {
                break;
            }
        }
        result
    }

    fn inner(&self, allowance: u64) -> u64 {
        if self.exponent == 0.0 { 0 } else { (allowance as f64).powf(self.exponent) as u64 }
    }

    fn search(&mut self, net: &Indexed, node: usize, start: State, allowance: u64) -> Option<bool> {
        let (end, inner) = (self.work.saturating_add(allowance), self.inner(allowance));
        let (mut descent, is_guided) = (Descent::default(), self.random.u8(..3) > 0);
        let mut found = self.enter(net, node, (start, None), &mut descent, inner, is_guided);
        while !found && let Some(frame) = descent.frames.last() {
            if !self.may_go_on(end) {
                break;
            } else if descent.untried.len() == frame.untried {
                self.leave(net, node, &mut descent);
                continue;
            }
            let (state, transition) = (frame.state, descent.untried.pop().expect("one is untried"));
            let Some(next) = self.fire(net, state, transition) else { break };
            let depth = descent.frames.len();
            match self.cell(node, next) {
                UNSEEN => {
                    found = self.enter(
                        net,
                        node,
                        (next, Some(transition)),
                        &mut descent,
                        inner,
                        is_guided,
                    )
                }
                TRUE => found = true,
                FALSE | PASSED => {}
                position => while descent.roots.pop_if(|root| *root > position).is_some() {},
            }
            if descent.frames.len() == depth {
                net.undo(transition, &mut self.marking);
            }
        }
        let is_complete = descent.frames.is_empty() && !descent.has_gaps && self.stopped.is_none();
        descent.passed.iter().for_each(|&state| self.set(node, state, UNSEEN));
        descent
            .stack
            .iter()
            .for_each(|&state| self.set(node, state, if found { TRUE } else { UNSEEN }));
        self.markings.load(start, &mut self.marking);
        (found || is_complete).then_some(found)
    }

    /// Looks at a new state, and opens a frame if paths go on from it. Whether `node` holds there.
    fn enter(
        &mut self,
        net: &Indexed,
        node: usize,
        (state, via): (State, Option<usize>),
        descent: &mut Descent,
        allowance: u64,
        is_guided: bool,
    ) -> bool {
        let (kept, goal) = match self.formula.nodes[node] {
            CtlNode::ExistsUntil(left, right) => (left, Some(right)),
            CtlNode::ExistsAlways(one) => (one, None),
            _ => unreachable!("a node that needs a search"),
        };
        let arrived = goal.map_or(Some(false), |goal| self.evaluate(net, goal, state, allowance));
        if arrived == Some(true) {
            self.set(node, state, TRUE);
            return true;
        }
        let goes_on = self.evaluate(net, kept, state, allowance);
        descent.has_gaps |= arrived.is_none() || goes_on.is_none();
        if goes_on != Some(true) {
            let is_certain = arrived.is_some() && goes_on.is_some();
            self.set(node, state, if is_certain { FALSE } else { PASSED });
            descent.passed.extend((!is_certain).then_some(state));
            return false;
        }
        let (position, first) = (ON_STACK + descent.stack.len() as u32, descent.untried.len());
        self.set(node, state, position);
        descent.stack.push(state);
        descent.roots.push(position);
        descent.frames.push(Frame { state, via, untried: first });
        descent.untried.extend(net.enabled(&self.marking));
        let untried = &mut descent.untried[first..];
        self.random.shuffle(untried);
        if goal.is_none() && self.closes_a_path(net, node, state, untried) {
            return true;
        } else if is_guided && untried.len() > 1 {
            let guide = self.guides[node]
                .get_or_insert_with(|| Monitor::new(net, [&self.envelopes[node].hint]));
            guide.load(&self.marking);
            let here = guide.distance(guide.goals[0]);
            untried.sort_by_cached_key(|&transition| {
                guide.fire(transition, 1);
                let is_seen = !guide.changes[transition].is_empty();
                let distance = if is_seen { guide.distance(guide.goals[0]) } else { here };
                guide.fire(transition, -1);
                std::cmp::Reverse(distance)
            });
        }
        false
    }

    /// Whether a path for `EG` can end here, or return to the stack, or join one that is known.
    fn closes_a_path(
        &mut self,
        net: &Indexed,
        node: usize,
        state: State,
        enabled: &[usize],
    ) -> bool {
        enabled.is_empty()
            || enabled.iter().any(|&transition| {
                if let Err(stopped) = net.fire(transition, &mut self.marking) {
                    self.stopped = Some(stopped);
                    self.markings.load(state, &mut self.marking);
                    return false;
                }
                let next = self.markings.find(state, &net.effects[transition], &self.marking);
                net.undo(transition, &mut self.marking);
                next.is_some_and(|next| matches!(self.cell(node, next), TRUE | ON_STACK..))
            })
    }

    fn leave(&mut self, net: &Indexed, node: usize, descent: &mut Descent) {
        let frame = descent.frames.pop().expect("a frame");
        frame.via.into_iter().for_each(|transition| net.undo(transition, &mut self.marking));
        let position = self.cell(node, frame.state);
        if descent.roots.pop_if(|root| *root == position).is_some() {
            for state in descent.stack.drain((position - ON_STACK) as usize..) {
                self.set(node, state, if descent.has_gaps { PASSED } else { FALSE });
                descent.passed.extend(descent.has_gaps.then_some(state));
            }
        }
    }
}

/// The search for one formula.
pub struct Exploring {
    item: Arc<Item>,
    checker: Option<Checker>,
    /// For each exponent, the next allowance and the work so far.
    attempts: [(u64, u64); EXPONENTS.len()],
}

impl Exploring {
    pub fn new(item: Arc<Item>) -> Self {
        Self { item, checker: None, attempts: [(16, 0); EXPONENTS.len()] }
    }
}

impl Job for Exploring {
    fn run(&mut self, turn: &Turn<'_>) -> Result<(), Stopped> {
        let Kind::Branching(formula) = &self.item.kind else { return Ok(()) };
        let checker = self.checker.get_or_insert_with(|| {
            Checker::new(turn.own_net(&self.item), formula, turn.stage.seed)
        });
        let (net, root) = (checker.net.clone(), formula.root());
        let truth = loop {
            turn.budget.poll()?;
            let kinds = self.attempts.iter_mut().zip(EXPONENTS);
            let ((allowance, spent), exponent) =
                kinds.min_by_key(|(attempt, _)| attempt.1).expect("exponents");
            (checker.budget, checker.exponent) = (turn.whole.clone(), exponent);
            checker.attempt += 1;
            checker.markings.load(0, &mut checker.marking);
            let before = checker.work;
            let truth = checker.evaluate(&net.indexed, root, 0, *allowance);
            checker.stopped.take().map_or(Ok(()), Err)?;
            // An attempt that cannot use its allowance has nothing to gain from another turn.
            *spent = spent.saturating_add((checker.work - before).max(*allowance));
            *allowance = allowance.saturating_add(*allowance / 2);
            if let Some(truth) = truth {
                break truth;
            }
        };
        let everything: Vec<(usize, Tokens)> =
            (0..checker.marking.len()).map(|place| (place, 0)).collect();
        let known = |node: usize, marking: &[Tokens]| {
            let state = checker.markings.find(0, &everything, marking)?;
            checker.cells[node]
                .get(state as usize)
                .filter(|&&cell| cell != UNSEEN)
                .map(|&cell| cell == TRUE)
        };
        let run = explain(&checker.formula, truth, &net.indexed, known);
        turn.decided(&self.item, &net, truth, run, &["explicit search"]);
        Ok(())
    }

    fn bytes(&self) -> usize {
        let cells =
            |checker: &Checker| checker.cells.iter().map(|cells| 4 * cells.len()).sum::<usize>();
        self.checker.as_ref().map_or(0, |checker| checker.markings.bytes() + cells(checker))
    }
}
