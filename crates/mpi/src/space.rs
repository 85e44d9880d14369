//! The worlds of a program as a state space, and a run of it in words.

use crate::interface::{Function, function};
use crate::rank::Activity;
use crate::request::Readiness;
use crate::world::{Event, Halt, Step, World};
use quod_base::{Budget, Map, Set, Stopped};
use quod_code::{Code, Detail, Fault, Faults, Instruction, Open, Place, Question, Site, Text};
use quod_model::{Move, Route, StateSpace, StepKind, Successors};
use std::rc::Rc;
use std::sync::Arc;

/// How many states are looked at to see whether ranks poll in vain for ever.
const MOST_POLLED: usize = 48;
/// How the reason starts if a search needs values that are open.
const NEEDS: &str = "the calls turn on values that are not known, of the kinds ";

/// What a search looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// Deadlock, and misuse of MPI.
    Protocol,
    /// A false assertion.
    Assertions,
}

/// A program, and how it is to be explored.
#[derive(Clone)]
pub struct Setting {
    pub(crate) question: Question,
    pub(crate) functions: Map<Text, &'static Function>,
    pub(crate) watch: Watch,
    /// Whether a send can go wrong just because its receive is late.
    pub(crate) delays_receives: bool,
    /// How many processes run it.
    pub ranks: usize,
    /// Whether indices start at 1, and texts are padded.
    pub is_fortran: bool,
    /// What is left open.
    pub detail: Detail,
}

impl Setting {
    /// The coarsest setting for a program in C.
    pub fn new(code: Arc<Code>, ranks: usize, watch: Watch) -> Self {
        let name = |own: (Site, &Instruction)| match *own.1 {
            Instruction::External { function: name, .. } => {
                Some((name, function(code.text(name)).expect("a function of MPI")))
            }
            _ => None,
        };
        let functions: Map<Text, &Function> = code.instructions().filter_map(name).collect();
        let delays_receives = functions.values().any(|own| {
            ["bsend", "rsend"].iter().any(|mode| own.name.to_lowercase().contains(mode))
        });
        let assertions =
            [Fault::Assertion, Fault::ErrorCall].into_iter().filter(|_| watch == Watch::Assertions);
        Self {
            question: Question::new(code, Faults::of(assertions.chain([Fault::Unmodelled])), false),
            functions,
            watch,
            delays_receives,
            ranks,
            is_fortran: false,
            detail: Detail { large: 1 << 16, long: 1 << 11, input: None },
        }
    }

    /// The next finer detail, if a search has stopped for `reason` because it has left too much open.
    /// Once that fixes the inputs, a search proves nothing.
    pub fn refined(&self, reason: &str) -> Option<Detail> {
        let (open, detail) = (Open(reason.split_once(NEEDS)?.1.parse().ok()?), self.detail);
        Some(match () {
            () if open.meets(Open::LOOP) => {
                Detail { long: detail.long.saturating_mul(256), ..detail }
            }
            () if open.meets(Open::LARGE) => {
                Detail { large: detail.large.saturating_mul(64), ..detail }
            }
            () => Detail { input: Some(detail.input.map_or(0, |tried| tried + 1)), ..detail },
        })
    }

    /// A place, with its file only if the program has several with calls.
    pub(crate) fn position(&self, place: Place) -> String {
        let code = &self.question.code;
        let mut calls =
            code.instructions().filter(|own| matches!(own.1, Instruction::External { .. }));
        if calls.all(|own| code.place(own.0).file == place.file) {
            format!("line {}", place.line)
        } else {
            code.position(place)
        }
    }

    pub(crate) fn unmodelled(&self, place: Place, what: &str) -> String {
        self.question.code.unmodelled(place, what)
    }
}

/// The states of a program. Condition 0 is a violation.
pub struct Space {
    setting: Setting,
    budget: Budget,
    worlds: Vec<Rc<World>>,
    numbers: Map<u128, u32>,
}

/// A run in words.
pub struct Told {
    /// What happens.
    pub events: Vec<Event>,
    /// What is wrong at the end.
    pub heading: &'static str,
    /// Who is to blame, the most first.
    pub blamed: Vec<Event>,
    /// Whether a loop has been skipped, or a branch has gone both ways.
    pub has_skipped: bool,
}

impl Space {
    /// The space of a setting.
    pub fn new(setting: &Setting, budget: &Budget) -> Self {
        Self {
            setting: setting.clone(),
            budget: budget.clone(),
            worlds: Vec::new(),
            numbers: Map::default(),
        }
    }

