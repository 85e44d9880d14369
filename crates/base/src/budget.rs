//! Limits on work, and the reasons for which work ends without an answer.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Why a computation ended without an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stopped {
    /// The deadline passed.
    Timeout,
    /// The memory limit was reached.
    Memory,
    /// The user asked quod to stop.
    Interrupted,
    /// This method does not apply to this model, for the reason given.
    Declined(String),
    /// Something that should work did not: a solver died, or a witness was rejected.
    Failed(String),
}

impl fmt::Display for Stopped {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Timeout => "timeout",
            Self::Memory => "out of memory",
            Self::Interrupted => "interrupted",
            Self::Declined(reason) | Self::Failed(reason) => reason,
        })
    }
}

impl std::error::Error for Stopped {}

/// A deadline and a stop switch. Every unbounded loop polls one.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    deadline: Option<Instant>,
    interrupted: Arc<AtomicBool>,
}

impl Budget {
    /// A budget that ends only when it is interrupted.
    pub fn unlimited() -> Self {
        Self::default()
    }

    /// This budget, cut to at most `time` from now. Both share one stop switch.
    #[must_use]
    pub fn within(&self, time: Duration) -> Self {
        let deadline =
            [self.deadline, Instant::now().checked_add(time)].into_iter().flatten().min();
        Self { deadline, interrupted: self.interrupted.clone() }
    }

    /// This budget, cut to at most `time` and to one of `parts` equal parts of the time that is left.
    #[must_use]
    pub fn part(&self, parts: u32, time: Duration) -> Self {
        self.within(self.remaining().map_or(time, |left| time.min(left / parts)))
    }

    /// The time left, if there is a deadline.
    pub fn remaining(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Stops all work that polls this budget or one cut from it. Safe in a signal handler.
    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }

    /// Fails once the budget is spent.
    pub fn poll(&self) -> Result<(), Stopped> {
        if self.interrupted.load(Ordering::Relaxed) {
            Err(Stopped::Interrupted)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Stopped::Timeout)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_budget_never_outlasts_its_parent() {
        let spent = Budget::unlimited().within(Duration::ZERO);
        assert_eq!(spent.within(Duration::MAX).poll(), Err(Stopped::Timeout));
    }

    #[test]
    fn an_interrupt_reaches_cut_budgets() {
        let parent = Budget::unlimited();
        let child = parent.within(Duration::MAX);
        assert_eq!(child.poll(), Ok(()));
        parent.interrupt();
        assert_eq!(child.poll(), Err(Stopped::Interrupted));
    }
}
