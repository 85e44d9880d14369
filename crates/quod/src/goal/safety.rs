//! Stages for safety properties.

use super::{Goal, circuit};
use crate::Stage;
use quod_base::Stopped;
use quod_engine::{
    Abstract, Bmc, Cegar, Domain, Gsat, Imc, Induction, Pdkind, Pdr, Strengthen, Trl,
};
use quod_model::{Context, Engine, Outcome, Safety, Through};
use quod_smt::{BitSolver, SolverChoice, has_only};
use quod_term::Terms;
use quod_transform::{Blast, ForgetArrays, Reverse, Slice, SplitJumps, ToHorn};

type Boxed = Box<dyn Engine<Safety>>;

const WORD_TRANSFORMS: [&str; 3] = ["reverse", "abstract", "forget-arrays"];
const ENGINES: &str = "bmc, bdd, kind, imc, ic3, pdkind, trl, gsat, explicit, cegar, cegar-expl, cegar-pred-bool and cegar-pred-cart";

impl Goal for Safety {
    type Cache = circuit::Cache;

    fn portfolio(&self, terms: &Terms) -> &'static str {
        if Blast::handles(self, terms) {
            "bits"
        } else if has_only(terms, &self.roots(), BitSolver::handles) {
            "memories"
        } else {
            "words"
        }
    }

    fn engine(&self, stage: &Stage, terms: &Terms, cache: &Self::Cache) -> Result<Boxed, String> {
        let solver: SolverChoice = stage.solver.as_deref().unwrap_or("auto").parse()?;
        let is_finite = || has_only(terms, &self.roots(), BitSolver::handles);
        if solver == SolverChoice::Cadical && !is_finite() {
            return Err("the solver cadical works on bits, and this model has numbers".into());
        }
        let is_outer = |name: &&String| WORD_TRANSFORMS.contains(&name.as_str());
        let outer = stage.transform.iter().take_while(is_outer).count();
        let (outer, inner) = stage.transform.split_at(outer);
        if let Some(late) = inner.iter().find(is_outer) {
            return Err(format!("`{late}` cannot follow `{}` on a safety property", inner[0]));
        }
        let forgets = outer.iter().any(|name| name == "forget-arrays");
        let no_bits = if Blast::handles(self, terms) || forgets && is_finite() {
            (!solver.blasts()).then_some("the solver is not cadical")
        } else {
            Some("this model has integers, reals or wide arrays")
        };
        let on_bits = circuit::engine(stage, inner, Some(cache).filter(|_| outer.is_empty()));
        let engine = match (no_bits, on_bits, word_engine(stage), inner.first()) {
            (None, Ok(Some(engine)), ..) => engine,
            (None, Err(why), ..) => return Err(why),
            (.., Some(engine), None) => Box::new(WithSolver(engine)),
            (.., Some(_), Some(name)) => {
                let (engine, known) = (&stage.engine, WORD_TRANSFORMS.join(", "));
                return Err(format!(
                    "`{engine}` takes the transformations {known} here, not `{name}`"
                ));
            }
            (Some(why), Ok(Some(_)) | Err(_), None, _) => {
                return Err(format!("`{}` works on bits, and {why}", stage.engine));
            }
            (_, Ok(None), None, _) => {
                let name = &stage.engine;
                return Err(format!("there is no engine `{name}` for this model; try {ENGINES}"));
            }
        };
        Ok(outer.iter().rfold(engine, |engine, name| match name.as_str() {
            "reverse" => Box::new(WithSolver(Through(SplitJumps, Through(Reverse, engine)))),
            "abstract" => Box::new(WithSolver(Through(SplitJumps, Abstract(engine)))),
            _ => Box::new(Through(ForgetArrays, engine)),
        }))
    }
}

/// The engine of `stage` that works with every solver, if there is one.
fn word_engine(stage: &Stage) -> Option<Boxed> {
    let cegar = |domain| Box::new(Through(SplitJumps, Cegar(domain)));
    Some(match stage.engine.as_str() {
        "bmc" => Box::new(Bmc { bound: stage.bound }),
        name @ ("kind" | "kind-step") => {
            Box::new(Induction { bound: stage.bound, step_first: name != "kind" })
        }
        "ic3" => Box::new(Through(SplitJumps, Through(ToHorn, Through(Slice, Pdr)))),
        "ic3-invariants" => {
            let strengthened = Through(Strengthen::Whole, Pdr);
            Box::new(Through(SplitJumps, Through(ToHorn, Through(Slice, strengthened))))
        }
        "imc" => Box::new(Imc { bound: stage.bound }),
        "pdkind" => Box::new(Pdkind),
        "trl" => Box::new(Trl { bound: stage.bound }),
        _ if let Some(engine) = super::explicit(stage) => Box::new(engine),
        "gsat" => Box::new(Gsat { bound: stage.bound }),
        "cegar-expl" => cegar(Domain::Explicit),
        "cegar-pred-bool" => cegar(Domain::BooleanPredicates),
        "cegar" | "cegar-pred-cart" => cegar(Domain::CartesianPredicates),
        _ => Box::new(super::claims::symbolic(stage)?),
    })
}

/// Has the solver loaded before workers are forked, so that it is loaded once.
struct WithSolver<E>(E);

impl<E: Engine<Safety>> Engine<Safety> for WithSolver<E> {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        self.0.run(model, context)
    }

    fn prepare(&mut self, model: &Safety, context: &mut Context) -> Result<(), Stopped> {
        context.solver.prepare(&context.terms, &model.roots())
    }
}
