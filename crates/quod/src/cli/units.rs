//! The values of `--timeout` and `--memory`.

use std::time::Duration;

pub fn seconds(text: &str) -> Result<Duration, String> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero())
        .ok_or_else(|| "expected a positive number of seconds".into())
}

pub fn bytes(text: &str) -> Result<u64, String> {
    let lower = text.to_lowercase();
    let number = lower.trim_end_matches(char::is_alphabetic);
    let power = match &lower[number.len()..] {
        "k" | "kb" | "kib" => Some(1),
        "m" | "mb" | "mib" => Some(2),
        "g" | "gb" | "gib" => Some(3),
        "t" | "tb" | "tib" => Some(4),
        _ => None,
    };
    let size =
        power.and_then(|power| Some(number.trim().parse::<f64>().ok()? * 1024f64.powi(power)));
    size.filter(|&size| size >= 1.0)
        .map(|size| size as u64)
        .ok_or_else(|| "expected a size with a unit, such as 500M or 4G".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_need_a_unit() {
        assert_eq!(bytes("1.5G"), Ok(3 << 29));
        assert_eq!(bytes("500 MiB"), Ok(500 << 20));
        assert!(bytes("500").is_err() && bytes("-1G").is_err() && bytes("G").is_err());
    }
}
