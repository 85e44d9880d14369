//! Building one path through sets of states, and finding the choices that make it a run.

use super::machine::Machine;
use super::partition::Direction;
use quod_base::{Map, Stopped};
use quod_dd::bdd::Bdd;
use quod_model::{Context, Relation, Step, Trace};
use quod_term::{Term, Value};

/// After this many loops that did not close, the next attempt starts as far on as possible.
const PATIENCE: usize = 4;

pub(super) struct Path<'a> {
    pub machine: &'a mut Machine,
    /// Sets of one state each.
    states: Vec<Bdd>,
    /// Where the path may start, as long as it has no state.
    starts: Bdd,
    /// What the inputs of some moments must meet.
    conditions: Map<usize, Term>,
    loop_start: Option<usize>,
    /// How ways to a goal are searched for.
    direction: Direction,
}

fn lost() -> Stopped {
    Stopped::Failed("a path that must exist was not found; this is a bug in quod".into())
}

impl<'a> Path<'a> {
    pub fn new(machine: &'a mut Machine, starts: Bdd, direction: Direction) -> Self {
        Self {
            machine,
            states: Vec::new(),
            starts,
            conditions: Map::default(),
            loop_start: None,
            direction,
        }
    }

    /// The number of the last moment.
    pub fn steps(&self) -> usize {
        self.states.len().saturating_sub(1)
    }

    pub fn is_closed(&self) -> bool {
        self.loop_start.is_some()
    }

    fn here(&self) -> Bdd {
        self.states.last().unwrap_or(&self.starts).clone()
    }

    /// Lets the path end in `states` if it can without a step, and says whether it could.
    pub fn narrow(&mut self, states: &Bdd) -> Result<bool, Stopped> {
        let both = self.machine.and(&self.here(), states)?;
        let possible = !both.is_false();
        if possible {
            self.starts = both;
        }
        Ok(possible)
    }

    /// The states at each distance from `start` through `within`, up to the first that meet `goal`.
    fn rings(
        &mut self,
        start: Bdd,
        within: &Bdd,
        goal: &Bdd,
        direction: Direction,
    ) -> Result<Vec<Bdd>, Stopped> {
        let (mut unseen, mut rings) = (within.clone(), Vec::new());
        let mut ring = start;
        while !ring.is_false() {
            rings.push(ring.clone());
            if !self.machine.and(&ring, goal)?.is_false() {
                break;
            }
            unseen = self.machine.and(&unseen, &ring.not())?;
            ring = self.machine.image(&ring, &true.into(), &unseen, direction)?;
        }
        Ok(rings)
    }

    /// Appends a way through `rings` whose state in the last one is in `end`.
    fn follow(
        &mut self,
        mut rings: Vec<Bdd>,
        end: &Bdd,
        direction: Direction,
    ) -> Result<(), Stopped> {
        let mut candidates = self.machine.and(&rings.pop().ok_or_else(lost)?, end)?;
        let mut way = Vec::new();
        loop {
            if candidates.is_false() {
                return Err(lost());
            }
            let state = self.machine.encoding.pick(&candidates);
            way.push(state.clone());
            let Some(ring) = rings.pop() else { break };
            candidates = self.machine.image(&state, &true.into(), &ring, direction.opposite())?;
        }
        if direction == Direction::Forward {
            way.reverse();
        }
        self.states.pop();
        self.states.extend(way);
        Ok(())
    }

    /// Takes a shortest way through `way` to `goal`.
    pub fn walk(&mut self, way: &Bdd, goal: &Bdd) -> Result<(), Stopped> {
        let (within, here) = (self.machine.or(way, goal)?, self.here());
        let here = self.machine.and(&here, &within)?;
        let (start, end) =
            if self.direction == Direction::Forward { (&here, goal) } else { (goal, &here) };
        let rings = self.rings(start.clone(), &within, end, self.direction)?;
        self.follow(rings, end, self.direction)
    }

