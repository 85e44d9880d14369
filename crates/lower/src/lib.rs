//! The builder through which an imperative language makes [`quod_code::Code`]: registers,
//! temporaries, labels, and folding of constants.

mod blocks;
mod builder;
mod layout;
mod link;
mod numbers;

pub use builder::{Builder, Label, Temporaries};
pub use link::{Callable, Linked, Port, Role};
