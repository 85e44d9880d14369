//! LLVM's intrinsic functions.

use super::Lowering;
use super::text::Understood;
use quod_code::{Fault, Kind, Operand, Operation, Origin};
use quod_term::Rounding;

impl Lowering<'_> {
    /// `name` follows `llvm.`; `alignment` is that of all pointers that are passed.
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        arguments: &[Operand],
        results: &[Kind],
        alignment: u32,
    ) -> Understood<Vec<Operand>> {
        let words: Vec<&str> = name.split('.').collect();
        let value =
            match (&words[..], arguments, arguments.first().map(|&first| self.out.kind(first))) {
                (["memcpy" | "memmove", ..], &[to, from, size, _], Some(Kind::Pointer)) => {
                    let unit = self
                        .out
                        .code
                        .constant(size)
                        .filter(|size| size.is_multiple_of(alignment.into()))
                        .map_or(1, |_| alignment);
                    self.out.copy_block(to, from, size, unit);
                    return Ok(Vec::new());
                }
                (["memset", ..], &[to, byte, size, _], Some(Kind::Pointer)) => {
                    self.out.fill_block(to, byte, size);
                    return Ok(Vec::new());
                }
                (["trap"], ..) => {
                    self.out.abort(Fault::Assertion, "the process aborts");
                    return Ok(Vec::new());
                }
                (["expect" | "threadlocal", ..], &[value, ..], _) => Some(value),
                (["is", "constant", ..], ..) => Some(self.out.constant(Kind::BOOL, 0)),
                (
                    [operation, "with", "overflow", ..],
                    &[left, right],
                    Some(Kind::Int { bits: 2.., .. }),
                ) if let Some((value, overflows)) = self.with_overflow(operation, left, right) => {
                    return Ok(vec![self.unsigned(value), overflows]);
                }
                (_, _, Some(Kind::Float(_) | Kind::Real(_))) => {
                    self.on_floats(&words, arguments, results)
                }
                (_, _, Some(Kind::Int { bits: 2.., .. })) => {
                    self.on_integers(&words, arguments, results)
                }
                _ => None,
            };
        Ok(vec![self.unsigned(value.ok_or_else(|| format!("the intrinsic `llvm.{name}`"))?)])
    }

    /// For `sadd` and its kin: the result, with its sign, and whether it has wrapped around.
    fn with_overflow(
        &mut self,
        name: &str,
        left: Operand,
        right: Operand,
    ) -> Option<(Operand, Operand)> {
        let test = match name.get(1..)? {
            "add" => Operation::AddOverflows,
            "sub" => Operation::SubtractOverflows,
            "mul" => Operation::MultiplyOverflows,
            _ => return None,
        };
        let sides =
            [left, right].map(|side| if name.starts_with('s') { self.signed(side) } else { side });
        Some((self.out.compute(test.tested()?, &sides), self.out.compute(test, &sides)))
    }

    fn on_integers(
        &mut self,
        words: &[&str],
        arguments: &[Operand],
        results: &[Kind],
    ) -> Option<Operand> {
        let is_signed = words[0].starts_with('s') || words[0] == "abs";
        let given: Vec<Operand> = arguments
            .iter()
            .map(|&value| if is_signed { self.signed(value) } else { value })
            .collect();
        let (kind, first) = (self.out.kind(given[0]), given[0]);
        Some(match (words, &given[1..]) {
            (["abs", ..], _) => self.out.absolute(first),
            (["ctpop", ..], []) => self.out.count_ones(first),
            (["ctlz" | "cttz", ..], _) => self.out.count_zeros(first, words[0] == "ctlz"),
            (["bswap" | "bitreverse", ..], []) => {
                self.out.reverse(first, if words[0] == "bswap" { 8 } else { 1 })
            }
            (["smin" | "smax" | "umin" | "umax", ..], &[second]) => {
                self.out.extreme(words[0].ends_with("max"), first, second)
            }
            (["scmp" | "ucmp", ..], &[second]) => {
                let [minus, zero, one] = [u128::MAX, 0, 1]
                    .map(|bits| self.out.constant(results.first().copied().unwrap_or(kind), bits));
                let (less, greater) = (
                    self.out.compute(Operation::Less, &[first, second]),
                    self.out.compute(Operation::Less, &[second, first]),
                );
                let rest = self.out.select(greater, one, zero);
                self.out.select(less, minus, rest)
            }
            ([name, "sat", ..], &[second]) => {
                let ((value, overflows), top) =
                    (self.with_overflow(name, first, second)?, kind.mask() >> u32::from(is_signed));
                let [least, greatest] = [!top, top].map(|bits| self.out.constant(kind, bits));
                let is_low = if is_signed {
                    self.out.is_negative(first)
                } else {
                    self.out.constant(Kind::BOOL, name.ends_with("sub").into())
                };
                let bound = self.out.select(is_low, least, greatest);
                self.out.select(overflows, bound, value)
            }
            (["fshl" | "fshr", ..], &[second, distance]) => {
                // Shifting twice lets the other half move by the whole width.
                let (near, far) = if words[0] == "fshl" {
                    ((Operation::ShiftLeft, first), (Operation::ShiftRight, second))
                } else {
                    ((Operation::ShiftRight, second), (Operation::ShiftLeft, first))
                };
                let (distance, last) = (
                    self.out.with_constant(Operation::Remainder, distance, kind.bits().into()),
                    self.out.constant(kind, (kind.bits() - 1).into()),
                );
                let (rest, moved) = (
                    self.out.compute(Operation::Subtract, &[last, distance]),
                    self.out.with_constant(far.0, far.1, 1),
                );
                let halves = [
                    self.out.compute(near.0, &[near.1, distance]),
                    self.out.compute(far.0, &[moved, rest]),
                ];
                self.out.compute(Operation::Or, &halves)
            }
            _ => return None,
        })
    }

    fn on_floats(
        &mut self,
        words: &[&str],
        arguments: &[Operand],
        results: &[Kind],
    ) -> Option<Operand> {
        let (out, first, is_real) = (&mut self.out, arguments[0], self.target.reals.is_some());
        Some(match (words[0], &arguments[1..], results) {
            ("fabs", [], _) => out.absolute(first),
            ("copysign", &[second], _) => out.copy_sign(first, second),
            ("minnum" | "maxnum" | "minimumnum" | "maximumnum", &[second], _) => {
                out.extreme(words[0].starts_with("max"), first, second)
            }
            ("floor", [], _) => out.round(first, Rounding::Down),
            ("ceil", [], _) => out.round(first, Rounding::Up),
            ("trunc", [], _) => out.round(first, Rounding::TowardZero),
            ("round", [], _) => out.round(first, Rounding::NearestAway),
            ("rint" | "nearbyint" | "roundeven", [], _) if !is_real => {
                out.round(first, Rounding::NearestEven)
            }
            ("fma", [_, _], _) => out.compute(Operation::MultiplyAdd, arguments),
            ("fptosi" | "fptoui", [], &[kind @ Kind::Int { bits: 2.., .. }]) => out.saturate(
                first,
                if words[0] == "fptosi" { Kind::signed(kind.bits()) } else { kind },
            ),
            ("sqrt", [], _) if !is_real => out.compute(Operation::SquareRoot, arguments),
            ("sqrt", [], &[kind]) => {
                let (negative, fails, passes) = (out.is_negative(first), out.label(), out.label());
                out.branch(negative, fails, passes, None);
                out.bind(fails);
                out.abort(Fault::Undefined, "a negative real has no square root");
                out.bind(passes);
                let origin = Origin::Input(out.text("sqrt"));
                let root = out.havoc(kind, origin);
                let root = out.absolute(root);
                let square = out.compute(Operation::Multiply, &[root, root]);
                let fits = out.compute(Operation::Equal, &[square, first]);
                out.assume(fits);
                root
            }
            _ => return None,
        })
    }
}
