//! Deciding claims one after the other on one machine, whose sets of states they share.

use super::ctl::{Labelling, Universe};
use super::machine::Machine;
use super::partition::Direction;
use super::path::Path;
use quod_base::Stopped;
use quod_dd::bdd::Bdd;
use quod_model::{Context, Ctl, Paths, Survey, System, Trace};
use quod_term::Term;

/// A run that explains why a formula is false, and what the run itself cannot show.
pub(super) type Failure = (Trace, Option<String>);

pub(super) struct Checker {
    pub machine: Machine,
    direction: Direction,
    /// The states that the forward search has found so far.
    reached: Bdd,
    /// All states that can matter, once they are known.
    states: Option<Bdd>,
    fair: Option<Bdd>,
    dead: Option<Bdd>,
}

impl Checker {
    pub fn new(
        system: System,
        roots: &[Term],
        direction: Direction,
        context: &mut Context,
    ) -> Result<Self, Stopped> {
        let machine = Machine::new(system, roots, context)?;
        let reached = machine.initial.clone();
        Ok(Self { machine, direction, reached, states: None, fair: None, dead: None })
    }

    /// Searches forwards until it meets `enough`, and says whether it has.
    fn advance(&mut self, enough: &Bdd) -> Result<bool, Stopped> {
        if self.states.is_none() {
            self.reached =
                self.machine.closure(&self.reached, &true.into(), enough, Direction::Forward)?;
        }
        let has_met = !self.machine.and(&self.reached, enough)?.is_false();
        if !has_met && self.states.is_none() {
            let legal = self.machine.can_meet(&true.into())?;
            self.states = Some(self.machine.and(&self.reached, &legal)?);
            self.machine.confine(&self.reached)?;
        }
        Ok(has_met)
    }

    fn states(&mut self) -> Result<Bdd, Stopped> {
        if self.direction == Direction::Forward {
            self.advance(&false.into())?;
        } else if self.states.is_none() {
            let legal = [self.machine.legal_states()?, self.machine.can_meet(&true.into())?];
            self.states = Some(self.machine.encoding.manager.all(legal)?);
        }
        Ok(self.states.clone().expect("just computed"))
    }

    /// Does the work that every CTL formula needs.
    pub fn prepare(&mut self) -> Result<(), Stopped> {
        self.states().map(drop)
    }

    /// The states that start a fair infinite path.
    fn fair(&mut self) -> Result<Bdd, Stopped> {
        if self.fair.is_none() {
            let states = self.states()?;
            self.fair = Some(self.machine.for_ever(&states)?);
        }
        Ok(self.fair.clone().expect("just computed"))
    }

    /// The states without a successor.
    fn dead(&mut self) -> Result<Bdd, Stopped> {
        if self.dead.is_none() {
            let states = self.states()?;
            let live = self.machine.before(&states, &states)?;
            self.dead = Some(self.machine.and(&states, &live.not())?);
        }
        Ok(self.dead.clone().expect("just computed"))
    }

    /// The states in which a moment can meet `condition`, if a run gets to one.
    pub fn reaches(&mut self, condition: Term, context: &Context) -> Result<Option<Bdd>, Stopped> {
        let condition = self.machine.encoding.formula(&context.terms, condition)?;
        let mut goal = self.machine.can_meet(&condition)?;
        let is_met = if self.direction == Direction::Forward {
            self.advance(&goal)?
        } else {
            let (states, initial) = (self.states()?, self.machine.initial.clone());
            goal = self.machine.and(&goal, &states)?;
            let doomed = self.machine.closure(&goal, &states, &initial, Direction::Backward)?;
            !self.machine.and(&doomed, &initial)?.is_false()
        };
        Ok(is_met.then_some(goal))
    }

    /// A shortest run to a moment that meets `condition`, which those in `goal` can.
    pub fn run_to(
        &mut self,
        goal: &Bdd,
        condition: Term,
        context: &mut Context,
    ) -> Result<Trace, Stopped> {
        let way = if self.direction == Direction::Forward { true.into() } else { self.states()? };
        let initial = self.machine.initial.clone();
        let mut path = Path::new(&mut self.machine, initial, self.direction);
        path.walk(&way, goal)?;
        path.run(condition, context)
    }

    /// All reachable states as an inductive invariant, if they are known and have at most `size` nodes.
    pub fn invariant(&self, size: usize, context: &mut Context) -> Option<Term> {
        let is_known = self.direction == Direction::Forward && self.states.is_some();
        (is_known && self.machine.encoding.manager.size(&self.reached) <= size)
            .then(|| self.machine.invariant(&mut context.terms, &self.reached))
    }

    /// A fair lasso, if there is one.
    pub fn lasso(&mut self, context: &mut Context) -> Result<Option<Trace>, Stopped> {
        let (fair, initial) = (self.fair()?, self.machine.initial.clone());
        let mut path = Path::new(&mut self.machine, initial, self.direction);
        if !path.narrow(&fair)? {
            return Ok(None);
        }
        path.circle(&fair)?;
        path.run(Term::TRUE, context).map(Some)
    }

    /// Why `formula` is false, if it is. With `whole`, a finite explanation goes on to a fair loop.
    pub fn refute(
        &mut self,
        formula: &Ctl,
        whole: bool,
        context: &mut Context,
    ) -> Result<Option<Failure>, Stopped> {
        let (states, ends) = match formula.paths {
            Paths::Infinite => (self.fair()?, false.into()),
            Paths::Maximal if self.machine.fairness.is_empty() => (self.states()?, self.dead()?),
            Paths::Maximal => {
                let (all, fair, dead) = (self.states()?, self.fair()?, self.dead()?);
                let ending = self.machine.until(&all, &dead)?;
                (self.machine.or(&fair, &ending)?, dead)
            }
        };
        let is_reachable = self.direction == Direction::Forward;
        let mut labelling =
            Labelling::new(formula, Universe { states: states.clone(), ends, is_reachable });
        let Some((node, starts)) = labelling.failure(&mut self.machine, &context.terms)? else {
            return Ok(None);
        };
        let mut path = Path::new(&mut self.machine, starts, self.direction);
        let mut note = labelling.explain(&mut path, &context.terms, node)?;
        if whole && !path.is_closed() {
            note = Some(super::fails_by(path.steps()));
            path.circle(&states)?;
        }
        Ok(Some((path.run(Term::TRUE, context)?, note)))
    }

    /// Looks for dead ends, and for a fair path.
    pub fn survey(&mut self) -> Result<Option<Survey>, Stopped> {
        if self.direction == Direction::Backward {
            return Ok(None);
        }
        Ok(Some(Survey {
            dead_end: !self.dead()?.is_false(),
            no_fair_path: self.fair()?.is_false(),
        }))
    }
}
