//! Questions about a [`StateSpace`], and the evidence for their answers.

use crate::{Model, Path, StateSpace, Successors};
use quod_base::{Budget, Stopped};
use quod_term::{HasTerms, Term};
use serde::{Deserialize, Serialize};

/// What must not happen. Conditions are numbers for [`StateSpace::satisfies`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// A state without steps that is not a proper end.
    Deadlock,
    /// A state that satisfies the condition.
    Reaches(usize),
    /// The same, for a condition that no step makes false, which allows partial-order reduction.
    ReachesForGood(usize),
    /// A state from which no proper end can be reached.
    LosesEnd,
    /// A state from which the condition cannot be reached.
    Loses(usize),
    /// An endless run of steps that the environment does not see.
    Diverges,
    /// A run on which the response never holds from some state on: one that satisfies the trigger,
    /// or the first if there is no trigger. The run stops only where it must, and a process that can
    /// step all the time does so.
    Starves {
        /// The condition that asks for a response.
        trigger: Option<usize>,
        /// The condition that should follow.
        response: usize,
    },
}

/// A question about a state space.
pub struct Search {
    /// Makes the space, whose methods stop when the budget does.
    #[allow(clippy::type_complexity)]
    pub space: Box<dyn Fn(&Budget) -> Box<dyn StateSpace>>,
    /// What to look for.
    pub question: Question,
    /// How many threads may look.
    pub threads: usize,
    /// How many states a search may store.
    pub most_states: usize,
}

impl Model for Search {
    type Proof = Exhausted;
    type Refutation = Route;
}

/// The claim that a search has seen all that it had to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exhausted {
    /// How many states that took, in decimal.
    pub states: String,
    /// The methods that the claim relies on.
    pub methods: Vec<String>,
}

/// A run, as choices alone. It means the same to every copy of a space, whatever that has interned.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    /// The position of the first state among the initial ones, and then of each step among those of
    /// its state.
    pub choices: Vec<u32>,
    /// As [`Path::loop_start`].
    pub loop_start: Option<usize>,
    /// The position of the state from which the goal is out of reach, or the response is awaited.
    pub turning_point: Option<usize>,
    /// Whether the goal is out of reach only if some guesses go the wrong way.
    pub is_doubtful: bool,
}

impl Route {
    /// The run that stops after these choices.
    pub fn finite(choices: Vec<u32>) -> Self {
        Self { choices, ..Self::default() }
    }

    /// The run that goes through `states`, by the first step that does so each time.
    pub fn through<'a>(
        space: &mut dyn StateSpace,
        states: impl IntoIterator<Item = &'a [u32]>,
    ) -> Result<Self, Stopped> {
        let (mut choices, mut steps) = (Vec::new(), Successors::default());
        space.initial(&mut steps)?;
        for state in states {
            let position = steps.iter().position(|(_, next)| next == state);
            let lost = || Stopped::Failed("a state does not follow from the one before".into());
            choices.push(position.ok_or_else(lost)? as u32);
            steps.clear();
            space.successors(state, &mut steps)?;
        }
        Ok(Self::finite(choices))
    }

    /// The states and steps that the choices stand for, if they make a run.
    pub fn replay(&self, space: &mut dyn StateSpace) -> Result<Option<Path>, Stopped> {
        let mut path = Path { loop_start: self.loop_start, ..Path::default() };
        let mut first = Successors::default();
        space.initial(&mut first)?;
        for &choice in &self.choices {
            let (choice, last) = (choice as usize, path.states.last());
            let moves =
                last.map_or_else(|| Ok(first.moves().to_vec()), |state| space.moves(state))?;
            let Some(&step) = moves.get(choice) else { return Ok(None) };
            let next = last.map_or_else(
                || Ok(first.state(choice).to_vec()),
                |state| space.successor(state, choice, step),
            )?;
            path.moves.push(step);
            path.states.push(next);
        }
        let length = path.states.len();
        let fits = length > 0
            && self.loop_start.is_none_or(|start| start < length - 1)
            && self.turning_point.is_none_or(|point| point < length);
        Ok(fits.then_some(path))
    }
}

impl HasTerms for Exhausted {
    fn visit_terms(&mut self, _: &mut dyn FnMut(&mut Term)) {}
}

impl HasTerms for Route {
    fn visit_terms(&mut self, _: &mut dyn FnMut(&mut Term)) {}
}
