//! Arrays that are too large to lay out, decided by lemmas on demand (Brummayer and Biere).
//!
//! A read is pushed through writes and choices down to array variables, where it becomes a new
//! variable. An equality becomes a flag. What these must satisfy is added only where a model of
//! the bits shows the need.

use crate::Blaster;
use quod_base::{Map, OrderedMap, OrderedSet, Stopped};
use quod_term::{ArrayValue, Evaluator, Op, Sort, Term, Terms, Value};

/// An index, or `None` for one that no formula mentions.
type Place = Option<Term>;

#[derive(Default)]
pub(crate) struct WideArrays {
    /// Valid formulas that the solver has yet to be given.
    pub lemmas: Vec<Term>,
    /// The arrays' values, once [`Self::refine`] has added no lemma.
    pub model: Map<Term, Value>,
    reduced: Map<Term, Term>,
    reads: Map<(Term, Place), Term>,
    /// For each array variable, the places that are read, each with its element.
    cells: OrderedMap<Term, Vec<(Place, Term)>>,
    indices: OrderedSet<Term>,
    equalities: Vec<(Term, [Term; 2])>,
}

/// Whether `sort` is an array that is too large to blast, though its indices and elements are not.
pub fn is_wide_array(sort: Sort) -> bool {
    let Sort::Array(array) = sort else { return false };
    !Blaster::handles(sort)
        && matches!(array.index(), Sort::Bits(_))
        && [array.index(), array.element()].into_iter().all(Blaster::handles)
}

impl WideArrays {
    /// `formula` without wide arrays.
    pub fn reduce(&mut self, terms: &mut Terms, formula: Term) -> Term {
        if terms.all_sorts(|sort| !is_wide_array(sort)) {
            return formula;
        }
        for below in terms.subterms_until([formula], |below| self.reduced.contains_key(&below)) {
            let term = terms.map_arguments(below, |argument| self.reduced[&argument]);
            let wide = |term| is_wide_array(terms.sort(term));
            let image = match (terms.op(term), terms.arguments(term)) {
                (Op::Select, &[array, index]) if wide(array) => {
                    self.indices.insert(index);
                    self.read(terms, array, Some(index))
                }
                (Op::Equal, &[left, right]) if wide(left) => self.equality(terms, [left, right]),
                (Op::Store, &[array, index, _]) if wide(array) => {
                    self.indices.insert(index);
                    term
                }
                _ => term,
            };
            self.reduced.insert(below, image);
        }
        self.reduced[&formula]
    }

    fn equality(&mut self, terms: &mut Terms, sides: [Term; 2]) -> Term {
        let Sort::Array(array) = terms.sort(sides[0]) else { unreachable!("a wide array") };
        let (flag, witness) =
            (terms.variable("same", Sort::Bool), terms.variable("at", array.index()));
        self.indices.insert(witness);
        let [there, elsewhere] = [Some(witness), None].map(|place| self.agree(terms, sides, place));
        self.lemmas.extend([terms.equal(flag, there), terms.implies(flag, elsewhere)]);
        self.equalities.push((flag, sides));
        flag
    }

    fn agree(&mut self, terms: &mut Terms, sides: [Term; 2], place: Place) -> Term {
        let [left, right] = sides.map(|side| self.read(terms, side, place));
        terms.equal(left, right)
    }

