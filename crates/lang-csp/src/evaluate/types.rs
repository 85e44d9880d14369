//! Sets as types: their members, and the ways in which a dotted value can go on.

use super::{Data, Evaluated, Evaluator, Halt, Huge, Value, Values, fail, within_limit};
use quod_base::{Map, deeper};

/// Types with more members are listed only if that cannot be avoided.
const LISTED_AT_ONCE: usize = 1 << 16;

/// What can follow the start of a dotted value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Follows {
    /// Nothing: it is whole after this many atoms.
    End(usize),
    /// A member of this set.
    Field(Value),
    /// It is the start of no value.
    Invalid,
}

#[derive(Default)]
pub(super) struct Types {
    /// For each tag, the sets of its fields. `None` marks those that are being evaluated.
    fields: Map<usize, Option<Values>>,
    follows: Map<Value, Follows>,
    completions: Map<Value, Values>,
    ordered: Map<Value, Values>,
}

impl Evaluator {
    /// The members of a set, in the order of their handles.
    pub fn members(&mut self, set: Value) -> Evaluated<Values> {
        let members = match self.data(set).clone() {
            Data::Set(members) => return Ok(members),
            Data::Huge(Huge::Dotted(parts)) => self.product(&parts, true)?,
            Data::Huge(Huge::Tuples(parts)) => self.product(&parts, false)?,
            Data::Huge(Huge::Maps(keys, values)) => self.all_maps(keys, values)?,
            Data::Huge(Huge::Subsets(base)) => {
                let base = self.members(base)?;
                within_limit(1 << base.len().min(40))?;
                let subset = |mask: usize| {
                    base.iter()
                        .enumerate()
                        .filter(move |(bit, _)| mask >> bit & 1 == 1)
                        .map(|(_, &member)| member)
                };
                (0..1 << base.len())
                    .map(|mask| self.make(Data::Set(subset(mask).collect())))
                    .collect()
            }
            Data::Huge(_) => {
                return fail("this needs all members of a set that is infinite or too large");
            }
            _ => return self.expected("a set", set),
        };
        let listed = self.set(members);
        self.members(listed)
    }

    /// The members of a set, in the order that people expect.
    pub fn in_order(&mut self, set: Value) -> Evaluated<Values> {
        if let Some(known) = self.types.ordered.get(&set) {
            return Ok(known.clone());
        }
        let members = self.members(set)?;
        let members = Values::from(self.sorted(&members));
        self.types.ordered.insert(set, members.clone());
        Ok(members)
    }

    fn product(&mut self, parts: &[Value], is_dotted: bool) -> Evaluated<Vec<Value>> {
        let mut rows = vec![Vec::new()];
        for &part in parts {
            let members = deeper(|| self.members(part))?;
            within_limit(rows.len().saturating_mul(members.len()))?;
            rows = rows
                .iter()
                .flat_map(|row| members.iter().map(|&member| [&row[..], &[member]].concat()))
                .collect();
        }
        let mut join = |row: Vec<Value>| match is_dotted {
            true => row
                .into_iter()
                .reduce(|left, right| self.dot(left, right))
                .expect("a product has a part"),
            false => self.make(Data::Tuple(row.into())),
        };
        Ok(rows.into_iter().map(&mut join).collect())
    }

    /// The set that `huge` describes, which is listed if it has few enough members.
    pub(super) fn listed_if_small(&mut self, huge: Huge) -> Evaluated {
        let size = |part: &Value| {
            if let Data::Set(members) = self.data(*part) { members.len() } else { usize::MAX }
        };
        let size = match &huge {
            Huge::Dotted(parts) | Huge::Tuples(parts) => {
                parts.iter().map(size).fold(1, usize::saturating_mul)
            }
            Huge::Subsets(base) => 1 << size(base).min(40),
            Huge::Maps(keys, values) => {
                size(values).saturating_add(1).saturating_pow(size(keys).min(64) as u32)
            }
            _ => usize::MAX,
        };
        let set = self.make(Data::Huge(huge));
        if size > LISTED_AT_ONCE {
            return Ok(set);
        }
        self.members(set).map(|members| self.make(Data::Set(members)))
    }

    /// In a type, dots and tuples of sets are products.
    pub(super) fn as_type(&mut self, value: Value) -> Evaluated {
        let (parts, make): (_, fn(Values) -> Huge) = match self.data(value).clone() {
            Data::Set(_) | Data::Huge(_) => return Ok(value),
            Data::Tag(_) => return Ok(self.set(vec![value])),
            Data::Dotted(parts) => (parts, Huge::Dotted),
            Data::Tuple(parts) => (parts, Huge::Tuples),
            _ => return self.expected("a set", value),
        };
        let parts =
            parts.iter().map(|&part| deeper(|| self.as_type(part))).collect::<Evaluated<_>>()?;
        self.listed_if_small(make(parts))
    }

