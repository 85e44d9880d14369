//! Eliminating arrays (Komuravelli, Bjørner, Gurfinkel and McMillan): equations are solved for
//! the array, and what is then still read from it becomes variables.

use super::{Cube, implicant};
use quod_term::{NumberOp, Op, Sort, Term, Terms, Value};

/// The array under all the writes of `array`, and the indices written.
fn writes(terms: &Terms, mut array: Term) -> (Term, Vec<Term>) {
    let mut indices = Vec::new();
    while let (Op::Store, &[inner, index, _]) = (terms.op(array), terms.arguments(array)) {
        indices.push(index);
        array = inner;
    }
    (array, indices)
}

fn nesting(sort: Sort) -> usize {
    if let Sort::Array(array) = sort { 1 + nesting(array.element()) } else { 0 }
}

impl Cube<'_> {
    /// Outer arrays go first, since their elements become new arrays to eliminate.
    pub(super) fn eliminate_arrays(&mut self) {
        while !self.terms.all_sorts(|sort| nesting(sort) == 0) {
            let variables = self.terms.variables(self.literals.iter().copied());
            let doomed = variables.into_iter().filter(|variable| self.doomed.contains(variable));
            let depth = |variable: &Term| nesting(self.terms.sort(*variable));
            let Some(array) = doomed.filter(|variable| depth(variable) > 0).max_by_key(depth)
            else {
                return;
            };
            if !self.solve_array(array) {
                self.name_reads(array);
                let value = self.constant(array);
                self.replace([(array, value)]);
            }
        }
    }

    /// Replaces `array` by what an equation says of it, if one does. Other comparisons of it
    /// become comparisons of elements.
    fn solve_array(&mut self, array: Term) -> bool {
        let mut solutions = Vec::new();
        let mut elementwise = Vec::new();
        for literal in std::mem::take(&mut self.literals) {
            let positive = self.terms.op(literal) != Op::Not;
            let atom = self.terms.signed(literal, positive);
            let (Op::Equal, &[left, right]) = (self.terms.op(atom), self.terms.arguments(atom))
            else {
                self.literals.push(literal);
                continue;
            };
            let [(left_base, left_indices), (right_base, right_indices)] =
                [left, right].map(|side| writes(self.terms, side));
            let compared = match (left_base == array, right_base == array, positive) {
                (false, false, _) => None,
                (_, _, false) => self.differing_index(left, right).map(|index| vec![index]),
                (true, true, true) => Some([left_indices, right_indices].concat()),
                (on_left, _, true) => {
                    solutions.push(if on_left {
                        (right, left_indices)
                    } else {
                        (left, right_indices)
                    });
                    None
                }
            };
            let Some(indices) = compared else {
                self.literals.push(literal);
                continue;
            };
            for index in indices {
                let [left, right] =
                    [left, right].map(|side| self.terms.apply(Op::Select, &[side, index]));
                let same = self.terms.equal(left, right);
                elementwise.push(self.terms.signed(same, positive));
            }
        }
        self.literals.extend(implicant(self.terms, self.model, &elementwise));
        solutions.retain(|(other, indices)| {
            !indices.iter().chain([other]).any(|&term| self.mentions(term, array))
        });
        let Some((mut image, indices)) =
            solutions.into_iter().min_by_key(|(_, indices)| indices.len())
        else {
            return false;
        };
        for index in indices {
            let old = self.terms.apply(Op::Select, &[array, index]);
            let old = self.name(old);
            image = self.terms.apply(Op::Store, &[image, index, old]);
        }
        self.replace([(array, image)]);
        self.compare_writes();
        true
    }

    /// Turns equations between two writes to one array into equations of elements.
    fn compare_writes(&mut self) {
        let mut elementwise = Vec::new();
        self.literals.retain(|&literal| {
            let (Op::Equal, &[left, right]) =
                (self.terms.op(literal), self.terms.arguments(literal))
            else {
                return true;
            };
            let [(left_base, left_indices), (right_base, right_indices)] =
                [left, right].map(|side| writes(self.terms, side));
            if left_base == right_base {
                for index in left_indices.into_iter().chain(right_indices) {
                    let [left, right] =
                        [left, right].map(|side| self.terms.apply(Op::Select, &[side, index]));
                    elementwise.push(self.terms.equal(left, right));
                }
            }
            left_base != right_base
        });
        self.literals.extend(implicant(self.terms, self.model, &elementwise));
    }

    /// A new variable whose value is an index at which two arrays differ in the model.
    fn differing_index(&mut self, left: Term, right: Term) -> Option<Term> {
        let [left, right] = [left, right].map(|side| self.model.value(self.terms, side).clone());
        let (left, right) = (left.as_array(), right.as_array());
        let mut indices: Vec<Value> =
            left.entries().chain(right.entries()).map(|(index, _)| index.clone()).collect();
        indices.extend((0..=indices.len()).map(|number| match left.sort().index() {
            Sort::Int => Value::int(number),
            Sort::Bits(width) => Value::bits(width, number),
            other => Value::zero(other),
        }));
        let index = indices.into_iter().find(|index| left.get(index) != right.get(index))?;
        let index = self.terms.constant(index);
        Some(self.name(index))
    }

    /// Ackermann's reduction, with the indices equal and ordered as in the model. It applies only
    /// if `array` is used in no other way.
    fn name_reads(&mut self, array: Term) {
        let terms = &*self.terms;
        let mut reads = terms.subterms(self.literals.iter().copied());
        reads.retain(|&term| terms.arguments(term).contains(&array));
        if reads.iter().any(|&read| terms.op(read) != Op::Select) {
            return;
        }
        let place = |read: Term| {
            (
                self.model.value(terms, terms.arguments(read)[1]).clone(),
                terms.arguments(read)[1],
                read,
            )
        };
        let mut places: Vec<(Value, Term, Term)> = reads.into_iter().map(place).collect();
        places.sort();
        let (mut pairs, mut earlier) = (Vec::new(), Vec::<Term>::new());
        for class in places.chunk_by(|left, right| left.0 == right.0) {
            let (index, element) = (class[0].1, self.name(class[0].2));
            let mut conditions: Vec<Term> =
                class.iter().map(|place| self.terms.equal(place.1, index)).collect();
            if self.terms.sort(index).is_number() {
                conditions.extend(
                    earlier.last().map(|&last| self.terms.apply(NumberOp::Less, &[last, index])),
                );
            } else {
                conditions.extend(earlier.iter().map(|&other| self.terms.different(other, index)));
            }
            self.literals.extend(implicant(self.terms, self.model, &conditions));
            pairs.extend(class.iter().map(|place| (place.2, element)));
            earlier.push(index);
        }
        self.replace(pairs);
    }
}
