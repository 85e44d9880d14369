//! An invariant as a story, with a fact for each conjunct.

use super::Infix;
use crate::Task;
use quod_base::OrderedSet;
use quod_model::{Invariant, Notation};
use quod_story::{Fact, Story};

/// An invariant with more conjuncts than this is not split further.
const MANY: usize = 40;
/// How many conjuncts are put into words.
const TOLD: usize = 300;
/// With more properties than this, each proof gives only its size.
const FEW_PROPERTIES: usize = 8;

pub(super) fn story(task: &Task, invariant: &Invariant) -> Story {
    let depth = if invariant.depth > 1 {
        format!("{}-inductive", invariant.depth)
    } else {
        "inductive".into()
    };
    let terms = &task.context.terms;
    // Word-level engines may give one conjunction, which reads better line by line.
    let conjuncts = match invariant.conjuncts[..] {
        ref many if many.len() > MANY => many.to_vec(),
        ref few => few.iter().flat_map(|&conjunct| terms.conjuncts(conjunct)).collect(),
    };
    let (count, mut story) = (conjuncts.len(), Story::default());
    if count == 0 {
        story.heading(format!("the property is {depth} by itself"));
    } else if task.properties().len() > FEW_PROPERTIES {
        story.heading(format!("the property is {depth} with an invariant of size {count}"));
    } else {
        story.heading(format!("the property is {depth} with this invariant:"));
        let told = &conjuncts[..count.min(TOLD)];
        let printer = Infix::new(task.design(), terms, told);
        let texts: OrderedSet<String> =
            told.iter().map(|&conjunct| printer.show(conjunct, &Notation::Plain)).collect();
        story.facts.extend(texts.into_iter().map(|text| Fact { place: None, text }));
        story.more_facts = count - told.len();
    }
    story
}
