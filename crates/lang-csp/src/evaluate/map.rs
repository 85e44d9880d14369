//! Finite maps. Their entries are in the order of the keys' handles.

use super::{Data, Evaluated, Evaluator, Huge, Value, fail, within_limit};
use std::collections::BTreeMap;

type Entries = BTreeMap<Value, Value>;

impl Evaluator {
    fn map(&mut self, entries: Entries) -> Value {
        self.make(Data::Map(entries.into_iter().collect()))
    }

    fn pairs(&self, list: Value) -> Evaluated<Entries> {
        let pair = |&pair: &Value| match self.data(pair) {
            Data::Tuple(sides) if let [key, value] = sides[..] => Ok((key, value)),
            _ => self.expected("a pair", pair),
        };
        self.sequence(list)?.iter().map(pair).collect()
    }

    /// A built-in function whose name starts with `map`, or `Map`.
    pub(super) fn on_maps(&mut self, name: &str, arguments: &[Value]) -> Evaluated {
        let (first, last) = (arguments[0], arguments[arguments.len() - 1]);
        let entries = match (name, self.data(first)) {
            ("Map", _) => {
                let maps = Huge::Maps(self.as_type(first)?, self.as_type(last)?);
                return self.listed_if_small(maps);
            }
            ("mapFromList", _) => return self.pairs(first).map(|entries| self.map(entries)),
            (_, Data::Map(entries)) => entries.clone(),
            _ => return self.expected("a map", first),
        };
        let found = entries.binary_search_by_key(&last, |entry| entry.0);
        let changed = |change: &dyn Fn(&mut Entries)| {
            let mut entries = entries.iter().copied().collect();
            change(&mut entries);
            entries
        };
        let entries = match (name, found) {
            ("mapMember", _) => return Ok(found.is_ok().into()),
            ("mapLookup", Ok(position)) => return Ok(entries[position].1),
            ("mapLookup", _) => return fail(format!("this map has no key {}", self.sketch(last))),
            ("mapToList", _) => {
                let pairs = self.by_key(&entries).into_iter();
                let pairs = pairs.map(|(key, value)| self.make(Data::Tuple([key, value].into())));
                let pairs = pairs.collect();
                return Ok(self.make(Data::Sequence(pairs)));
            }
            ("mapUpdate", _) => changed(&|own| _ = own.insert(arguments[1], last)),
            ("mapDelete", _) => changed(&|own| _ = own.remove(&last)),
            _ => self.pairs(last).map(|new| changed(&|own| own.extend(&new)))?,
        };
        Ok(self.map(entries))
    }

    /// `entries` in the order that people expect.
    pub(super) fn by_key(&self, entries: &[(Value, Value)]) -> Vec<(Value, Value)> {
        let mut entries = entries.to_vec();
        entries.sort_by(|left, right| self.compare(left.0, right.0));
        entries
    }

    /// All maps from some of `keys` to `values`.
    pub(super) fn all_maps(&mut self, keys: Value, values: Value) -> Evaluated<Vec<Value>> {
        let (values, mut maps) = (self.members(values)?, vec![Vec::new()]);
        for &key in self.members(keys)?.iter() {
            within_limit(maps.len().saturating_mul(values.len() + 1))?;
            let longer = |map: &Vec<_>| {
                Vec::from_iter(values.iter().map(|&own| [&map[..], &[(key, own)]].concat()))
            };
            maps.extend(Vec::from_iter(maps.iter().flat_map(longer)));
        }
        Ok(maps.into_iter().map(|entries| self.make(Data::Map(entries.into()))).collect())
    }
}
