//! Checking an occam program against a process of a CSP script. The script's channels say what the
//! environment may send.

use crate::occam::{Occam, doubtful};
use crate::reading::Semantics;
use crate::session::Session;
use crate::subject::Subject;
use crate::{Answer, Reading, Target, Validation, Verdict, breach};
use quod_base::{Budget, Diagnostic, Map, Set, Source, Stopped};
use quod_check::{Accepted, NotAccepted, breaching_path};
use quod_lang_occam::{Inputs, Model, Precision, Space};
use quod_model::{
    Breach, Cast, Context, Demand, Event, Flaw, Observation, Outcome, Question, Refinement,
};
use quod_model::{Route, StateSpace, StepKind, Successors};
use quod_story::{Role, Story};
use quod_term::Terms;
use std::path::Path;
use std::rc::Rc;

const NAME: &str = "refines";

pub(crate) struct Refines {
    program: Model,
    script: quod_lang_csp::Program,
    label: String,
    semantics: Semantics,
    environment: Rc<Environment>,
}

/// What may be sent to the program.
#[derive(Default)]
struct Environment {
    /// The channels that the program inputs from, with their subscripts.
    channels: Vec<Event>,
    events: Set<Event>,
    /// The events with every integer made 0.
    shapes: Set<Event>,
    precision: Precision,
}

/// The program, with its events spelled as in CSP, and without the inputs that the script lacks.
struct Confined {
    space: Space,
    environment: Rc<Environment>,
    allows: Map<u32, bool>,
    all: Successors,
}

/// A dot in a name becomes `_`, a byte its number, and a truth value is in lower case.
fn respelled(Event { name, values }: Event) -> Event {
    let value = |text: String| match text.as_bytes() {
        b"TRUE" | b"FALSE" => text.to_lowercase(),
        b"'*n'" => b'\n'.to_string(),
        [b'\'', .., byte, b'\''] => byte.to_string(),
        [first, ..] if first.is_ascii_alphabetic() => text.replace('.', "_"),
        _ => text,
    };
    Event { name: name.replace('.', "_"), values: values.into_iter().map(value).collect() }
}

fn shape(event: &Event) -> Event {
    let value = |text: &String| if text.parse::<i64>().is_ok() { "0".into() } else { text.clone() };
    Event { name: event.name.clone(), values: event.values.iter().map(value).collect() }
}

impl Confined {
    fn allows(&mut self, label: u32) -> Result<bool, Stopped> {
        if let Some(&known) = self.allows.get(&label) {
            return Ok(known);
        }
        let (event, environment) = (self.event(label), &self.environment);
        let is_input = environment
            .channels
            .iter()
            .any(|own| own.name == event.name && event.values.starts_with(&own.values));
        if event.values.iter().any(|value| value.contains(['?', '[', '.'])) {
            return Err(Stopped::Declined(format!(
                "`{event}` carries a value that is unknown, or no integer, truth value or tag"
            )));
        } else if is_input && !environment.shapes.contains(&shape(&event)) {
            return Err(Stopped::Declined(format!(
                "the script has no event like `{event}`, which the program can input"
            )));
        }
        Ok(*self.allows.entry(label).or_insert(!is_input || environment.events.contains(&event)))
    }
}

impl StateSpace for Confined {
    fn initial(&mut self, out: &mut Successors) -> Result<(), Stopped> {
        self.space.initial(out)
    }

    fn successors(&mut self, state: &[u32], out: &mut Successors) -> Result<(), Stopped> {
        let mut all = std::mem::take(&mut self.all);
        all.clear();
        self.space.successors(state, &mut all)?;
        for (step, next) in all.iter() {
            if step.kind != StepKind::Visible || self.allows(step.label)? {
                out.push(step, next);
            }
        }
        self.all = all;
        Ok(())
    }

    fn has_ended(&mut self, state: &[u32]) -> bool {
        self.space.has_ended(state)
    }

    fn event(&mut self, label: u32) -> Event {
        respelled(self.space.event(label))
    }

    fn satisfies(&mut self, state: &[u32], condition: usize) -> Result<bool, Stopped> {
        self.space.satisfies(state, condition)
    }
}

