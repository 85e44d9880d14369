//! A story as the terminal shows it. A long run loses its middle, unless the format is `{:#}`.

use crate::{Kind, Place, Role, Row, Story};
use serde::Serialize;
use std::borrow::Cow;
use std::fmt;

const LINE_WIDTH: usize = 100;
const WIDEST_SOURCE: usize = 48;
const WIDEST_INPUTS: usize = 60;
const WIDEST_CLAUSE: usize = 200;
const DEEPEST_INDENT: usize = 8;
/// An invariant with more conjuncts than the first number is cut to the second.
const CONJUNCTS: (usize, usize) = (40, 6);
const SHOWN_CLAUSES: usize = 20;

/// The customary form of a language's runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase", tag = "name")]
pub enum Layout {
    /// Numbered steps of several actors, each beside its source. Remarks name their actors.
    #[default]
    Listing,
    /// Statements, indented by the depth of calls, and the fault with a caret under its place.
    Calls,
    /// The signals that change at each moment, from 0.
    Signals {
        /// Whether signals that start as zero are left out until they change.
        omits_zeros: bool,
    },
    /// A table of the cycles of a controller.
    Cycles,
    /// A trace of CSP, whose remarks are its events.
    Events,
    /// The transitions that a net fires.
    Firings,
    /// The steps of a chart, each with the states and data that it changes.
    States,
    /// The end of a derivation, from 0, or the start of a model.
    Clauses,
}

/// A row in the columns of [`Layout::Listing`]. A heading has only a remark.
#[derive(Clone, Debug, Serialize)]
pub struct Line {
    /// The number of the step that starts here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    /// The line, with its file unless that goes without saying.
    pub place: String,
    /// The text there.
    pub source: String,
    /// What happens.
    pub remark: String,
}

/// Names come from the user's file, and must not drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn cut(text: &str, most: usize, mark: &str) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}{mark}", &text[..end]),
        None => text.into(),
    }
}

fn widest<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|text| text.chars().count()).max().unwrap_or(0)
}

/// `items` after `start`, with commas between them, on as many lines as they need.
fn wrapped(start: String, items: &[String], end: &str) -> Vec<String> {
    let mut lines = vec![start];
    for (position, item) in items.iter().enumerate() {
        let line = lines.last_mut().expect("the start");
        match position {
            0 => *line += item,
            _ if line.len() + item.len() + 3 < LINE_WIDTH => *line += &format!(", {item}"),
            _ => {
                line.push(',');
                lines.push(format!("  {item}"));
            }
        }
    }
    *lines.last_mut().expect("the start") += end;
    lines
}

/// Each row with the number of the steps before it.
fn numbered(rows: &[Row]) -> impl Iterator<Item = (usize, &Row)> {
    rows.iter().scan(0, |count, row| Some((std::mem::replace(count, *count + row.steps()), row)))
}

/// The line of a row that its layout has no form for.
fn plain(row: &Row) -> String {
    match row.role {
        Role::Gap { steps, .. } => format!("... {steps} more steps ..."),
        _ => "  ".repeat(row.depth.min(DEEPEST_INDENT)) + &row.remark,
    }
}

impl Story {
    /// `file:line`.
    pub fn position(&self, place: Place) -> String {
        format!("{}:{}", self.files[place.file].name(), place.line)
    }

    /// `line 3`, with the file's name unless it is the home file.
    fn locate(&self, row: &Row) -> Option<String> {
        let place = *row.places.first()?;
        let is_home = self.home == Some(place.file);
        Some(if is_home { format!("line {}", place.line) } else { self.position(place) })
    }

    /// `name = value` for those changes of `row` whose variables are of one of `kinds`.
    pub fn changes(&self, row: &Row, kinds: &[Kind]) -> Vec<String> {
        let show = |(variable, value): &(usize, Option<String>)| {
            let ((_, name), own) = self.variables.get_index(*variable)?;
            Some(format!("{name} = {}", value.as_ref().filter(|_| kinds.contains(&own.kind))?))
        };
        row.changes.iter().filter_map(show).collect()
    }

    /// `rows` in the columns of [`Layout::Listing`].
    pub fn lines(&self, rows: &[Row]) -> Vec<Line> {
        let texts: Vec<Vec<&[u8]>> = (self.files.iter())
            .map(|file| file.bytes().split(|&byte| byte == b'\n').collect())
            .collect();
        let line = |(before, row): (usize, &Row)| {
            let whole = || {
                let place = row.places.first()?;
                Some(String::from_utf8_lossy(texts[place.file].get(place.line.checked_sub(1)?)?))
            };
            let source = row.excerpt.as_deref().map(Cow::from).or_else(whole).unwrap_or_default();
            let happens = matches!(row.role, Role::Step | Role::Detail | Role::Fault);
            Line {
                step: (row.role == Role::Step).then_some(before + 1),
                place: self.locate(row).or(happens.then(|| "library".into())).unwrap_or_default(),
                source: cut(&printable(source.trim()), WIDEST_SOURCE, "..."),
                remark: match row.role {
                    Role::Gap { lines, .. } => {
                        format!("... {lines} more lines, which --witness writes ...")
                    }
                    _ => plain(row),
                },
            }
        };
        numbered(rows).map(line).collect()
    }

