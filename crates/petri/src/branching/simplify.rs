//! Rewriting formulas with what is known of the reachable markings and of the initial one.

use super::is;
use quod_base::Map;
use quod_model::net::{Condition, Tokens};
use quod_model::{Ctl, CtlNode};

type Formula = Ctl<Condition>;

/// An envelope with more comparisons than this is not worth having.
const LARGEST_ENVELOPE: usize = 2000;

/// Conditions on one marking that enclose a temporal formula.
#[derive(Clone)]
pub struct Envelope {
    /// It holds wherever this does.
    pub sufficient: Condition,
    /// It holds only where this does.
    pub necessary: Condition,
    /// It is likely to hold where this does.
    pub hint: Condition,
}

fn size(condition: &Condition) -> usize {
    condition.parts().iter().map(size).sum::<usize>().max(1)
}

/// The envelope of each node.
pub fn envelopes(formula: &Formula) -> Vec<Envelope> {
    let mut all: Vec<Envelope> = Vec::new();
    for node in &formula.nodes {
        let both = |one: &Condition, other: &Condition, is_all: bool, fallback: bool| {
            let parts = [one.clone(), other.clone()];
            let joined = if is_all { Condition::all(parts) } else { Condition::any(parts) };
            let is_small = size(&joined) <= LARGEST_ENVELOPE.max(size(one)).max(size(other));
            if is_small { joined } else { fallback.into() }
        };
        let [sufficient, necessary, hint] = match *node {
            CtlNode::Atom(ref atom) => [atom.clone(), atom.clone(), atom.clone()],
            CtlNode::Not(one) => {
                [&all[one].necessary, &all[one].sufficient, &all[one].hint].map(Condition::negated)
            }
            CtlNode::And(left, right) => [
                both(&all[left].sufficient, &all[right].sufficient, true, false),
                both(&all[left].necessary, &all[right].necessary, true, true),
                both(&all[left].hint, &all[right].hint, true, true),
            ],
            CtlNode::ExistsNext(one) => [false.into(), true.into(), all[one].hint.clone()],
            CtlNode::ExistsAlways(one) => {
                [false.into(), all[one].necessary.clone(), all[one].hint.clone()]
            }
            CtlNode::ExistsUntil(left, right) => [
                all[right].sufficient.clone(),
                both(&all[left].necessary, &all[right].necessary, false, true),
                all[right].hint.clone(),
            ],
        };
        all.push(Envelope { sufficient, necessary, hint });
    }
    all
}

/// Makes nodes, each once and as simple as its operands allow.
struct Builder {
    formula: Formula,
    known: Map<CtlNode<Condition>, usize>,
}

impl Builder {
    fn new(like: &Formula) -> Self {
        Self { formula: Ctl::new(like.paths), known: Map::default() }
    }

    /// `a`, if `node` is `EF a`.
    fn eventually(&self, node: usize) -> Option<usize> {
        let CtlNode::ExistsUntil(left, right) = self.formula.nodes[node] else { return None };
        is(&self.formula, left, true).then_some(right)
    }

    fn make(&mut self, node: CtlNode<Condition>) -> usize {
        use CtlNode::{And, Atom, ExistsAlways, ExistsNext, ExistsUntil, Not};
        let (nodes, is) = (&self.formula.nodes, |node, truth| is(&self.formula, node, truth));
        let simpler = match node {
            Not(one) if let Not(inner) = nodes[one] => return inner,
            Not(one) if let Atom(atom) = &nodes[one] => Atom(atom.negated()),
            And(left, right) if left == right || is(left, false) || is(right, true) => return left,
            And(left, right) if is(right, false) || is(left, true) => return right,
            And(left, right) if let (Atom(one), Atom(other)) = (&nodes[left], &nodes[right]) => {
                Atom(Condition::all([one.clone(), other.clone()]))
            }
            ExistsNext(one) if is(one, false) => return one,
            ExistsAlways(one) if is(one, false) || is(one, true) => return one,
            ExistsAlways(one) if matches!(nodes[one], ExistsAlways(_)) => return one,
            // What holds for good needs no path.
            ExistsAlways(one)
                if let Not(inner) = nodes[one]
                    && self.eventually(inner).is_some() =>
            {
                return one;
            }
            ExistsUntil(left, right) if is(left, false) || left == right => return right,
            ExistsUntil(_, right)
                if is(right, false) || is(right, true) || self.eventually(right).is_some() =>
            {
                return right;
            }
            ExistsUntil(left, right)
                if is(left, true)
                    && let ExistsUntil(_, last) = nodes[right] =>
            {
                ExistsUntil(left, last)
            }
            ExistsUntil(left, right)
                if is(left, true)
                    && let Not(inner) = nodes[right]
                    && let ExistsAlways(kept) = nodes[inner] =>
            {
                ExistsUntil(left, self.make(Not(kept)))
            }
            _ => {
                return *self
                    .known
                    .entry(node)
                    .or_insert_with_key(|node| self.formula.push(node.clone()));
            }
        };
        self.make(simpler)
    }

