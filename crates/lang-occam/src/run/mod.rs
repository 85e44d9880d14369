//! A program as a state space. A state lists a local state for each process. A step is a
//! communication or a choice, with all the computation that follows it.

mod claim;
mod environment;
mod evaluate;
mod locals;
mod machine;
mod space;

pub(crate) use locals::Status;
pub(crate) use machine::Guard;
pub use space::Space;

use crate::code::Code;
use crate::flow::Flow;
use crate::read::Files;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The conditions of a [`Space`]: a process has failed, and an assertion has. Those of the claims follow.
pub(crate) const FAILURE: usize = 0;
pub(crate) const FALSE_ASSERTION: usize = 1;
pub(crate) const FIRST_CLAIMED: usize = 2;

/// The numbers that the environment sends. Truth values and tags are always all tried.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Inputs {
    /// One that stands for all, so that no run is missed, though some may be impossible.
    #[default]
    Unknown,
    /// A few likely ones, and nothing is guessed. Every run is possible, but some are missed.
    Samples,
    /// Both of those, and every `BYTE`.
    Both,
    /// Just these, as far as they fit the type.
    Given(Vec<i64>),
}

/// How exactly a [`Space`] follows the data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Precision {
    /// What the environment sends.
    pub inputs: Inputs,
    /// The variables that lose their values at each step.
    pub forgotten: Vec<u32>,
    /// Whether to give up early, naming the variables, if some take very many values.
    #[serde(skip)]
    pub is_impatient: bool,
}

/// What a space is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Questions about single processes and about ends, which reductions can answer.
    Reduction,
    /// Questions about what is seen on the way.
    Observation,
    /// Those about fair runs, for which alone the priority of a channel matters: no process can
    /// tell that another has come to its output, so any other run is possible with a slower sender.
    Fairness,
    /// Comparison with another process, which sees the values and the end.
    Refinement,
}

/// All that the copies of a space have in common.
#[derive(Clone)]
pub(crate) struct Setting {
    pub code: Arc<Code>,
    pub flow: Arc<Flow>,
    pub files: Arc<Files>,
    pub purpose: Purpose,
    pub precision: Precision,
    /// Whether states hold every variable, so that a run can be shown with all its values.
    pub keeps_everything: bool,
    pub samples: (Vec<i64>, Vec<f64>),
}

impl Setting {
    pub fn new(code: Arc<Code>, files: Arc<Files>, purpose: Purpose) -> Self {
        let (flow, samples) =
            (Flow::new(&code, purpose == Purpose::Refinement).into(), environment::samples(&code));
        let precision = Precision::default();
        Self { code, flow, files, purpose, precision, keeps_everything: false, samples }
    }

    fn must_arrive(&self, channel: u32) -> bool {
        self.purpose == Purpose::Fairness && self.flow.ranked.contains(&channel)
    }

    /// A variable as a message names it.
    pub fn describe(&self, variable: u32) -> String {
        let variable = &self.code.variables[variable as usize];
        let place = self.files.place(self.code.at(variable.scope.start - 1));
        match &variable.declared {
            Some((name, _)) => format!("`{name}` ({place})"),
            None => format!("a count ({place})"),
        }
    }
}
