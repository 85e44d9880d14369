//! IC3 on circuits (Bradley, "SAT-Based Model Checking without Unrolling"; Eén, Mishchenko and
//! Brayton, "Efficient Implementation of Property Directed Reachability").
//!
//! Frame `i` over-approximates the states that are reachable in `i` steps. States that lead to a bad
//! one are blocked frame by frame, and the lemmas that block them are pushed upwards, until two
//! frames are equal or a chain of such states reaches an initial one.

mod frames;
mod generalize;
mod localise;
mod obligations;
mod queries;
mod transition;

use frames::Frames;
use generalize::Effort;
use localise::Finding;
use obligations::{Obligation, Obligations};
use queries::Ask;
use quod_base::Stopped;
use quod_model::{Circuit, CircuitInvariant, CircuitTrace, Context, Engine, Outcome};
use quod_sat::{ConeSolver, Query};
use std::rc::Rc;
use transition::{Role, Transition};

/// Bit-level IC3. Each variant solves circuits that the others miss.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ic3 {
    /// Works on counterexamples to generalisation from the start, not only where it proves hard.
    pub eager: bool,
    /// Lets lemmas mention gates as well as latches (Dureja, Gurfinkel, Ivrii and Vizel, "IC3 with
    /// Internal Signals").
    pub signals: bool,
    /// Works on an abstraction that has only the latches and constraints which counterexamples
    /// have called for.
    pub localise: bool,
}

/// A search that can go on after a counterexample.
pub(crate) struct Search<'a> {
    options: Ic3,
    circuit: &'a Circuit,
    pub context: &'a mut Context,
    transition: Transition,
    frames: Frames,
    obligations: Obligations,
    /// Knows the circuit and nothing else; it widens states to cubes.
    lifter: ConeSolver,
    /// How much each variable has lately appeared in lemmas.
    activity: Vec<f64>,
    increment: f64,
}

impl Engine<Circuit> for Ic3 {
    fn run(
        &mut self,
        circuit: &Circuit,
        context: &mut Context,
    ) -> Result<Outcome<Circuit>, Stopped> {
        self.start(circuit, context)?.run()
    }
}

impl Ic3 {
    /// A search that has not asked anything yet. The circuit's watched signals are *flags*: latches
    /// that only the bad signal and other flags read, and never negated.
    pub(crate) fn start<'a>(
        self,
        circuit: &'a Circuit,
        context: &'a mut Context,
    ) -> Result<Search<'a>, Stopped> {
        // A signal over hidden latches would have no next value.
        let options = Self { signals: self.signals && !self.localise, ..self };
        let mut transition = Transition::new(circuit, options.signals, &context.budget)?;
        if options.localise {
            transition.hide_all();
        }
        Ok(Search {
            options,
            circuit,
            context,
            frames: Frames::new(&transition),
            obligations: Obligations::default(),
            lifter: ConeSolver::new(transition.definitions.clone()),
            activity: vec![0.0; transition.origin.len()],
            increment: 1.0,
            transition,
        })
    }
}

