//! Java. The user's `javac` makes class files, and a small virtual machine runs them under every
//! schedule. The JDK's classes are replaced by models, which are Java too.

mod classfile;
mod code;
mod gather;
mod javac;
mod link;
mod run;
mod story;

pub use code::Program;
pub use gather::Options;
pub use run::{ESCAPED, Setting, Space, Watch};
pub use story::tell;
