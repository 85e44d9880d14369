//! Counting lines, and the other findings.

use crate::Request;
use crate::expression::{Token, tokens};
use crate::ledger::Ledger;
use crate::logic::{Assignment, Logic};
use crate::model::Model;
use crate::preprocess::{Preprocessor, Unit};
use crate::tree::Tree;
use quod_base::{Diagnostic, OrderedMap, Set, Source};
use quod_sat::Lit;
use serde::Serialize;
use std::collections::BTreeMap;

/// Numbers of code lines.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Counts {
    pub code_lines: usize,
    pub dead: usize,
    pub translated: usize,
    pub translated_and_dead: usize,
    /// For each set, in their order; `None` for one that is rejected.
    pub compiled: Vec<Option<usize>>,
    pub integrated: Vec<Option<usize>>,
    pub integrated_in_any: usize,
}

/// The counts of a file or a status.
#[derive(Serialize)]
pub(crate) struct Part {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Serialize)]
pub(crate) struct SetReport {
    pub name: String,
    pub accepted: bool,
    pub broken_rules: Vec<String>,
    #[serde(skip)]
    pub objections: Vec<String>,
    pub files_built: Option<usize>,
    pub compiled: Option<usize>,
    pub integrated: Option<usize>,
}

#[derive(Serialize)]
pub(crate) struct DeadBlock {
    pub file: String,
    pub first: usize,
    pub last: usize,
    pub code_lines: usize,
    pub reason: Vec<String>,
}

/// A set that compiles a line, or else the reason why there is none.
#[derive(Serialize)]
pub(crate) struct LineReport {
    pub line: String,
    pub set: Option<Vec<String>>,
    pub reason: Vec<String>,
}

/// All that was found. It serialises to what `--json` prints.
#[derive(Serialize)]
pub struct Report {
    pub(crate) files: usize,
    #[serde(flatten)]
    pub(crate) total: Counts,
    pub(crate) unbuildable: Vec<String>,
    pub(crate) unbuildable_reasons: BTreeMap<String, Vec<String>>,
    /// Switches that are tested and not in the model, each with its first place.
    pub(crate) undeclared: BTreeMap<String, String>,
    pub(crate) sets: Vec<SetReport>,
    pub(crate) by_status: Vec<Part>,
    pub(crate) by_file: Vec<Part>,
    pub(crate) dead_blocks: Vec<DeadBlock>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) lines: Vec<LineReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cover: Option<Vec<Vec<String>>>,
    /// What could not be followed, each with its place.
    pub warnings: Vec<String>,
}

impl Counts {
    fn new(sets: &[Option<Assignment>]) -> Self {
        let zeros: Vec<Option<usize>> = sets.iter().map(|set| set.as_ref().map(|_| 0)).collect();
        Self { compiled: zeros.clone(), integrated: zeros, ..Self::default() }
    }

    fn add(
        &mut self,
        lines: usize,
        condition: Lit,
        is_translated: bool,
        sets: &[Option<Assignment>],
    ) {
        let (translated, is_dead) =
            (if is_translated { lines } else { 0 }, usize::from(condition == Lit::FALSE));
        self.code_lines += lines;
        self.translated += translated;
        self.dead += is_dead * lines;
        self.translated_and_dead += is_dead * translated;
        let mut compiling = (0..sets.len())
            .filter(|&set| sets[set].as_ref().is_some_and(|set| set.holds(condition)))
            .peekable();
        self.integrated_in_any += compiling.peek().map_or(0, |_| translated);
        for set in compiling {
            self.compiled[set] = self.compiled[set].map(|count| count + lines);
            self.integrated[set] = self.integrated[set].map(|count| count + translated);
        }
    }
}

impl Request {
    fn start(&self) -> Result<(Model, Logic, Tree), Diagnostic> {
        let model = self
            .model
            .as_ref()
            .map(|path| Model::read(&Source::read(path)?.into_text()))
            .transpose()?
            .unwrap_or_default();
        let mut logic = Logic::new(&model);
        if let Some(path) = self.model.as_ref().filter(|_| !logic.is_possible(Lit::TRUE)) {
            let message = format!("no set obeys this model: {}", logic.conflict(&[]).join("; "));
            return Err(Diagnostic::about(path.display(), message));
        }
        let tree = Tree::read(self, &model, &mut logic)?;
        Ok((model, logic, tree))
    }

