//! The ledger of a port: ranges of lines, each with a status.

use crate::rows;
use crate::tree::Tree;
use quod_base::{Diagnostic, Source};
use std::ops::RangeInclusive;

/// For each file, its ranges with the rank of their status.
pub struct Ledger(Vec<Vec<(RangeInclusive<usize>, usize)>>);

impl Ledger {
    pub fn read(source: &Source, tree: &Tree, statuses: &[String]) -> Result<Self, Diagnostic> {
        let mut ranges = vec![Vec::new(); tree.0.len()];
        for (position, row) in rows(source)?.iter().enumerate() {
            let &[_, (at_place, place), _, (at_status, status), ..] = &row[..] else {
                return Err(source.error(
                    row[0].0,
                    "expected a routine, a file, its lines and a status, with tabs between",
                ));
            };
            let rank = statuses.iter().position(|known| known == status);
            if position == 0 && rank.is_none() && !place.contains('.') {
                continue;
            }
            let (path, range) =
                place.rsplit_once(':').map_or((place, None), |(path, range)| (path, Some(range)));
            let file = tree
                .find(path)
                .ok_or_else(|| source.error(at_place, format!("the tree has no file `{path}`")))?;
            let bounds = |range: &str| {
                let (first, last) = range.split_once('-').unwrap_or((range, range));
                Some(first.parse().ok()?..=last.parse().ok()?)
                    .filter(|range| *range.start() > 0 && !range.is_empty())
            };
            let range = range.map_or(Some(1..=usize::MAX), bounds);
            let range = range.ok_or_else(|| {
                source.error(at_place + path.len() + 1, "expected FIRST-LAST, counted from 1")
            })?;
            let unknown = || {
                source.error(
                    at_status,
                    format!("`{status}` is none of the --statuses: {}", statuses.join(", ")),
                )
            };
            ranges[file].push((range, rank.ok_or_else(unknown)?));
        }
        Ok(Self(ranges))
    }

    /// The strongest status that covers a line.
    pub fn status(&self, file: usize, line: usize) -> Option<usize> {
        self.0[file].iter().filter(|(range, _)| range.contains(&line)).map(|&(_, rank)| rank).max()
    }
}
