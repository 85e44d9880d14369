//! Statecharts as a task.

mod check;
mod size;

use crate::format::Parsed;
use crate::session::Session;
use crate::subject::Subject;
use crate::{Answer, Format, Options, Reading, Target, Task, Validation, Verdict, Witness};
use quod_base::{Diagnostic, Source};
use quod_lang_chart::{Capacity, Chart, Condition, Refusal, read_formula, read_scxml, read_sysml};
use quod_model::{Claim, Classified, Context, Design, Property, System};
use quod_story::Story;
use quod_term::Terms;
use size::Fitted;
use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
enum Question {
    StatesReachable,
    TransitionsFire,
    DeadlockFree,
    MacrostepsEnd,
    Formula(Classified<Condition>),
}

const USUAL: [(&str, Question); 4] = [
    ("states-reachable", Question::StatesReachable),
    ("transitions-fire", Question::TransitionsFire),
    ("deadlock-free", Question::DeadlockFree),
    ("macrosteps-end", Question::MacrostepsEnd),
];

struct Machine {
    chart: Chart,
    first_capacity: Capacity,
    fitted: RefCell<Option<Rc<Fitted>>>,
}

struct Asked {
    name: String,
    machine: usize,
    question: Question,
}

/// The charts of a file, and the properties to check on them.
pub(crate) struct Charts {
    source: Source,
    machines: Vec<Machine>,
    asked: Vec<Asked>,
}

/// The evidence for an answer: the claim that was decided, its witness, and how that is told.
struct Evidence {
    system: Arc<System>,
    claim: Claim,
    witness: Witness,
    story: Story,
}

impl Charts {
    pub fn read(source: &Source, format: Format, reading: &Reading) -> Result<Self, Diagnostic> {
        let charts = if format == Format::Scxml {
            vec![read_scxml(source)?]
        } else {
            read_sysml(source, reading.entry.as_deref())?
        };
        let names: Vec<String> = charts.iter().map(|chart| chart.name.clone()).collect();
        let mut asked = Vec::new();
        let prefix = |machine: usize| {
            if names.len() > 1 { format!("{}.", names[machine]) } else { String::new() }
        };
        let usual = |machine: usize| {
            USUAL.map(|(name, question)| Asked { name: prefix(machine) + name, machine, question })
        };
        let own = |machine: usize| {
            let properties = charts[machine].properties.iter().cloned();
            properties.map(move |(name, formula)| Asked {
                name,
                machine,
                question: Question::Formula(formula),
            })
        };
        for machine in (0..charts.len()).filter(|_| reading.properties.is_empty()) {
            asked.extend(own(machine).chain(
                usual(machine).into_iter().filter(|_| charts[machine].properties.is_empty()),
            ));
        }
        for text in &reading.properties {
            let mut known =
                (0..charts.len()).flat_map(|machine| own(machine).chain(usual(machine)));
            asked.push(match (known.find(|one| one.name == *text), &charts[..]) {
                (Some(found), _) => found,
                (None, [chart]) => {
                    let formula = read_formula(&Source::new("--property", text.as_str()), chart)?;
                    Asked { name: text.clone(), machine: 0, question: Question::Formula(formula) }
                }
                (None, _) => {
                    return Err(Diagnostic::about(
                        source.name(),
                        format!("choose a system with --entry: {}", names.join(", ")),
                    ));
                }
            });
        }
        let mut this = Self { source: source.clone(), machines: Vec::new(), asked };
        for (number, mut chart) in charts.into_iter().enumerate() {
            if reading.closed {
                chart.close();
            }
            let (first_capacity, terms) =
                (chart.first_capacity(this.formulas(number)), &mut Terms::new());
            let lowered =
                chart.lower(first_capacity, terms).map_err(|refusal| this.refuse(refusal))?;
            this.formulas(number)
                .try_for_each(|formula| lowered.claim(&chart, formula, terms).map(drop))
                .map_err(|refusal| this.refuse(refusal))?;
            this.machines.push(Machine { chart, first_capacity, fitted: RefCell::default() });
        }
        Ok(this)
    }

    fn formulas(&self, machine: usize) -> impl Iterator<Item = &Classified<Condition>> {
        let own = self.asked.iter().filter(move |asked| asked.machine == machine);
        own.filter_map(|asked| {
            if let Question::Formula(formula) = &asked.question { Some(formula) } else { None }
        })
    }

    fn refuse(&self, (span, why): Refusal) -> Diagnostic {
        if span.line == 0 {
            Diagnostic::about("--property", why)
        } else {
            self.source.error(span.offset, why)
        }
    }

    /// The system of the one chart, as well fitted as the time allows.
    fn only_machine(&self, context: &mut Context) -> Result<Rc<Fitted>, String> {
        if self.asked.iter().any(|asked| asked.machine != self.asked[0].machine) {
            return Err("the file has several systems; choose one with --entry".into());
        }
        let options = Options { budget: context.budget.clone(), ..Options::default() };
        self.fit(self.asked[0].machine, false, context, &options)
    }

