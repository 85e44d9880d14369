//! The values of literals.

use crate::syntax::key;
use crate::types::{DAY, MILLISECOND, SECOND};

const UNITS: [(&str, i64); 7] = [
    ("D", DAY),
    ("H", 3600 * SECOND),
    ("M", 60 * SECOND),
    ("S", SECOND),
    ("MS", MILLISECOND),
    ("US", 1000),
    ("NS", 1),
];

pub(crate) fn integer(text: &str) -> Option<i128> {
    let (is_negative, text) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let (radix, digits) = text.split_once('#').unwrap_or(("10", text));
    let radix = radix.parse().ok().filter(|radix| [2, 8, 10, 16].contains(radix))?;
    let size = i128::from(u64::from_str_radix(&digits.replace('_', ""), radix).ok()?);
    Some(if is_negative { -size } else { size })
}

/// A decimal number such as `1.5`, times `unit`.
fn times(number: &str, unit: i64) -> Option<i128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u64 = [whole, fraction].concat().parse().ok()?;
    (i128::from(digits) * i128::from(unit)).checked_div(10_i128.checked_pow(fraction.len() as u32)?)
}

/// The nanoseconds of a text such as `1m30s` or `1.5h`, in capitals.
pub(crate) fn duration(text: &str) -> Option<i128> {
    let text = text.replace('_', "");
    let (sign, mut rest) = text.strip_prefix('-').map_or((1, &*text), |rest| (-1, rest));
    let mut total = None;
    while !rest.is_empty() {
        let (count, tail) = rest.split_at(rest.find(|letter: char| letter.is_ascii_alphabetic())?);
        let (unit, tail) =
            tail.split_at(tail.find(|letter: char| letter.is_ascii_digit()).unwrap_or(tail.len()));
        let (_, size) = UNITS.into_iter().find(|known| known.0 == unit)?;
        (total, rest) = (Some(times(count, size)?.checked_add(total.unwrap_or(0))?), tail);
    }
    total.map(|total| sign * total)
}

/// The `TIME` of a text such as `2 s` or `T#1m30s`, to the nearest millisecond, unless it is negative.
pub(crate) fn milliseconds(text: &str) -> Option<i128> {
    let time = duration(key(text).replace(' ', "").rsplit('#').next()?)?;
    Some(in_ticks(time, MILLISECOND)).filter(|time| (0..1 << 31).contains(time))
}

pub(crate) fn in_ticks(nanoseconds: i128, tick: i64) -> i128 {
    nanoseconds.saturating_add(nanoseconds.signum() * i128::from(tick / 2)) / i128::from(tick)
}

/// The nanoseconds of `12:30:15.5`.
pub(crate) fn time_of_day(text: &str) -> Option<i128> {
    let parts = text.split(':').zip(&UNITS[1..]).map(|(part, unit)| times(part, unit.1));
    parts.sum::<Option<i128>>().filter(|_| (2..=3).contains(&text.split(':').count()))
}

/// The nanoseconds since 1970 of `2024-02-29` or `2024-02-29-12:30:00`.
pub(crate) fn date(text: &str) -> Option<i128> {
    let mut parts = text.splitn(4, '-');
    let mut number = || parts.next()?.parse::<u16>().ok().map(i128::from);
    let (year, month, day) =
        (number()?, number().filter(|month| (1..=12).contains(month))?, number()?);
    // Years that start in March have the leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days =
        365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469;
    Some(i128::from(DAY) * days + parts.next().map_or(Some(0), time_of_day)?)
}

/// The letters of a string whose letters have `unit` bits. `text` has its quotes.
pub(crate) fn string(text: &str, unit: u32) -> Option<Vec<u16>> {
    let (quote, mut found) = (text.chars().next()?, Vec::new());
    let mut letters = text[1..text.len() - 1].chars();
    while let Some(letter) = letters.next() {
        let letter = match letter {
            _ if letter == quote => letters.next()?,
            // This stands for bytes of an unknown encoding.
            char::REPLACEMENT_CHARACTER => return None,
            '$' => match letters.next()?.to_ascii_uppercase() {
                'L' | 'N' => '\n',
                'R' => '\r',
                'T' => '\t',
                'P' => '\x0c',
                own @ ('$' | '\'' | '"') => own,
                high => {
                    let mut digits = (1..unit / 4).map(|_| letters.next()?.to_digit(16));
                    let code = digits
                        .try_fold(high.to_digit(16)?, |code, digit| Some(16 * code + digit?))?;
                    found.push(code as u16);
                    continue;
                }
            },
            _ => letter,
        };
        found.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
    }
    found.truncate(found.iter().position(|&letter| letter == 0).unwrap_or(found.len()));
    found.iter().all(|&letter| u32::from(letter) >> unit == 0).then_some(found)
}
