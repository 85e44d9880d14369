//! Which stages get the cores: those that have had the least time for their weight (stride
//! scheduling).

use crate::Stage;
use std::time::Duration;

/// A stage that is checking its witness is very likely to win, so its weight grows by this factor.
const CHECKING_BOOST: f64 = 50.0;
/// The part of its weight that a stage keeps however long it has been stuck.
const LEAST_HOPE: f64 = 0.25;

/// The time that a stage has had, and its claim to more.
pub(super) struct Account {
    stage: Stage,
    used: Duration,
    /// The time used, divided by the weight. `None` until the stage joins the others.
    pass: Option<f64>,
    checking: bool,
    /// The value of `used` when the stage last reported progress.
    progressed: Duration,
    /// The factor by which the engine has asked to change its weight.
    pub promise: f64,
}

impl Account {
    pub fn new(stage: Stage) -> Self {
        let (used, progressed) = Default::default();
        Self { stage, used, pass: None, checking: false, progressed, promise: 1.0 }
    }

    /// For a new worker, which keeps the old one's place in the queue.
    pub fn restart(&mut self) {
        *self = Self { pass: self.pass, ..Self::new(std::mem::take(&mut self.stage)) };
    }

    pub fn charge(&mut self, turn: Duration) {
        self.pass = self.pass.map(|pass| pass + turn.as_secs_f64() / self.weight());
        self.used += turn;
    }

    pub fn note_progress(&mut self) {
        self.progressed = self.used;
    }

    /// The stage has found an answer in its last `turn`, which is given back to it.
    pub fn note_checking(&mut self, turn: Duration) {
        (self.checking, self.pass) = (true, self.pass.map(|pass| pass - turn.as_secs_f64()));
    }

    pub fn is_spent(&self) -> bool {
        !self.checking && self.used >= self.stage.limit()
    }

    fn weight(&self) -> f64 {
        let Stage { weight, patience, .. } = self.stage;
        let stalled = (self.used - self.progressed).as_secs_f64();
        let hope = patience.map_or(1.0, |patience| (patience / stalled).clamp(LEAST_HOPE, 1.0));
        weight.unwrap_or(1.0) * if self.checking { CHECKING_BOOST } else { self.promise * hope }
    }
}

/// The positions of the stages that get the next turn.
pub(super) fn choose(
    mut accounts: Vec<&mut Account>,
    jobs: usize,
    elapsed: Duration,
) -> Vec<usize> {
    // A stage that joins late starts level with the others, and does not catch up at their cost.
    let level = accounts.iter().filter_map(|own| own.pass).reduce(f64::min).unwrap_or(0.0);
    for account in &mut accounts {
        let Stage { after, lead, weight, .. } = account.stage;
        if after.unwrap_or(0.0) <= elapsed.as_secs_f64() {
            account.pass.get_or_insert(level - lead.unwrap_or(0.0) / weight.unwrap_or(1.0));
        }
    }
    let mut order: Vec<usize> = (0..accounts.len()).collect();
    let rank = |position: usize| accounts[position].pass.unwrap_or(f64::INFINITY);
    order.sort_by(|&left, &right| rank(left).total_cmp(&rank(right)));
    order.truncate(jobs);
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 100 turns of a second `stage` gets on one core beside a plain stage.
    /// `act` is what it does after each of them.
    fn turns(stage: Stage, act: impl Fn(&mut Account)) -> u64 {
        let mut accounts = [Stage::default(), stage].map(Account::new);
        for second in 0..100 {
            let chosen = choose(accounts.iter_mut().collect(), 1, Duration::from_secs(second));
            accounts[chosen[0]].charge(Duration::from_secs(1));
            if chosen == [1] {
                act(&mut accounts[1]);
            }
        }
        accounts[1].used.as_secs()
    }

    #[test]
    fn time_is_shared_by_weight_and_promise() {
        assert_eq!(turns(Stage { weight: Some(4.0), ..Stage::default() }, |_| ()), 80);
        assert_eq!(turns(Stage::default(), |account| account.promise = 0.25), 21);
    }

    #[test]
    fn a_late_stage_gets_its_lead_and_does_not_catch_up() {
        let late = Stage { after: Some(60.0), ..Stage::default() };
        assert_eq!(turns(late.clone(), |_| ()), 20);
        assert_eq!(turns(Stage { lead: Some(10.0), ..late }, |_| ()), 25);
    }

    #[test]
    fn a_stage_without_progress_keeps_a_quarter_of_its_weight() {
        let impatient = Stage { patience: Some(1.0), ..Stage::default() };
        assert_eq!(turns(impatient.clone(), Account::note_progress), 50);
        assert_eq!(turns(impatient, |_| ()), 22);
    }
}