impl Search<'_> {
    /// Lets the flag of this number, which has been set in all initial states, start unset. Every
    /// lemma stays true, since fewer flags lead into no cube that more flags do not lead into.
    pub fn lower(&mut self, flag: usize) {
        self.transition.lower(flag);
        self.frames.forget_initial();
    }

    /// Goes on until there is a proof or another counterexample.
    pub fn run(&mut self) -> Result<Outcome<Circuit>, Stopped> {
        loop {
            while let Some(start) = self.block_bad_states()? {
                if let Some(run) = self.confirm(&start)? {
                    return Ok(Outcome::Violated(run));
                }
            }
            self.frames.extend();
            if let Some(level) = self.push_lemmas()? {
                let origin = &self.transition.origin;
                let clauses = self
                    .frames
                    .from(level)
                    .map(|cube| cube.iter().map(|literal| !literal.through(origin)).collect());
                let mut clauses: Vec<Vec<_>> = clauses.collect();
                clauses.sort_by_key(Vec::len);
                return Ok(Outcome::Holds(CircuitInvariant { clauses, ..Default::default() }));
            }
            self.context.progress(format_args!(
                "frame {}, {} lemmas",
                self.frames.top(),
                self.frames.from(0).count()
            ));
        }
    }

    /// Clears the top frame of bad states, or gives an obligation that has an initial state.
    fn block_bad_states(&mut self) -> Result<Option<Rc<Obligation>>, Stopped> {
        let (top, bad) = (self.frames.top(), [self.transition.bad]);
        loop {
            self.context.budget.poll()?;
            let Some((level, obligation)) = self.obligations.pop(top) else {
                if self.frames.solver(top, &self.transition).solve(
                    &bad,
                    Query::default(),
                    &self.context.budget,
                )? == Some(false)
                {
                    return Ok(None);
                }
                let states = self.lift(&bad, top)?;
                self.obligations.push(top, Obligation::new(states, None));
                continue;
            };
            if self.transition.meets_initial(&obligation.cube) {
                return Ok(Some(obligation));
            }
            if let Some((blocked_at, _)) = self.frames.subsuming(&obligation.cube, level..=top) {
                self.obligations.raise(level, blocked_at, obligation);
                continue;
            }
            obligation.visits.update(|visits| visits + 1.0);
            if self.is_blocked(&obligation.cube, level, Ask::default())? {
                let effort = Effort::for_difficulty(obligation.difficulty(), self.options.eager);
                let blocked_at = self.learn(&obligation.cube, level, effort)?;
                self.obligations.raise(level, blocked_at, obligation);
            } else {
                let states = self.predecessor(&obligation.cube, level)?;
                self.obligations.push(level - 1, Obligation::new(states, Some(obligation.clone())));
                self.obligations.push(level, obligation);
            }
        }
    }

    /// Moves each lemma up as far as it holds. Gives the level of a frame that is inductive.
    fn push_lemmas(&mut self) -> Result<Option<usize>, Stopped> {
        for level in 1..self.frames.top() {
            self.frames.revise_obstacles(level);
            let lemmas = self.frames.lemmas(level);
            lemmas.sort_by_key(|lemma| lemma.cube.len());
            let candidates: Vec<_> = lemmas
                .iter()
                .filter(|lemma| lemma.obstacle.is_none())
                .map(|lemma| lemma.cube.clone())
                .collect();
            for cube in candidates {
                let Some(position) = self
                    .frames
                    .lemmas(level)
                    .iter()
                    .position(|lemma| Rc::ptr_eq(&lemma.cube, &cube))
                else {
                    continue;
                };
                if self.is_blocked(&cube, level + 1, Ask::default())? {
                    let core = self.core(&cube, level + 1);
                    self.frames.add(core.into(), level + 1);
                } else {
                    self.frames.note_obstacle(level, position, &self.transition);
                }
            }
            if self.frames.lemmas(level).is_empty() {
                return Ok(Some(level));
            }
        }
        Ok(None)
    }

    /// The run that starts in `start`. If it is not a real one, the abstraction is refined instead.
    fn confirm(&mut self, start: &Obligation) -> Result<Option<CircuitTrace>, Stopped> {
        let roles = &self.transition.roles;
        let mut run = CircuitTrace::default();
        let resets = &self.transition.resets;
        run.initial.extend(resets.iter().map(|&reset| reset == Some(true)));
        for literal in start.cube.iter() {
            if let Role::Latch(position) = roles[literal.variable()] {
                run.initial[position as usize] = !literal.is_negated();
            }
        }
        for obligation in start.path() {
            let mut inputs = vec![false; self.circuit.inputs.len()];
            for literal in &obligation.inputs {
                if let Role::Input(position) = roles[literal.variable()] {
                    inputs[position as usize] = true;
                }
            }
            run.inputs.push(inputs);
        }
        let hidden = self.transition.hidden();
        if hidden.latches.is_empty() && hidden.constraints.is_empty() {
            return Ok(Some(run));
        }
        let budget = &self.context.budget;
        let needed = match localise::examine(self.circuit, resets, &hidden, &run, budget)? {
            Finding::Real(run) => return Ok(Some(run)),
            Finding::Needs(parts) => parts,
        };
        self.frames.constrain(self.transition.reveal(&needed));
        self.obligations = Obligations::default();
        // With most latches back, this search only repeats that of plain IC3.
        let still_hidden = hidden.latches.len() - needed.latches.len();
        let still_hidden = still_hidden as f64 / self.circuit.latches.len().max(1) as f64;
        self.context.promise((still_hidden / 0.75).clamp(0.2, 1.0));
        Ok(None)
    }
}
