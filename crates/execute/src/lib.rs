//! The engines for imperative code: random runs, and one symbolic executor that follows paths, joins
//! them for bounded model checking, or joins them into Horn clauses. None is trusted with a
//! counterexample: each is replayed by [`quod_code::Machine`].

mod algebra;
mod bounded;
mod clauses;
mod congruence;
mod fingerprint;
mod map;
mod paths;
mod random;
mod ranges;
mod sweep;
mod symbolic;
mod threads;
mod widen;

pub use algebra::Encoding;
pub use bounded::Unwind;
pub use clauses::Clauses;
pub use paths::Paths;
pub use random::{RandomRuns, SteadyRuns};
pub use threads::Interleavings;

use quod_code::Proof;

/// The proof of an engine that has followed every run. `ends` says whether some run finishes.
fn exhausted(trusted: Vec<String>, ends: bool) -> Proof {
    let vacuous =
        "this holds vacuously: every run is cut short by a failed assumption or by `abort`";

    Proof { trusted, notes: Vec::from_iter((!ends).then(|| vacuous.into())), ..Proof::default() }
}

/// What a proof trusts if the program reads pointers as integers.
const ONE_LAYOUT: &str = "that one layout of addresses stands for all";
