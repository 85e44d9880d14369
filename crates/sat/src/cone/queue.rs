//! The order of decisions: the most active variable first, up to a small factor.
//!
//! A query has few conflicts, so filling and emptying a heap would cost more than its search.
//! Buckets by the logarithm of the activity do both in constant time.

const BUCKETS: usize = 64;
const GROWTH: f32 = 1.0 / 0.95;
const RESCALE: f32 = 1e36;
const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    activity: f32,
    next: u32,
    /// The opening in which the variable was put into a bucket; 0 once it has left.
    queued: u32,
}

pub struct Queue {
    entries: Vec<Entry>,
    increment: f32,
    heads: [u32; BUCKETS],
    occupied: u64,
    opening: u32,
    is_open: bool,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            increment: 1.0,
            heads: [END; BUCKETS],
            occupied: 0,
            opening: 0,
            is_open: false,
        }
    }
}

impl Queue {
    pub fn grow(&mut self) {
        self.entries.push(Entry { activity: 0.0, next: END, queued: 0 });
    }

    /// Starts empty. A query that propagation alone refutes never opens the queue.
    pub fn open(&mut self) {
        if self.opening == u32::MAX {
            self.entries.iter_mut().for_each(|entry| entry.queued = 0);
            self.opening = 0;
        }
        (self.heads, self.occupied, self.opening, self.is_open) =
            ([END; BUCKETS], 0, self.opening + 1, true);
    }

    pub fn close(&mut self) {
        self.is_open = false;
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    #[inline]
    pub fn push(&mut self, variable: usize) {
        let entry = &mut self.entries[variable];
        if entry.queued == self.opening {
            return;
        }
        // The bits of a positive float grow as its logarithm does. No activity exceeds 32 increments.
        let halvings = ((self.increment * 32.0).to_bits().saturating_sub(entry.activity.to_bits())
            >> 22) as usize;
        let bucket = if entry.activity == 0.0 {
            BUCKETS - 1
        } else {
            halvings.min(32 + halvings / 16).min(BUCKETS - 2)
        };
        (entry.next, entry.queued) = (self.heads[bucket], self.opening);
        self.heads[bucket] = variable as u32;
        self.occupied |= 1 << bucket;
    }

    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        let bucket = self.occupied.trailing_zeros() as usize;
        let variable = *self.heads.get(bucket)? as usize;
        let entry = &mut self.entries[variable];
        (self.heads[bucket], entry.queued) = (entry.next, 0);
        self.occupied &= !(u64::from(entry.next == END) << bucket);
        Some(variable)
    }

    #[inline]
    pub fn bump(&mut self, variable: usize) {
        self.entries[variable].activity += self.increment;
    }

    pub fn decay(&mut self) {
        self.increment *= GROWTH;
        if self.increment > RESCALE {
            self.increment /= RESCALE;
            let rescaled = |activity: f32| if activity < 1.0 { 0.0 } else { activity / RESCALE };
            self.entries.iter_mut().for_each(|entry| entry.activity = rescaled(entry.activity));
        }
    }
}
