//! A script that has been read, and the questions that it asks.

use crate::evaluate::{Data, Evaluated, Evaluator, Value};
use crate::parse::{Parser, instantiate};
use crate::process::{Engine, Network};
use crate::resolve::resolve;
use crate::space::Space;
use crate::syntax::{Assertion, Claim, Id, Scope, Script};
use quod_base::{Budget, Diagnostic, Source, Stopped};
use quod_model::{Event, Refinement, SpaceMaker};
use std::cell::RefCell;
use std::rc::Rc;

/// A script whose names are all defined.
pub struct Program {
    script: Rc<Script>,
    /// What has been compiled so far.
    engine: Rc<RefCell<Engine>>,
}

/// An assertion.
pub struct Statement {
    /// Its text after `assert`, which is cut short if it is long.
    pub text: String,
    /// Its line, if it is in the script's own file.
    pub line: Option<usize>,
    /// Whether it starts with `not`, so that the answer to its question is to be turned round.
    pub is_negated: bool,
}

/// What an assertion asks.
pub enum Question {
    /// It is a condition on data, with this value.
    Truth(bool),
    /// It is about a process.
    Behaviour(Refinement),
}

impl Program {
    /// Reads a script, then more `assertions` about it, and then the expression of a `process`.
    pub fn read(
        source: &Source,
        assertions: &[Source],
        process: Option<&Source>,
    ) -> Result<Self, Diagnostic> {
        let mut script = Script { scopes: vec![Scope::default()], ..Script::default() };
        Parser::new(source, &mut script, 0)?.file()?;
        instantiate(&mut script)?;
        for (text, is_assertion) in
            assertions.iter().map(|text| (text, true)).chain(process.map(|text| (text, false)))
        {
            Parser::new(text, &mut script, 0)?.alone(is_assertion)?;
        }
        resolve(&mut script)?;
        let script = Rc::new(script);
        Ok(Self { engine: Rc::new(Engine::new(Evaluator::new(script.clone())).into()), script })
    }

    /// The assertions, in the order in which they were read.
    pub fn statements(&self) -> Vec<Statement> {
        let statement = |own: &Assertion| Statement {
            text: own.text.clone(),
            line: (own.place.file == 0).then_some(own.place.line),
            is_negated: own.is_negated,
        };
        self.script.assertions.iter().map(statement).collect()
    }

    /// The question of the assertion at `position`.
    pub fn question(&self, position: usize, budget: &Budget) -> Result<Question, Stopped> {
        let assertion = &self.script.assertions[position];
        match assertion.claim {
            Claim::Unsupported(ref reason) => Err(Stopped::Declined(reason.clone())),
            Claim::Truth => with(&self.engine, budget, |engine| {
                engine.evaluator.truth(assertion.subject, &mut Vec::new())
            })
            .map(Question::Truth),
            Claim::Behaves { specification, demand, sees_divergence } => {
                Ok(Question::Behaviour(Refinement {
                    implementation: self.space(assertion.subject, assertion.slow),
                    specification: specification
                        .map(|specification| self.space(specification, assertion.slow)),
                    demand,
                    sees_divergence,
                }))
            }
        }
    }

    /// The process that was given to [`Self::read`], if one was.
    pub fn process(&self) -> Option<SpaceMaker> {
        self.script.extras.first().map(|&expression| self.space(expression, None))
    }

    /// The events of the channel called `name`, if there is one.
    pub fn events(&self, name: &str, budget: &Budget) -> Result<Option<Vec<Event>>, Stopped> {
        let channel =
            self.script.tags.iter().position(|tag| tag.datatype.is_none() && *tag.name == *name);
        let events = |channel| {
            with(&self.engine, budget, |Engine { evaluator, .. }| {
                let start = evaluator.make(Data::Tag(channel));
                Ok(evaluator
                    .completions(start)?
                    .iter()
                    .map(|&event| evaluator.spelled(event))
                    .collect())
            })
        };
        channel.map(events).transpose()
    }

    /// The process `expression`, whose `slow` events wait for its internal steps.
    fn space(&self, expression: Id, slow: Option<Id>) -> SpaceMaker {
        let shared = self.engine.clone();
        Box::new(move |budget| {
            let network = with(&shared, budget, |engine| {
                let value = engine.evaluator.evaluate(expression, &mut Vec::new())?;
                let mut process = engine.process(value)?;
                if let Some(slow) = slow {
                    let slow = engine.evaluator.evaluate(slow, &mut Vec::new())?;
                    let levels =
                        engine.evaluator.make(Data::Sequence([Value::NOTHING, slow].into()));
                    process = engine.prioritise(process, levels)?;
                }
                Network::new(engine, process)
            })?;
            Ok(Box::new(Space { engine: shared.clone(), network }))
        })
    }
}

fn with<T>(
    engine: &RefCell<Engine>,
    budget: &Budget,
    work: impl FnOnce(&mut Engine) -> Evaluated<T>,
) -> Result<T, Stopped> {
    let engine = &mut *engine.borrow_mut();
    engine.evaluator.budget = budget.clone();
    work(engine).map_err(|halt| engine.evaluator.explain(halt))
}
