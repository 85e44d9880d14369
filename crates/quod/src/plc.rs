//! Checking PLC programs. The scan cycle is a design, but one that stops the runs that it cannot
//! follow, so a proof counts only if there is no such run.

use crate::format::Parsed;
use crate::render::printable;
use crate::session::{Attempted, Session};
use crate::{Answer, Reading, Verdict, Witness, groups};
use quod_base::{Diagnostic, OrderedSet, Source};
use quod_lang_st::{Model, Options, Program, Site};
use quod_model::{Outcome, Safety, Trace};
use quod_story::{Kind, Layout, Place, Role, Story};
use quod_term::{Term, Terms};
use std::time::Duration;

/// How far loops without constant bounds are unrolled, each after the one before was not enough.
const ROUNDS: [usize; 3] = [8, 40, 300];

pub(crate) struct Plc {
    program: Program,
    sources: Vec<Source>,
    pub model: Model,
}

impl Plc {
    pub fn read(
        sources: &[Source],
        reading: &Reading,
        terms: &mut Terms,
    ) -> Result<Self, Diagnostic> {
        let options = Options {
            entry: reading.entry.as_deref(),
            cycle_time: reading.cycle_time.as_deref(),
            properties: &reading.properties,
        };
        let program = Program::read(sources, options)?;
        let model = if reading.syntax_only {
            program.outline()
        } else {
            program.model(ROUNDS[0], terms)?
        };
        Ok(Self { program, sources: sources.to_vec(), model })
    }

    /// The first of `sites` that the last cycle of `run` gets to.
    fn reached<'a>(&self, sites: &'a [Site], run: &Trace, terms: &Terms) -> Option<&'a Site> {
        let (conditions, mut found) =
            (Vec::from_iter(sites.iter().map(|site| site.condition)), None);
        let last = |moment: quod_model::Moment<'_>| {
            found = moment.values.iter().position(|value| value.is_true())
        };
        run.replay(&self.model.design.system, terms, &conditions, last).ok()?;
        found.map(|position| &sites[position])
    }

    /// The place where the run of `answer` fails, unless its property has none.
    fn blamed(&self, answer: &Answer, terms: &Terms) -> Option<&Site> {
        let Some(Witness::Trace(run)) = &answer.witness else { return None };
        let position =
            self.model.design.properties.iter().position(|own| own.name == answer.property)?;
        self.reached(&self.model.sites[position], run, terms)
    }

    /// The run, with a step for each cycle.
    pub fn evidence(&self, answer: &Answer, terms: &Terms) -> Story {
        let mut story = Story::new(Layout::Cycles);
        let Some(Witness::Trace(run)) = &answer.witness else { return story };
        let (columns, mut variables) = (&self.model.columns, Vec::new());
        for column in columns {
            let kind = if column.initial.is_some() { Kind::Data } else { Kind::Input };
            let variable = story.variable("", &column.name, kind);
            story.set(variable, column.initial.as_ref().map(|value| column.show(value)));
            variables.push(variable);
        }
        let files: Vec<usize> = self.sources.iter().map(|source| story.file(source)).collect();
        let (values, statements) =
            (columns.iter().map(|column| column.term), &self.model.statements);
        let observed: Vec<Term> = values.chain(statements.iter().map(|own| own.2)).collect();
        let replayed = run.replay(&self.model.design.system, terms, &observed, |moment| {
            if run.loop_start == Some(moment.number) {
                let (first, last) = (moment.number + 1, run.steps.len());
                story.add(
                    Role::Loop,
                    None,
                    format!("then cycles {first} to {last} repeat for ever"),
                );
            }
            let passed = statements.iter().zip(&moment.values[columns.len()..]);
            let passed = passed.filter(|(_, runs)| runs.is_true()).map(|(own, _)| (own.0, own.1));
            let place = |(file, line)| Some(Place { file: *files.get(file)?, line, column: 0 });
            story.add(Role::Step, None, "").places =
                OrderedSet::from_iter(passed).into_iter().filter_map(place).collect();
            for ((column, value), &variable) in columns.iter().zip(moment.values).zip(&variables) {
                story.set(variable, column.show(value));
            }
        });
        replayed.expect("the trace has been checked");
        if let Some(site) = self.blamed(answer, terms) {
            let place = story.place(&Source::new(&site.file, ""), site.line);
            story.add(Role::Fault, Some(place), &site.what);
        }
        story
    }
}

fn describe(site: &Site) -> String {
    printable(&format!("{}:{}: {}", site.file, site.line, site.what))
}

fn plc<'a>(session: &'a Session<'_>) -> &'a Plc {
    let Parsed::Plc(plc) = &session.task.parsed else { unreachable!("the task is a PLC program") };
    plc
}

/// A run that the design cuts short, if there is one: at a long loop, or else for another cause.
fn cut_run(session: &mut Session<'_>, at_loop: bool) -> Attempted<Option<Trace>> {
    let cuts = plc(session).model.cuts.iter().filter(|site| site.is_long_loop == at_loop);
    let cuts: Vec<Term> = cuts.map(|site| site.condition).collect();
    let bad = session.task.context.terms.or(cuts);
    if bad == Term::FALSE {
        return Ok(Ok(None));
    }
    let system = session.task.design().system.cone(&session.task.context.terms, &[bad]).into();
    let budget = session.options.budget.part(2, Duration::MAX);
    let solved = session.on_budget(budget, |session| session.solve(&Safety { system, bad }))?;
    Ok(solved
        .map(|solved| if let Outcome::Violated(run) = solved.outcome { Some(run) } else { None }))
}

/// Answers every property of the session's program.
pub(crate) fn check(session: &mut Session<'_>) -> Result<(), String> {
    let mut cut = cut_run(session, true)?;
    for rounds in &ROUNDS[1..] {
        if let (Ok(Some(_)), Parsed::Plc(plc)) = (&cut, &mut session.task.parsed) {
            plc.model = plc
                .program
                .model(*rounds, &mut session.task.context.terms)
                .map_err(|why| why.to_string())?;
            session.task.properties.clone_from(&plc.model.design.properties);
            cut = cut_run(session, true)?;
        }
    }
    if matches!(cut, Ok(None)) {
        cut = cut_run(session, false)?;
    }
    let (own, terms) = (plc(session), &session.task.context.terms);
    session.caveat = match cut {
        Ok(run) => run
            .map(|run| own.reached(&own.model.cuts, &run, terms).map(describe).unwrap_or_default()),
        Err(stopped) => Some(format!(
            "it is not known whether a run gets to {} ({stopped})",
            describe(&own.model.cuts[0])
        )),
    };
    groups::check(session)?;
    for member in 0..session.answers.len() {
        let (answer, terms) = (&session.answers[member], &session.task.context.terms);
        if let (Verdict::Violated, Some(site)) =
            (answer.verdict, plc(session).blamed(answer, terms))
        {
            session.answers[member].line = Some(site.line);
            session.observer.answer(session.task, member, &session.answers[member]);
        }
    }
    Ok(())
}
