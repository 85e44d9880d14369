//! Checking Java programs.

use crate::routes::{self, Run};
use crate::session::{Attempted, Session};
use crate::subject::Subject;
use crate::{Answer, Reading, Target, Validation, Verdict};
use quod_base::{Diagnostic, Source, Stopped};
use quod_check::Checkable;
use quod_lang_java::{ESCAPED, Options, Program, Setting, Space, Watch, tell};
use quod_model::{Context, Outcome, Question, Search};
use quod_story::Story;
use quod_term::Terms;
use std::path::Path;
use std::rc::Rc;

const PROPERTIES: [(&str, Watch); 3] = [
    ("assertions", Watch::Failures),
    ("deadlock-free", Watch::Nothing),
    ("no-data-race", Watch::Races),
];
const TRUSTS: &str = "trusts_constructors";

pub(crate) struct Java {
    program: Rc<Program>,
    properties: Vec<(&'static str, Watch)>,
}

impl Java {
    pub fn read(sources: &[Source], reading: &Reading) -> Result<Self, Diagnostic> {
        let named = |name: &String| {
            let known = PROPERTIES.map(|own| own.0).join(", ");
            let refusal = || {
                Diagnostic::about(
                    sources[0].name(),
                    format!("there is no property `{name}`; give one of {known}"),
                )
            };
            PROPERTIES.into_iter().find(|own| own.0 == name).ok_or_else(refusal)
        };
        let chosen = reading.properties.iter().map(named).collect::<Result<Vec<_>, _>>()?;
        let program = Program::read(
            sources,
            Options { class_path: &reading.includes, entry: reading.entry.as_deref() },
        )?;
        Ok(Self {
            program: program.into(),
            properties: if chosen.is_empty() { PROPERTIES.into() } else { chosen },
        })
    }

    fn search(&self, watch: Watch, trusts_constructors: bool) -> (Search, Setting) {
        let setting = Setting::new(self.program.clone(), watch, trusts_constructors);
        let (own, question) = (
            setting.clone(),
            if watch == Watch::Nothing { Question::Deadlock } else { Question::Reaches(0) },
        );
        (
            Search {
                space: Box::new(move |budget| Box::new(Space::new(&own, budget))),
                question,
                threads: 1,
                most_states: usize::MAX,
            },
            setting,
        )
    }

    fn attempt(
        &self,
        session: &mut Session<'_>,
        member: usize,
        trusts_constructors: bool,
    ) -> Attempted {
        let (search, setting) = self.search(self.properties[member].1, trusts_constructors);
        let solved = match session.solve(&search)? {
            Err(Stopped::Declined(reason)) if trusts_constructors && reason.contains(ESCAPED) => {
                return self.attempt(session, member, false);
            }
            solved => solved,
        };
        Ok(solved.and_then(|solved| {
            let mut run = None;
            if let Outcome::Violated(route) = &solved.outcome {
                let story = tell(&setting, route, &session.task.context.budget)?;
                run = Some(Run {
                    search: serde_json::json!({ TRUSTS: trusts_constructors }),
                    route: route.clone(),
                    story,
                });
            }
            let answer = &mut session.answers[member];
            routes::settle(answer, &solved, run);
            answer.notes.extend(
                (answer.verdict == Verdict::Holds)
                    .then(|| "sequential consistency is assumed".into()),
            );
            session.announce(member);
            Ok(())
        }))
    }
}

impl Subject for Java {
    fn open_answers(&self) -> Vec<Answer> {
        self.properties.iter().map(|own| Answer::unknown(own.0.into(), None)).collect()
    }

    fn check(&self, session: &mut Session<'_>) -> Result<(), String> {
        let groups = (0..self.properties.len()).map(|member| vec![member]);
        session.take_turns(groups, |session, members| self.attempt(session, members[0], true))
    }

    fn evidence(&self, answer: &Answer, _: &Terms) -> Story {
        routes::evidence(answer)
    }

    fn witness(&self, answers: &[Answer], _: &Path, _: &mut Context) -> Result<Vec<u8>, String> {
        routes::witness(answers)
    }

    fn validate(
        &self,
        witness: Source,
        context: &mut Context,
    ) -> Result<Vec<Validation>, Diagnostic> {
        routes::validate(&witness, |name, run| {
            let &(_, watch) = self.properties.iter().find(|own| own.0 == name)?;
            Some((
                Verdict::Violated,
                self.search(watch, run.search[TRUSTS] == true)
                    .0
                    .check_refutation(&run.route, context),
            ))
        })
    }

    fn convert(&self, _: Target, _: &mut Context) -> Result<Vec<u8>, String> {
        Err("a Java program is not a transition system of a fixed size".into())
    }
}
