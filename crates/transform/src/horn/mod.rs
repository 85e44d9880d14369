//! Transformations of Horn clauses, and translations between them and systems.

mod accelerate;
mod from_system;
mod history;
mod inline;
mod locate;
mod merge;
mod quantify;
mod slice;
mod tidy;
mod to_system;

pub use accelerate::Accelerate;
pub use from_system::ToHorn;
pub use inline::Inline;
pub use locate::Locate;
pub use merge::Merge;
pub use quantify::Quantify;
pub use slice::Slice;
pub use to_system::ToSystem;
