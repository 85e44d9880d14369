//! What the front ends of imperative languages share. Most of it is the builder through which they
//! make [`quod_code::Code`]: registers, temporaries, labels, and folding of constants.

mod blocks;
mod builder;
mod forest;
mod layout;
mod link;
mod nesting;
mod numbers;
mod pointers;
mod preprocess;

pub use builder::{Builder, Label, Temporaries};
pub use link::{Callable, Linked, Port, Role};
pub use nesting::Nesting;
pub use pointers::FunctionPointers;
pub use preprocess::{Preprocessor, marked_name, marked_source};
