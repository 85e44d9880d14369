//! The names that a script need not define.

use super::sequence::Cursor;
use super::{Data, Evaluated, Evaluator, Huge, Value, fail};
use crate::process::Process;

/// A position in [`BUILTINS`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Builtin(u8);

/// The functions that compress a process and keep its meaning.
const COMPRESSIONS: &[&str] = &[
    "normal",
    "normalise",
    "normalize",
    "lazynorm",
    "sbisim",
    "dbisim",
    "wbisim",
    "diamond",
    "model_compress",
    "tau_loop_factor",
    "explicate",
    "lazyenumerate",
];

/// Names with their numbers of arguments.
const BUILTINS: &[(&str, usize)] = &[
    ("STOP", 0),
    ("SKIP", 0),
    ("DIV", 0),
    ("div", 0),
    ("Bool", 0),
    ("Int", 0),
    ("Char", 0),
    ("Proc", 0),
    ("Events", 0),
    ("union", 2),
    ("inter", 2),
    ("diff", 2),
    ("Union", 1),
    ("Inter", 1),
    ("member", 2),
    ("card", 1),
    ("empty", 1),
    ("set", 1),
    ("seq", 1),
    ("Set", 1),
    ("Seq", 1),
    ("length", 1),
    ("null", 1),
    ("head", 1),
    ("tail", 1),
    ("concat", 1),
    ("elem", 2),
    ("productions", 1),
    ("extensions", 1),
    ("emptyMap", 0),
    ("mapFromList", 1),
    ("mapLookup", 2),
    ("mapMember", 2),
    ("mapToList", 1),
    ("mapUpdate", 3),
    ("mapUpdateMultiple", 2),
    ("mapDelete", 2),
    ("Map", 2),
    ("error", 1),
    ("show", 1),
    ("CHAOS", 1),
    ("RUN", 1),
    ("chase", 1),
    ("chase_nocache", 1),
    ("prioritise", 2),
    ("prioritise_nocache", 2),
    ("compress", 1),
];

/// What FDR has and quod lacks. A script may mention these, but an assertion cannot use them.
const MISSING: &[&str] = &[
    "deter",
    "WAIT",
    "TSTOP",
    "TSKIP",
    "timed_priority",
    "prioritisepo",
    "failure_watchdog",
    "trace_watchdog",
    "mtransclose",
    "relational_image",
    "relational_inverse_image",
    "transpose",
];

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        let name = if COMPRESSIONS.contains(&name) { "compress" } else { name };
        let mut names = BUILTINS.iter().map(|&(name, _)| name).chain(MISSING.iter().copied());
        names.position(|known| known == name).map(|position| Self(position as u8))
    }

    pub fn name(self) -> &'static str {
        BUILTINS
            .get(self.0 as usize)
            .map_or_else(|| MISSING[self.0 as usize - BUILTINS.len()], |&(name, _)| name)
    }
}

impl Evaluator {
    pub(super) fn constant(&mut self, builtin: Builtin) -> Evaluated {
        let data = match builtin.name() {
            "STOP" => Data::Process(Process::STOP),
            "SKIP" => Data::Process(Process::SKIP),
            "DIV" | "div" => Data::Process(Process::DIVERGE),
            "Bool" => Data::Set([Value::FALSE, Value::TRUE].into()),
            "Int" => Data::Huge(Huge::Integers(i64::MIN, i64::MAX)),
            "Char" | "Proc" => Data::Huge(Huge::Anything),
            "emptyMap" => Data::Map([].into()),
            "Events" => return self.all_events(),
            name if builtin.0 as usize >= BUILTINS.len() => {
                return fail(format!("quod does not have `{name}`"));
            }
            _ => Data::Builtin(builtin),
        };
        Ok(self.make(data))
    }

    fn all_events(&mut self) -> Evaluated {
        let key = self.make(Data::Huge(Huge::Events));
        if let Some(&Some(known)) = self.calls.get(&key) {
            return Ok(known);
        }
        let tags = &self.script.tags;
        let channels = Vec::from_iter((0..tags.len()).filter(|&tag| tags[tag].datatype.is_none()));
        self.starting_with(&channels, Huge::Events)
            .inspect(|&events| _ = self.calls.insert(key, Some(events)))
    }

