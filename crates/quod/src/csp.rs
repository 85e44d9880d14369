//! Checking the assertions of a CSP script.

use crate::session::{Attempted, Session};
use crate::subject::Subject;
use crate::{Answer, Target, Validation, Verdict, breach};
use quod_base::{Budget, Diagnostic, Source};
use quod_check::{Checkable, NotAccepted, breaching_path};
use quod_lang_csp::{Program, Question, Statement};
use quod_model::{Breach, Cast, Context, Refinement};
use quod_story::{Role, Story};
use quod_term::Terms;
use std::path::Path;

pub(crate) struct Csp {
    program: Program,
    source: Source,
    /// The chosen assertions: the name, the position and the text of each.
    chosen: Vec<(String, usize, Statement)>,
}

/// Who takes part in the steps of a breach, if the time allows another replay.
fn cast(model: &Refinement, breach: &Breach, budget: &Budget) -> Option<Cast> {
    let mut space = (model.implementation)(budget).ok()?;
    let path = breaching_path(model, breach, &mut *space, budget).ok()?;
    Some(space.cast(&path))
}

impl Csp {
    /// Each of `wanted` is a name such as `assert2`, or the text of an assertion.
    pub fn read(source: &Source, wanted: &[String]) -> Result<Self, Diagnostic> {
        let (names, texts): (Vec<&String>, Vec<&String>) =
            wanted.iter().partition(|text| text.chars().all(char::is_alphanumeric));
        let more: Vec<Source> =
            texts.iter().map(|text| Source::new("--property", text.as_str())).collect();
        let program = Program::read(source, &more, None)?;
        let statements = program.statements();
        let own = statements.len() - more.len();
        let name = |position: usize| {
            position
                .checked_sub(own)
                .map_or_else(|| format!("assert{}", position + 1), |extra| texts[extra].clone())
        };
        let all = statements
            .into_iter()
            .enumerate()
            .map(|(position, statement)| (name(position), position, statement));
        let chosen: Vec<_> =
            all.filter(|(name, ..)| wanted.is_empty() || wanted.contains(name)).collect();
        let refusal = match names.iter().find(|&&name| !chosen.iter().any(|own| own.0 == *name)) {
            Some(name) => format!(
                "there is no property `{name}`; the script has {own} assertions, from `assert1` on"
            ),
            None if chosen.is_empty() => {
                "the script has no assertion; give one with --property".into()
            }
            None => return Ok(Self { program, source: source.clone(), chosen }),
        };
        Err(Diagnostic::about(source.name(), refusal))
    }

    fn attempt(&self, session: &mut Session<'_>, member: usize) -> Attempted {
        let (_, position, statement) = &self.chosen[member];
        let holds = match self.program.question(*position, &session.task.context.budget) {
            Err(stopped) => return Ok(Err(stopped)),
            Ok(Question::Truth(truth)) => {
                session.answers[member].checked = true;
                truth
            }
            Ok(Question::Behaviour(model)) => {
                let solved = match session.solve(&model)? {
                    Ok(solved) => solved,
                    Err(stopped) => return Ok(Err(stopped)),
                };
                let budget = &session.task.context.budget;
                breach::settle(&mut session.answers[member], &solved, |found| {
                    let cast = cast(&model, found, budget).unwrap_or_default();
                    let mut story = breach::trace(found, &cast);
                    let place = statement.line.map(|line| story.place(&self.source, line));
                    breach::ending(found, Role::Fault, place, &mut story);
                    story
                });
                session.answers[member].verdict == Verdict::Holds
            }
        };
        let answer = &mut session.answers[member];
        answer.verdict = Verdict::of(holds != statement.is_negated);
        answer.line = statement.line.filter(|_| answer.verdict == Verdict::Violated);
        session.announce(member);
        Ok(Ok(()))
    }
}

impl Subject for Csp {
    fn open_answers(&self) -> Vec<Answer> {
        let open = |(name, _, statement): &(String, usize, Statement)| {
            Answer::unknown(name.clone(), Some(statement.text.clone()).filter(|text| text != name))
        };
        self.chosen.iter().map(open).collect()
    }

    fn check(&self, session: &mut Session<'_>) -> Result<(), String> {
        session.take_turns((0..self.chosen.len()).map(|member| vec![member]), |session, members| {
            self.attempt(session, members[0])
        })
    }

    fn evidence(&self, answer: &Answer, _: &Terms) -> Story {
        breach::evidence(answer)
    }

    fn witness(&self, answers: &[Answer], _: &Path, _: &mut Context) -> Result<Vec<u8>, String> {
        breach::witness(answers)
    }

    fn validate(
        &self,
        witness: Source,
        context: &mut Context,
    ) -> Result<Vec<Validation>, Diagnostic> {
        breach::validate(&witness, |name, found| {
            let (_, position, statement) = self.chosen.iter().find(|own| own.0 == name)?;
            let result = match self.program.question(*position, &context.budget) {
                Ok(Question::Behaviour(model)) => model.check_refutation(found, context),
                Ok(Question::Truth(_)) => {
                    Err(NotAccepted::Rejected("this assertion is about no process".into()))
                }
                Err(stopped) => Err(stopped.into()),
            };
            Some((Verdict::of(statement.is_negated), result))
        })
    }

    fn convert(&self, _: Target, _: &mut Context) -> Result<Vec<u8>, String> {
        Err("a CSP script has no other form".into())
    }
}