    pub(super) fn union_of_types(&mut self, parts: &[Value]) -> Evaluated {
        let sets = parts.iter().map(|&part| self.as_type(part)).collect::<Evaluated<Vec<_>>>()?;
        if let [only] = sets[..] { Ok(only) } else { self.union(&sets) }
    }

    pub fn union(&mut self, sets: &[Value]) -> Evaluated {
        let mut members = Vec::new();
        for &set in sets {
            members.extend_from_slice(&self.members(set)?);
        }
        within_limit(members.len() / sets.len().max(1))?;
        Ok(self.set(members))
    }

    /// The set of all values that start with one of `tags`; `huge` if they cannot be listed.
    pub(super) fn starting_with(&mut self, tags: &[usize], huge: Huge) -> Evaluated {
        let mut members = Vec::new();
        for &tag in tags {
            // What a constructor's own fields speak of is recursive.
            let is_recursive = matches!(self.types.fields.get(&tag), Some(None));
            let fields = if is_recursive { Values::default() } else { self.fields(tag)? };
            let start = self.make(Data::Tag(tag));
            let start = self.set(vec![start]);
            match self.product(&[&[start], &fields[..]].concat(), true) {
                Ok(more) if !is_recursive => members.extend(more),
                Err(stopped @ Halt::Stopped(_)) => return Err(stopped),
                _ => return Ok(self.make(Data::Huge(huge))),
            }
        }
        Ok(self.set(members))
    }

    fn fields(&mut self, tag: usize) -> Evaluated<Values> {
        match self.types.fields.get(&tag) {
            Some(Some(known)) => return Ok(known.clone()),
            Some(None) => {
                return fail(format!(
                    "the type of `{}` depends on itself",
                    self.script.tags[tag].name
                ));
            }
            None => self.types.fields.insert(tag, None),
        };
        let written = self.script.tags[tag].fields.clone();
        let field = |expression| {
            let value = self.evaluate(expression, &mut Vec::new())?;
            self.as_type(value).map_err(|halt| halt.at(expression))
        };
        let fields: Evaluated<Values> = written.into_iter().map(field).collect();
        match &fields {
            Ok(fields) => self.types.fields.insert(tag, Some(fields.clone())),
            Err(_) => self.types.fields.remove(&tag),
        };
        fields
    }

    pub fn contains(&mut self, set: Value, member: Value) -> Evaluated<bool> {
        let huge = match self.data(set) {
            Data::Set(members) => return Ok(members.binary_search(&member).is_ok()),
            Data::Huge(huge) => huge.clone(),
            _ => return self.expected("a set", set),
        };
        let all = |this: &mut Self, mut pairs: Vec<(Value, Value)>| {
            pairs.drain(..).try_fold(true, |all, (set, member)| {
                Ok(all && deeper(|| this.contains(set, member))?)
            })
        };
        match (huge, self.data(member).clone()) {
            (Huge::Anything, _) => Ok(true),
            (Huge::Integers(first, last), Data::Integer(number)) => {
                Ok((first..=last).contains(&number))
            }
            (Huge::Events | Huge::Datatype(_) | Huge::Dotted(_), _) => {
                let atoms = self.atoms(member);
                Ok(self.within(set, &atoms)? == Follows::End(atoms.len()))
            }
            (Huge::Tuples(sets), Data::Tuple(parts)) if sets.len() == parts.len() => {
                all(self, sets.iter().copied().zip(parts.iter().copied()).collect())
            }
            (Huge::Sequences(base), Data::Sequence(parts))
            | (Huge::Subsets(base), Data::Set(parts)) => {
                all(self, parts.iter().map(|&part| (base, part)).collect())
            }
            (Huge::Maps(keys, values), Data::Map(entries)) => {
                all(self, entries.iter().flat_map(|own| [(keys, own.0), (values, own.1)]).collect())
            }
            _ => Ok(false),
        }
    }

    /// How many of `atoms` make up their first value: a tag comes with its fields.
    pub(super) fn first_value(&mut self, atoms: &[Value]) -> Evaluated<usize> {
        let Data::Tag(tag) = *self.data(atoms[0]) else { return Ok(1) };
        let fields = self.fields(tag)?;
        Ok(match self.along(&fields, &atoms[1..])? {
            Follows::End(length) => 1 + length,
            Follows::Field(_) => atoms.len(),
            Follows::Invalid => 1,
        })
    }

