//! The rules against aliases. While an abbreviation or a parameter stands for an element, the old
//! name may not be used for that element, and what the abbreviation has read may not change.
//!
//! Where that depends on the values of subscripts, it is checked at run time, as compilers do.

use super::{Compiled, Compiler, Object, Place};
use crate::code::{Fault, Formula, Location};
use crate::read::At;
use crate::scalar::Operator;
use crate::syntax::{Declared, Expression, Form, Formal, Mode};
use quod_base::Map;

/// How much of an element's place shows in its text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Spelling {
    Computed,
    /// All its subscripts are literals.
    Literal,
    Whole,
}

/// A variable or an array of channels, or a part of one, by the name that it is reached through.
#[derive(Clone)]
pub(super) struct Element {
    name: Declared,
    /// The variable that holds it, if it is data.
    variable: Option<u32>,
    spelling: Spelling,
    start: Formula,
    size: Formula,
    at: At,
}

#[derive(Clone, Copy)]
enum Ban {
    /// It has another name, or else it is already a target of the assignment.
    Use(Option<Declared>),
    /// This abbreviation has read it. Unless it is all that was read, its place may not be valid now.
    Change { reader: Option<Declared>, is_placed: bool },
}

/// What bans are looked up by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// Those on using this name.
    Use(Declared),
    /// Those on changing it.
    Change(Declared),
    /// Those on the elements that it stands for.
    Origin(Declared),
}

fn keys((element, ban): &(Element, Ban)) -> impl Iterator<Item = Key> + use<> {
    let (own, origin) = match *ban {
        Ban::Use(other) => (Key::Use(element.name), other.map(Key::Origin)),
        Ban::Change { .. } => (Key::Change(element.name), None),
    };
    [own].into_iter().chain(origin)
}

#[derive(Default)]
pub(super) struct Aliases {
    bans: Vec<(Element, Ban)>,
    /// Positions among the bans, rising.
    index: Map<Key, Vec<usize>>,
    /// The elements that the expressions of an abbreviation have used so far.
    used: Option<Vec<Element>>,
}

impl Aliases {
    pub fn mark(&self) -> usize {
        self.bans.len()
    }

    /// Ends the scope of the abbreviations since `mark`.
    pub fn release(&mut self, mark: usize) {
        while self.bans.len() > mark
            && let Some(ended) = self.bans.pop()
        {
            keys(&ended).for_each(|key| _ = self.index.entry(key).or_default().pop());
        }
    }

    fn add(&mut self, bans: impl IntoIterator<Item = (Element, Ban)>) {
        for ban in bans {
            keys(&ban).for_each(|key| self.index.entry(key).or_default().push(self.bans.len()));
            self.bans.push(ban);
        }
    }

    fn find(&self, key: Key) -> impl DoubleEndedIterator<Item = &(Element, Ban)> {
        self.index.get(&key).into_iter().flatten().map(|&position| &self.bans[position])
    }
}

fn root(expression: &Expression) -> Option<(Declared, Spelling)> {
    match &expression.form {
        Form::Name(name) => Some((name.declared?, Spelling::Whole)),
        Form::Directed(channel, _) => root(channel),
        Form::Subscript(array, index) if matches!(index.form, Form::Literal(..)) => {
            root(array).map(|(name, spelling)| (name, spelling.min(Spelling::Literal)))
        }
        Form::Subscript(array, _) | Form::Slice { array, .. } => {
            root(array).map(|(name, _)| (name, Spelling::Computed))
        }
        _ => None,
    }
}

impl Element {
    fn of(expression: &Expression, object: &Object) -> Option<Self> {
        let (variable, start) = match &object.place {
            Place::Memory(Location { variable, offset }) if object.is_variable => {
                (*variable, offset)
            }
            Place::Channels(first, _) => (None, first),
            _ => return None,
        };
        let ((name, spelling), at) = (root(expression)?, expression.at);
        Some(Self { name, variable, spelling, start: start.clone(), size: object.of.size(), at })
    }

    fn is_apart(&self, other: &Self) -> Formula {
        let precedes = |one: &Self, other: &Self| {
            let end = one.start.clone().wide(Operator::Plus, one.size.clone());
            other.start.clone().wide(Operator::GreaterEqual, end)
        };
        let is_empty = |own: &Self| own.size.clone().wide(Operator::Equal, Formula::ZERO);
        let mut ways =
            vec![is_empty(self), is_empty(other), precedes(self, other), precedes(other, self)];
        ways.sort_by_key(|way| way.constant().is_none());
        Formula::junction(false, ways)
    }
}

