//! Portfolios: several stages on one model, until one of them has a checked answer.

mod attempt;
mod in_process;
mod plan;
mod processes;
mod share;
mod stride;
mod worker;

pub(crate) use attempt::Solved;
pub use plan::{Portfolio, Schedule, Stage};
pub(crate) use processes::Race;
pub use share::Share;
pub use worker::resident_bytes;
pub(crate) use worker::usable_bytes;

use crate::{Goal, Isolation, Observer, Options};
use attempt::{Attempt, Failures};
use quod_base::Stopped;
use quod_model::Context;

/// Runs the portfolio that `options` chooses on `model`, within the context's budget. The outer
/// error says why the options cannot work.
pub(crate) fn solve<M: Goal>(
    model: &M,
    context: &mut Context,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Result<Solved<M>, Stopped>, String> {
    Ok(resume(&mut None, model, context, options, observer)?.map(|(solved, _)| solved))
}

/// Like [`solve`], for a series of models that the same engines suit and that share no cache. The
/// workers in `race` go on, so the answer may be about the model of an earlier call: it comes with
/// the number of calls since that one.
pub(crate) fn resume<M: Goal>(
    race: &mut Option<Race<M>>,
    model: &M,
    context: &mut Context,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Result<(Solved<M>, usize), Stopped>, String> {
    if let Some(race) = race
        && let Some(solved) =
            race.next(model, context, options, &mut Failures::new(observer, usize::MAX))
    {
        return Ok(Ok(solved));
    }
    let portfolio = match &options.portfolio {
        Some(portfolio) => portfolio.clone(),
        None => Portfolio::built_in(model.portfolio(&context.terms))
            .expect("goals name built-in portfolios"),
    };
    let (cache, mut attempts, mut refusal) = (M::Cache::default(), Vec::new(), None);
    let is_alone = portfolio.stages.len() == 1 || portfolio.schedule == Schedule::Sequential;
    for mut stage in portfolio.stages {
        stage.threads = if is_alone { options.cores() } else { 1 };
        stage.transform.splice(..0, options.transform.iter().cloned());
        stage.solver = stage.solver.or_else(|| options.solver.clone());
        match Attempt::new(model, stage, &context.terms, &cache) {
            Ok(attempt) => attempts.push(attempt),
            // A built-in portfolio goes on with the stages that suit the user's solver and transformations.
            Err(why) if options.portfolio.is_none() => drop(refusal.get_or_insert(why)),
            Err(why) => return Err(why),
        }
    }
    if let Some(why) = refusal.filter(|_| attempts.is_empty()) {
        return Err(why);
    }
    let attempts = options.share.of(attempts, |attempt| &mut attempt.stage);
    let mut failures = Failures::new(observer, attempts.len());
    let solved = match options.isolation {
        Isolation::InProcess => {
            in_process::run(model, attempts, portfolio.schedule, context, &mut failures)
                .map(|solved| (solved, 0))
        }
        Isolation::Processes => race.insert(Race::new(attempts, portfolio.schedule)).next(
            model,
            context,
            options,
            &mut failures,
        ),
    };
    Ok(solved.ok_or_else(|| context.budget.poll().err().unwrap_or_else(|| failures.summary())))
}
