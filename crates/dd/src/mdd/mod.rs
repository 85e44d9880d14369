//! Multi-valued decision diagrams: sets of vectors of numbers, and saturation on them.
//!
//! A diagram is quasi-reduced: every path has one node for each level, from the top level down to
//! level 1. A node lists only the values that occur, so no domain need be known in advance.

mod cache;
mod forest;
mod measure;
mod order;
mod saturate;
#[cfg(test)]
mod tests;
mod trace;

pub use forest::{Edge, Forest, Vectors};
pub use order::Hypergraph;
pub use saturate::{Mode, Relation, Saturation, Step};

/// Runs `work`, which may recurse once for each level, on a stack that grows as needed.
#[inline]
pub fn deep<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 32 << 20, work)
}

/// Like [`deep`] at every so many levels, since looking at the stack has its price.
#[inline]
fn deep_at<T>(level: u32, work: impl FnOnce() -> T) -> T {
    if level.is_multiple_of(64) { deep(work) } else { work() }
}
