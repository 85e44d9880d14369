//! How a task is checked, and who hears about it.

use crate::{Answer, Portfolio, Share, Task};
use quod_base::Budget;

/// Where the stages of a portfolio run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    /// On the calling thread. Parallel stages take turns, each restarting with twice its last
    /// time. [`Options::jobs`] and [`Options::memory`] do not apply.
    #[default]
    InProcess,
    /// In forked workers, as the command line does. No other thread of the process may be using
    /// quod or a solver meanwhile.
    Processes,
}

/// The choices that `quod check` has flags for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The stages to run. By default, the built-in portfolio that suits each property.
    pub portfolio: Option<Portfolio>,
    /// Transformations to put before those of every stage.
    pub transform: Vec<String>,
    /// The solver of every stage that names none.
    pub solver: Option<String>,
    /// The part of the portfolio to run. By default, all of it.
    pub share: Share,
    /// When to stop.
    pub budget: Budget,
    /// The most bytes that quod and its workers may hold together.
    pub memory: Option<u64>,
    /// How many workers may run at once. By default, one for each core that the process may use.
    pub jobs: Option<usize>,
    /// Where the stages run.
    pub isolation: Isolation,
}

impl Options {
    /// How many workers or threads may run at once.
    pub(crate) fn cores(&self) -> usize {
        let all = || std::thread::available_parallelism().map_or(1, usize::from);
        self.jobs.unwrap_or_else(all).max(1)
    }

    /// Whether they leave all choices of method to quod.
    pub(crate) fn is_default_method(&self) -> bool {
        self.portfolio.is_none() && self.transform.is_empty() && self.solver.is_none()
    }

    /// These options, with the built-in portfolio `name` unless they choose a method of their own.
    pub(crate) fn preferring(&self, name: &str) -> Self {
        let usual = Portfolio::built_in(name).filter(|_| self.is_default_method());
        Self { portfolio: self.portfolio.clone().or(usual), ..self.clone() }
    }
}

/// Hears about a check while it runs. `()` ignores everything.
pub trait Observer {
    /// How far each running stage is, in one line.
    fn progress(&mut self, _status: &str) {}

    /// A stage failed. The others go on.
    fn warning(&mut self, _message: &str) {}

    /// The property at `position` has its final answer.
    fn answer(&mut self, _task: &Task, _position: usize, _answer: &Answer) {}
}

impl Observer for () {}