    /// The table of files and their conditions, as `--files` reads it.
    pub fn file_table(&self) -> Result<String, Diagnostic> {
        Ok(self.start()?.2.table())
    }

    /// Reads everything and counts.
    pub fn report(&self) -> Result<Report, Diagnostic> {
        let (model, mut logic, tree) = self.start()?;
        let ledger = |path| Ledger::read(&Source::read(path)?.into_text(), &tree, &self.statuses);
        let ledger = self.ledger.as_deref().map(ledger).transpose()?;
        let words = |path| {
            Ok(Source::read(path)?.into_text().text()?.split_whitespace().map(Into::into).collect())
        };
        let switches: Vec<Set<String>> =
            self.sets.iter().map(|path| words(path)).collect::<Result<_, Diagnostic>>()?;
        let Preprocessor { mut units, warnings, .. } = Preprocessor::run(self, &tree, &mut logic)?;
        units.truncate(tree.0.len());

        let (mut sets, mut accepted) = (Vec::new(), Vec::new());
        for (path, on) in self.sets.iter().zip(&switches) {
            let set = logic.assign(on);
            let broken = logic.rules.iter().filter(|rule| !set.holds(rule.holds));
            let (broken_rules, objections): (Vec<_>, _) =
                broken.map(|rule| (rule.name.clone(), rule.sentence.clone())).unzip();
            let set = Some(set).filter(|_| broken_rules.is_empty());
            let files_built =
                set.as_ref().map(|set| tree.0.values().filter(|file| set.holds(file.0)).count());
            let name = path.file_name().unwrap_or_default().display().to_string();
            sets.push(SetReport {
                name,
                accepted: set.is_some(),
                broken_rules,
                objections,
                files_built,
                compiled: None,
                integrated: None,
            });
            accepted.push(set);
        }
        let part = |name: &String| Part { name: name.clone(), counts: Counts::new(&accepted) };
        let mut by_file: Vec<Part> = tree.0.keys().map(part).collect();
        let mut by_status: Vec<Part> =
            self.statuses.iter().filter(|_| ledger.is_some()).map(part).collect();
        let mut total = Counts::new(&accepted);
        for (file, unit) in units.iter().enumerate() {
            for (lines, fate) in unit.file.stretches.iter().zip(&unit.fates) {
                let statuses: Vec<_> =
                    lines.iter().map(|&line| ledger.as_ref()?.status(file, line)).collect();
                for same in statuses.chunk_by(PartialEq::eq) {
                    let of_status = same[0].map(|status| &mut by_status[status].counts);
                    for counts in
                        [&mut total, &mut by_file[file].counts].into_iter().chain(of_status)
                    {
                        counts.add(same.len(), fate.condition, same[0].is_some(), &accepted);
                    }
                }
            }
        }
        by_status.reverse();
        for (number, set) in sets.iter_mut().enumerate() {
            (set.compiled, set.integrated) = (total.compiled[number], total.integrated[number]);
        }
        let (usual, unbuildable) =
            (switches.into_iter().next().unwrap_or_default(), unbuildable(&model, &mut logic));
        let lines =
            self.lines.iter().map(|line| compile_line(line, &tree, &units, &usual, &mut logic));
        Ok(Report {
            files: units.len(),
            total,
            unbuildable: unbuildable.keys().cloned().collect(),
            unbuildable_reasons: unbuildable,
            undeclared: self.undeclared(&model, &tree, &units),
            sets,
            by_status,
            by_file,
            dead_blocks: dead_blocks(&tree, &units),
            lines: lines.collect::<Result<_, _>>()?,
            cover: self.cover.then(|| cover(&units, &mut logic)),
            warnings: warnings.into_iter().collect(),
        })
    }

