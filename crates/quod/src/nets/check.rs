//! Running a portfolio on a net, and checking the runs that it finds.

use super::{Nets, places};
use crate::infinite::solve_formula;
use crate::portfolio::Solved;
use crate::session::{Attempted, Session};
use crate::{Answer, Options, Portfolio, Schedule, Verdict, Witness, resident_bytes};
use quod_check::check_run;
use quod_lang_pnml::Unfolded;
use quod_model::net::{Net, Question};
use quod_model::{Model, Outcome, Safety, System, Trace};
use quod_petri::{Event, Finding, Method, Plan, Stage, Value};
use std::sync::Arc;
use std::time::Duration;

const METHODS: [(&str, Method); 5] = [
    ("walk", Method::Walk),
    ("equation", Method::Equation),
    ("search", Method::Search),
    ("saturation", Method::Saturation),
    ("saturation-tuned", Method::TunedSaturation),
];
const UNREDUCED: &str = "unreduced";
/// How long the net without colours is tried first.
const SKELETON_TIME: Duration = Duration::from_millis(200);

/// The plan that `options` stand for; `None` if they name engines for transition systems.
fn plan(options: &Options) -> Result<Option<Plan>, String> {
    let usual = || Portfolio::built_in("nets").expect("a built-in portfolio");
    let portfolio = options.portfolio.clone().unwrap_or_else(usual);
    let method = |stage: &crate::Stage| {
        METHODS.iter().find(|known| known.0 == stage.engine).map(|known| known.1)
    };
    if portfolio.stages.iter().all(|stage| method(stage).is_none()) {
        return Ok(None);
    }
    let own = portfolio.stages.iter().flat_map(|stage| &stage.transform);
    let mut transforms = options.transform.iter().chain(own).peekable();
    let reduces = transforms.peek().is_none();
    if let Some(name) = transforms.find(|name| *name != UNREDUCED) {
        return Err(format!(
            "the engines for nets take the transformation `{UNREDUCED}`, not `{name}`"
        ));
    }
    let (mut stages, mut earlier) = (Vec::new(), Duration::ZERO);
    for stage in &options.share.of(portfolio.stages.clone(), |stage| stage) {
        let apart =
            || format!("`{}` cannot share a portfolio with the engines for nets", stage.engine);
        let solver = stage.solver.as_deref().or(options.solver.as_deref());
        let solver = solver.filter(|&name| name != "auto").unwrap_or("z3");
        if solver == "cadical" {
            return Err("the solver cadical works on bits, and a net has numbers".into());
        }
        let after = Duration::from_secs_f64(stage.after.unwrap_or(0.0));
        stages.push(Stage {
            seed: stage.seed,
            weight: stage.weight.unwrap_or(1.0),
            after: if portfolio.schedule == Schedule::Sequential { earlier } else { after },
            limit: stage.limit(),
            solver: (solver.parse()?, solver.into()),
            ..Stage::new(&stage.engine, method(stage).ok_or_else(apart)?)
        });
        earlier = earlier.saturating_add(stage.limit());
    }
    Ok(Some(Plan { stages, reduces, threads: options.cores() }))
}

