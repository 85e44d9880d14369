//! The preprocessor, for all accepted sets at once.

use crate::Request;
use crate::expression::{Token, tokens};
use crate::file::{Directive, File};
use crate::logic::Logic;
use crate::macros::Macros;
use crate::tree::Tree;
use quod_base::{Diagnostic, Map, OrderedSet};
use quod_sat::Lit;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const DEEPEST_INCLUDE: usize = 200;

/// When the lines between two directives are compiled.
#[derive(Clone)]
pub struct Fate {
    /// Plainly false if no accepted set compiles them.
    pub condition: Lit,
    /// Then, the facts that exclude each other.
    pub reason: Option<Rc<[String]>>,
}

pub struct Unit {
    pub file: Rc<File>,
    /// One for each stretch.
    pub fates: Vec<Fate>,
    path: PathBuf,
    /// The condition under which a `#pragma once` has been seen in the present compilation.
    once: Lit,
}

/// An open `#if`.
struct Group {
    outer: Fate,
    /// That none of its branches so far is taken.
    is_open: Lit,
    /// How many facts there were before it.
    facts: usize,
}

pub struct Preprocessor<'a> {
    request: &'a Request,
    logic: &'a mut Logic,
    /// The tree's files in their order, and then the others that they include.
    pub units: Vec<Unit>,
    numbers: Map<PathBuf, usize>,
    macros: Macros,
    /// What the present lines depend on.
    facts: Vec<(Lit, Cause)>,
    pub warnings: OrderedSet<String>,
}

#[derive(Clone)]
enum Cause {
    Built(String),
    /// The test of a unit's directive has this truth.
    Test(usize, usize, bool),
}

impl<'a> Preprocessor<'a> {
    pub fn run(
        request: &'a Request,
        tree: &Tree,
        logic: &'a mut Logic,
    ) -> Result<Self, Diagnostic> {
        let mut first = Macros::new(&request.prefix);
        for define in &request.defines {
            let text = define
                .split_once('=')
                .map_or(format!("{define} 1"), |(name, value)| format!("{name} {value}"));
            first
                .define(&text, Lit::TRUE, logic)
                .ok_or_else(|| Diagnostic::about("-D", format!("`{define}` is no definition")))?;
        }
        let (units, numbers, macros, facts, warnings) = Default::default();
        let mut this = Self { request, logic, units, numbers, macros, facts, warnings };
        for name in tree.0.keys() {
            this.load(&request.folder.join(name))?;
        }
        for (unit, (built, text)) in tree.0.values().enumerate() {
            this.units.iter_mut().for_each(|unit| unit.once = Lit::FALSE);
            (this.macros, this.facts) = (first.clone(), vec![(*built, Cause::Built(text.clone()))]);
            let fate = this.fate(*built, unit);
            this.visit(unit, fate, 0)?;
        }
        Ok(this)
    }

    fn load(&mut self, path: &Path) -> Result<usize, Diagnostic> {
        let file = Rc::new(File::read(path)?);
        let fates = vec![Fate { condition: Lit::FALSE, reason: None }; file.stretches.len()];
        self.numbers.insert(path.canonicalize().unwrap_or_else(|_| path.into()), self.units.len());
        self.units.push(Unit { file, fates, path: path.into(), once: Lit::FALSE });
        Ok(self.units.len() - 1)
    }

    /// The fate of lines of `unit` that need `condition`, which is all the facts together.
    fn fate(&mut self, condition: Lit, unit: usize) -> Fate {
        if self.logic.is_possible(condition) {
            return Fate { condition, reason: None };
        }
        let say = |(fact, cause): &(Lit, Cause)| {
            let sentence = match *cause {
                Cause::Built(_) if *fact == Lit::FALSE => "the file is never built".into(),
                Cause::Built(ref text) => format!("the file is built when {text}"),
                Cause::Test(own, position, truth) => {
                    let Directive { line, name, rest, .. } =
                        &self.units[own].file.directives[position];
                    let place = if own == unit {
                        "line ".into()
                    } else {
                        format!("{}:", self.units[own].path.display())
                    };
                    let is = match (*fact == Lit::FALSE, truth) {
                        (true, true) => "is never true",
                        (true, false) => "is always true",
                        (false, true) => "must be true",
                        (false, false) => "must be false",
                    };
                    format!("`#{name} {rest}` at {place}{line} {is}")
                }
            };
            (*fact, sentence)
        };
        let facts: Vec<(Lit, String)> = self.facts.iter().map(say).collect();
        Fate { condition: Lit::FALSE, reason: Some(self.logic.conflict(&facts).into()) }
    }

