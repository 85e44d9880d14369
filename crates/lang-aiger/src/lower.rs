//! From a [`File`] to a [`Design`].

use crate::file::{File, Use};
use crate::parse::parse;
use quod_base::{Diagnostic, Map, Source};
use quod_model::{Action, Claim, Design, Property, System, Variable};
use quod_term::{Sort, Term, Terms};
use std::sync::Arc;

/// Reads a binary or ASCII AIGER file. The system's inputs and variables are in the file's order.
pub fn read(source: &Source, terms: &mut Terms) -> Result<Design, Diagnostic> {
    lower(source, &parse(source)?, terms, &Map::default())
}

#[derive(Clone, Copy)]
enum Node {
    Done(Term),
    Gate(u32),
    Open,
}

/// The term of each variable of a file.
struct Signals<'a> {
    source: &'a Source,
    file: &'a File,
    nodes: Map<u32, Node>,
}

/// Lowers `file`. An input or latch whose literal is in `shared` becomes that term.
pub fn lower(
    source: &Source,
    file: &File,
    terms: &mut Terms,
    shared: &Map<u32, Term>,
) -> Result<Design, Diagnostic> {
    let mut signals =
        Signals { source, file, nodes: Map::from_iter([(0, Node::Done(Term::FALSE))]) };
    signals.nodes.reserve(file.inputs.len() + file.latches.len() + file.gates.len());
    let symbol = |section: char, position: usize| {
        file.symbols.get(&(section, position)).filter(|name| !name.is_empty()).cloned()
    };
    let mut shown = Vec::new();
    let mut leaf = |section: char, position: usize, place: Use| {
        let name = symbol(section, position).unwrap_or_else(|| format!("{section}{position}"));
        let term = shared
            .get(&place.literal)
            .copied()
            .unwrap_or_else(|| terms.variable(name.as_str(), Sort::Bool));
        shown.push((name, term));
        signals.define(place, Node::Done(term)).and(Ok(term))
    };
    let inputs =
        file.inputs.iter().enumerate().map(|(position, &input)| leaf('i', position, input));
    let mut system = System { inputs: inputs.collect::<Result<_, _>>()?, ..System::default() };
    let states =
        file.latches.iter().enumerate().map(|(position, latch)| leaf('l', position, latch.state));
    let states: Vec<Term> = states.collect::<Result<_, _>>()?;
    for (gate, number) in file.gates.iter().zip(0..) {
        signals.define(gate.output, Node::Gate(number))?;
    }
    for gate in &file.gates {
        signals.term(terms, gate.output)?;
    }

    let mut updates = Vec::new();
    for (latch, term) in file.latches.iter().zip(states) {
        let initial =
            (latch.reset.literal != latch.state.literal).then(|| signals.term(terms, latch.reset));
        system.variables.push(Variable { term, initial: initial.transpose()? });
        updates.push((term, signals.term(terms, latch.next)?));
    }
    if let Some(position) = system.cyclic_initial_value(terms) {
        return Err(source
            .error(file.latches[position].reset.offset, "this reset depends on its own latch"));
    }
    system.actions.push(Action { label: String::new(), guard: Term::TRUE, updates });
    let mut all = |uses: &[Use]| {
        uses.iter().map(|&place| signals.term(terms, place)).collect::<Result<Vec<_>, _>>()
    };
    system.constraints = all(&file.constraints)?;
    system.fairness = all(&file.fairness)?;
    let outputs = all(&file.outputs)?;
    shown.extend(
        outputs
            .iter()
            .enumerate()
            .filter_map(|(position, &output)| Some((symbol('o', position)?, output))),
    );

    // Before version 1.9 the outputs were the bad signals.
    let (section, bad) = if file.bad.is_empty() && file.justice.is_empty() {
        ('o', outputs)
    } else {
        ('b', all(&file.bad)?)
    };
    let mut properties = Vec::new();
    for (position, bad) in bad.into_iter().enumerate() {
        properties.push(Property {
            name: format!("b{position}"),
            label: symbol(section, position),
            claim: Claim::Never(bad),
        });
    }
    for (position, justice) in file.justice.iter().enumerate() {
        let claim = Claim::Justice(all(justice)?);
        properties.push(Property {
            name: format!("j{position}"),
            label: symbol('j', position),
            claim,
        });
    }
    Ok(Design { system: Arc::new(system), properties, signals: shown, ..Design::default() })
}

impl Signals<'_> {
    fn define(&mut self, place: Use, node: Node) -> Result<(), Diagnostic> {
        let Use { literal, offset } = place;
        if literal < 2 || literal % 2 == 1 {
            return Err(self.source.error(
                offset,
                format!("literal {literal} cannot be defined: it must be even and above 1"),
            ));
        }
        match self.nodes.insert(literal / 2, node) {
            Some(_) => {
                Err(self.source.error(offset, format!("literal {literal} is defined twice")))
            }
            None => Ok(()),
        }
    }

    /// The term of a literal. An ASCII file may list its gates in any order.
    fn term(&mut self, terms: &mut Terms, root: Use) -> Result<Term, Diagnostic> {
        let mut path = Vec::new();
        let mut place = root;
        loop {
            let Use { literal, offset } = place;
            match self.nodes.get(&(literal / 2)).copied() {
                None => {
                    return Err(self
                        .source
                        .error(offset, format!("literal {literal} is never defined")));
                }
                Some(Node::Open) => {
                    return Err(self
                        .source
                        .error(offset, format!("gate {} depends on itself", literal & !1)));
                }
                Some(Node::Gate(number)) => {
                    self.nodes.insert(literal / 2, Node::Open);
                    path.push(self.file.gates[number as usize]);
                }
                Some(Node::Done(term)) if path.is_empty() => {
                    return Ok(terms.signed(term, literal % 2 == 0));
                }
                Some(Node::Done(_)) => {}
            }
            let gate = path[path.len() - 1];
            let inputs = gate.inputs.map(|literal| match self.nodes.get(&(literal / 2)) {
                Some(&Node::Done(term)) => Ok(terms.signed(term, literal % 2 == 0)),
                _ => Err(literal),
            });
            place = match inputs {
                [Err(literal), _] | [_, Err(literal)] => {
                    Use { literal, offset: gate.output.offset }
                }
                [Ok(left), Ok(right)] => {
                    self.nodes
                        .insert(gate.output.literal / 2, Node::Done(terms.and([left, right])));
                    path.pop();
                    if path.is_empty() { root } else { gate.output }
                }
            };
        }
    }
}
