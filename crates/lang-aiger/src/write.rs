//! Writing a system as an AIGER file.

use quod_base::{Map, Stopped};
use quod_model::System;
use quod_sat::Lit;
use quod_smt::Blaster;
use quod_term::{Term, Terms};
use std::fmt::Write;

/// What goes into a file.
pub struct Content<'a> {
    /// A system of finite sorts, with one action that is always enabled and no `init` conditions.
    /// Each of its inputs and variables becomes its bits, in order.
    pub system: &'a System,
    /// The bad-state formulas.
    pub bad: &'a [Term],
    /// The justice properties.
    pub justice: &'a [Vec<Term>],
    /// Whether to write the names of inputs and latches.
    pub named: bool,
}

/// The binary or ASCII file.
pub fn write(content: &Content<'_>, terms: &Terms, binary: bool) -> Result<Vec<u8>, Stopped> {
    let Content { system, bad, justice, named } = *content;
    let ([action], []) = (&system.actions[..], &system.init[..]) else {
        panic!("the system is not a circuit")
    };
    assert_eq!(action.guard, Term::TRUE, "the system is not a circuit");
    let states: Vec<Term> = system.variables.iter().map(|variable| variable.term).collect();
    // The format wants inputs numbered first, then latches, then gates.
    let (mut blaster, leaves) = (Blaster::default(), [&system.inputs[..], &states].concat());
    blaster.blast_in_order(terms, &leaves)?;
    let roots = [&system.roots()[..], bad, &justice.concat()].concat();
    blaster.blast_in_order(terms, &terms.subterms_until(roots, |term| terms.is_variable(term)))?;

    let bits = |term: Term| blaster.known(term).expect("blasted above");
    let [inputs, latches] = [&system.inputs, &states]
        .map(|words| words.iter().map(|&word| bits(word).len()).sum::<usize>());
    let maximum = blaster.aig.count() - 1;
    let counts = [
        maximum,
        inputs,
        latches,
        0,
        maximum - inputs - latches,
        bad.len(),
        system.constraints.len(),
        justice.len(),
        system.fairness.len(),
    ];
    let mut text = String::from(if binary { "aig " } else { "aag " });
    line(&mut text, &counts[..counts.iter().rposition(|&count| count > 0).unwrap_or(0).max(4) + 1]);
    (1..=inputs).filter(|_| !binary).for_each(|input| line(&mut text, &[2 * input]));
    let updates: Map<Term, Term> = action.updates.iter().copied().collect();
    for variable in &system.variables {
        let (next, reset) = (
            *updates.get(&variable.term).unwrap_or(&variable.term),
            variable.initial.unwrap_or(variable.term),
        );
        for position in 0..bits(next).len() {
            let codes = [variable.term, next, reset].map(|word| bits(word)[position].code());
            line(&mut text, &codes[usize::from(binary)..if codes[2] == 0 { 2 } else { 3 }]);
        }
    }
    let code = |formula: &Term| bits(*formula)[0].code();
    let conditions =
        bad.iter().chain(&system.constraints).map(code).chain(justice.iter().map(Vec::len));
    conditions
        .chain(justice.iter().flatten().chain(&system.fairness).map(code))
        .for_each(|number| line(&mut text, &[number]));

    let gates = (0..=maximum).filter_map(|gate| {
        blaster.aig.fanins(gate).map(|[low, high]| [Lit::of(gate), high, low].map(Lit::code))
    });
    gates.clone().filter(|_| !binary).for_each(|gate| line(&mut text, &gate));
    let mut bytes = text.into_bytes();
    for mut delta in
        gates.filter(|_| binary).flat_map(|[output, high, low]| [output - high, high - low])
    {
        while delta >= 0x80 {
            bytes.push(delta as u8 | 0x80);
            delta >>= 7;
        }
        bytes.push(delta as u8);
    }
    for (section, words) in [('i', &system.inputs), ('l', &states)].into_iter().filter(|_| named) {
        let names = words.iter().flat_map(|&word| {
            let (name, width) = (terms.name(word).replace(char::is_control, " "), bits(word).len());
            (0..width)
                .map(move |bit| if width == 1 { name.clone() } else { format!("{name}[{bit}]") })
        });
        names.enumerate().for_each(|(position, name)| {
            bytes.extend(format!("{section}{position} {name}\n").bytes())
        });
    }
    Ok(bytes)
}

fn line(text: &mut String, numbers: &[usize]) {
    numbers.iter().for_each(|number| write!(text, "{number} ").expect("a string takes any text"));
    text.pop();
    text.push('\n');
}
