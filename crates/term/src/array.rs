//! Array values.

use crate::{ArraySort, Value};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A default element and the places that differ from it.
///
/// Equal arrays have equal representations: the default is the most frequent element, and the
/// least of those in a tie. That matters only when writes cover half of a finite index sort.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ArrayValue {
    sort: ArraySort,
    default: Value,
    entries: BTreeMap<Value, Value>,
}

impl ArrayValue {
    /// The array that holds `entries` (a later one wins) and `default` everywhere else.
    pub fn new(
        sort: ArraySort,
        default: Value,
        entries: impl IntoIterator<Item = (Value, Value)>,
    ) -> Self {
        let mut entries: BTreeMap<Value, Value> = entries.into_iter().collect();
        entries.retain(|_, element| *element != default);
        let mut array = Self { sort, default, entries };
        array.choose_default();
        array
    }

    /// The array's sort.
    pub fn sort(&self) -> ArraySort {
        self.sort
    }

    /// The element at every index that [`Self::entries`] does not list.
    pub fn default(&self) -> &Value {
        &self.default
    }

    /// The indices, in order, whose element is not the default.
    pub fn entries(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.entries.iter()
    }

    /// The element at `index`.
    pub fn get(&self, index: &Value) -> &Value {
        self.entries.get(index).unwrap_or(&self.default)
    }

    /// This array with `element` at `index`.
    #[must_use]
    pub fn with(&self, index: &Value, element: &Value) -> Self {
        let mut array = self.clone();
        if *element == array.default {
            array.entries.remove(index);
        } else {
            array.entries.insert(index.clone(), element.clone());
        }
        array.choose_default();
        array
    }

    fn choose_default(&mut self) {
        let listed = self.entries.len() as u64;
        let Some(size) = self.sort.index().value_count().filter(|&size| listed * 2 >= size) else {
            return;
        };
        let mut counts = BTreeMap::from([(&self.default, size - listed)]);
        for element in self.entries.values() {
            *counts.entry(element).or_default() += 1;
        }
        let best =
            counts.into_iter().rev().max_by_key(|&(_, count)| count).map(|(element, _)| element);
        if let Some(best) = best.filter(|&best| *best != self.default).cloned() {
            self.entries = Value::all(self.sort.index())
                .map(|index| (self.get(&index).clone(), index))
                .filter(|(element, _)| *element != best)
                .map(|(element, index)| (index, element))
                .collect();
            self.default = best;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Sort;

    #[test]
    fn arrays_with_the_same_elements_are_equal_whatever_their_history() {
        let sort = ArraySort::new(Sort::Bits(1), Sort::Int);
        let [zero, one] = [0, 1].map(|index| Value::bits(1, index));
        let filled = |element: i32| ArrayValue::new(sort, Value::int(element), []);
        assert_eq!(filled(1).with(&zero, &Value::int(2)), filled(2).with(&one, &Value::int(1)));
        assert_eq!(filled(1).with(&zero, &Value::int(2)).with(&one, &Value::int(2)), filled(2));
    }
}
