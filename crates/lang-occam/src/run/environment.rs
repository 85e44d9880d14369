//! What the environment sends.

use super::{Inputs, Setting};
use crate::code::{Address, Cell, Code, Datum, Formula, Node, Use};
use crate::scalar::Scalar;
use crate::types::{Protocol, Type};
use quod_base::OrderedSet;

/// Once a message has this many forms, each further part has one.
const MOST_FORMS: usize = 4096;
const MOST_SAMPLES: usize = 24;

/// Numbers that are likely to tell the branches of the program apart: its constants with their
/// neighbours. Reals are listed apart, as doubles.
pub(super) fn samples(code: &Code) -> (Vec<i64>, Vec<f64>) {
    let (mut integers, mut reals) =
        (OrderedSet::from_iter([0, 1, -1]), vec![0.0, 1.0, -1.0, f64::MAX]);
    let mut note = |node: &Node| match node {
        Node::Dyadic(operator, scalar, sides) if operator.is_comparison() => {
            for value in sides.iter().filter_map(Formula::constant) {
                match scalar.is_real() {
                    true => reals.extend([0.0, 1.0, -1.0].map(|step| scalar.decode(value) + step)),
                    false => integers.extend([0, 1, -1].map(|step| value.saturating_add(step))),
                }
            }
        }
        Node::Below(_, [_, Formula::Constant(limit)]) => {
            integers.extend([*limit, limit.saturating_sub(1)])
        }
        _ => {}
    };
    for instruction in &code.instructions {
        instruction.op.uses(|used| match used {
            Use::Steers(formula)
            | Use::Stores(Datum::Scalar(_, formula), _)
            | Use::Sends(Datum::Scalar(_, formula), _) => formula.walk(&mut note),
            _ => {}
        });
    }
    code.claims.iter().flat_map(|claim| &claim.conditions).for_each(|own| own.walk(&mut note));
    reals.truncate(MOST_SAMPLES);
    (integers.into_iter().take(MOST_SAMPLES).collect(), reals)
}

/// The forms that a part of this type takes. The empty one may be anything.
fn forms(setting: &Setting, of: &Type) -> Vec<Box<[Cell]>> {
    let (inputs, (integers, reals)) = (&setting.precision.inputs, &setting.samples);
    let Some(scalar) = of.innermost().scalar() else { return vec![Box::default()] };
    let fits = |value: &i64| scalar.fit((*value).into()).is_ok();
    let is_single = of.scalar().is_some();
    let (values, is_all): (Vec<i64>, _) = match (scalar, inputs) {
        (Scalar::Bool, _) if is_single => (vec![0, 1], true),
        (_, Inputs::Given(given)) if is_single && !scalar.is_real() => {
            (given.iter().copied().filter(fits).collect(), true)
        }
        (Scalar::Byte, Inputs::Both) if is_single => ((0..256).collect(), true),
        (_, Inputs::Unknown | Inputs::Given(_)) => (Vec::new(), false),
        _ if of.lengths().any(Option::is_none) => (Vec::new(), false),
        _ if scalar.is_real() => (
            reals.iter().filter_map(|&own| scalar.encode(own).ok()).collect(),
            *inputs == Inputs::Samples,
        ),
        _ => {
            let ends = [scalar.range().1, scalar.range().0];
            (
                integers.iter().copied().filter(fits).chain(ends).collect(),
                *inputs == Inputs::Samples,
            )
        }
    };
    let count = of.size().constant().unwrap_or(0) as usize / scalar.size();
    let filled = |value| (0..count).flat_map(|_| scalar.cells(Some(value))).collect();
    let forms: OrderedSet<Box<[Cell]>> =
        values.into_iter().map(filled).chain((!is_all).then(Box::default)).collect();
    forms.into_iter().collect()
}

/// The messages for the offer at `address`.
pub(super) fn messages(setting: &Setting, channel: u32, address: Address) -> Vec<Vec<Box<[Cell]>>> {
    let protocol = &*setting.code.end(address).expect("an input").protocol;
    let starts: Vec<Vec<Box<[Cell]>>> = match protocol {
        Protocol::Variants(_, variants) => {
            (0..variants.len() as Cell).map(|tag| vec![[tag].into()]).collect()
        }
        _ => vec![Vec::new()],
    };
    let complete = |(tag, start): (usize, Vec<Box<[Cell]>>)| {
        let mut messages = vec![start];
        for of in protocol.parts(tag) {
            let matters =
                messages.first().is_some_and(|first| setting.flow.carries(channel, first.len()));
            let forms = if matters && messages.len() < MOST_FORMS {
                forms(setting, of)
            } else {
                vec![Box::default()]
            };
            let longer = |message: &Vec<_>| {
                forms
                    .iter()
                    .map(|form| [&message[..], std::slice::from_ref(form)].concat())
                    .collect::<Vec<_>>()
            };
            messages = messages.iter().flat_map(longer).collect();
        }
        messages
    };
    starts.into_iter().enumerate().flat_map(complete).collect()
}
