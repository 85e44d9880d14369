//! An invariant as text, one conjunct a line.

use super::Infix;
use crate::Task;
use quod_base::OrderedSet;
use quod_model::{Invariant, Notation};

/// An invariant with more conjuncts than this is cut to an excerpt.
const WHOLE: usize = 40;
const EXCERPT: usize = 6;
/// With more properties than this, each proof gives only its size.
const FEW_PROPERTIES: usize = 8;

pub(super) fn text(task: &Task, invariant: &Invariant) -> String {
    let depth = if invariant.depth > 1 {
        format!("{}-inductive", invariant.depth)
    } else {
        "inductive".into()
    };
    let terms = &task.context.terms;
    // Word-level engines may give one conjunction, which reads better line by line.
    let conjuncts = match invariant.conjuncts[..] {
        ref many if many.len() > WHOLE => many.to_vec(),
        ref few => few.iter().flat_map(|&conjunct| terms.conjuncts(conjunct)).collect(),
    };
    let count = conjuncts.len();
    if count == 0 {
        return format!("  the property is {depth} by itself\n");
    }
    if task.properties().len() > FEW_PROPERTIES {
        return format!("  the property is {depth} with an invariant of size {count}\n");
    }
    let shown = &conjuncts[..if count > WHOLE { EXCERPT } else { count }];
    let printer = Infix::new(task.design(), terms, shown);
    let lines: OrderedSet<String> = shown
        .iter()
        .map(|&conjunct| format!("    {}\n", printer.show(conjunct, &Notation::Plain)))
        .collect();
    let mut text = format!("  the property is {depth} with this invariant:\n");
    text.extend(lines);
    text.extend(
        (count > WHOLE).then(|| format!("    ... and {} more conjuncts\n", count - EXCERPT)),
    );
    text
}
