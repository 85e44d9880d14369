//! Noticing that a run has come back to a state, by Brent's method.
//!
//! Only the running procedure's frame is compared. If that frame has not ended since, the run has
//! not read those below it, so it can do the same again: in a loop, or one recursion deeper.

use crate::Site;
use crate::memory::Memory;

#[derive(Clone)]
struct Snapshot {
    site: Site,
    depth: usize,
    values: Vec<u128>,
    memory: Memory,
}

#[derive(Clone, Default)]
pub(crate) struct Repetition {
    snapshot: Option<Snapshot>,
    visits: u64,
    period: u64,
}

impl Repetition {
    /// Notes that only `depth` procedures are running.
    #[inline]
    pub fn returned(&mut self, depth: usize) {
        self.snapshot.take_if(|snapshot| snapshot.depth > depth);
    }

    /// Whether the state with these live `values` has been seen.
    pub fn visit(
        &mut self,
        site: Site,
        depth: usize,
        values: impl Iterator<Item = u128> + Clone,
        memory: &Memory,
    ) -> bool {
        if self.snapshot.as_ref().is_some_and(|old| {
            old.site == site
                && values.clone().eq(old.values.iter().copied())
                && old.memory.addresses.exposed().len() == memory.addresses.exposed().len()
                && old.memory.objects == memory.objects
        }) {
            return true;
        }
        self.visits += 1;
        // A snapshot that is lost at a return is replaced as soon as the copy has been paid for.
        let due = self.visits > self.period;
        if due
            || self.snapshot.is_none()
                && self.visits.is_multiple_of(1 + memory.extent() as u64 / 256)
        {
            self.snapshot =
                Some(Snapshot { site, depth, values: values.collect(), memory: memory.clone() });
        }
        if due {
            (self.visits, self.period) = (0, 2 * self.period + 1);
        }
        false
    }
}
