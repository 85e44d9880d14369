//! Checking occam programs. Data that is unknown or too large is first followed roughly, and more
//! closely only if the answer then depends on a guess.

use crate::convert::network;
use crate::portfolio::Solved;
use crate::routes::{self, Judged, Language, Parallel, Run};
use crate::session::{Attempted, Session};

use crate::{Answer, Reading, Target, Verdict};
use quod_base::{Diagnostic, Source, Stopped};
use quod_check::{Checkable, NotAccepted};
use quod_engine::Machines;
use quod_lang_occam::{Inputs, Model, Options, Precision, Program};
use quod_model::{Context, Outcome, Question, Search, StateSpace};
use quod_story::Story;

use serde::{Deserialize, Serialize};

/// The most states of a search that tries particular inputs.
const SAMPLED_STATES: usize = 500_000;

pub(crate) struct Occam {
    pub program: Program,
}

/// One search for a property.
#[derive(Clone, Serialize, Deserialize)]
struct Round {
    /// The position of its question.
    question: usize,
    precision: Precision,
}

impl Round {
    /// With some inputs missing, only a deadlock shows that the end is out of reach.
    fn question(&self, questions: &[Question]) -> Option<Question> {
        match (*questions.get(self.question)?, &self.precision.inputs) {
            (Question::LosesEnd, Inputs::Samples) => Some(Question::Deadlock),
            (Question::Loses(_), Inputs::Samples) | (_, Inputs::Given(_)) => None,
            (question, _) => Some(question),
        }
    }

    fn search(&self, model: &Model, question: Question, threads: usize) -> Search {
        let spaces = model.spaces(&self.precision);
        let most_states =
            if self.precision.inputs == Inputs::Unknown { usize::MAX } else { SAMPLED_STATES };
        Search {
            space: Box::new(move |budget| Box::new(spaces(budget))),
            question,
            threads,
            most_states,
        }
    }
}

pub(crate) fn doubtful(place: &str) -> String {
    format!("the answer depends on data that is not known exactly at {place}")
}

impl Occam {
    pub fn read(source: &Source, reading: &Reading) -> Result<Parallel<Self>, Diagnostic> {
        let options = Options {
            folders: &reading.includes,
            definitions: &reading.defines,
            entry: reading.entry.as_deref(),
            properties: &reading.properties,
        };
        Program::read(source.clone(), options).map(|program| Parallel(Self { program }))
    }

    /// Answers one question of a property, with a run that needs no guess if it finds any.
    fn decide(
        &self,
        session: &mut Session<'_>,
        member: usize,
        position: usize,
    ) -> Attempted<(Solved<Search>, Option<Run>)> {
        let property = &self.program.properties[member];
        let (model, threads) = (&property.model, session.options.cores());
        let rough = |inputs| Precision { inputs, forgotten: Vec::new(), is_impatient: true };
        let mut plan = Vec::from_iter(
            [Inputs::Both, Inputs::Samples].map(rough).into_iter().filter(|_| model.has_inputs()),
        );
        plan.push(rough(Inputs::Unknown));
        let (mut doubt, mut has_forgotten) = (None, false);
        while let Some(precision) = plan.pop() {
            let round = Round { question: position, precision };
            let Some(question) = round.question(&property.questions) else { continue };
            let solved = match session.solve(&round.search(model, question, threads))? {
                Ok(solved) => solved,
                Err(Stopped::Declined(reason)) => {
                    let mut precision = round.precision;
                    let blamed = model
                        .blamed_in(&reason)
                        .into_iter()
                        .filter(|own| !precision.forgotten.contains(own));
                    let blamed: Vec<u32> = blamed.collect();
                    if blamed.is_empty() || !precision.is_impatient {
                        doubt.get_or_insert(reason);
                        continue;
                    }
                    if !std::mem::replace(&mut has_forgotten, true) {
                        plan.insert(0, Precision::default());
                    }
                    precision.forgotten.extend(blamed);
                    plan.push(precision);
                    continue;
                }
                Err(stopped) => return Ok(Err(doubt.map_or(stopped, Stopped::Declined))),
            };
            match &solved.outcome {
                Outcome::Violated(route) => match model.tell(
                    &round.precision,
                    question,
                    route,
                    &session.task.context.budget,
                ) {
                    Ok(Story { doubt: Some(place), .. }) => {
                        doubt = doubt.or(Some(doubtful(&place)));
                    }
                    Ok(story) => {
                        let search = serde_json::to_value(&round).expect("plain data");
                        let run = Run { search, route: route.clone(), story };
                        return Ok(Ok((solved, Some(run))));
                    }
                    Err(stopped) => return Ok(Err(stopped)),
                },
                _ if round.precision.inputs == Inputs::Samples => {}
                _ => return Ok(Ok((solved, None))),
            }
        }
        Ok(Err(Stopped::Declined(doubt.expect("only doubt leads to another round"))))
    }
}