    /// The formula that `root` is, without the nodes that it does not use.
    fn finish(self, root: usize) -> Formula {
        let mut is_used = vec![false; root + 1];
        is_used[root] = true;
        for node in (0..=root).rev() {
            if is_used[node] {
                renumbered(&self.formula.nodes[node], |operand| {
                    is_used[operand] = true;
                    operand
                });
            }
        }
        let (mut formula, mut numbers) = (Ctl::new(self.formula.paths), vec![0; root + 1]);
        for node in (0..=root).filter(|&node| is_used[node]) {
            numbers[node] = formula.push(renumbered(&self.formula.nodes[node], |one| numbers[one]));
        }
        formula
    }
}

fn renumbered(
    node: &CtlNode<Condition>,
    mut image: impl FnMut(usize) -> usize,
) -> CtlNode<Condition> {
    match *node {
        CtlNode::Atom(_) => node.clone(),
        CtlNode::Not(one) => CtlNode::Not(image(one)),
        CtlNode::And(left, right) => CtlNode::And(image(left), image(right)),
        CtlNode::ExistsNext(one) => CtlNode::ExistsNext(image(one)),
        CtlNode::ExistsUntil(left, right) => CtlNode::ExistsUntil(image(left), image(right)),
        CtlNode::ExistsAlways(one) => CtlNode::ExistsAlways(image(one)),
    }
}

/// A formula that is the same in all reachable markings. `constant` gives the truth of conditions
/// that are known to have only one there.
pub fn everywhere(
    formula: &Formula,
    constant: &mut impl FnMut(&Condition) -> Option<bool>,
) -> Formula {
    let (mut builder, mut images) = (Builder::new(formula), Vec::new());
    for (node, envelope) in formula.nodes.iter().zip(envelopes(formula)) {
        let node = match node {
            CtlNode::Atom(atom) => {
                CtlNode::Atom(atom.replaced(&mut |part| constant(part).map(Into::into)))
            }
            _ if constant(&envelope.sufficient) == Some(true) => CtlNode::Atom(true.into()),
            _ if constant(&envelope.necessary) == Some(false) => CtlNode::Atom(false.into()),
            _ => renumbered(node, |operand| images[operand]),
        };
        images.push(builder.make(node));
    }
    builder.finish(images[formula.root()])
}

/// The nodes that only negations and conjunctions lie above.
pub fn outermost(formula: &Formula) -> Vec<bool> {
    let mut is_outer = vec![false; formula.nodes.len()];
    is_outer[formula.root()] = true;
    for node in (0..formula.nodes.len()).rev() {
        match formula.nodes[node] {
            CtlNode::Not(one) if is_outer[node] => is_outer[one] = true,
            CtlNode::And(left, right) if is_outer[node] => {
                (is_outer[left], is_outer[right]) = (true, true)
            }
            _ => {}
        }
    }
    is_outer
}

/// A formula that is the same in the initial marking. `is_reached` tells of conditions that are
/// known to be reachable.
pub fn at_start(
    formula: &Formula,
    initial: &[Tokens],
    is_reached: &mut impl FnMut(&Condition) -> bool,
) -> Formula {
    let (mut builder, envelopes) = (Builder::new(formula), envelopes(formula));
    let (mut general, mut first) = (Vec::new(), Vec::new());
    for ((node, envelope), is_outer) in formula.nodes.iter().zip(&envelopes).zip(outermost(formula))
    {
        let own = builder.make(renumbered(node, |operand| general[operand]));
        general.push(own);
        first.push(match *node {
            _ if !is_outer => own,
            _ if envelope.sufficient.holds(initial) => builder.make(CtlNode::Atom(true.into())),
            _ if !envelope.necessary.holds(initial) => builder.make(CtlNode::Atom(false.into())),
            CtlNode::Not(_) | CtlNode::And(..) => builder.make(renumbered(node, |one| first[one])),
            CtlNode::ExistsUntil(left, _)
                if is(formula, left, true) && is_reached(&envelope.sufficient) =>
            {
                builder.make(CtlNode::Atom(true.into()))
            }
            _ => own,
        });
    }
    builder.finish(first[formula.root()])
}