    /// Takes one step to the first of `goals` that it can reach, and meets a fairness condition if
    /// one is given.
    pub fn step(&mut self, goals: &[&Bdd], fairness: Option<usize>) -> Result<(), Stopped> {
        self.walk(&false.into(), &self.here())?;
        let condition =
            fairness.map_or(true.into(), |number| self.machine.fairness[number].clone());
        self.conditions
            .extend(fairness.map(|number| (self.steps(), self.machine.system.fairness[number])));
        for goal in goals {
            let next = self.machine.image(&self.here(), &condition, goal, Direction::Forward)?;
            if !next.is_false() {
                self.states.push(self.machine.encoding.pick(&next));
                return Ok(());
            }
        }
        Err(lost())
    }

    /// Ends in a fair loop inside `region`, each of whose states must start a fair path in it.
    pub fn circle(&mut self, region: &Bdd) -> Result<(), Stopped> {
        let mut stations = Vec::new();
        for (number, condition) in self.machine.fairness.clone().iter().enumerate() {
            stations.push((
                Some(number),
                self.machine.image(region, condition, region, Direction::Backward)?,
            ));
        }
        if stations.is_empty() {
            stations.push((None, region.clone()));
        }
        self.walk(region, &stations[0].1)?;
        // A loop that cannot close has left its component for good, so this ends.
        for attempt in 0.. {
            let (start, anchor) = (self.steps(), self.here());
            for (condition, station) in &stations {
                self.walk(region, station)?;
                self.step(&[&anchor, region], *condition)?;
            }
            let rings = self.rings(self.here(), region, &anchor, Direction::Forward)?;
            if !self.machine.and(rings.last().ok_or_else(lost)?, &anchor)?.is_false() {
                self.follow(rings, &anchor, Direction::Forward)?;
                self.loop_start = Some(start);
                break;
            } else if attempt >= PATIENCE {
                self.follow(rings, region, Direction::Forward)?;
            }
        }
        Ok(())
    }

    /// The path as a run. If it has no loop, its last moment meets `last`.
    pub fn run(mut self, last: Term, context: &mut Context) -> Result<Trace, Stopped> {
        self.walk(&false.into(), &self.here())?;
        let (system, terms) = (&self.machine.system, &mut context.terms);
        let mut values = self.machine.encoding.values(terms, &self.states[0]);
        let free =
            system.variables.iter().zip(&values).filter(|(known, _)| known.initial.is_none());
        let initial = free.map(|(variable, value)| (variable.term, value.clone())).collect();
        let length = self.states.len() - usize::from(self.is_closed());
        let mut run =
            Trace { initial, steps: vec![Step::default(); length], loop_start: self.loop_start };
        if system.inputs.is_empty() && system.actions.len() == 1 {
            return Ok(run);
        }
        // The diagrams have forgotten most inputs, and a solver finds them again.
        let relation = Relation::new(system, terms);
        let mut solver = context.solver.start(terms, &system.roots())?;
        system.constraints.iter().try_for_each(|&constraint| solver.assert(terms, constraint))?;
        for (moment, step) in run.steps.iter_mut().enumerate() {
            let next =
                self.states.get(moment + 1).map(|state| self.machine.encoding.values(terms, state));
            let mut demands = vec![if next.is_some() { relation.enabled } else { last }];
            demands.extend(self.conditions.get(&moment));
            let now = system.variables.iter().map(|variable| variable.term);
            let then = now.clone().map(|variable| relation.next[&variable]);
            for (term, value) in now.zip(&values).chain(then.zip(next.iter().flatten())) {
                let value = terms.constant(value.clone());
                demands.push(terms.equal(term, value));
            }
            if !solver.check(terms, &demands, &context.budget)? {
                return Err(lost());
            }
            for &input in &system.inputs {
                let value = solver.value(terms, input)?;
                step.inputs.extend((value != Value::zero(value.sort())).then_some((input, value)));
            }
            for (bit, &selector) in relation.selectors.iter().enumerate() {
                step.action |= usize::from(solver.value(terms, selector)?.is_true()) << bit;
            }
            values = next.unwrap_or_default();
        }
        Ok(run)
    }
}
