//! What the environment of an SCXML chart may send. The chart declares neither events nor types, so
//! both are taken from how it uses them.

use crate::chart::{
    Action, Chart, Constant, Domain, Expression, Field, Integers, Operator, Stimulus, Trigger,
};
use quod_base::{OrderedMap, OrderedSet};
use std::rc::Rc;

/// A string that is none of those which the chart compares with.
const OTHER: &str = "(another string)";

/// What has a type of its own.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Holder {
    Variable(usize),
    Field(Field),
}

/// The holders that are compared with or assigned to each other, and the constants that each meets.
#[derive(Default)]
struct Uses {
    links: Vec<(Holder, Holder)>,
    constants: OrderedMap<Holder, OrderedSet<Constant>>,
}

/// The holders and constants whose value `expression` may have, as examples of its type.
fn sources(expression: &Expression, out: &mut Vec<Result<Holder, Constant>>) {
    match expression {
        Expression::Variable(variable) => out.push(Ok(Holder::Variable(*variable))),
        Expression::Event(Some(field)) => out.push(Ok(Holder::Field(field.clone()))),
        Expression::Constant(constant) => out.push(Err(constant.clone())),
        Expression::Apply(Operator::And | Operator::Or, operands, _) => {
            operands.iter().for_each(|one| sources(one, out))
        }
        Expression::Apply(Operator::Conditional, operands, _) => {
            operands[1..].iter().for_each(|one| sources(one, out))
        }
        Expression::Apply(
            Operator::Not
            | Operator::Equal
            | Operator::Identical
            | Operator::Less
            | Operator::LessEqual,
            ..,
        )
        | Expression::In(_) => out.push(Err(Constant::Truth(true))),
        Expression::Apply(Operator::TypeOf, ..) => {}
        Expression::Apply(..) => out.push(Err(Constant::Number(0))),
        Expression::Event(None) | Expression::Stable | Expression::Failure | Expression::Any(_) => {
        }
    }
}

impl Uses {
    fn meet<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expression>) {
        let mut all = Vec::new();
        expressions.into_iter().for_each(|expression| sources(expression, &mut all));
        for holder in all.iter().flatten() {
            self.links.extend(all.iter().flatten().map(|other| (holder.clone(), other.clone())));
            self.constants
                .entry(holder.clone())
                .or_default()
                .extend(all.iter().filter_map(|one| one.clone().err()));
        }
    }

    fn of(chart: &Chart) -> Self {
        let (mut uses, number) = (Self::default(), Expression::Constant(Constant::Number(0)));
        for (variable, declared) in chart.variables.iter().enumerate() {
            uses.meet([&Expression::Variable(variable), &declared.initial]);
        }
        for action in chart.actions() {
            if let Action::Assign(Some(variable), value, _) = action {
                uses.meet([&Expression::Variable(*variable), value]);
            }
        }
        let is_text = |one: &Expression| {
            matches!(
                one,
                Expression::Constant(Constant::Text(_)) | Expression::Apply(Operator::Add, ..)
            )
        };
        for expression in chart.expressions() {
            expression.walk(&mut |part| match part {
                Expression::Event(Some(_)) => uses.meet([part]),
                Expression::Apply(Operator::Equal | Operator::Identical, operands, _) => {
                    uses.meet(operands)
                }
                Expression::Apply(
                    Operator::Not
                    | Operator::And
                    | Operator::Or
                    | Operator::Conditional
                    | Operator::TypeOf,
                    ..,
                ) => {}
                Expression::Apply(Operator::Add, operands, _) if operands.iter().any(is_text) => {}
                Expression::Apply(_, operands, _) => {
                    operands.iter().for_each(|operand| uses.meet([operand, &number]))
                }
                _ => {}
            });
        }
        uses
    }

    /// All constants that `field` meets, also through other holders.
    fn met_by(&self, field: &Field) -> OrderedSet<Constant> {
        let (mut holders, mut visited) = (OrderedSet::from_iter([Holder::Field(field.clone())]), 0);
        while let Some(holder) = holders.get_index(visited).cloned() {
            holders.extend(
                self.links.iter().filter(|link| link.0 == holder).map(|link| link.1.clone()),
            );
            visited += 1;
        }
        holders.iter().filter_map(|holder| self.constants.get(holder)).flatten().cloned().collect()
    }

    /// Any value of each type that `field` meets; a truth value if it meets none.
    fn domain(&self, field: &Field) -> Domain {
        let met = self.met_by(field);
        let integers =
            met.iter().any(|one| matches!(one, Constant::Number(_))).then_some(Integers::All);
        let mut constants: Vec<Constant> = met
            .iter()
            .filter(|one| matches!(one, Constant::Text(_) | Constant::Null | Constant::Undefined))
            .cloned()
            .collect();
        let has_text = constants.iter().any(|one| matches!(one, Constant::Text(_)));
        constants.extend(has_text.then(|| Constant::Text(OTHER.into())));
        // A variable that starts without a value says nothing about what it gets.
        constants.retain(|one| *one != Constant::Undefined);
        if met.iter().any(|one| matches!(one, Constant::Truth(_)))
            || !has_text && integers.is_none()
        {
            constants.extend([true, false].map(Constant::Truth));
        }
        Domain { constants, integers }
    }
}

/// The events that the chart names and does not produce, each with data for all that it reads.
pub fn stimuli(chart: &Chart) -> Vec<Stimulus> {
    let uses = Uses::of(chart);
    let texts = |constants: OrderedSet<Constant>| {
        constants
            .into_iter()
            .filter_map(|one| if let Constant::Text(text) = one { Some(text) } else { None })
    };
    let mut produced: Vec<Rc<str>> = Vec::new();
    for action in chart.actions() {
        match action {
            Action::Raise(name, ..) => produced.push(name.clone()),
            Action::Send(send) => {
                let mut all = Vec::new();
                sources(&send.event, &mut all);
                let constants = |source: Result<Holder, Constant>| match source {
                    Ok(holder) => uses.constants.get(&holder).cloned().unwrap_or_default(),
                    Err(constant) => OrderedSet::from_iter([constant]),
                };
                produced.extend(all.into_iter().map(constants).flat_map(texts));
            }
            _ => {}
        }
    }
    let triggers = chart.transitions.iter().flat_map(|transition| &transition.triggers);
    let named = triggers
        .map(|(Trigger::Prefix(name) | Trigger::Exactly(name))| name.clone())
        .chain(texts(uses.met_by(&Field::Name)));
    let is_foreign = |name: &Rc<str>| {
        let trigger = Trigger::Prefix(name.clone());
        !["", "error", "done"].contains(&name.split('.').next().unwrap_or_default())
            && !produced.iter().any(|own| trigger.matches(own))
    };
    let fields = uses
        .constants
        .keys()
        .filter_map(|holder| if let Holder::Field(field) = holder { Some(field) } else { None });
    let members = fields.filter(|field| matches!(field, Field::Member(_)));
    let mut data: Vec<(Field, Domain)> =
        members.map(|field| (field.clone(), uses.domain(field))).collect();
    let object = Domain { constants: vec![Constant::Object], integers: None };
    data.push((Field::Data, if data.is_empty() { uses.domain(&Field::Data) } else { object }));
    OrderedSet::from_iter(named.filter(is_foreign))
        .into_iter()
        .map(|name| Stimulus { name, data: data.clone() })
        .collect()
}
