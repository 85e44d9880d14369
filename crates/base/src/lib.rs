//! What every part of quod needs: messages about input, lexing and parsing, limits on work, and collections.

mod budget;
mod diagnostic;
mod graph;
mod precedence;
mod tokens;
mod xml;

pub use budget::{Budget, Stopped};
pub use diagnostic::{Diagnostic, Source};
pub use graph::{components, visit_components};
pub use precedence::{Grammar, Grouping};
pub use rustc_hash::FxBuildHasher as Hasher;
pub use tokens::{Lexicon, Span, Token, TokenKind, Tokens};
pub use xml::{Element, Xml};

/// The folder for what quod can make again, unless the user has no home.
pub fn cache_folder() -> Option<std::path::PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(std::path::PathBuf::from);
    let chosen = chosen.filter(|folder| folder.is_absolute());
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("quod"))
}

/// Runs one level of a recursion on a stack that grows as needed.
pub fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 17, 1 << 22, work)
}

/// A hash map without a random seed, so that runs repeat.
pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
/// A hash set without a random seed, so that runs repeat.
pub type Set<T> = rustc_hash::FxHashSet<T>;
/// A map that iterates in the order of insertion.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, Hasher>;
/// A set that iterates in the order of insertion.
pub type OrderedSet<T> = indexmap::IndexSet<T, Hasher>;
