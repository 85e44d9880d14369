//! The values that variables have had, numbered alike in every thread.

use quod_base::OrderedSet;
use quod_term::Value;
use std::sync::{Arc, Mutex};

/// The word of a variable that may have any value.
pub(super) const OPEN: u32 = 0;

/// A thread keeps a copy of the start of each list, so only a value that is new to it needs the lock.
#[derive(Clone)]
pub(super) struct Domains {
    own: Vec<OrderedSet<Value>>,
    all: Arc<[Mutex<Vec<Value>>]>,
}

impl Domains {
    pub fn new(count: usize) -> Self {
        Self {
            own: vec![OrderedSet::default(); count],
            all: (0..count).map(|_| Mutex::default()).collect(),
        }
    }

    /// The word that stands for `value`. It is never [`OPEN`].
    pub fn word(&mut self, variable: usize, value: &Value) -> u32 {
        let own = &mut self.own[variable];
        let position = own.get_index_of(value).unwrap_or_else(|| {
            let mut all = self.all[variable].lock().expect("no thread has panicked");
            own.extend(all[own.len()..].iter().cloned());
            let (position, is_new) = own.insert_full(value.clone());
            all.extend(is_new.then(|| value.clone()));
            position
        });
        position as u32 + 1
    }

    pub fn value(&mut self, variable: usize, word: u32) -> &Value {
        if self.own[variable].len() < word as usize {
            self.values(variable);
        }
        &self.own[variable][word as usize - 1]
    }

    /// The values of the words from 1 on.
    pub fn values(&mut self, variable: usize) -> &OrderedSet<Value> {
        let (own, all) = (&mut self.own[variable], self.all[variable].lock());
        own.extend(all.expect("no thread has panicked")[own.len()..].iter().cloned());
        own
    }
}