    /// Those properties that are one claim each.
    fn claims(&self, fitted: &Fitted, terms: &mut Terms) -> Vec<Property> {
        let property = |asked: &Asked| {
            Some(Property {
                name: asked.name.clone(),
                label: None,
                claim: self.claim(asked, fitted, terms)?,
            })
        };
        self.asked.iter().filter_map(property).collect()
    }

    /// A lowered chart as a task of its own, for witness files and exports.
    fn as_task(&self, system: &Arc<System>, properties: Vec<Property>, context: &Context) -> Task {
        let parsed = Parsed::Sts(Design { system: system.clone(), ..Design::default() });
        let context =
            Context { budget: context.budget.clone(), ..Context::new(context.terms.clone()) };
        Task { source: self.source.clone(), parsed, properties, context }
    }
}

impl Subject for Charts {
    fn open_answers(&self) -> Vec<Answer> {
        self.asked.iter().map(|asked| Answer::unknown(asked.name.clone(), None)).collect()
    }

    fn check(&self, session: &mut Session<'_>) -> Result<(), String> {
        session.take_turns((0..self.asked.len()).map(|member| vec![member]), |session, members| {
            self.attempt(session, members[0])
        })
    }

    fn evidence(&self, answer: &Answer, _: &Terms) -> Story {
        answer.native::<Evidence>().map(|evidence| evidence.story.clone()).unwrap_or_default()
    }

    /// A path that ends in `.txt` gets the runs as text, in full.
    fn witness(
        &self,
        answers: &[Answer],
        path: &Path,
        context: &mut Context,
    ) -> Result<Vec<u8>, String> {
        if path.extension().is_some_and(|extension| extension == "txt") {
            let story = |answer: &Answer| {
                Some(format!(
                    "{}: {}\n{:#}",
                    answer.property,
                    answer.verdict,
                    answer.native::<Evidence>()?.story
                ))
            };
            return Ok(answers.iter().filter_map(story).collect::<String>().into());
        }
        let shown =
            answers.iter().filter_map(|answer| Some((answer, answer.native::<Evidence>()?)));
        let first = shown
            .clone()
            .min_by_key(|(answer, _)| !answer.is_failure())
            .ok_or("no answer has a witness")?
            .1;
        let plain = |(answer, evidence): (&Answer, &Evidence)| {
            let property = Property {
                name: answer.property.clone(),
                label: None,
                claim: evidence.claim.clone(),
            };
            (Answer { witness: Some(evidence.witness.clone()), ..answer.clone() }, property)
        };
        let (answers, properties): (Vec<Answer>, _) =
            shown.filter(|(_, other)| Arc::ptr_eq(&other.system, &first.system)).map(plain).unzip();
        self.as_task(&first.system, properties, context)
            .witness(&answers, Path::new("witness.json"))
    }

    fn validate(
        &self,
        witness: Source,
        context: &mut Context,
    ) -> Result<Vec<Validation>, Diagnostic> {
        let fitted =
            self.only_machine(context).map_err(|why| Diagnostic::about(self.source.name(), why))?;
        let properties = self.claims(&fitted, &mut context.terms);
        let mut validations =
            self.as_task(&fitted.lowered.system, properties, context).validate(witness)?;
        for Validation { property, claimed, result } in &mut validations {
            if let Some(why) =
                fitted.shortfall.clone().filter(|_| *claimed == Verdict::Holds && result.is_ok())
            {
                *result = Err(why.into());
            }
            if self.asked.iter().any(|asked| asked.name == *property && asked.wants_a_run()) {
                *claimed = Verdict::of(*claimed != Verdict::Holds);
            }
        }
        Ok(validations)
    }

    fn convert(&self, target: Target, context: &mut Context) -> Result<Vec<u8>, String> {
        let fitted = self.only_machine(context)?;
        let properties = self.claims(&fitted, &mut context.terms);
        if let Some(why) = &fitted.shortfall {
            return Err(why.to_string());
        } else if properties.len() < self.asked.len() || self.asked.iter().any(Asked::wants_a_run) {
            return Err("give invariants, or formulas other than `EF`, with --property".into());
        }
        self.as_task(&fitted.lowered.system, properties, context).export(target)
    }

    fn warnings(&self) -> Vec<String> {
        self.machines.iter().flat_map(|machine| machine.chart.warnings.clone()).collect()
    }
}

impl Asked {
    /// Whether it holds if some run reaches a condition.
    fn wants_a_run(&self) -> bool {
        matches!(&self.question, Question::Formula(Classified::Branching(formula)) if formula.as_reachability().is_some_and(|shape| shape.0))
    }
}
