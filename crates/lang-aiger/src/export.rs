//! From a design to an AIGER file.

use crate::write::{Content, write};
use quod_model::{Claim, Design};
use quod_smt::Blaster;
use quod_term::Terms;

/// The binary or ASCII file of `design`, whose system is [`quod_model::System::total`] and which has
/// no LTL property. Fails, with the reason, on what AIGER lacks.
pub fn export(design: &Design, terms: &Terms, binary: bool) -> Result<Vec<u8>, String> {
    let system = &design.system;
    let unknowns =
        system.variables.iter().map(|variable| variable.term).chain(system.inputs.clone());
    if let Some(wide) = unknowns.into_iter().find(|&unknown| !Blaster::handles(terms.sort(unknown)))
    {
        return Err(format!(
            "`{}` has the sort {}, which cannot be laid out as bits",
            terms.name(wide),
            terms.sort(wide)
        ));
    }
    let (mut bad, mut justice, mut symbols) = (Vec::new(), Vec::new(), String::new());
    for property in &design.properties {
        let name = property.label.as_ref().unwrap_or(&property.name).replace(char::is_control, " ");
        match &property.claim {
            Claim::Never(formula) => {
                symbols += &format!("b{} {name}\n", bad.len());
                bad.push(*formula);
            }
            Claim::Justice(conditions) => {
                symbols += &format!("j{} {name}\n", justice.len());
                justice.push(conditions.clone());
            }
            _ => {
                return Err(format!("AIGER cannot state `{name}`"));
            }
        }
    }
    let content = Content { system, bad: &bad, justice: &justice, named: true };
    let bytes = write(&content, terms, binary).map_err(|stopped| stopped.to_string())?;
    Ok([bytes, symbols.into_bytes()].concat())
}