    /// The members of `set` for which being in `other` has this truth.
    pub fn filtered(&mut self, set: Value, other: Value, truth: bool) -> Evaluated {
        let mut kept = Vec::new();
        for &member in self.members(set)?.iter() {
            kept.extend((self.contains(other, member)? == truth).then_some(member));
        }
        Ok(self.make(Data::Set(kept.into())))
    }

    /// The functions that evaluate no more of `sequence` than they need. Only `elem` has a `sought`.
    fn on_sequence(&mut self, name: &str, sought: Value, sequence: Value) -> Evaluated {
        let mut cursor = Cursor::new(sequence);
        match name {
            "length" => self.length(sequence).map(|length| self.make(Data::Integer(length))),
            "concat" => self.flatten(sequence),
            "null" => Ok(cursor.next(self)?.is_none().into()),
            "elem" => loop {
                match cursor.next(self)? {
                    Some(member) if !self.equal(sought, member)? => {}
                    found => return Ok(found.is_some().into()),
                }
            },
            _ => match cursor.next(self)? {
                None => fail(format!("the empty sequence has no {name}")),
                Some(head) => Ok(if name == "head" { head } else { cursor.remainder(self) }),
            },
        }
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[Value]) -> Evaluated {
        let (name, count) = BUILTINS[builtin.0 as usize];
        if arguments.len() != count {
            return fail(format!("`{name}` takes {count} arguments, not {}", arguments.len()));
        }
        if let "length" | "null" | "head" | "tail" | "concat" | "elem" = name {
            return self.on_sequence(name, arguments[0], arguments[count - 1]);
        }
        let arguments =
            &arguments.iter().map(|&own| self.strict(own)).collect::<Evaluated<Vec<_>>>()?[..];
        let (first, last) = (arguments[0], arguments[count - 1]);
        let data = match name {
            _ if name == "Map" || name.starts_with("map") => return self.on_maps(name, arguments),
            "union" => return self.union(arguments),
            "inter" if matches!(self.data(first), Data::Huge(_)) => {
                return self.filtered(last, first, true);
            }
            "inter" | "diff" => return self.filtered(first, last, name == "inter"),
            "Union" => return self.members(first).and_then(|sets| self.union(&sets)),
            "Inter" => {
                let sets = self.members(first)?;
                let Some((&one, others)) = sets.split_first() else {
                    return fail("`Inter` needs at least one set");
                };
                return others
                    .iter()
                    .try_fold(one, |common, &other| self.filtered(common, other, true));
            }
            "member" => Data::Truth(self.contains(last, first)?),
            "card" => Data::Integer(self.members(first)?.len() as i64),
            "empty" => Data::Truth(self.members(first)?.is_empty()),
            "set" => return self.sequence(first).map(|members| self.set(members.to_vec())),
            "seq" => Data::Sequence(self.in_order(first)?),
            "Set" => {
                return self
                    .as_type(first)
                    .and_then(|base| self.listed_if_small(Huge::Subsets(base)));
            }
            "Seq" => Data::Huge(Huge::Sequences(self.as_type(first)?)),
            "productions" => return self.completions(first).map(|all| self.set(all.to_vec())),
            "extensions" => {
                let rests = self
                    .completions(first)?
                    .iter()
                    .filter_map(|&whole| self.remainder(first, whole))
                    .collect();
                return Ok(self.set(rests));
            }
            "show" => Data::Sequence(
                self.show(first).chars().map(|letter| self.make(Data::Character(letter))).collect(),
            ),
            "error" => {
                let letter = |&letter: &Value| {
                    if let Data::Character(letter) = *self.data(letter) { letter } else { '?' }
                };
                return fail(
                    self.sequence(first)?
                        .iter()
                        .map(letter)
                        .collect::<String>()
                        .replace(char::is_control, " "),
                );
            }
            _ => Data::Applied(builtin, arguments.into()),
        };
        Ok(self.make(data))
    }
}