impl Language for Occam {
    fn open_answers(&self) -> Vec<Answer> {
        self.program
            .properties
            .iter()
            .map(|own| Answer::unknown(own.name.clone(), own.label.clone()))
            .collect()
    }

    fn comes_first(&self, member: usize) -> bool {
        self.program.properties[member].questions == [Question::LosesEnd]
    }

    fn attempt(&self, session: &mut Session<'_>, member: usize) -> Attempted {
        let properties = &self.program.properties;
        let property = &properties[member];
        let mut answered = session.answers.iter().zip(properties);
        let ends = answered.find(|(answer, own)| {
            answer.verdict == Verdict::Holds && own.questions == [Question::LosesEnd]
        });
        if let Some((ends, _)) = ends.filter(|_| property.follows_from_termination) {
            let notes = vec![format!("this follows from {}", ends.property)];
            session.answers[member] =
                Answer { property: property.name.clone(), notes, ..ends.clone() };
            session.announce(member);
            return Ok(Ok(()));
        }
        let mut result = Err(Stopped::Declined("the claim is in code that never runs".into()));
        for position in 0..property.questions.len() {
            result = self.decide(session, member, position)?;
            if !result.as_ref().is_ok_and(|(_, run)| run.is_some() == property.wants_runs) {
                break;
            }
        }
        Ok(result.map(|(solved, run)| {
            let (answer, holds) =
                (&mut session.answers[member], run.is_some() == property.wants_runs);
            routes::settle(answer, &solved, run);
            answer.verdict = if holds { Verdict::Holds } else { Verdict::Violated };
            answer.line = answer.line.filter(|_| !holds);
            session.announce(member);
        }))
    }

    fn judge(&self, name: &str, run: &Run, context: &mut Context) -> Option<Judged> {
        let property = self.program.properties.iter().find(|own| own.name == name)?;
        let mut check = || {
            let round = Round::deserialize(&run.search).ok();
            let (question, round) = (round
                .and_then(|round| Some((round.question(&property.questions)?, round))))
            .ok_or_else(|| {
                NotAccepted::Rejected("the run is not from a search for this property".into())
            })?;
            let accepted =
                round.search(&property.model, question, 1).check_refutation(&run.route, context)?;
            match property
                .model
                .tell(&round.precision, question, &run.route, &context.budget)?
                .doubt
            {
                Some(place) => Err(NotAccepted::Rejected(doubtful(&place))),
                None if accepted.unchecked
                    || property.wants_runs && property.questions.len() > 1 =>
                {
                    Err(Stopped::Declined(
                        "the run is possible, but a run alone cannot show this".into(),
                    )
                    .into())
                }
                None => Ok(accepted),
            }
        };
        Some((if property.wants_runs { Verdict::Holds } else { Verdict::Violated }, check()))
    }

    fn convert(&self, target: Target, context: &mut Context) -> Result<Vec<u8>, String> {
        if target != Target::Smv {
            return Err("an occam program can be written only as SMV".into());
        }
        let properties = &self.program.properties;
        // An annotation changes the code, so it is written only if it is all that is asked for.
        let model = if let [only] = &properties[..] { &only.model } else { self.program.model() };
        if !model.is_network() {
            return Err("SMV cannot state this property of an occam program".into());
        }
        let inputs = if model.has_inputs() {
            vec![Inputs::Unknown, Inputs::Both]
        } else {
            vec![Inputs::Unknown]
        };
        let mut doubt = String::new();
        for inputs in inputs {
            let mut space =
                model.spaces(&Precision { inputs, forgotten: Vec::new(), is_impatient: true })(
                    &context.budget,
                );
            let machines =
                Machines::of(&mut space, context).map_err(|stopped| stopped.to_string())?;
            if let Some((process, local)) = machines.guess {
                doubt = doubtful(&space.place(process, local).unwrap_or_default());
                continue;
            }
            let names = model.processes();
            let mut builder = network::Builder::new(&machines, &names, &mut context.terms);
            builder.describe(|process, local| {
                space.place(process, local).unwrap_or_else(|| "not running".into())
            });
            builder.add_actions(|link| model.link(link));
            for property in properties.iter().filter(|own| own.model.is_same(model)) {
                let network = space.network().expect("machines come from a network");
                builder.add_property(&property.name, property.questions[0], network);
            }
            let mut text = quod_lang_smv::export(&builder.finish(), &context.terms)?;
            for property in properties.iter().filter(|own| !own.model.is_same(model)) {
                text +=
                    &format!("-- not stated here: {}\n", crate::render::printable(&property.name));
            }
            return Ok(text.into_bytes());
        }
        Err(doubt)
    }
}
