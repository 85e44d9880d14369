//! The values of literals.

pub(crate) fn integer(text: &str) -> Option<i128> {
    let (is_negative, text) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let (radix, digits) = text.split_once('#').unwrap_or(("10", text));
    let radix = radix.parse().ok().filter(|radix| [2, 8, 10, 16].contains(radix))?;
    let size = i128::from(u64::from_str_radix(&digits.replace('_', ""), radix).ok()?);
    Some(if is_negative { -size } else { size })
}

/// The milliseconds of a text such as `1m30s` or `1.5h`, in capitals.
pub(crate) fn duration(text: &str) -> Option<i128> {
    let text = text.replace('_', "");
    let (sign, mut rest) = text.strip_prefix('-').map_or((1.0, &*text), |rest| (-1.0, rest));
    let mut total = None;
    while !rest.is_empty() {
        let (count, tail) = rest.split_at(rest.find(|letter: char| letter.is_ascii_alphabetic())?);
        let (unit, tail) =
            tail.split_at(tail.find(|letter: char| letter.is_ascii_digit()).unwrap_or(tail.len()));
        let (_, size) = [("D", 864e5), ("H", 36e5), ("M", 6e4), ("S", 1e3), ("MS", 1.0)]
            .into_iter()
            .find(|known| known.0 == unit)?;
        (total, rest) = (Some(total.unwrap_or(0.0) + size * count.parse::<f64>().ok()?), tail);
    }
    total.map(|total: f64| (sign * total).round() as i128)
}

/// The milliseconds of `12:30:15.5`.
pub(crate) fn time_of_day(text: &str) -> Option<i128> {
    let parts = text.split(':').map(|part| part.parse::<f64>().ok()).collect::<Option<Vec<_>>>()?;
    (2..=3).contains(&parts.len()).then(|| {
        parts.iter().zip([36e5, 6e4, 1e3]).map(|(count, size)| count * size).sum::<f64>().round()
            as i128
    })
}

/// The seconds since 1970 of `2024-02-29` or `2024-02-29-12:30:00`.
pub(crate) fn date(text: &str) -> Option<i128> {
    let mut parts = text.splitn(4, '-');
    let mut number = || parts.next()?.parse::<u16>().ok().map(i128::from);
    let (year, month, day) =
        (number()?, number().filter(|month| (1..=12).contains(month))?, number()?);
    // Years that start in March have the leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days =
        365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469;
    Some(86_400 * days + parts.next().map_or(Some(0), time_of_day)? / 1000)
}

/// The bytes of a string, which is given without its quotes.
pub(crate) fn string(text: &str) -> Option<Vec<u8>> {
    let (mut letters, mut bytes) = (text.chars(), Vec::new());
    while let Some(letter) = letters.next() {
        bytes.push(match letter {
            '\'' => letters.next().map(|_| b'\'')?,
            '$' => match letters.next()?.to_ascii_uppercase() {
                'L' | 'N' => b'\n',
                'R' => b'\r',
                'T' => b'\t',
                'P' => 12,
                own @ ('$' | '\'' | '"') => own as u8,
                high => (16 * high.to_digit(16)? + letters.next()?.to_digit(16)?) as u8,
            },
            _ => u8::try_from(letter).ok()?,
        });
    }
    bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
    Some(bytes)
}
