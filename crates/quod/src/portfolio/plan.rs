//! Portfolios as data, and their TOML format.

use quod_base::{Diagnostic, Source};
use serde::{Deserialize, Deserializer};
use std::fmt;
use std::time::Duration;

const BUILT_IN: &[(&str, &str)] = &[
    ("bits", include_str!("../../portfolios/bits.toml")),
    ("memories", include_str!("../../portfolios/memories.toml")),
    ("words", include_str!("../../portfolios/words.toml")),
    ("horn", include_str!("../../portfolios/horn.toml")),
    ("horn-bits", include_str!("../../portfolios/horn-bits.toml")),
    ("horn-reals", include_str!("../../portfolios/horn-reals.toml")),
    ("claims", include_str!("../../portfolios/claims.toml")),
    ("claims-safety", include_str!("../../portfolios/claims-safety.toml")),
    ("interleavings", include_str!("../../portfolios/interleavings.toml")),
    ("processes", include_str!("../../portfolios/processes.toml")),
    ("charts", include_str!("../../portfolios/charts.toml")),
    ("nets", include_str!("../../portfolios/nets.toml")),
    ("plc", include_str!("../../portfolios/plc.toml")),
    ("refinement", include_str!("../../portfolios/refinement.toml")),
    ("code", include_str!("../../portfolios/code.toml")),
    ("comparison", include_str!("../../portfolios/comparison.toml")),
    ("code-loop-free", include_str!("../../portfolios/code-loop-free.toml")),
    ("code-reals", include_str!("../../portfolios/code-reals.toml")),
    ("termination", include_str!("../../portfolios/termination.toml")),
    ("threads", include_str!("../../portfolios/threads.toml")),
    ("live-bits", include_str!("../../portfolios/live-bits.toml")),
    ("live-words", include_str!("../../portfolios/live-words.toml")),
];

/// How the stages of a portfolio share the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// All at once. With fewer cores than stages, they share the cores by weight.
    #[default]
    Parallel,
    /// One after the other.
    Sequential,
}

/// An engine, with what goes before it and its share of the time.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    /// The engine's name.
    pub engine: String,
    /// Transformations, outermost first.
    #[serde(default)]
    pub transform: Vec<String>,
    /// A solver's name or command line.
    pub solver: Option<String>,
    /// The greatest depth, for engines that unroll.
    pub bound: Option<usize>,
    /// The seed of the stage's random choices.
    #[serde(default)]
    pub seed: u64,
    /// The stage's share of the time in a parallel portfolio, relative to 1.
    #[serde(default, deserialize_with = "positive")]
    pub weight: Option<f64>,
    /// How long the stage may run.
    #[serde(default, deserialize_with = "positive")]
    pub seconds: Option<f64>,
    /// In a parallel portfolio, the seconds for which the stage leaves busy cores to the others.
    #[serde(default, deserialize_with = "positive")]
    pub after: Option<f64>,
    /// In a parallel portfolio, the seconds that the stage gets on joining, before its weight counts.
    #[serde(default, deserialize_with = "positive")]
    pub lead: Option<f64>,
    /// In a parallel portfolio, how long the stage may run without progress before its share shrinks.
    #[serde(default, deserialize_with = "positive")]
    pub patience: Option<f64>,
    /// How many threads the engine may use. A stage that runs alone gets all jobs.
    #[serde(skip)]
    pub threads: usize,
}

fn positive<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(input)? {
        number @ 1e-3..=1e9 => Ok(Some(number)),
        _ => Err(serde::de::Error::custom("expected a number from 0.001 to 1e9")),
    }
}

impl Stage {
    pub(crate) fn limit(&self) -> Duration {
        self.seconds
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .unwrap_or(Duration::MAX)
    }
}

/// A stage is shown as an expression, such as `reverse(abstract(imc)) on cvc5`.
impl fmt::Display for Stage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.transform.iter().try_for_each(|name| write!(out, "{name}("))?;
        write!(out, "{}{}", self.engine, ")".repeat(self.transform.len()))?;
        self.solver.iter().try_for_each(|solver| write!(out, " on {solver}"))
    }
}

/// A list of stages and the way to run them.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Portfolio {
    /// How the stages share the machine.
    #[serde(default)]
    pub schedule: Schedule,
    /// The stages.
    #[serde(rename = "stage")]
    pub stages: Vec<Stage>,
}

impl Portfolio {
    /// The portfolio that is just `stage`.
    pub fn single(stage: Stage) -> Self {
        Self { schedule: Schedule::Sequential, stages: vec![stage] }
    }

    /// Reads a TOML file.
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        let error = |error: toml::de::Error| {
            source.error(error.span().unwrap_or_default().start, error.message())
        };
        let portfolio: Self = toml::from_str(source.text()?).map_err(error)?;
        if portfolio.stages.is_empty() {
            return Err(Diagnostic::about(
                source.name(),
                "a portfolio needs at least one [[stage]]",
            ));
        }
        Ok(portfolio)
    }

    /// The names and TOML texts of the built-in portfolios.
    pub fn built_in_texts() -> &'static [(&'static str, &'static str)] {
        BUILT_IN
    }

    /// The built-in portfolio of this name.
    pub fn built_in(name: &str) -> Option<Self> {
        let &(_, text) = BUILT_IN.iter().find(|&&(known, _)| known == name)?;
        Some(Self::parse(&Source::new(name, text)).expect("built-in portfolios are well formed"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_portfolios_parse() {
        assert!(BUILT_IN.iter().all(|(name, _)| Portfolio::built_in(name).is_some()));
    }

    #[test]
    fn a_mistake_is_shown_in_its_line() {
        let error =
            |text: &str| Portfolio::parse(&Source::new("p.toml", text)).unwrap_err().to_string();
        assert!(
            error("[[stage]]\nengine = 'bmc'\nsecond = 3\n")
                .starts_with("p.toml:3:1: error: unknown field `second`")
        );
        assert!(
            error("[[stage]]\nengine = 'bmc'\nweight = 0\n")
                .starts_with("p.toml:3:10: error: expected a number")
        );
    }
}
