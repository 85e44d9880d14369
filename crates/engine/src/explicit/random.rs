//! Random runs, for faults that lie too deep for a search of all states.
//!
//! Even choices almost never let one process get far ahead of another. So most runs give the
//! processes priorities, which change at a few random steps (Burckhardt, Kothari, Musuvathi and
//! Nagarakatte, 2010).

use fastrand::Rng;
use quod_base::{Map, OrderedSet, Stopped};
use quod_model::{Context, Engine, Move, Outcome, Question, Route, Search, StateSpace, Successors};

const SHORTEST: usize = 24;
const FIRST_LENGTH: usize = 1000;
const LONGEST: usize = 1 << 20;
/// A space is made anew after so many steps, since its tables only grow.
const STEPS_PER_SPACE: usize = 50_000;

/// Random runs from the context's seed. They can only refute.
#[derive(Clone, Copy, Debug, Default)]
pub struct RandomRuns {
    /// How many runs to try.
    pub bound: Option<usize>,
}

struct Scheduler {
    random: Rng,
    priorities: Map<u32, u64>,
    /// How likely it is that a process loses its priority after a step.
    change: f64,
    /// Whether it then goes last, or gets any new priority.
    demotes: bool,
    /// Whether processes whose next steps have one label count as one. A crowd of equal processes
    /// then does not keep the odd one out from getting its turn.
    is_symmetric: bool,
    last: Option<u32>,
}

impl Scheduler {
    fn choose(&mut self, moves: &[Move], step: usize) -> usize {
        if self.is_symmetric {
            let keeps = self.random.f64() >= self.change.max(0.2);
            let mut own = Vec::from_iter(
                (0..moves.len()).filter(|&own| keeps && Some(moves[own].actors[0]) == self.last),
            );
            if own.is_empty() {
                let labels: OrderedSet<u32> = moves.iter().map(|own| own.label).collect();
                let label = labels[self.random.usize(..labels.len())];
                own.extend((0..moves.len()).filter(|&own| moves[own].label == label));
            }
            let choice = own[self.random.usize(..own.len())];
            self.last = Some(moves[choice].actors[0]);
            return choice;
        }
        let mut priority = |own: &Move| {
            *self.priorities.entry(own.actors[0]).or_insert_with(|| self.random.u64(1 << 32..))
        };
        let process = moves.iter().max_by_key(|own| priority(own)).expect("some step").actors[0];
        if self.random.f64() < self.change {
            let new =
                if self.demotes { (LONGEST - step) as u64 } else { self.random.u64(1 << 32..) };
            self.priorities.insert(process, new);
        }
        let own: Vec<usize> =
            (0..moves.len()).filter(|&position| moves[position].actors[0] == process).collect();
        own[self.random.usize(..own.len())]
    }

    /// Takes up to `length` steps, and tells whether they have led to a fault.
    fn run(
        &mut self,
        space: &mut dyn StateSpace,
        model: &Search,
        length: usize,
        choices: &mut Vec<u32>,
        context: &Context,
    ) -> Result<bool, Stopped> {
        let (mut first, mut state) = (Successors::default(), Vec::new());
        space.initial(&mut first)?;
        let mut moves = first.moves().to_vec();
        while choices.len() < length && !moves.is_empty() {
            context.budget.poll()?;
            let choice = self.choose(&moves, choices.len());
            state = match choices.is_empty() {
                true => first.state(choice).to_vec(),
                false => space.successor(&state, choice, moves[choice])?,
            };
            choices.push(choice as u32);
            moves = space.moves(&state)?;
            if match model.question {
                Question::Reaches(condition) | Question::ReachesForGood(condition) => {
                    space.satisfies(&state, condition)?
                }
                _ => moves.is_empty() && !space.has_ended(&state),
            } {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Engine<Search> for RandomRuns {
    fn run(&mut self, model: &Search, context: &mut Context) -> Result<Outcome<Search>, Stopped> {
        if matches!(
            model.question,
            Question::Loses(_) | Question::Diverges | Question::Starves { .. }
        ) {
            return Err(Stopped::Declined("random runs do not suit this property".into()));
        }
        let (mut random, mut space) =
            (Rng::with_seed(context.seed), (model.space)(&context.budget));
        let (mut limit, mut usual, mut used, mut choices) =
            (FIRST_LENGTH, FIRST_LENGTH / 10, 0, Vec::new());
        for run in 1..=self.bound.unwrap_or(usize::MAX) {
            let change =
                [1.0, 0.3, 0.05, 8.0 / usual as f64, 2.0 / usual as f64][random.usize(..5)];
            let mut scheduler = Scheduler {
                is_symmetric: run % 2 == 0,
                last: None,
                demotes: change < 1.0 && random.bool(),
                random: random.fork(),
                priorities: Map::default(),
                change,
            };
            choices.clear();
            // Many faults are settled in the first steps, so most runs are cut short.
            let is_cut = run % 8 > 1;
            let length = if is_cut { SHORTEST.max(usual >> random.u32(..6)) } else { limit };
            if scheduler.run(&mut *space, model, length, &mut choices, context)? {
                return Ok(super::shortened(Route::finite(choices), model, context));
            }
            usual = if is_cut { usual } else { (usual + choices.len()).div_ceil(2) };
            used += choices.len();
            limit = if choices.len() == limit { LONGEST.min(limit + limit / 8) } else { limit };
            if used > STEPS_PER_SPACE {
                (space, used) = ((model.space)(&context.budget), 0);
            }
            context.progress(format_args!("{run} runs"));
        }
        Ok(Outcome::Unknown("no random run shows a fault".into()))
    }
}
