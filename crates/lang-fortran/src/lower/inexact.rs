//! The functions whose last bits depend on the library, such as `SIN`. A compiler rounds their
//! constant uses correctly. Any other use gives an arbitrary value, which may serve a proof.

use super::Lowering;
use quod_code::{Kind, Operand};
use quod_term::{FloatSort, FloatValue, RBig, Rounding};

/// Beyond this exponent, a power of constants is not computed exactly.
const LARGEST_EXPONENT: i128 = 1100;

fn approximate(name: &str, arguments: &[f64]) -> Option<f64> {
    Some(match (name, arguments) {
        ("sin", [x]) => x.sin(),
        ("cos", [x]) => x.cos(),
        ("tan", [x]) => x.tan(),
        ("asin", [x]) => x.asin(),
        ("acos", [x]) => x.acos(),
        ("atan", [x]) => x.atan(),
        ("atan" | "atan2", &[y, x]) => y.atan2(x),
        ("exp", [x]) => x.exp(),
        ("log", [x]) => x.ln(),
        ("log10", [x]) => x.log10(),
        ("**", &[x, y]) => x.powf(y),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// The correctly rounded result, where doubles are enough to be sure of it.
    fn certain(&self, name: &str, numbers: &[Operand]) -> Option<u128> {
        let is_single = self.out.kind(numbers[0]) == Kind::Float(FloatSort::SINGLE);
        let read =
            |&number: &Operand| match (self.out.kind(number), self.out.code.constant(number)?) {
                (Kind::Float(FloatSort::SINGLE), bits) => Some(f32::from_bits(bits as u32).into()),
                (Kind::Float(FloatSort::DOUBLE), bits) => Some(f64::from_bits(bits as u64)),
                _ => None,
            };
        let arguments: Vec<f64> = numbers.iter().map(read).collect::<Option<_>>()?;
        let result = approximate(name, &arguments).filter(|result| result.is_finite())?;
        if is_single {
            let [low, high] = [1.0 - 1e-14, 1.0 + 1e-14].map(|margin| (result * margin) as f32);
            return (low == high).then(|| low.to_bits().into());
        }
        // These give pi, e and their kin, which every library has right.
        arguments.iter().all(|own| [-1.0, 0.0, 1.0].contains(own)).then(|| result.to_bits().into())
    }

    pub(super) fn inexact(&mut self, name: &str, numbers: &[Operand]) -> Operand {
        let kind = self.out.kind(numbers[0]);
        match self.certain(name, numbers) {
            Some(bits) => self.out.constant(kind, bits),
            None => self.out.inexact(kind, &name.to_uppercase()),
        }
    }

    /// A whole power of a constant real.
    pub(super) fn exact_power(&mut self, base: Operand, exponent: Operand) -> Option<Operand> {
        let exact = |number| match (self.out.kind(number), self.out.code.constant(number)?) {
            (Kind::Float(format), bits) => {
                FloatValue::from_bits(format, &bits.into()).to_rational()
            }
            (kind, bits) => Some(RBig::from(kind.extend(bits))),
        };
        let (kind @ Kind::Float(format), base, exponent) =
            (self.out.kind(base), exact(base)?, exact(exponent)?)
        else {
            return None;
        };
        let count = i128::try_from(exponent.trunc()).ok().filter(|count| {
            count.abs() <= LARGEST_EXPONENT && RBig::from(*count) == exponent && !base.is_zero()
        })?;
        let power = (0..count.abs()).fold(RBig::ONE, |product, _| product * &base);
        let power = if count < 0 { RBig::ONE / power } else { power };
        let bits = FloatValue::round(format, Rounding::NearestEven, &power).to_bits();
        Some(self.out.constant(kind, bits.unsigned().try_into().ok()?))
    }
}