    fn listing(&self, rows: &[Row]) -> Vec<String> {
        let lines = self.lines(rows);
        let number = lines.iter().filter_map(|line| line.step).max();
        let number = number.map_or(0, |last| last.to_string().len());
        let place = widest(lines.iter().map(|line| &line.place));
        let source = widest(lines.iter().map(|line| &line.source));
        let show = |line: Line| {
            let step = line.step.map(|step| step.to_string()).unwrap_or_default();
            match line.place.is_empty() {
                true => line.remark,
                false => format!(
                    "{step:>number$}  {:place$}  {:source$}  {}",
                    line.place, line.source, line.remark
                ),
            }
        };
        lines.into_iter().map(show).collect()
    }

    fn calls(&self, rows: &[Row]) -> Vec<String> {
        let is_statement = |row: &Row| matches!(row.role, Role::Step | Role::Detail);
        let places: Vec<String> = (rows.iter())
            .map(|row| self.locate(row).filter(|_| is_statement(row)).unwrap_or_default())
            .collect();
        let (width, names) = (widest(places.iter()), widest(self.actors.iter()));
        let mut lines = Vec::new();
        for (row, place) in rows.iter().zip(&places) {
            let actor = row.actor.map(|actor| format!("{:names$}  ", self.actors[actor]));
            match (row.role, row.places.first()) {
                (Role::Fault, Some(place)) => {
                    let file = &self.files[place.file];
                    let before = file.bytes().split_inclusive(|&byte| byte == b'\n');
                    let before: usize =
                        before.take(place.line.saturating_sub(1)).map(<[u8]>::len).sum();
                    let shown = file.error(before + place.column.saturating_sub(1), &row.remark);
                    lines.extend(shown.to_string().lines().map(String::from));
                }
                _ if is_statement(row) => lines.push(format!(
                    "{}{place:width$}  {}",
                    actor.unwrap_or_default(),
                    plain(row)
                )),
                _ => lines.push(plain(row)),
            }
        }
        lines
    }

    fn signals(&self, rows: &[Row], omits_zeros: bool) -> Vec<String> {
        let show = |(number, row): (usize, &Row)| {
            if row.role != Role::Step {
                return vec![plain(row)];
            }
            let mut changes = self.changes(row, &[Kind::Input, Kind::Data]);
            if omits_zeros && number == 0 {
                let others = if changes.is_empty() { "" } else { "others " };
                changes.push(format!("all {others}are zero"));
            }
            let way = if row.remark.is_empty() { "".into() } else { format!(" ({})", row.remark) };
            let end = if changes.is_empty() { "no change" } else { "" };
            wrapped(format!("step {number}{way}: "), &changes, end)
        };
        numbered(rows).flat_map(show).collect()
    }

    fn cycles(&self, rows: &[Row]) -> Vec<String> {
        let mut table =
            vec![["cycle", "inputs that change", "variables that change"].map(String::from)];
        let mut endings = Vec::new();
        for (before, row) in numbered(rows) {
            let changes = |kind| self.changes(row, &[kind]).join(", ");
            match (row.role, row.places.first()) {
                (Role::Step, _) => table.push([
                    (before + 1).to_string(),
                    changes(Kind::Input),
                    changes(Kind::Data),
                ]),
                (Role::Gap { .. }, _) => table.push(["...", "", ""].map(String::from)),
                (Role::Fault, Some(&place)) => endings.push(format!(
                    "in cycle {before}, at {}: {}",
                    self.position(place),
                    row.remark
                )),
                _ => endings.push(plain(row)),
            }
        }
        let width = |column: usize| widest(table.iter().map(|row| &row[column])).min(WIDEST_INPUTS);
        let (first, second) = (width(0), width(1));
        let line = |[cycle, inputs, others]: &[String; 3]| {
            format!("{cycle:>first$} | {inputs:second$} | {others}").trim_end().to_owned()
        };
        table.iter().map(line).chain(endings).collect()
    }

