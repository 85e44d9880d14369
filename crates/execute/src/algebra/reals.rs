//! Operations on exact reals, with machine integers as integer terms.

use super::Algebra;
use quod_code::{Kind, Operation};
use quod_term::{NumberOp, Rounding, Sort, Term, Value};

impl Algebra<'_> {
    /// A real rounded to an integer.
    pub(super) fn whole(&mut self, real: Term, rounding: Rounding) -> Term {
        let terms = &mut *self.terms;
        let (zero, negated) = (terms.number(Sort::Real, 0), terms.negate(real));
        let half = terms.constant(Value::real(quod_term::RBig::from_parts(
            (rounding == Rounding::NearestAway).into(),
            2u8.into(),
        )));
        let [plain, mirrored] = [real, negated].map(|side| {
            let sum = terms.apply(NumberOp::Add, &[side, half]);
            let sum = terms.simplify_root(sum);
            terms.apply(NumberOp::Floor, &[sum])
        });
        let is_mirrored = match rounding {
            Rounding::Down | Rounding::Up => (rounding == Rounding::Up).into(),
            _ => terms.apply(NumberOp::Less, &[real, zero]),
        };
        let mirrored = terms.negate(mirrored);
        terms.ite(is_mirrored, mirrored, plain)
    }

    pub(super) fn on_reals(
        &mut self,
        operation: Operation,
        kind: Kind,
        [a, b, c]: [Term; 3],
    ) -> Term {
        match operation {
            Operation::Add => self.sum(a, b),
            Operation::Subtract => self.terms.subtract(a, b),
            Operation::Multiply => self.product(a, b),
            Operation::MultiplyAdd => {
                let product = self.product(a, b);
                self.sum(product, c)
            }
            Operation::Divide => self.terms.apply(NumberOp::Divide, &[a, b]),
            Operation::Equal => self.terms.equal(a, b),
            Operation::NotEqual => self.terms.different(a, b),
            Operation::Less => self.terms.apply(NumberOp::Less, &[a, b]),
            Operation::LessEqual => self.terms.apply(NumberOp::LessEqual, &[a, b]),
            Operation::Round(rounding) => {
                let whole = self.whole(a, rounding);
                self.terms.apply(NumberOp::ToReal, &[whole])
            }
            Operation::Convert(Kind::Real(_)) if matches!(kind, Kind::Real(_)) => a,
            Operation::Convert(Kind::Real(_)) => self.terms.apply(NumberOp::ToReal, &[a]),
            Operation::Convert(_) => self.whole(a, Rounding::TowardZero),
            _ => unreachable!("{operation:?} does not apply to reals"),
        }
    }
}
