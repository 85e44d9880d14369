//! The exact values of float constants. The compiler keeps only their rounded values, so those are
//! looked up among the literals of the source. It also computes with constants, in floats, and so a
//! function in which two constants meet has no exact meaning that could be recovered.

use quod_base::{Map, Set};
use quod_term::{FloatSort, FloatValue, RBig, Rounding};
use std::ops::RangeInclusive;

#[derive(Default)]
pub(crate) struct Literals {
    /// By format and bits, without the sign. `None` if two literals round to that.
    values: Map<(FloatSort, u128), Option<RBig>>,
    /// The lines that compute with two constants, or use a constant or macro that does.
    folded: Vec<u32>,
}

/// The words, numbers and marks of `text`, each with its line. Comments are left out.
fn tokens(text: &str) -> Vec<(&str, u32)> {
    let mut found = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let mut rest = line.split("//").next().unwrap_or(line).trim();
        while let Some(first) = rest.chars().next() {
            let goes_on = |&(position, mark): &(usize, char)| {
                let (before, after) = (
                    rest[..position].chars().next_back(),
                    rest[position + mark.len_utf8()..].chars().next(),
                );
                let is_point = mark == '.'
                    && before != Some('.')
                    && after.is_none_or(|next| next != '.' && !next.is_alphabetic());
                mark.is_alphanumeric()
                    || mark == '_'
                    || first.is_ascii_digit()
                        && (is_point || "+-".contains(mark) && matches!(before, Some('e' | 'E')))
            };
            let length = rest
                .char_indices()
                .find(|pair| !goes_on(pair))
                .map_or(rest.len(), |pair| pair.0)
                .max(first.len_utf8());
            found.push((&rest[..length], number));
            rest = rest[length..].trim_start();
        }
    }
    found
}

fn float(token: &str) -> Option<RBig> {
    let digits = token
        .strip_suffix("f32")
        .or(token.strip_suffix("f64"))
        .or(token.contains(['.', 'e', 'E']).then_some(token))?;
    quod_term::decimal(&digits.replace('_', "").to_ascii_lowercase()).filter(|_| {
        token.starts_with(|first: char| first.is_ascii_digit()) && !token.starts_with("0x")
    })
}

impl Literals {
    pub fn of(text: &str) -> Self {
        let (tokens, mut literals) = (tokens(text), Self::default());
        for number in tokens.iter().filter_map(|token| float(token.0)) {
            for format in [FloatSort::SINGLE, FloatSort::DOUBLE] {
                let bits = u128::try_from(
                    FloatValue::round(format, Rounding::NearestEven, &number).to_bits().unsigned(),
                )
                .expect("64 bits");
                literals
                    .values
                    .entry((format, bits))
                    .or_insert(Some(number.clone()))
                    .take_if(|known| *known != number);
            }
        }
        // Names that stand for constants, and those whose definition folds some.
        let (mut constants, mut folding, mut before) = (Set::default(), Set::default(), None);
        let plain: Vec<(&str, u32)> =
            tokens.iter().copied().filter(|token| !matches!(token.0, "(" | ")")).collect();
        while before != Some((constants.len(), folding.len())) {
            before = Some((constants.len(), folding.len()));
            let is_constant = |constants: &Set<&str>, token: &str| {
                constants.contains(token) || float(token).is_some()
            };
            let folds = |position: usize| {
                let marks = plain[position + 1..]
                    .iter()
                    .take_while(|token| "+-*/%<>=!".contains(token.0))
                    .count();
                let is_binding = marks == 1 && plain[position + 1].0 == "=";
                let is_operation = marks > 0
                    && !is_binding
                    && plain
                        .get(position + 1 + marks)
                        .is_some_and(|right| is_constant(&constants, right.0));
                folding.contains(plain[position].0)
                    || is_operation && is_constant(&constants, plain[position].0)
            };
            let folds: Vec<bool> = (0..plain.len()).map(folds).collect();
            for (position, window) in plain.windows(3).enumerate().filter(|(_, window)| {
                matches!(window[0].0, "const" | "static" | "let" | "macro_rules")
            }) {
                let (is_macro, mut depth) = (window[0].0 == "macro_rules", 0);
                let length = plain[position..].iter().position(|token| {
                    depth += i32::from(token.0 == "{") - i32::from(token.0 == "}");
                    depth <= 0 && token.0 == if is_macro { "}" } else { ";" }
                });
                let (name, span) =
                    (window[1 + usize::from(is_macro)].0, position..position + length.unwrap_or(0));
                let mut value = plain[span.clone()]
                    .iter()
                    .skip_while(|token| token.0 != "=")
                    .skip(1)
                    .filter(|token| token.0.starts_with(char::is_alphanumeric))
                    .peekable();
                constants.extend(
                    (!is_macro
                        && value.peek().is_some()
                        && value.all(|token| is_constant(&constants, token.0)))
                    .then_some(name),
                );
                folding
                    .extend((window[0].0 != "let" && folds[span].contains(&true)).then_some(name));
            }
            literals.folded =
                plain.iter().zip(folds).filter(|pair| pair.1).map(|pair| pair.0.1).collect();
        }
        literals
    }

    /// The exact value of the constant with these bits.
    pub fn value(&self, format: FloatSort, bits: u128) -> Option<RBig> {
        let sign = 1 << (format.width() - 1);
        let size = self.values.get(&(format, bits & !sign)).cloned()??;
        Some(if bits & sign != 0 { -size } else { size })
    }

    /// The first of `lines` in which the compiler may have computed with constants.
    pub fn folded(&self, lines: RangeInclusive<u32>) -> Option<u32> {
        self.folded.iter().copied().find(|line| lines.contains(line))
    }
}