impl<'a> Compiler<'a> {
    /// Demands that `element` keeps clear of the bans of one `kind` on its name.
    fn respect(&mut self, element: &Element, kind: fn(Declared) -> Key) -> Compiled {
        if self.files.aliased.contains(&*self.name(element.name)) {
            return Ok(());
        }
        for (banned, ban) in Vec::from_iter(self.aliases.find(kind(element.name)).cloned()) {
            let (apart, spellings) =
                (element.is_apart(&banned), [element.spelling, banned.spelling]);
            let shows = spellings.contains(&Spelling::Whole) && apart.constant() != Some(1)
                || spellings == [Spelling::Literal; 2] && apart == Formula::ZERO;
            if shows {
                let (name, place) = (self.name(element.name), self.files.place(banned.at));
                return Err(element.at.refuse(match ban {
                    Ban::Use(Some(other)) => {
                        format!(
                            "`{name}` is used here while `{}` stands for it, since {place}",
                            self.name(other)
                        )
                    }
                    Ban::Change { reader: Some(other), .. } => {
                        format!(
                            "`{name}` is changed here while `{}` depends on it, since {place}",
                            self.name(other)
                        )
                    }
                    _ => format!(
                        "`{name}` is changed by this assignment and used in another of its targets"
                    ),
                }));
            } else if apart == Formula::ZERO || !matches!(ban, Ban::Change { is_placed: false, .. })
            {
                self.check(apart, Fault::Alias);
            }
        }
        Ok(())
    }

    /// Notes that `expression`, which stands for `object`, is read, changed or abbreviated.
    pub(super) fn note_use(&mut self, expression: &Expression, object: &Object) -> Compiled {
        if self.aliases.bans.is_empty() && self.aliases.used.is_none() || self.is_claim {
            return Ok(());
        }
        let Some(element) = Element::of(expression, object) else { return Ok(()) };
        self.respect(&element, Key::Use)?;
        self.aliases.used.iter_mut().for_each(|used| used.push(element.clone()));
        Ok(())
    }

    /// Notes that `object` is changed, and so all that its name stands for.
    pub(super) fn note_change(&mut self, expression: &Expression, object: &Object) -> Compiled {
        let mut changed = Element::of(expression, object);
        while let Some(element) = changed {
            self.respect(&element, Key::Change)?;
            let origin = self.aliases.find(Key::Origin(element.name)).next_back();
            changed = origin.map(|(origin, _)| Element {
                name: origin.name,
                spelling: origin.spelling.min(element.spelling),
                ..element
            });
        }
        Ok(())
    }

    /// Compiles `actual` by `rule`, and from then on guards what it has used. Without a `formal`, it
    /// is one of the targets of an assignment.
    pub(super) fn lend(
        &mut self,
        formal: Option<&Formal>,
        actual: &'a Expression,
        rule: impl FnOnce(&mut Self) -> Compiled<Object>,
    ) -> Compiled<Object> {
        let (outer, older) =
            (self.aliases.used.replace(Vec::new()), self.code.variables.len() as u32);
        let object = rule(self)?;
        let mut used = std::mem::replace(&mut self.aliases.used, outer).unwrap_or_default();
        // The variables of the functions that it has called are gone.
        used.retain(|element| element.variable < Some(older));
        self.aliases.used.iter_mut().for_each(|outer| outer.extend(used.iter().cloned()));
        let (name, mode) =
            (formal.map(|own| own.name), formal.map_or(Mode::Reference, |own| own.mode));
        if mode == Mode::Initial {
            return Ok(object);
        }
        let own = used.pop_if(|last| root(actual).is_some_and(|own| own.0 == last.name));
        let reads =
            used.into_iter().map(|read| (read, Ban::Change { reader: name, is_placed: false }));
        self.aliases.add(reads);
        let ban = match mode {
            Mode::Value if object.of.is_data() => Ban::Change { reader: name, is_placed: true },
            // The two ends of a channel may have different names.
            _ if object.direction.is_some() => return Ok(object),
            _ => Ban::Use(name),
        };
        self.aliases.add(own.map(|own| (own, ban)));
        Ok(object)
    }

    /// Applies `rule` to code that is outside the scope of all abbreviations, or exempt from them.
    pub(super) fn unguarded<T>(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Compiled<T>,
    ) -> Compiled<T> {
        let outer = std::mem::take(&mut self.aliases);
        let result = rule(self);
        self.aliases = outer;
        result
    }
}
