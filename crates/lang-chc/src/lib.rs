//! Constrained Horn clauses in SMT-LIB: the CHC-COMP format, and Z3's `declare-rel`, `rule` and
//! `query`. Also their witnesses as text.

mod clauses;
mod read;
mod witness;
mod write;

pub use read::{Chc, read};
pub use witness::{derivation_text, model_text, read_witness};
pub use write::clauses_text;
