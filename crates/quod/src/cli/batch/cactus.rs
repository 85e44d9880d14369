//! The cactus plot: how many runs each configuration solves within a time for each.

use super::summary::Score;
use crate::cli::report::escaped;

const LEFT: f64 = 64.0;
const RIGHT: f64 = 520.0;
const TOP: f64 = 20.0;
const BOTTOM: f64 = 320.0;
/// The time of the fastest run that the plot tells apart.
const FASTEST: f64 = 1e-3;
/// Colours that the colour-blind can tell apart too.
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const DASHES: [&str; 3] = ["none", "6 3", "2 3"];

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>\n", escaped(words))
}

pub fn plot(scores: &[Score<'_>]) -> String {
    let power = |time: f64| time.max(FASTEST).log10();
    let powers = || scores.iter().flat_map(|score| &score.times).map(|&time| power(time));
    let low = powers().reduce(f64::min).unwrap_or(0.0).floor();
    let high = powers().fold(low + 1.0, f64::max).ceil();
    let most = scores.iter().map(|score| score.times.len()).fold(1, usize::max);
    let x = |count: usize| LEFT + (RIGHT - LEFT) * count as f64 / most as f64;
    let y = |power: f64| BOTTOM - (BOTTOM - TOP) * (power - low) / (high - low);
    let rule = |path: String| format!("<path d=\"{path}\" stroke=\"#dfe3e9\"/>\n");
    let mut body = String::new();
    for power in low as i32..=high as i32 {
        let (level, decimals) = (y(power.into()), power.min(0).unsigned_abs() as usize);
        body += &rule(format!("M{LEFT} {level:.1}H{RIGHT}"));
        body +=
            &text(LEFT - 8.0, level + 4.0, "end", &format!("{:.decimals$} s", 10f64.powi(power)));
    }
    let mut steps = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)));
    for count in (0..=most).step_by(steps.find(|step| most / step <= 10).expect("steps grow")) {
        body += &rule(format!("M{:.1} {TOP}V{BOTTOM}", x(count)));
        body += &text(x(count), BOTTOM + 18.0, "middle", &count.to_string());
    }
    body += &text(
        (LEFT + RIGHT) / 2.0,
        BOTTOM + 38.0,
        "middle",
        "runs solved, each within the time shown",
    );
    for (number, Score { configuration, times, .. }) in scores.iter().enumerate() {
        let points = times
            .iter()
            .zip(1..)
            .map(|(&time, count)| format!("{:.1} {:.1}", x(count), y(power(time))));
        let (points, level) =
            (points.collect::<Vec<_>>().join("L"), TOP + 6.0 + 18.0 * number as f64);
        // The short stroke at the end shows a curve that has only one point.
        let curve = if points.is_empty() { points } else { format!("M{points}h1") };
        body += &format!(
            "<path class=\"curve\" d=\"M{} {level}h22{curve}\" fill=\"none\" stroke=\"{}\" stroke-width=\"2\" \
             stroke-linecap=\"round\" stroke-dasharray=\"{}\"/>\n",
            RIGHT + 16.0,
            COLOURS[number % COLOURS.len()],
            DASHES[number / COLOURS.len() % DASHES.len()],
        );
        body += &text(
            RIGHT + 46.0,
            level + 4.0,
            "start",
            &format!("{configuration:.30} ({})", times.len()),
        );
    }
    let longest =
        scores.iter().map(|score| score.configuration.chars().count().min(30)).fold(0, usize::max);
    let width = RIGHT + 110.0 + 7.0 * longest as f64;
    let height = (BOTTOM + 50.0).max(TOP + 18.0 * (scores.len() + 1) as f64);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"sans-serif\" font-size=\"12\" fill=\"#1c2330\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}
