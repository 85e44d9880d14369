//! A counterexample or a proof in the user's own terms. Every language tells its evidence as a
//! [`Story`], from which the terminal's text and all reports are made.

mod diagram;
mod row;
mod text;

pub use diagram::{Diagram, Edge, Node, Shape};
pub use row::{Exchange, Place, Role, Row};
pub use text::{Layout, Line, printable};

use quod_base::{OrderedMap, OrderedSet, Source};
use serde::Serialize;

/// What a variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The environment gives it its value.
    Input,
    /// The model does.
    Data,
    /// It is `true` while a state of the [`Diagram`] is active.
    State,
}

/// Something that has a value during a run.
#[derive(Clone, Debug)]
pub struct Variable {
    /// What it stands for.
    pub kind: Kind,
    /// Its value before the first row.
    pub initial: Option<String>,
    latest: Option<String>,
    /// Where its latest change is among those of its row.
    slot: usize,
}

/// A part of a proof, such as the invariant of a loop.
#[derive(Clone, Debug, Serialize)]
pub struct Fact {
    /// Where it is true, unless that is everywhere.
    pub place: Option<Place>,
    /// What it says.
    pub text: String,
}

/// The evidence for one answer. Files, actors and variables are named by their positions here.
#[derive(Clone, Debug, Default)]
pub struct Story {
    /// How the terminal shows it.
    pub layout: Layout,
    /// The run.
    pub rows: Vec<Row>,
    /// The proof.
    pub facts: Vec<Fact>,
    /// How many more facts the proof has.
    pub more_facts: usize,
    /// The sources that places point into.
    pub files: Vec<Source>,
    /// The file that goes without saying.
    pub home: Option<usize>,
    /// The processes, threads or ranks.
    pub actors: OrderedSet<String>,
    /// Each by its scope, which is empty for a global one, and its name.
    pub variables: OrderedMap<(String, String), Variable>,
    /// The net or chart that the run moves through.
    pub diagram: Option<Diagram>,
    /// The line of the home file that is most to blame.
    pub line: Option<usize>,
    /// The place of a guess that the run depends on, so that it may be impossible.
    pub doubt: Option<String>,
}

impl Story {
    /// How many rows at each end of a run a report shows. A teller may leave out the rest.
    pub const KEPT: usize = 10_000;

    /// A story with nothing in it.
    pub fn new(layout: Layout) -> Self {
        Self { layout, ..Self::default() }
    }

    /// The position of `source` among the files, where it is added if it is new.
    pub fn file(&mut self, source: &Source) -> usize {
        self.files.iter().position(|own| own.name() == source.name()).unwrap_or_else(|| {
            self.files.push(source.clone());
            self.files.len() - 1
        })
    }

    /// A whole line of `source`.
    pub fn place(&mut self, source: &Source, line: usize) -> Place {
        Place { file: self.file(source), line, column: 0 }
    }

    /// The position of the actor called `name`, which is added if it is new.
    pub fn actor(&mut self, name: &str) -> usize {
        self.actors.get_index_of(name).unwrap_or_else(|| self.actors.insert_full(name.into()).0)
    }

    /// The position of a variable, which is added without a value if it is new.
    pub fn variable(&mut self, scope: &str, name: &str, kind: Kind) -> usize {
        let entry = self.variables.entry((scope.into(), name.into()));
        let position = entry.index();
        entry.or_insert(Variable { kind, initial: None, latest: None, slot: 0 });
        position
    }

    /// Gives a variable that no row has set its value before the first.
    pub fn initialise(&mut self, variable: usize, value: String) {
        let own = &mut self.variables[variable];
        (own.initial, own.latest) = (Some(value.clone()), Some(value));
    }

    /// Adds a row, and gives it to be filled in further.
    pub fn add(&mut self, role: Role, place: Option<Place>, remark: impl Into<String>) -> &mut Row {
        let places = Vec::from_iter(place);
        self.rows.push_mut(Row { role, places, remark: remark.into(), ..Row::default() })
    }

    /// Adds a row that stands on its own.
    pub fn heading(&mut self, remark: impl Into<String>) -> &mut Row {
        self.add(Role::Heading, None, remark)
    }

    /// Notes that a variable has `value` from the last row on. `None` ends its scope.
    pub fn set(&mut self, variable: usize, value: impl Into<Option<String>>) {
        let (own, value) = (&mut self.variables[variable], value.into());
        if own.latest != value {
            own.latest.clone_from(&value);
            match self.rows.last_mut() {
                Some(row) if row.changes.get(own.slot).is_some_and(|old| old.0 == variable) => {
                    row.changes[own.slot].1 = value
                }
                Some(row) => {
                    own.slot = row.changes.len();
                    row.changes.push((variable, value));
                }
                None => own.initial = value,
            }
        }
    }

    /// The `first` and the `last` rows, with a [`Role::Gap`] for those between. The row after that
    /// has their changes too.
    pub fn abridged(&self, first: usize, last: usize) -> Vec<Row> {
        let resumes = self.rows.len().saturating_sub(last.max(1));
        if resumes <= first + 1 {
            return self.rows.clone();
        }
        let (mut rows, mut steps, mut lines) = (self.rows[..first].to_vec(), 0, 0);
        for row in &self.rows[first..resumes] {
            match row.role {
                Role::Gap { steps: more, lines: all } => {
                    (steps, lines) = (steps + more, lines + all)
                }
                // Where a loop starts is too important to be left out.
                Role::Loop => {
                    rows.extend((lines > 0).then(|| Row::gap(steps, lines)));
                    rows.push(row.clone());
                    (steps, lines) = (0, 0);
                }
                role => (steps, lines) = (steps + usize::from(role == Role::Step), lines + 1),
            }
        }
        rows.extend((lines > 0).then(|| Row::gap(steps, lines)));
        let changes = self.rows[first..=resumes].iter().flat_map(|row| &row.changes);
        let changes: OrderedMap<usize, &Option<String>> =
            changes.map(|(variable, value)| (*variable, value)).collect();
        let changes = changes.into_iter().map(|(variable, value)| (variable, value.clone()));
        rows.push(Row { changes: changes.collect(), ..self.rows[resumes].clone() });
        rows.extend_from_slice(&self.rows[resumes + 1..]);
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_abridged_run_keeps_its_values_its_numbers_and_its_loop() {
        let mut story = Story::new(Layout::Signals { omits_zeros: false });
        let [count, flag] = ["count", "flag"].map(|name| story.variable("", name, Kind::Data));
        for step in 0..10 {
            if step == 5 {
                story.add(Role::Loop, None, "again");
            }
            story.add(Role::Step, None, "");
            story.set(count, step.to_string());
            story.set(flag, (step >= 4).to_string());
        }
        story.rows = story.abridged(1, 1);
        assert_eq!(
            story.to_string(),
            "  step 0: count = 0, flag = false\n  ... 4 more steps ...\n  again\n  \
             ... 4 more steps ...\n  step 9: count = 9, flag = true\n"
        );
    }
}
