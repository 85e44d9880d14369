//! SMV models, with the part of their static checks that needs a solver.

use quod_base::{Budget, Diagnostic, Source, Stopped};
use quod_lang_smv::{Fault, Smv};
use quod_smt::SolverChoice;
use quod_term::Terms;

/// Reads a model. Like NuSMV, refuses one that can go wrong in any state, reachable or not.
pub(crate) fn read(
    source: &Source,
    wanted: &[String],
    terms: &mut Terms,
) -> Result<Smv, Diagnostic> {
    let model = quod_lang_smv::read(source, wanted, terms)?;
    match first_fault(&model, terms) {
        Ok(None) => Ok(model),
        Ok(Some(fault)) => {
            Err(fault.formula.as_ref().unwrap_or(source).error(fault.offset, fault.message))
        }
        Err(stopped) => {
            Err(Diagnostic::about(source.name(), format!("cannot check the types: {stopped}")))
        }
    }
}

fn first_fault<'a>(model: &'a Smv, terms: &mut Terms) -> Result<Option<&'a Fault>, Stopped> {
    if model.faults.is_empty() {
        return Ok(None);
    }
    let any = terms.or(model.faults.iter().map(|fault| fault.condition));
    let mut solver = SolverChoice::default().start(terms, &[any, model.well_typed])?;
    if solver.check(terms, &[any, model.well_typed], &Budget::unlimited())? {
        for fault in &model.faults {
            if solver.value(terms, fault.condition)?.is_true() {
                return Ok(Some(fault));
            }
        }
    }
    Ok(None)
}