/// Answers the questions of `members`, and shows `settle` each answer.
fn solve(
    session: &mut Session<'_>,
    unfolded: &Unfolded,
    (members, questions): (&[usize], &[Question]),
    plan: &Plan,
    settle: impl Fn(&mut Session<'_>, usize, &Question, Finding),
) {
    // Jobs are dropped before the limit is reached, so that the others can go on.
    let limit =
        session.options.memory.or_else(crate::portfolio::usable_bytes).map(|bytes| bytes / 4 * 3);
    let budget = session.task.context.budget.clone();
    quod_petri::solve(unfolded.net.clone(), questions, plan, &budget, |event| {
        match event {
            Event::Answer(number, finding) => {
                settle(session, members[number], &questions[number], finding)
            }
            Event::Warning(message) => session.observer.warning(&message),
            Event::Tick => {
                session.observer.progress("");
                return limit.is_none_or(|limit| resident_bytes("self") < limit);
            }
        }
        true
    });
}

/// Gives an answer what was found, once its run has been checked.
fn settle(
    session: &mut Session<'_>,
    member: usize,
    net: &Net,
    question: &Question,
    finding: Finding,
) {
    let checked = match finding.run.as_ref().map_or(Ok(false), |run| check_run(net, question, run))
    {
        Ok(checked) => checked,
        Err(why) => {
            let message = format!("a run was rejected and dropped ({why}); this is a bug in quod");
            session.observer.warning(&message);
            return session.give_up(member, &message);
        }
    };
    let answer = &mut session.answers[member];
    match finding.value {
        Value::Unknown(reason) => return session.give_up(member, &reason),
        Value::Truth(truth) => answer.verdict = Verdict::of(truth),
        Value::Number(number) => (answer.verdict, answer.value) = (Verdict::Computed, Some(number)),
    }
    answer.trusted = match finding.trusted {
        _ if checked => Vec::new(),
        steps if steps.is_empty() => vec!["simplification".into()],
        steps => steps,
    };
    (answer.checked, answer.engine) = (checked, Some(finding.engine));
    answer.witness = finding.run.map(Witness::native);
    session.announce(member);
}

impl Nets {
    pub(super) fn check_all(&self, session: &mut Session<'_>) -> Result<(), String> {
        let plan = plan(session.options)?;
        if let Some(plan) = plan.as_ref().filter(|plan| plan.reduces && self.document.is_coloured())
        {
            self.check_skeleton(session, plan);
        }
        let mut open: Vec<usize> = (0..self.properties.len()).collect();
        open.retain(|&member| session.answers[member].verdict == Verdict::Unknown);
        if open.is_empty() {
            return Ok(());
        }
        let unfolded = match self.unfolded(&session.options.budget) {
            Ok(unfolded) => unfolded,
            Err(stopped) => {
                open.into_iter().for_each(|member| session.give_up(member, &stopped));
                return Ok(());
            }
        };
        let question = |&member: &usize| unfolded.question(&self.properties[member]);
        let Some(plan) = plan else {
            let system = Arc::new(self.system(unfolded, &mut session.task.context.terms));
            return session.take_turns(
                open.into_iter().map(|member| vec![member]),
                |session, members| {
                    attempt_on_system(
                        session,
                        members[0],
                        &unfolded.net,
                        &system,
                        &question(&members[0]),
                    )
                },
            );
        };
        let questions: Vec<Question> = open.iter().map(question).collect();
        solve(
            session,
            unfolded,
            (&open, &questions),
            &plan,
            |session, member, question, finding| {
                settle(session, member, &unfolded.net, question, finding)
            },
        );
        Ok(())
    }

    /// Totals that the net without colours cannot reach, or has at the start, need no unfolding.
    fn check_skeleton(&self, session: &mut Session<'_>, plan: &Plan) {
        let Some(skeleton) = self.document.skeleton() else { return };
        let members =
            (0..self.properties.len()).filter(|&one| self.properties[one].is_about_totals());
        let (members, questions): (Vec<usize>, Vec<Question>) =
            members.map(|member| (member, skeleton.question(&self.properties[member]))).unzip();
        session.task.context.budget = session.options.budget.within(SKELETON_TIME);
        solve(
            session,
            &skeleton,
            (&members, &questions),
            plan,
            |session, member, question, mut finding| {
                let is_real = finding.run.as_ref().is_none_or(|run| run.firings.is_empty());
                if is_real && matches!(finding.value, Value::Truth(_)) {
                    finding.trusted.insert(0, "skeleton".into());
                    settle(session, member, &skeleton.net, question, finding);
                }
            },
        );
        session.task.context.budget = session.options.budget.clone();
    }
}

/// The run that a portfolio has found, if any. `answer` notes how it was found and checked.
fn run_of<M: Model<Refutation = Trace>>(solved: Solved<M>, answer: &mut Answer) -> Option<Trace> {
    answer.settle(&solved, None);
    if let Outcome::Violated(trace) = solved.outcome { Some(trace) } else { None }
}

/// Asks `question` of the net as a transition system.
fn attempt_on_system(
    session: &mut Session<'_>,
    member: usize,
    net: &Net,
    system: &Arc<System>,
    question: &Question,
) -> Attempted {
    let (places, terms) = (places(system), &mut session.task.context.terms);
    let found = match question {
        Question::Reachable(goal) | Question::Never(goal) => {
            let model = Safety { system: system.clone(), bad: goal.term(&places, terms) };
            session.solve(&model)?.map(|solved| run_of(solved, &mut session.answers[member]))
        }
        Question::Linear(formula) => {
            let (formula, context) =
                (formula.map(|atom| atom.term(&places, terms)), &mut session.task.context);
            solve_formula(system, &formula, context, session.options, session.observer)?
                .map(|solved| run_of(solved, &mut session.answers[member]))
        }
        Question::Branching(_) | Question::Bound(_) | Question::Count => {
            let names = METHODS.map(|known| known.0).join(", ");
            return Err(format!(
                "`{}` needs the engines for nets: {names}",
                session.answers[member].property
            ));
        }
    };
    Ok(found.map(|trace| {
        let answer = &mut session.answers[member];
        answer.verdict = Verdict::of(trace.is_some() == matches!(question, Question::Reachable(_)));
        answer.witness = trace.map(|trace| Witness::native(net.run_of(&trace)));
        session.announce(member);
    }))
}