    fn undeclared(&self, model: &Model, tree: &Tree, units: &[Unit]) -> BTreeMap<String, String> {
        let (options, mut found) = (model.options(), BTreeMap::new());
        for (file, unit) in tree.0.keys().zip(units) {
            for directive in unit
                .file
                .directives
                .iter()
                .filter(|one| one.name.starts_with("if") || one.name.starts_with("elif"))
            {
                for token in tokens(&directive.rest) {
                    if let Token::Name(name) = token
                        && let Some(switch) = name.strip_prefix(&self.prefix)
                        && !options.contains(switch)
                        && &name[..] != "defined"
                    {
                        found
                            .entry(switch.to_owned())
                            .or_insert_with(|| format!("{file}:{}", directive.line));
                    }
                }
            }
        }
        found
    }
}

impl Report {
    /// Whether every set is accepted, and every line that was asked for can be compiled.
    pub fn is_as_wanted(&self) -> bool {
        self.sets.iter().all(|set| set.accepted) && self.lines.iter().all(|line| line.set.is_some())
    }
}

fn unbuildable(model: &Model, logic: &mut Logic) -> BTreeMap<String, Vec<String>> {
    let why_not = |option: &str| {
        let on = logic.switch(option);
        let rules = (!logic.is_possible(on)).then(|| logic.conflict(&[(on, String::new())]))?;
        Some((option.to_owned(), rules.into_iter().filter(|rule| !rule.is_empty()).collect()))
    };
    model.options().into_iter().filter_map(why_not).collect()
}

fn dead_blocks(tree: &Tree, units: &[Unit]) -> Vec<DeadBlock> {
    let mut blocks = Vec::new();
    for (file, unit) in tree.0.keys().zip(units) {
        let stretches: Vec<_> = unit
            .file
            .stretches
            .iter()
            .zip(&unit.fates)
            .filter(|(lines, _)| !lines.is_empty())
            .collect();
        let alike = stretches.chunk_by(|one, other| {
            (one.1.condition, &one.1.reason) == (other.1.condition, &other.1.reason)
        });
        for block in alike.filter(|block| block[0].1.condition == Lit::FALSE) {
            let lines: Vec<usize> =
                block.iter().flat_map(|(lines, _)| lines.iter().copied()).collect();
            let reason = block[0].1.reason.as_deref().unwrap_or_default().to_vec();
            blocks.push(DeadBlock {
                file: file.clone(),
                first: lines[0],
                last: lines[lines.len() - 1],
                code_lines: lines.len(),
                reason,
            });
        }
    }
    blocks
}

fn compile_line(
    place: &str,
    tree: &Tree,
    units: &[Unit],
    usual: &Set<String>,
    logic: &mut Logic,
) -> Result<LineReport, Diagnostic> {
    let refuse = |why: String| Diagnostic::about(format!("--line {place}"), why);
    let parts =
        place.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse::<usize>().ok()?)));
    let (path, line) = parts.ok_or_else(|| refuse("expected FILE:LINE".into()))?;
    let unit =
        &units[tree.find(path).ok_or_else(|| refuse(format!("the tree has no file `{path}`")))?];
    if !(1..=unit.file.lines).contains(&line) {
        return Err(refuse(format!("the file has the lines 1 to {}", unit.file.lines)));
    }
    let fate = &unit.fates[unit.file.stretch_of(line)];
    let set = (fate.condition != Lit::FALSE).then(|| logic.choose(&[fate.condition], usual));
    let reason = fate.reason.as_deref().filter(|_| set.is_none()).unwrap_or_default().to_vec();
    Ok(LineReport { line: place.into(), set, reason })
}

/// Each set takes in, largest first, all the blocks that fit together and are not covered yet.
fn cover(units: &[Unit], logic: &mut Logic) -> Vec<Vec<String>> {
    let mut sizes: OrderedMap<Lit, usize> = OrderedMap::default();
    for (lines, fate) in units.iter().flat_map(|unit| unit.file.stretches.iter().zip(&unit.fates)) {
        *sizes.entry(fate.condition).or_default() += lines.len();
    }
    sizes.retain(|&condition, size| condition != Lit::FALSE && *size > 0);
    sizes.sort_by(|_, one, _, other| other.cmp(one));
    let (mut left, mut sets): (Vec<Lit>, _) = (sizes.into_keys().collect(), Vec::new());
    while !left.is_empty() {
        let on = logic.choose(&left, &Set::default());
        let set = logic.assign(&on.iter().cloned().collect());
        left.retain(|&condition| !set.holds(condition));
        sets.push(on);
    }
    sets
}
