//! Writing a model in another format.

pub(crate) mod dot;
pub(crate) mod network;

use crate::Task;
use crate::format::Parsed;
use clap::ValueEnum;
use quod_base::Diagnostic;
use quod_model::{Claim, Context, Design, Property, Safety, Transform};
use quod_term::Terms;
use quod_transform::ToHorn;

/// A format that quod writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Target {
    /// AIGER 1.9, binary
    Aiger,
    /// AIGER 1.9, ASCII
    Aag,
    /// BTOR2
    Btor2,
    /// Horn clauses in SMT-LIB
    Chc,
    /// SMV, as NuSMV reads it
    Smv,
    /// A graph for Graphviz
    Dot,
}

impl Task {
    /// The model and the chosen properties in another format, or the reason why it cannot say them.
    pub fn convert(&mut self, target: Target) -> Result<Vec<u8>, Diagnostic> {
        self.export(target)
            .map_err(|why| Diagnostic::about(self.source.name(), format!("cannot convert: {why}")))
    }

    pub(crate) fn export(&mut self, target: Target) -> Result<Vec<u8>, String> {
        if let Some(subject) = self.subject() {
            return subject.convert(target, &mut self.context);
        }
        let mut design = Design { properties: self.properties.clone(), ..self.design().clone() };
        let terms = &mut self.context.terms;
        if let Parsed::Plc(plc) = &self.parsed
            && !plc.model.cuts.is_empty()
        {
            let claim = Claim::Never(terms.or(plc.model.cuts.iter().map(|site| site.condition)));
            design.properties.push(Property { name: "no-run-is-cut".into(), label: None, claim });
        }
        Ok(match (target, &self.parsed) {
            (_, Parsed::Clauses(_)) => {
                return Err("Horn clauses are not a transition system".into());
            }
            (Target::Chc, _) => clauses(design, &mut self.context)?.into(),
            (Target::Smv, _) => quod_lang_smv::export(&design, terms)?.into(),
            (Target::Aiger | Target::Aag, _) => quod_lang_aiger::export(
                &as_hardware(design, terms)?,
                terms,
                target == Target::Aiger,
            )?,
            (Target::Btor2, _) => {
                quod_lang_btor2::export(&as_hardware(design, terms)?, terms)?.into()
            }
            (Target::Dot, Parsed::Automaton(automaton)) => {
                dot::control_flow(&design, automaton.body(), terms).into()
            }
            (Target::Dot, _) => dot::data_flow(&design, terms).into(),
        })
    }
}

fn clauses(design: Design, context: &mut Context) -> Result<String, String> {
    let bad = design.properties.iter().map(|property| match property.claim {
        Claim::Never(bad) => Ok(bad),
        _ => Err(format!("Horn clauses cannot state the liveness property `{}`", property.name)),
    });
    let bad = context.terms.or(bad.collect::<Result<Vec<_>, _>>()?);
    clauses_of(&Safety { system: design.system, bad }, context)
}

pub(crate) fn clauses_of(model: &Safety, context: &mut Context) -> Result<String, String> {
    let (horn, _) = ToHorn.apply(model, context).map_err(|stopped| stopped.to_string())?;
    Ok(quod_lang_chc::clauses_text(&horn, &mut context.terms))
}

/// `design` with one total step, and with a monitor and a justice property for an LTL formula.
fn as_hardware(mut design: Design, terms: &mut Terms) -> Result<Design, String> {
    let count = design.properties.len();
    for property in &mut design.properties {
        if let Claim::Temporal(formula) = &property.claim {
            if count > 1 {
                return Err(
                    "an LTL formula constrains the model, so it must be the only property".into()
                );
            }
            let product = quod_transform::tableau(&design.system, formula, terms);
            (design.system, property.claim) = (product.system, Claim::Justice(product.justice));
        }
    }
    design.system = design.system.total(terms).into();
    Ok(design)
}
