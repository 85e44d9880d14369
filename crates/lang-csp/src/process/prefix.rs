//! The transitions of a prefix such as `c!1?x:S$y -> P`.

use super::{Engine, Process, Term};
use crate::evaluate::{Bindings, Data, Evaluated, Follows, Value, Values, fail};
use crate::syntax::{Form, Id, Operator};
use quod_base::{OrderedMap, deeper};

#[derive(Clone, Copy)]
enum Field {
    Output(Id),
    /// A pattern, with the set that it is drawn from, and whether the process chooses.
    Input(Id, Option<Id>, bool),
}

/// The events of a prefix, each with what follows it, for each way that the process can choose.
type Offers = OrderedMap<Vec<Value>, Vec<(Value, Value)>>;

struct Walk<'a> {
    body: Id,
    bindings: &'a mut Bindings,
    chosen: Vec<Value>,
    offers: Offers,
}

impl Engine {
    pub(super) fn prefix(&mut self, closure: Value) -> Evaluated<Vec<(Value, Process)>> {
        let script = self.evaluator.script.clone();
        let Data::Closure(expression, _) = *self.evaluator.data(closure) else {
            unreachable!("a closure")
        };
        let (mut channel, body, mut fields) = (
            script.nodes[expression].operands[0],
            script.nodes[expression].operands[1],
            Vec::new(),
        );
        while let (form @ (Form::Input { .. } | Form::Output), &[inner, field]) =
            (&script.nodes[channel].form, &script.nodes[channel].operands[..])
        {
            match (form, &script.nodes[field]) {
                (&Form::Input { chooses }, node) if node.form == Form::Colon => {
                    fields.push(Field::Input(node.operands[0], Some(node.operands[1]), chooses))
                }
                (&Form::Input { chooses }, _) => {
                    let patterns = script.chain(field, &Form::Operator(Operator::Dot));
                    fields.extend(
                        patterns
                            .into_iter()
                            .rev()
                            .map(|pattern| Field::Input(pattern, None, chooses)),
                    );
                }
                _ => fields.push(Field::Output(field)),
            }
            channel = inner;
        }
        fields.reverse();
        let chooses = |field: &Field| matches!(field, Field::Input(_, _, true));
        let mut inputs = fields.iter().filter(|field| matches!(field, Field::Input(..)));
        let mut walk = Walk {
            body,
            bindings: &mut self.bindings(closure),
            chosen: Vec::new(),
            offers: Offers::default(),
        };
        let walked = if inputs.by_ref().any(|field| !chooses(field)) && inputs.any(chooses) {
            fail("`$` must come before every `?`")
        } else {
            self.evaluator
                .evaluate(channel, walk.bindings)
                .and_then(|start| self.fields(start, &fields, &mut walk))
        };
        walked.map_err(|halt| halt.at(expression))?;
        let mut ways = Vec::new();
        for offers in walk.offers.into_values() {
            let offers = offers.into_iter().map(|(event, then)| Ok((event, self.process(then)?)));
            ways.push(offers.collect::<Evaluated<Vec<_>>>()?);
        }
        if !fields.iter().any(chooses) {
            return Ok(ways.concat());
        } else if ways.is_empty() {
            return fail("`$` has nothing to choose from");
        }
        Ok(ways
            .into_iter()
            .map(|offers| (Value::TAU, self.make(Term::Offers(offers.into()))))
            .collect())
    }

    /// Finds the events that begin with `start` and go on with `fields`.
    fn fields(&mut self, start: Value, fields: &[Field], walk: &mut Walk<'_>) -> Evaluated<()> {
        let (pattern, set, chooses) = match fields.first() {
            None => {
                let offer = (
                    self.evaluator.event(start)?,
                    self.evaluator.lazily(walk.body, walk.bindings)?,
                );
                walk.offers.entry(walk.chosen.clone()).or_default().push(offer);
                return Ok(());
            }
            Some(&Field::Output(value)) => {
                let value = self.evaluator.evaluate(value, walk.bindings)?;
                let longer = self.evaluator.dot(start, value);
                return deeper(|| self.fields(longer, &fields[1..], walk));
            }
            Some(&Field::Input(pattern, set, chooses)) => (pattern, set, chooses),
        };
        let candidates = match set {
            Some(set) => self
                .evaluator
                .evaluate(set, walk.bindings)
                .and_then(|set| self.evaluator.in_order(set))?,
            None => self.candidates(start, pattern, fields.len() == 1)?,
        };
        let length = walk.bindings.len();
        for &value in candidates.iter() {
            self.evaluator.poll()?;
            if self.evaluator.matches(pattern, value, walk.bindings)? {
                let longer = self.evaluator.dot(start, value);
                walk.chosen.extend(chooses.then_some(value));
                if chooses
                    && !fields[1..].iter().any(|field| matches!(field, Field::Input(_, _, true)))
                {
                    walk.offers.entry(walk.chosen.clone()).or_default();
                }
                deeper(|| self.fields(longer, &fields[1..], walk))?;
                walk.chosen.pop_if(|_| chooses);
            }
            walk.bindings.truncate(length);
        }
        Ok(())
    }

    /// What an input can take after `start`: one field, or all that are left if it is the last.
    fn candidates(&mut self, start: Value, pattern: Id, is_last: bool) -> Evaluated<Values> {
        let evaluator = &mut self.evaluator;
        let field = match evaluator.follows(start)? {
            Follows::Field(field) => field,
            Follows::End(_) => {
                return fail(format!(
                    "`{}` has no field left for this input",
                    evaluator.sketch(start)
                ));
            }
            Follows::Invalid => return evaluator.outside_its_type(start),
        };
        if let Form::Tag(tag) = evaluator.script.nodes[pattern].form {
            let tag = evaluator.make(Data::Tag(tag));
            let longer = evaluator.dot(start, tag);
            return Ok((evaluator.follows(longer)? != Follows::Invalid)
                .then_some(tag)
                .into_iter()
                .collect());
        } else if !is_last {
            return evaluator.in_order(field);
        }
        Ok(evaluator
            .completions(start)?
            .iter()
            .filter_map(|&whole| evaluator.remainder(start, whole))
            .collect())
    }
}
