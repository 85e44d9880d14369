//! Transformations of Horn clauses, and translations between them and systems.

mod from_system;
mod history;
mod inline;
mod slice;
mod tidy;
mod to_system;

pub use from_system::ToHorn;
pub use inline::Inline;
pub use slice::Slice;
pub use to_system::ToSystem;
