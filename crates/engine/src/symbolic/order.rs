//! The first order of the variables. It follows the declarations, which mostly keep related things
//! together, except that words that are copied, compared or added have their bits interleaved.

use quod_base::{Map, OrderedMap, Set};
use quod_model::System;
use quod_term::{Op, Sort, Term, Terms};

/// Narrower words are control rather than data, and stay in one piece.
const DATA_WIDTH: u64 = 4;
/// A word that stands alone moves as one block up to this width.
const BLOCK_WIDTH: usize = 6;

/// Bits that reordering keeps together: each is a variable or input, and a position in it.
pub(super) type Block = Vec<(Term, usize)>;

/// Classes of words between which data flows.
#[derive(Default)]
struct Flows(Map<Term, Term>);

impl Flows {
    fn class(&mut self, mut word: Term) -> Term {
        while let Some(&above) = self.0.get(&word) {
            if let Some(&further) = self.0.get(&above) {
                self.0.insert(word, further);
            }
            word = above;
        }
        word
    }

    fn join(&mut self, terms: &Terms, words: impl IntoIterator<Item = Term>) {
        let is_data = |&word: &Term| {
            terms.value(word).is_none() && terms.sort(word).bit_count() >= Some(DATA_WIDTH)
        };
        let classes: Vec<Term> =
            words.into_iter().filter(is_data).map(|word| self.class(word)).collect();
        for &other in classes.iter().filter(|&&other| other != classes[0]) {
            self.0.insert(other, classes[0]);
        }
    }
}

/// All bits of `system` but those of the inputs in `merged`, from the top down.
pub(super) fn blocks(
    system: &System,
    roots: &[Term],
    merged: &Set<Term>,
    terms: &Terms,
) -> Vec<Block> {
    let mut flows = Flows::default();
    for term in terms.subterms(system.roots().into_iter().chain(roots.iter().copied())) {
        if !matches!(terms.op(term), Op::Select | Op::Store) {
            flows.join(terms, terms.arguments(term).iter().copied().chain([term]));
        }
    }
    for &(variable, value) in system.actions.iter().flat_map(|action| &action.updates) {
        flows.join(terms, [variable, value]);
    }
    let mut classes: OrderedMap<Term, Vec<Term>> = OrderedMap::default();
    for word in words(system, terms).into_iter().filter(|word| !merged.contains(word)) {
        classes.entry(flows.class(word)).or_default().push(word);
    }
    let inputs: Set<Term> = system.inputs.iter().copied().collect();
    let width = |word: Term| terms.sort(word).bit_count().expect("blasted") as usize;
    let (mut control, mut data) = (Vec::new(), Vec::new());
    // Few words that belong together are more likely to steer, as indices do, than to be data.
    let is_data = |class: &[Term]| class.iter().filter(|word| !inputs.contains(word)).count() > 1;
    classes.sort_by_key(|_, class| if is_data(class) { class.len() } else { 0 });
    for class in classes.values() {
        let widest = class.iter().map(|&word| width(word)).max().unwrap_or(0);
        let slices = (0..widest).rev().map(|bit| -> Block {
            class.iter().filter(|&&word| bit < width(word)).map(|&word| (word, bit)).collect()
        });
        if is_data(class) {
            data.extend(slices.flatten().map(|bit| vec![bit]));
        } else if widest > BLOCK_WIDTH || matches!(terms.sort(class[0]), Sort::Array(_)) {
            control.extend(slices);
        } else {
            control.push(slices.flatten().collect());
        }
    }
    [control, data].concat()
}

/// The variables as declared. An input stands before the first whose update reads it, or on top.
fn words(system: &System, terms: &Terms) -> Vec<Term> {
    let mut updates: Map<Term, Vec<Term>> = Map::default();
    for &(variable, value) in system.actions.iter().flat_map(|action| &action.updates) {
        updates.entry(variable).or_default().push(value);
    }
    let (mut unplaced, mut seen) = (Set::from_iter(system.inputs.iter().copied()), Set::default());
    let mut words = Vec::new();
    for variable in &system.variables {
        let values = updates.remove(&variable.term).unwrap_or_default();
        let read = terms.subterms_until(values, |term| seen.contains(&term));
        words.extend(read.iter().filter(|term| unplaced.remove(term)));
        words.push(variable.term);
        seen.extend(read);
    }
    system.inputs.iter().copied().filter(|input| unplaced.contains(input)).chain(words).collect()
}