    fn visit(&mut self, unit: usize, mut fate: Fate, depth: usize) -> Result<(), Diagnostic> {
        let (file, mut groups) = (self.units[unit].file.clone(), Vec::<Group>::new());
        for stretch in 0..file.stretches.len() {
            let known = &mut self.units[unit].fates[stretch];
            known.condition = self.logic.aig.or(known.condition, fate.condition);
            // A file's own compilation gives a better reason than one that includes it.
            if depth == 0 || known.reason.is_none() {
                known.reason.clone_from(&fate.reason);
            }
            let Some(directive) = file.directives.get(stretch) else { break };
            if directive.opens() {
                groups.push(Group {
                    outer: fate.clone(),
                    is_open: Lit::TRUE,
                    facts: self.facts.len(),
                });
            }
            if directive.opens() || directive.continues() {
                fate = self.branch(unit, stretch, groups.last_mut().expect("a balanced file"));
            } else if directive.name == "endif" {
                let group = groups.pop().expect("a balanced file");
                self.facts.truncate(group.facts);
                fate = group.outer;
            } else if fate.condition != Lit::FALSE {
                self.obey(unit, directive, fate.condition, depth)?;
            }
        }
        Ok(())
    }

    /// The fate of the branch of `group` that starts with the directive at `position`.
    fn branch(&mut self, unit: usize, position: usize, group: &mut Group) -> Fate {
        if group.outer.condition == Lit::FALSE {
            return group.outer.clone();
        } else if let Some((fact, Cause::Test(.., truth))) = self.facts[group.facts..].last_mut() {
            (*fact, *truth) = (!*fact, false);
        }
        let (file, context) = (
            self.units[unit].file.clone(),
            self.logic.aig.and(group.outer.condition, group.is_open),
        );
        let directive = &file.directives[position];
        let test = match &directive.name[..] {
            _ if !self.logic.is_possible(context) => Lit::TRUE,
            "else" => Lit::TRUE,
            "if" | "elif" => {
                let tested = self.macros.test(&directive.rest, context, self.logic);
                for (when, why) in tested.faults {
                    let when = self.logic.aig.and(context, when);
                    if self.logic.is_possible(when) {
                        self.warn(
                            unit,
                            directive,
                            &format!("{why}; where that is so, the test counts as false"),
                        );
                    }
                }
                tested.is_true
            }
            name => match self.name(unit, directive) {
                Some(tested) => {
                    self.macros.is_defined(&tested, self.logic) ^ name.ends_with("ndef")
                }
                None => Lit::FALSE,
            },
        };
        self.facts.push((test, Cause::Test(unit, position, true)));
        group.is_open = self.logic.aig.and(group.is_open, !test);
        let condition = self.logic.aig.and(context, test);
        self.fate(condition, unit)
    }

    fn warn(&mut self, unit: usize, directive: &Directive, message: &str) {
        self.warnings.insert(format!(
            "{}:{}: {message}",
            self.units[unit].path.display(),
            directive.line
        ));
    }

    /// The name that a directive is about.
    fn name(&mut self, unit: usize, directive: &Directive) -> Option<Rc<str>> {
        let Some(Token::Name(name)) = tokens(&directive.rest).into_iter().next() else {
            self.warn(unit, directive, &format!("#{} needs a name", directive.name));
            return None;
        };
        Some(name)
    }

    fn obey(
        &mut self,
        unit: usize,
        directive: &Directive,
        when: Lit,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        match &directive.name[..] {
            "define" if self.macros.define(&directive.rest, when, self.logic).is_none() => {
                self.warn(unit, directive, "this definition is malformed")
            }
            "undef" => self
                .name(unit, directive)
                .into_iter()
                .for_each(|name| self.macros.undefine(&name, when, self.logic)),
            "pragma" if directive.rest == "once" => {
                self.units[unit].once = self.logic.aig.or(self.units[unit].once, when)
            }
            "include" => self.include(unit, directive, when, depth)?,
            "define" | "pragma" | "error" | "warning" | "line" | "ident" | "" => {}
            name => {
                self.warn(unit, directive, &format!("#{name} is not known, and is passed over"))
            }
        }
        Ok(())
    }

    fn include(
        &mut self,
        unit: usize,
        directive: &Directive,
        when: Lit,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        let is_quoted = directive.rest.starts_with('"');
        let name =
            directive.rest.strip_prefix(['"', '<']).and_then(|rest| rest.split(['"', '>']).next());
        let beside = self.units[unit].path.parent().filter(|_| is_quoted).map(Path::to_owned);
        let mut folders = beside.iter().chain(&self.request.includes).chain([&self.request.folder]);
        let Some(path) = name.and_then(|name| {
            folders.find_map(|folder| Some(folder.join(name)).filter(|path| path.is_file()))
        }) else {
            // What stands in angle brackets is the system's, and has nothing to do with the switches.
            if !directive.rest.starts_with('<') {
                self.warn(
                    unit,
                    directive,
                    &format!("cannot find {}, so its macros are missing; see -I", directive.rest),
                );
            }
            return Ok(());
        };
        if depth >= DEEPEST_INCLUDE {
            let message = format!("#include is nested more than {DEEPEST_INCLUDE} deep");
            return Err(self.units[unit].file.source.error(directive.offset, message));
        }
        let known = path.canonicalize().ok().and_then(|path| self.numbers.get(&path).copied());
        let included = known.map_or_else(|| self.load(&path), Ok)?;
        let condition = self.logic.aig.and(when, !self.units[included].once);
        if self.logic.is_possible(condition) {
            self.visit(included, Fate { condition, reason: None }, depth + 1)?;
        }
        Ok(())
    }
}
