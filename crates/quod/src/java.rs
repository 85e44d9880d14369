//! Checking Java programs.

use crate::routes::{self, Judged, Language, Parallel, Run};
use crate::session::{Attempted, Session};
use crate::subject::chosen;
use crate::{Answer, Reading, Target, Verdict};
use quod_base::{Diagnostic, Source, Stopped};
use quod_check::Checkable;
use quod_lang_java::{ESCAPED, Options, Program, Setting, Space, Watch, tell};
use quod_model::{Context, Outcome, Question, Search};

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
    pub fn read(sources: &[Source], reading: &Reading) -> Result<Parallel<Self>, Diagnostic> {
        let properties = chosen(&reading.properties, &PROPERTIES, "a Java program")?;
        let options = Options { class_path: &reading.includes, entry: reading.entry.as_deref() };
        Ok(Parallel(Self { program: Program::read(sources, options)?.into(), properties }))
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

    fn attempt_with(
        &self,
        session: &mut Session<'_>,
        member: usize,
        trusts_constructors: bool,
    ) -> Attempted {
        let (search, setting) = self.search(self.properties[member].1, trusts_constructors);
        let solved = match session.solve(&search)? {
            Err(Stopped::Declined(reason)) if trusts_constructors && reason.contains(ESCAPED) => {
                return self.attempt_with(session, member, false);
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

impl Language for Java {
    fn open_answers(&self) -> Vec<Answer> {
        self.properties.iter().map(|own| Answer::unknown(own.0.into(), None)).collect()
    }

    fn attempt(&self, session: &mut Session<'_>, member: usize) -> Attempted {
        self.attempt_with(session, member, true)
    }

    fn judge(&self, name: &str, run: &Run, context: &mut Context) -> Option<Judged> {
        let &(_, watch) = self.properties.iter().find(|own| own.0 == name)?;
        let (search, _) = self.search(watch, run.search[TRUSTS] == true);
        Some((Verdict::Violated, search.check_refutation(&run.route, context)))
    }

    fn convert(&self, _: Target, _: &mut Context) -> Result<Vec<u8>, String> {
        Err("a Java program is not a transition system of a fixed size".into())
    }
}
