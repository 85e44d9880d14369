//! CTL on nets: simpler formulas, a search that looks only at the markings it needs, and runs that
//! explain a verdict.

mod explain;
mod search;
mod simplify;

pub use explain::explain;
pub use search::Exploring;
pub use simplify::{Envelope, at_start, envelopes, everywhere, outermost};

use crate::reduce::Reduced;
use quod_model::net::Condition;
use quod_model::{Ctl, CtlNode};

/// A formula over the first net, as one over `net` with the same nodes.
pub fn translate(formula: &Ctl<Condition>, net: &Reduced) -> Ctl<Condition> {
    let mut translated = formula.clone();
    for node in &mut translated.nodes {
        if let CtlNode::Atom(condition) = node {
            *condition = net.translate(condition);
        }
    }
    translated
}

/// Whether `node` is the constant `truth`.
fn is(formula: &Ctl<Condition>, node: usize, truth: bool) -> bool {
    matches!(&formula.nodes[node], CtlNode::Atom(atom) if atom.constant() == Some(truth))
}