    fn events(rows: &[Row]) -> Vec<String> {
        let (mut lists, mut endings) = (vec![("trace", Vec::new())], Vec::new());
        for row in rows {
            let events = &mut lists.last_mut().expect("the trace").1;
            match row.role {
                Role::Step => events.push(row.remark.clone()),
                Role::Gap { steps, .. } => events.push(format!("... {steps} more ...")),
                Role::Loop => lists.push((&row.remark, Vec::new())),
                _ => endings.push(plain(row)),
            }
        }
        let list = |(heading, events): &(_, Vec<_>)| wrapped(format!("{heading}: <"), events, ">");
        lists.iter().flat_map(list).chain(endings).collect()
    }

    fn firings(rows: &[Row]) -> Vec<String> {
        let show = |(before, row): (usize, &Row)| match row.role {
            Role::Step => format!("step {}: {}", before + 1, row.remark),
            Role::Gap { steps, .. } => format!("... ({steps} more steps; --witness writes all)"),
            _ => plain(row),
        };
        numbered(rows).map(show).collect()
    }

    fn states(&self, rows: &[Row]) -> Vec<String> {
        let nodes = self.diagram.as_ref().map_or(&[][..], |diagram| &diagram.nodes);
        let mut is_leaf = vec![true; nodes.len()];
        nodes.iter().filter_map(|node| node.parent).for_each(|parent| is_leaf[parent] = false);
        let (mut is_active, mut lines) = (vec![false; self.variables.len()], Vec::new());
        let mut shown = None;
        for (before, row) in numbered(rows) {
            lines.push(match row.role {
                Role::Step => format!("step {}: {}", before + 1, row.remark),
                _ => plain(row),
            });
            for (variable, value) in &row.changes {
                is_active[*variable] = value.as_deref() == Some("true");
            }
            let active = nodes.iter().zip(&is_leaf).filter_map(|(node, &is_leaf)| {
                (is_leaf && is_active[node.variable?]).then_some(node.label.as_str())
            });
            let now = Some(format!("in {}", active.collect::<Vec<_>>().join(", ")));
            let mut changes = self.changes(row, &[Kind::Input, Kind::Data]);
            if now != shown {
                changes.splice(..0, now.clone());
                shown = now;
            }
            lines.extend((!changes.is_empty()).then(|| format!("    {}", changes.join("; "))));
        }
        lines
    }

    fn clauses(&self, most: usize) -> Vec<String> {
        let steps = numbered(&self.rows).skip(self.rows.len().saturating_sub(most));
        let steps = steps.map(|(number, row)| match row.role {
            Role::Step => format!("{number}: {}", row.remark),
            _ => plain(row),
        });
        let facts = self.facts.iter().take(most).map(|fact| fact.text.clone());
        let mut lines: Vec<String> =
            steps.chain(facts).map(|line| cut(&line, WIDEST_CLAUSE, " ...")).collect();
        let steps: usize = self.rows.iter().map(Row::steps).sum();
        let (shown, total) = (lines.len(), steps + self.facts.len() + self.more_facts);
        lines.extend(
            (total > shown).then(|| format!("({shown} of {total} lines; --witness writes all)")),
        );
        lines
    }

    /// Facts without a place are the conjuncts of one invariant, under a heading.
    fn proof(&self) -> Vec<String> {
        let total = self.facts.len() + self.more_facts;
        let is_cut = total > CONJUNCTS.0 && self.facts.iter().all(|fact| fact.place.is_none());
        let shown = if is_cut { CONJUNCTS.1.min(self.facts.len()) } else { self.facts.len() };
        let lines = self.facts[..shown].iter().map(|fact| match fact.place {
            Some(place) => format!("{}: {}", self.position(place), fact.text),
            None => format!("  {}", fact.text),
        });
        let more = (shown < total).then(|| format!("  ... and {} more conjuncts", total - shown));
        lines.chain(more).collect()
    }
}

impl fmt::Display for Story {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_whole = out.alternate();
        // What follows the last step does not count towards the end that is shown.
        let ending = self.rows.iter().rev().take_while(|row| row.role != Role::Step).count();
        let rows = |first: usize, last: usize| match is_whole {
            true => Cow::from(&self.rows),
            false => self.abridged(first, last + ending).into(),
        };
        let mut lines = match self.layout {
            Layout::Cycles if self.rows.is_empty() => Vec::new(),
            Layout::Listing => self.listing(&rows(40, 160)),
            Layout::Calls => self.calls(&rows(20, 40)),
            Layout::Signals { omits_zeros } => self.signals(&self.rows, omits_zeros),
            Layout::Cycles => self.cycles(&rows(25, 25)),
            Layout::Events => Self::events(&rows(100, 100)),
            Layout::Firings => Self::firings(&rows(25, 25)),
            Layout::States => self.states(&rows(30, 30)),
            Layout::Clauses => self.clauses(if is_whole { usize::MAX } else { SHOWN_CLAUSES }),
        };
        if self.layout != Layout::Clauses {
            lines.extend(self.proof());
        }
        lines.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))
    }
}
