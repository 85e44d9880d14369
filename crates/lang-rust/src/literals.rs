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

/// How tightly the operator that starts with `mark` binds.
fn precedence(mark: &str) -> Option<u8> {
    [("<>=!", 1), ("+-", 2), ("*/%", 3)]
        .into_iter()
        .find(|level| mark.len() == 1 && level.0.contains(mark))
        .map(|level| level.1)
}

/// Whether the token at `left` is a constant whose operator has a constant on its right too.
fn meets_constant(words: &[&str], left: usize, is_constant: impl Fn(&str) -> bool) -> bool {
    let word = |position: usize| words.get(position).copied().unwrap_or("");
    let skip = |start: usize, test: &dyn Fn(&str) -> bool| {
        (start..).find(|&position| !test(word(position))).expect("an end")
    };
    let operator = skip(left + 1, &|token| token == ")");
    let right = skip(operator, &|token| token == "(" || precedence(token).is_some());
    let is_binding = word(operator) == "=" && word(operator + 1) != "=";
    let Some(level) = precedence(word(operator))
        .filter(|_| !is_binding && is_constant(word(left)) && is_constant(word(right)))
    else {
        return false;
    };
    // Another operator takes a side first if it binds more tightly, or shares parentheses with it.
    let is_operand = |token: &str| {
        token.ends_with(|last: char| last.is_alphanumeric() || ")]".contains(last))
            && !["return", "if"].contains(&token)
    };
    let before = (1..=2).find(|&back| {
        is_operand(word(left.wrapping_sub(back + 1)))
            && (back == 1 || word(left.wrapping_sub(1)) == "-")
    });
    let earlier =
        before.and_then(|back| precedence(word(left - back)).filter(|_| word(left - back) != "="));
    let left_is_taken = earlier.is_some_and(|earlier| earlier >= level || operator > left + 1);
    let right_is_taken = precedence(word(right + 1))
        .is_some_and(|later| later > level || words[operator..right].contains(&"("));
    !left_is_taken && !right_is_taken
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
        let (plain, words): (_, Vec<&str>) =
            (&tokens, tokens.iter().map(|token| token.0).collect());
        while before != Some((constants.len(), folding.len())) {
            before = Some((constants.len(), folding.len()));
            let is_constant = |constants: &Set<&str>, token: &str| {
                constants.contains(token) || float(token).is_some()
            };
            let folds = |position: usize| {
                folding.contains(plain[position].0)
                    || meets_constant(&words, position, |token| is_constant(&constants, token))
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

#[cfg(test)]
mod tests {
    #[test]
    fn constants_are_folded_only_where_they_meet() {
        for (text, folds) in [
            ("x * (1.0 + 2.0)", true),
            ("1.0 / 3.0 * x", true),
            ("x + 2.0 * -3.0", true),
            ("let y = -1.0 - 2.0;", true),
            ("let big = 1e10; x * (big + 1.0)", true),
            ("const THIRD: f32 = 1.0 / 3.0;\nx * THIRD", true),
            ("x * 3.0 != 1.0", false),
            ("x - 1.0 - 2.0", false),
            ("(x + 3.0) * 2.0", false),
            ("1.0 + 2.0 * x", false),
            ("2.0 * (3.0 + x)", false),
        ] {
            let last = text.lines().count() as u32;
            assert_eq!(super::Literals::of(text).folded(last..=last).is_some(), folds, "{text}");
        }
    }
}
