//! The exact values of float constants. The compiler keeps only their rounded values, so those are
//! looked up among the literals of all files that it has read.

use quod_base::Map;
use quod_term::{FloatSort, FloatValue, RBig, Rounding};

#[derive(Default)]
pub(crate) struct Literals {
    /// By format and bits, without the sign. `None` if two literals round to that.
    values: Map<(FloatSort, u128), Option<RBig>>,
}

/// The words, numbers and marks of `text`, without most comments.
fn tokens(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for line in text.lines() {
        let mut rest = line
            .split_once("//")
            .filter(|pair| !pair.0.contains(['"', '*']))
            .map_or(line, |pair| pair.0)
            .trim();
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
            found.push(&rest[..length]);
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
    /// Adds the literals of one file.
    pub fn add(&mut self, text: &str) {
        // The standard library has zeros and ones of its own.
        for number in tokens(text).into_iter().chain(["0.0", "1.0"]).filter_map(float) {
            for format in [FloatSort::SINGLE, FloatSort::DOUBLE] {
                let rounded = FloatValue::round(format, Rounding::NearestEven, &number);
                let bits = u128::try_from(rounded.to_bits().unsigned()).expect("64 bits");
                let known = self.values.entry((format, bits)).or_insert(Some(number.clone()));
                known.take_if(|known| *known != number);
            }
        }
    }

    /// The exact value of the constant with these bits.
    pub fn value(&self, format: FloatSort, bits: u128) -> Option<RBig> {
        let sign = 1 << (format.width() - 1);
        let size = self.values.get(&(format, bits & !sign)).cloned()??;
        Some(if bits & sign != 0 { -size } else { size })
    }
}

/// What is known about the constants of a compiled crate.
pub(crate) struct Constants {
    pub literals: Literals,
    /// The names of the functions in which the compiler may have computed with floats.
    pub folded: quod_base::Set<String>,
}