    fn read(&mut self, terms: &mut Terms, array: Term, place: Place) -> Term {
        let (sort, reads) = (terms.sort(array), &self.reads);
        let Sort::Array(parts) = sort else { unreachable!("a wide array") };
        let done = |below| terms.sort(below) != sort || reads.contains_key(&(below, place));
        for below in terms.subterms_until([array], done) {
            let inner = |array| self.reads[&(array, place)];
            let written = |terms: &mut Terms, index, element, old| match place {
                Some(place) => {
                    let hit = terms.equal(index, place);
                    terms.ite(hit, element, old)
                }
                None => old,
            };
            let element = match (terms.op(below), terms.arguments(below)) {
                (Op::Store, &[old, index, element]) => written(terms, index, element, inner(old)),
                (Op::Ite, &[test, then, other]) => terms.ite(test, inner(then), inner(other)),
                (Op::Fill, &[_, element]) => element,
                (Op::Constant(_), _) => {
                    let table = terms.value(below).expect("a constant").as_array().clone();
                    let default = terms.constant(table.default().clone());
                    table.entries().fold(default, |old, (index, element)| {
                        let [index, element] =
                            [index, element].map(|one| terms.constant(one.clone()));
                        self.indices.insert(index);
                        written(terms, index, element, old)
                    })
                }
                _ => {
                    let element = terms.variable("element", parts.element());
                    self.cells.entry(below).or_default().push((place, element));
                    element
                }
            };
            self.reads.insert((below, place), element);
        }
        self.reads[&(array, place)]
    }

    /// Builds the arrays of the model that `value` gives, or adds lemmas which exclude that model.
    pub fn refine(
        &mut self,
        terms: &mut Terms,
        mut value: impl FnMut(&Terms, Term) -> Value,
    ) -> Result<(), Stopped> {
        // An equality speaks of an index that no formula mentions, so there must be one.
        let crowded = |&index: &Term| {
            terms.sort(index).value_count().is_some_and(|count| count <= self.indices.len() as u64)
        };
        if !self.equalities.is_empty() && self.indices.iter().any(crowded) {
            return Err(Stopped::Declined("a large array is accessed at too many indices".into()));
        }
        let mut evaluate = |terms: &Terms, roots: Vec<Term>, arrays: &Map<Term, Value>| {
            let mut evaluator = Evaluator::new(terms, roots);
            for variable in evaluator.variables().to_vec() {
                let known = arrays.get(&variable).cloned();
                evaluator.set(variable, known.unwrap_or_else(|| value(terms, variable)));
            }
            evaluator.run();
            evaluator
        };
        let elements = self.cells.values().flatten().map(|&(_, element)| element);
        let flags = self.equalities.iter().map(|&(flag, _)| flag);
        let roots = self.indices.iter().copied().chain(elements).chain(flags).collect();
        let bits = evaluate(terms, roots, &self.model);
        self.build_arrays(terms, &bits);
        if !self.lemmas.is_empty() {
            return Ok(());
        }
        let mut claimed = self.equalities.clone();
        claimed.retain(|&(flag, _)| bits.get(flag).is_true());
        let arrays = evaluate(terms, claimed.iter().flat_map(|one| one.1).collect(), &self.model);
        for (flag, sides) in claimed {
            let [left, right] = sides.map(|side| arrays.get(side).as_array());
            let differing = self.indices.iter().map(|&index| (bits.get(index), index));
            let differing: OrderedMap<&Value, Term> = differing
                .filter(|(at, _)| at.sort() == left.sort().index() && left.get(at) != right.get(at))
                .collect();
            for index in differing.into_values() {
                let agreement = self.agree(terms, sides, Some(index));
                self.lemmas.push(terms.implies(flag, agreement));
            }
        }
        Ok(())
    }

    /// Adds a lemma wherever equal indices have read different elements.
    fn build_arrays(&mut self, terms: &mut Terms, bits: &Evaluator) {
        for (&array, cells) in &self.cells {
            let Sort::Array(sort) = terms.sort(array) else { unreachable!("a wide array") };
            let (mut default, mut first) = (Value::zero(sort.element()), Map::default());
            for &(place, element) in cells {
                let Some(index) = place else {
                    default = bits.get(element).clone();
                    continue;
                };
                let (other, its) = *first.entry(bits.get(index)).or_insert((index, element));
                if bits.get(its) != bits.get(element) {
                    let (same, agree) = (terms.equal(index, other), terms.equal(element, its));
                    self.lemmas.push(terms.implies(same, agree));
                }
            }
            let entries =
                first.into_iter().map(|(at, (_, its))| (at.clone(), bits.get(its).clone()));
            self.model.insert(array, ArrayValue::new(sort, default, entries).into());
        }
    }
}
