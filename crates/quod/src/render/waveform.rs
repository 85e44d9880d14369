//! A trace as a value change dump, with one time unit for each step.

use quod_base::OrderedMap;
use quod_model::{Design, Trace};
use quod_term::{Term, Terms, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use vcd::{IdCode, TimescaleUnit, VarType, Writer};

/// An array with at most this many elements shows them all; a larger one, those that ever differ
/// from the rest.
const WHOLE_ARRAY: u64 = 256;

/// One line of the waveform: the names of its scopes, its own name, and its value at each step.
struct Wire {
    path: Vec<String>,
    values: Vec<Value>,
}

/// The waveform of a checked `trace`. Dots in names become scopes, and `name[0]`, `name[1]` and so
/// on become one vector again.
pub fn waveform(design: &Design, terms: &Terms, trace: &Trace) -> io::Result<Vec<u8>> {
    let observed: Vec<Term> = design.signals.iter().map(|&(_, term)| term).collect();
    let mut histories = vec![Vec::new(); observed.len()];
    let replayed = trace.replay(&design.system, terms, &observed, |moment| {
        histories
            .iter_mut()
            .zip(moment.values)
            .for_each(|(history, value)| history.push(value.clone()));
    });
    replayed.map_err(io::Error::other)?;
    let mut wires = Vec::new();
    for (name, values) in
        join_bits(design.signals.iter().map(|(name, _)| name.as_str()).zip(histories))
    {
        add_wires(&mut wires, &name, values);
    }
    wires.sort_by(|left, right| {
        left.path[..left.path.len() - 1].cmp(&right.path[..right.path.len() - 1])
    });

    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes);
    let codes = declare(&mut writer, &wires)?;
    for step in 0..trace.steps.len() {
        writer.timestamp(step as u64)?;
        for (wire, &code) in wires
            .iter()
            .zip(&codes)
            .filter(|(wire, _)| step == 0 || wire.values[step - 1] != wire.values[step])
        {
            match &wire.values[step] {
                Value::Bool(truth) => writer.change_scalar(code, *truth)?,
                Value::Bits(vector) => {
                    writer.change_vector(code, vector.bits().rev().map(vcd::Value::from))?
                }
                other => writer.change_string(code, &other.to_string())?,
            }
        }
    }
    writer.timestamp(trace.steps.len() as u64)?;
    Ok(bytes)
}

fn declare(writer: &mut Writer<&mut Vec<u8>>, wires: &[Wire]) -> io::Result<Vec<IdCode>> {
    writer.timescale(1, TimescaleUnit::NS)?;
    writer.add_module("top")?;
    let (mut open, mut codes): (&[String], _) = (&[], Vec::new());
    for wire in wires {
        let (name, scopes) = wire.path.split_last().expect("a name has a last part");
        let common = open.iter().zip(scopes).take_while(|(left, right)| left == right).count();
        (common..open.len()).try_for_each(|_| writer.upscope())?;
        scopes[common..].iter().try_for_each(|scope| writer.add_module(scope))?;
        open = scopes;
        codes.push(match &wire.values[0] {
            Value::Bool(_) => writer.add_wire(1, name)?,
            Value::Bits(vector) => writer.add_wire(vector.width(), name)?,
            _ => writer.add_var(VarType::String, 1, name, None)?,
        });
    }
    (0..=open.len()).try_for_each(|_| writer.upscope())?;
    writer.enddefinitions()?;
    Ok(codes)
}

/// Joins truth values called `name[0]` to `name[n]` into a vector. A signal with several names,
/// which Yosys separates by spaces, appears under each.
fn join_bits<'a>(
    signals: impl Iterator<Item = (&'a str, Vec<Value>)>,
) -> OrderedMap<String, Vec<Value>> {
    let mut joined = OrderedMap::default();
    let mut vectors: OrderedMap<&str, BTreeMap<usize, Vec<Value>>> = OrderedMap::default();
    for (names, values) in signals {
        for name in names.split_whitespace() {
            let bit = name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
            match (
                bit.and_then(|(stem, position)| Some((stem, position.parse().ok()?))),
                &values[0],
            ) {
                (Some((stem, position)), Value::Bool(_)) => {
                    vectors.entry(stem).or_default().insert(position, values.clone())
                }
                _ => joined.insert(name.to_owned(), values.clone()),
            };
        }
    }
    for (stem, bits) in vectors {
        if bits.keys().copied().eq(0..bits.len()) && !joined.contains_key(stem) {
            let at = |step: usize| {
                quod_term::BitVector::from_bits(bits.values().map(|values| values[step].is_true()))
            };
            joined.insert(stem.to_owned(), (0..bits[&0].len()).map(at).map(Value::Bits).collect());
        } else {
            joined.extend(
                bits.into_iter().map(|(position, values)| (format!("{stem}[{position}]"), values)),
            );
        }
    }
    joined
}

fn add_wires(wires: &mut Vec<Wire>, name: &str, values: Vec<Value>) {
    let Value::Array(first) = &values[0] else {
        // A word that starts with `$` would be read as a command.
        let part = |part: &str| {
            if part.is_empty() || part.starts_with('$') {
                format!("_{part}")
            } else {
                part.to_owned()
            }
        };
        return wires.push(Wire { path: name.split('.').map(part).collect(), values });
    };
    let indices: BTreeSet<Value> = match first.sort().index().value_count() {
        Some(..=WHOLE_ARRAY) => Value::all(first.sort().index()).collect(),
        _ => values
            .iter()
            .flat_map(|array| array.as_array().entries())
            .map(|(index, _)| index.clone())
            .collect(),
    };
    for index in indices {
        let elements = values.iter().map(|array| array.as_array().get(&index).clone()).collect();
        add_wires(wires, &format!("{name}<{}>", index.to_string().replace(' ', "")), elements);
    }
}