    /// What follows `start`, which begins with a channel or a constructor.
    pub fn follows(&mut self, start: Value) -> Evaluated<Follows> {
        if let Some(&known) = self.types.follows.get(&start) {
            return Ok(known);
        }
        let atoms = self.atoms(start);
        let Data::Tag(tag) = *self.data(atoms[0]) else { return self.expected("a channel", start) };
        let fields = self.fields(tag)?;
        let follows = match self.along(&fields, &atoms[1..])? {
            Follows::End(length) if length + 1 < atoms.len() => Follows::Invalid,
            other => other,
        };
        self.types.follows.insert(start, follows);
        Ok(follows)
    }

    /// What follows `atoms` in the product of `fields`.
    fn along(&mut self, fields: &[Value], atoms: &[Value]) -> Evaluated<Follows> {
        let mut used = 0;
        for &field in fields {
            match deeper(|| self.within(field, &atoms[used..]))? {
                Follows::End(length) => used += length,
                other => return Ok(other),
            }
        }
        Ok(Follows::End(used))
    }

    /// What follows `atoms` in a member of `set`.
    fn within(&mut self, set: Value, atoms: &[Value]) -> Evaluated<Follows> {
        let (datatype, first) = match (self.data(set).clone(), atoms.first()) {
            (Data::Set(members), _) => return self.within_listed(&members, atoms),
            (Data::Huge(Huge::Dotted(fields)), _) => return self.along(&fields, atoms),
            (_, None) => return Ok(Follows::Field(set)),
            (Data::Huge(Huge::Datatype(datatype)), Some(&first)) => (Some(datatype), first),
            (Data::Huge(Huge::Events), Some(&first)) => (None, first),
            (_, Some(&first)) => {
                return Ok(if self.contains(set, first)? {
                    Follows::End(1)
                } else {
                    Follows::Invalid
                });
            }
        };
        let &Data::Tag(tag) = self.data(first) else { return Ok(Follows::Invalid) };
        let fields = self.fields(tag)?;
        Ok(match self.along(&fields, &atoms[1..])? {
            _ if self.script.tags[tag].datatype != datatype => Follows::Invalid,
            Follows::End(length) => Follows::End(length + 1),
            other => other,
        })
    }

    fn within_listed(&mut self, members: &[Value], atoms: &[Value]) -> Evaluated<Follows> {
        for length in 1..=atoms.len() {
            if members.binary_search(&self.dotted(&atoms[..length])).is_ok() {
                return Ok(Follows::End(length));
            }
        }
        let mut next = Vec::new();
        for &member in members {
            self.poll()?;
            if let Some(rest) = self.atoms(member).strip_prefix(atoms) {
                let length = if rest.len() == 1 { 1 } else { self.first_value(rest)? };
                next.push(self.dotted(&rest[..length]));
            }
        }
        Ok(if next.is_empty() && !atoms.is_empty() {
            Follows::Invalid
        } else {
            Follows::Field(self.set(next))
        })
    }

    pub fn outside_its_type<T>(&self, value: Value) -> Evaluated<T> {
        fail(format!(
            "`{}` is outside the type of `{}`",
            self.sketch(value),
            self.sketch(self.atoms(value)[0])
        ))
    }

    /// The whole values that begin with `start`.
    pub fn completions(&mut self, start: Value) -> Evaluated<Values> {
        let field = match self.follows(start)? {
            Follows::End(_) => return Ok([start].into()),
            Follows::Invalid => return self.outside_its_type(start),
            Follows::Field(_) if let Some(known) = self.types.completions.get(&start) => {
                return Ok(known.clone());
            }
            Follows::Field(field) => field,
        };
        let mut all = Vec::new();
        for &next in self.in_order(field)?.iter() {
            self.poll()?;
            let longer = self.dot(start, next);
            all.extend_from_slice(&deeper(|| self.completions(longer))?);
            within_limit(all.len())?;
        }
        Ok(self.types.completions.entry(start).or_insert(all.into()).clone())
    }

    /// What `whole` has after `start`, if anything.
    pub fn remainder(&mut self, start: Value, whole: Value) -> Option<Value> {
        (start != whole).then(|| self.dotted(&self.atoms(whole)[self.atoms(start).len()..]))
    }

    /// `value`, if it is a whole event.
    pub fn event(&mut self, value: Value) -> Evaluated {
        let is_channel = |data: &Data| matches!(*data, Data::Tag(tag) if self.script.tags[tag].datatype.is_none());
        let first = if let Data::Dotted(atoms) = self.data(value) { atoms[0] } else { value };
        if !is_channel(self.data(first)) {
            return self.expected("an event", value);
        }
        match self.follows(value)? {
            Follows::End(_) => Ok(value),
            Follows::Field(_) => {
                fail(format!("`{}` needs more fields to be an event", self.sketch(value)))
            }
            Follows::Invalid => self.outside_its_type(value),
        }
    }
}
