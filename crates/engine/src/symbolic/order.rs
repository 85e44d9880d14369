//! The first order of the variables. It follows the declarations, which mostly keep related things
//! together, except that words that are copied, compared or added have their bits interleaved.
//! The latches of a circuit come in no useful order, so its gates decide.

use quod_base::{Budget, Map, OrderedMap, Set};
use quod_dd::mdd::Hypergraph;
use quod_model::System;
use quod_term::{Op, Sort, Term, Terms};
use std::time::Duration;

/// Narrower words are control rather than data, and stay in one piece.
const DATA_WIDTH: u64 = 4;
/// A word that stands alone moves as one block up to this width.
const BLOCK_WIDTH: usize = 6;
/// A gate that depends on more bits than this does not draw them together.
const SMALL_SUPPORT: usize = 12;
const ARRANGING_TIME: Duration = Duration::from_millis(200);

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
    budget: &Budget,
) -> Vec<Block> {
    let (mut flows, mut is_circuit) = (Flows::default(), true);
    for term in terms.subterms(system.roots().into_iter().chain(roots.iter().copied())) {
        is_circuit &= terms.sort(term) == Sort::Bool
            && matches!(terms.op(term), Op::And | Op::Not | Op::Variable(_) | Op::Constant(_));
        if !matches!(terms.op(term), Op::Select | Op::Store) {
            flows.join(terms, terms.arguments(term).iter().copied().chain([term]));
        }
    }
    for &(variable, value) in system.actions.iter().flat_map(|action| &action.updates) {
        flows.join(terms, [variable, value]);
    }
    let mut words = words(system, terms);
    words.retain(|word| !merged.contains(word));
    if is_circuit {
        return arranged(system, &words, terms, budget)
            .into_iter()
            .map(|bit| vec![(bit, 0)])
            .collect();
    }
    let mut classes: OrderedMap<Term, Vec<Term>> = OrderedMap::default();
    for word in words {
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

/// The `bits` of a circuit, in an order in which those that are read together stand close.
fn arranged(system: &System, bits: &[Term], terms: &Terms, budget: &Budget) -> Vec<Term> {
    let mut numbers: Map<Term, usize> = bits.iter().copied().zip(0..).collect();
    let updates = || system.actions.iter().flat_map(|action| &action.updates);
    // An input that has no bit of its own stands where the latch that copies it does.
    for &(variable, value) in updates().filter(|(_, value)| terms.is_variable(*value)) {
        let number = numbers[&variable];
        numbers.entry(value).or_insert(number);
    }
    let (mut supports, mut groups) = (Map::<Term, Vec<usize>>::default(), Vec::new());
    for term in terms.subterms(system.roots()) {
        let mut support = Vec::from_iter(numbers.get(&term).copied());
        support.extend(terms.arguments(term).iter().flat_map(|argument| &supports[argument]));
        support.sort_unstable();
        support.dedup();
        support.truncate(SMALL_SUPPORT + 1);
        if support.len() <= SMALL_SUPPORT {
            groups.push((support.clone(), 1.0 / support.len() as f64));
        }
        supports.insert(term, support);
    }
    let budget = budget.within(ARRANGING_TIME);
    for &(variable, value) in updates().take_while(|_| budget.poll().is_ok()) {
        let read =
            Vec::from_iter(terms.variables([variable, value]).iter().map(|bit| numbers[bit]));
        let weight = 4.0 / read.len() as f64;
        groups.push((read, weight));
    }
    let orders = Hypergraph::new(bits.len(), groups).orders(Vec::new(), &budget);
    orders[0].iter().map(|&number| bits[number]).collect()
}
