//! The builder through which an imperative language makes [`quod_code::Code`]: registers,
//! temporaries, labels, and folding of constants.

mod builder;
mod layout;

pub use builder::{Builder, Label, Temporaries};