impl Refines {
    /// `wanted` is the script's path, a colon and an expression.
    pub fn read(source: &Source, wanted: &str, reading: &Reading) -> Result<Self, Diagnostic> {
        let program = Occam::read(source, reading)?.0.program.as_process();
        let Some((path, process)) = wanted.split_once(':') else {
            return Err(Diagnostic::about(
                "--refines",
                "expected a script and a process, as in spec.csp:SPEC",
            ));
        };
        let text = Source::read(Path::new(path))?.into_text();
        let script =
            quod_lang_csp::Program::read(&text, &[], Some(&Source::new("--refines", process)))?;
        let channels = program.input_channels().into_iter().map(respelled).collect();
        let mut environment = Environment { channels, ..Environment::default() };
        for Event { name, .. } in &environment.channels {
            let events = match script.events(name, &Budget::unlimited()) {
                Ok(Some(events)) => events,
                Ok(None) => {
                    return Err(Diagnostic::about(
                        path,
                        format!(
                            "declare the channel `{name}`, with the values that the program may input from it"
                        ),
                    ));
                }
                Err(stopped) => {
                    return Err(Diagnostic::about(
                        path,
                        format!("the events of `{name}` cannot be listed: {stopped}"),
                    ));
                }
            };
            environment.shapes.extend(events.iter().map(shape));
            environment.events.extend(events);
        }
        let values = environment.events.iter().flat_map(|event| &event.values);
        let mut integers: Vec<i64> =
            values.filter_map(|value| value.parse().ok()).chain([0]).collect();
        integers.sort_unstable();
        integers.dedup();
        environment.precision.inputs = Inputs::Given(integers);
        let semantics = reading.model.unwrap_or(Semantics::FailuresDivergences);
        Ok(Self {
            program,
            script,
            label: wanted.into(),
            semantics,
            environment: environment.into(),
        })
    }

    fn spaces(&self) -> impl Fn(&Budget) -> Confined + use<> {
        let (spaces, environment) =
            (self.program.spaces(&self.environment.precision), self.environment.clone());
        move |budget| Confined {
            space: spaces(budget),
            environment: environment.clone(),
            allows: Map::default(),
            all: Successors::default(),
        }
    }

    fn question(&self) -> Refinement {
        let (observation, sees_divergence) = match self.semantics {
            Semantics::Traces => (Observation::Traces, false),
            Semantics::Failures => (Observation::Failures, false),
            Semantics::FailuresDivergences => (Observation::Failures, true),
            Semantics::Revivals => (Observation::Revivals, false),
            Semantics::RefusalTesting => (Observation::RefusalTests, false),
        };
        let spaces = self.spaces();
        Refinement {
            implementation: Box::new(move |budget| Ok(Box::new(spaces(budget)))),
            specification: self.script.process(),
            demand: Demand::Refines(observation),
            sees_divergence,
        }
    }

    /// Checks `breach`, and tells its run in the program's own lines.
    fn story(&self, breach: &Breach, budget: &Budget) -> Result<Story, NotAccepted> {
        let (mut confined, mut steps) = (self.spaces()(budget), Successors::default());
        let path = breaching_path(&self.question(), breach, &mut confined, budget)?;
        let mut route = Route { choices: vec![0], loop_start: path.loop_start, ..Route::default() };
        for (states, &step) in path.states.windows(2).zip(&path.moves[1..]) {
            steps.clear();
            confined.space.successors(&states[0], &mut steps)?;
            route.choices.extend(
                steps.iter().position(|own| own == (step, &states[1])).map(|choice| choice as u32),
            );
        }
        let story =
            self.program.tell(&self.environment.precision, Question::Diverges, &route, budget)?;
        story
            .doubt
            .as_deref()
            .map(doubtful)
            .map_or(Ok(story.clone()), |why| Err(Stopped::Declined(why).into()))
    }
}

impl Subject for Refines {
    fn open_answers(&self) -> Vec<Answer> {
        vec![Answer::unknown(NAME.into(), Some(self.label.clone()))]
    }

    fn check(&self, session: &mut Session<'_>) -> Result<(), String> {
        let told = session.solve(&self.question())?.and_then(|solved| match &solved.outcome {
            Outcome::Violated(found) => match self.story(found, &session.task.context.budget) {
                Ok(story) => Ok((solved, story)),
                Err(NotAccepted::Stopped(stopped)) => Err(stopped),
                Err(NotAccepted::Rejected(why)) => {
                    Err(Stopped::Failed(format!("{why}; this is a bug in quod")))
                }
            },
            _ => Ok((solved, Story::default())),
        });
        match told {
            Ok((solved, story)) => {
                let tell = |found: &Breach| {
                    let mut seen = found.clone();
                    seen.steps.retain(|step| {
                        matches!(step.kind, StepKind::Visible | StepKind::Termination)
                    });
                    seen.flaw = Flaw::Event;
                    let (mut story, trace) =
                        (story.clone(), breach::trace(&seen, &Cast::default()));
                    trace.to_string().lines().for_each(|line| _ = story.heading(&line[2..]));
                    breach::ending(found, Role::Heading, None, &mut story);
                    story
                };
                breach::settle(&mut session.answers[0], &solved, tell);
                session.answers[0].line = story.line;
                session.announce(0);
            }
            Err(stopped) => session.give_up(0, &stopped),
        }
        Ok(())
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
            (name == NAME).then(|| {
                (Verdict::Violated, self.story(found, &context.budget).map(|_| Accepted::default()))
            })
        })
    }

    fn convert(&self, _: Target, _: &mut Context) -> Result<Vec<u8>, String> {
        Err("no other format can state a refinement".into())
    }
}