    /// Whether nothing is bound to happen but tests that fail.
    fn stands_still(&self, world: &World) -> Result<bool, Stopped> {
        let (mut seen, mut waiting) = (Set::default(), vec![world.clone()]);
        while let Some(world) = waiting.pop() {
            let steps = world.steps(&self.setting)?;
            if world.halt.is_some()
                || seen.len() > MOST_POLLED
                || steps.iter().any(|step| step.1 == Readiness::Must)
            {
                return Ok(false);
            }
            for (step, readiness) in steps.into_iter().filter(|step| step.1 == Readiness::Not) {
                let next = world.after(&self.setting, &step, readiness, &self.budget)?;
                if next.has_progressed
                    || next.ranks.iter().zip(&world.ranks).any(|(now, before)| {
                        now.activity != before.activity
                            && !matches!(now.activity, Activity::Waits(_))
                    })
                {
                    return Ok(false);
                }
                waiting.extend(seen.insert(next.digest(&self.setting)).then_some(next));
            }
        }
        Ok(true)
    }

    /// Takes a step, and judges the world after it.
    fn take(&self, world: &World, (step, readiness): &(Step, Readiness)) -> Result<World, Stopped> {
        let mut next = world.after(&self.setting, step, *readiness, &self.budget)?;
        if self.setting.watch == Watch::Protocol
            && next.halt.is_none()
            && self.stands_still(&next)?
        {
            next.halt = next.standstill(&self.setting);
        }
        let lost = next.ranks.iter().find_map(|rank| {
            if let Activity::Lost(why) = &rank.activity { Some(why) } else { None }
        });
        match (&next.halt, lost) {
            (Some(Halt::Violation(..)), _) if next.guessed.0 != 0 => {
                Err(Stopped::Declined(format!("{NEEDS}{}", next.guessed.0)))
            }
            (Some(Halt::Needs(open)), _) => Err(Stopped::Declined(format!("{NEEDS}{}", open.0))),
            (None | Some(Halt::Over), Some(why)) => Err(Stopped::Declined(why.clone())),
            _ => Ok(next),
        }
    }

    fn add(&mut self, world: World, out: &mut Successors) {
        let number = *self.numbers.entry(world.digest(&self.setting)).or_insert_with(|| {
            self.worlds.push(Rc::new(world));
            self.worlds.len() as u32 - 1
        });
        out.push(Move::new(StepKind::Internal, 0), &[number]);
    }

    /// Replays a route that ends in a violation.
    pub fn tell(&self, route: &Route) -> Result<Told, Stopped> {
        let mut world = World::new(&self.setting);
        world.events = Some(Vec::new());
        for &choice in &route.choices {
            world = self.take(&world, &world.steps(&self.setting)?[choice as usize])?;
        }
        let Some(Halt::Violation(heading, blamed)) = world.halt else {
            unreachable!("a violation")
        };
        Ok(Told {
            events: world.events.unwrap_or_default(),
            heading,
            blamed,
            has_skipped: world.has_skipped,
        })
    }
}

impl StateSpace for Space {
    fn initial(&mut self, out: &mut Successors) -> Result<(), Stopped> {
        let first = self.take(&World::new(&self.setting), &(Step::Proceed, Readiness::Must))?;
        self.add(first, out);
        Ok(())
    }

    fn successors(&mut self, state: &[u32], out: &mut Successors) -> Result<(), Stopped> {
        let world = self.worlds[state[0] as usize].clone();
        world
            .steps(&self.setting)?
            .iter()
            .try_for_each(|step| self.take(&world, step).map(|next| self.add(next, out)))
    }

    fn moves(&mut self, state: &[u32]) -> Result<Vec<Move>, Stopped> {
        Ok(vec![
            Move::new(StepKind::Internal, 0);
            self.worlds[state[0] as usize].steps(&self.setting)?.len()
        ])
    }

    fn successor(&mut self, state: &[u32], position: usize, _: Move) -> Result<Vec<u32>, Stopped> {
        let (world, mut only) = (self.worlds[state[0] as usize].clone(), Successors::default());
        self.add(self.take(&world, &world.steps(&self.setting)?[position])?, &mut only);
        Ok(only.state(0).to_vec())
    }

    fn has_ended(&mut self, _: &[u32]) -> bool {
        true
    }

    fn event(&mut self, _: u32) -> quod_model::Event {
        quod_model::Event::default()
    }

    fn satisfies(&mut self, state: &[u32], _: usize) -> Result<bool, Stopped> {
        Ok(matches!(self.worlds[state[0] as usize].halt, Some(Halt::Violation(..))))
    }
}
