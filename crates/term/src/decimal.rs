//! Numbers as programming languages write them.

use crate::{RBig, UBig};

/// Beyond this exponent, every format has only zero and infinity.
const LARGEST_EXPONENT: i64 = 20_000;

/// The exact value of a constant such as `1.5e-3` or `0x1.8p1`, in lower case and without a sign.
pub fn decimal(text: &str) -> Option<RBig> {
    let (digits, radix, mark) =
        text.strip_prefix("0x").map_or((text, 10, 'e'), |rest| (rest, 16, 'p'));
    let (digits, exponent) = digits.split_once(mark).unwrap_or((digits, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent = exponent.parse::<i64>().ok()?.clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT);
    let numerator = UBig::from_str_radix(&[whole, fraction].concat(), radix).ok()?;
    let scale = RBig::from(
        UBig::from(if radix == 16 { 2u8 } else { 10 }).pow(exponent.unsigned_abs() as usize),
    );
    let number = RBig::from_parts(numerator.into(), UBig::from(radix).pow(fraction.len()));
    Some(if exponent < 0 { number / scale } else { number * scale })
}
