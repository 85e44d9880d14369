//! Petri nets in PNML, place/transition and coloured, and properties of them in the Model Checking
//! Contest's XML or as text.
//!
//! A file is read as a [`Document`], in which a place/transition net is a net with one colour.
//! Properties speak of the document's places and transitions. Both are then unfolded.

mod colour;
mod contest;
mod document;
mod logic;
mod question;
mod text;
mod unfold;

pub use contest::read_property_set;
pub use document::Document;
pub use logic::{GLOBAL_PROPERTIES, Property};
pub use text::read_formula;
pub use unfold::Unfolded;

use quod_model::net::Tokens;

/// The greatest number that a file may give.
const MOST_TOKENS: Tokens = 1_000_000_000_000_000_000;

/// A count of tokens, or the reason why `text` is none.
fn tokens(text: &str) -> Result<Tokens, String> {
    if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(format!("expected a number of tokens, found `{text:.40}`"));
    }
    let number = text.parse().ok().filter(|&number| number <= MOST_TOKENS);
    number.ok_or_else(|| "numbers of tokens may be at most 10^18".into())
}
