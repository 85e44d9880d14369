//! BTOR2's format for counterexamples, as `btorsim` reads it.

use crate::Btor2;
use crate::export::digits;
use crate::line::{Line, lines};
use crate::read::vector_value;
use quod_base::{Diagnostic, Map, Source};
use quod_model::{Counterexample, Step, Trace};
use quod_term::{ArrayValue, IBig, Sort, Term, Terms, Value};

const NESTED: &str = "the BTOR2 witness format has no arrays of arrays";

fn binary(value: &Value) -> Result<String, String> {
    match value {
        Value::Array(_) => Err(NESTED.into()),
        _ => Ok(digits(value)),
    }
}

/// The lines that give `value` to the state or input at `position`.
fn assignment(position: usize, value: &Value, symbol: &str) -> Result<String, String> {
    let Value::Array(array) = value else {
        return Ok(format!("{position} {} {symbol}\n", binary(value)?));
    };
    let mut text = format!("{position} [*] {} {symbol}\n", binary(array.default())?);
    for (index, element) in array.entries() {
        text += &format!("{position} [{}] {} {symbol}\n", binary(index)?, binary(element)?);
    }
    Ok(text)
}

fn vector(line: &Line<'_>, digits: &str, sort: Sort) -> Result<Value, Diagnostic> {
    let (Sort::Bool | Sort::Bits(_), Some(width)) = (sort, sort.bit_count()) else {
        return Err(line.error(NESTED));
    };
    let number = IBig::from_str_radix(digits, 2)
        .ok()
        .filter(|_| digits.len() as u64 == width && digits.starts_with(['0', '1']));
    Ok(vector_value(
        sort,
        number.ok_or_else(|| line.error(format!("expected {width} binary digits")))?,
    ))
}

/// The values that one part of a witness gives. An array's places are gathered first.
#[derive(Default)]
struct Values {
    defaults: Map<Term, Value>,
    entries: Map<Term, Vec<(Value, Value)>>,
}

impl Values {
    fn read(&mut self, line: &mut Line<'_>, target: Term, sort: Sort) -> Result<(), Diagnostic> {
        let (mut word, mut index, mut sort) = (line.word("a value")?, None, sort);
        if let Sort::Array(array) = sort {
            let digits = word.strip_prefix('[').and_then(|word| word.strip_suffix(']'));
            let digits = digits.ok_or_else(|| line.error("expected an index in brackets"))?;
            index = (digits != "*").then(|| vector(line, digits, array.index())).transpose()?;
            (word, sort) = (line.word("a value")?, array.element());
        }
        let value = vector(line, word, sort)?;
        match index {
            Some(index) => self.entries.entry(target).or_default().push((index, value)),
            None => _ = self.defaults.insert(target, value),
        }
        Ok(())
    }

    fn finish(mut self, terms: &Terms) -> Vec<(Term, Value)> {
        let targets: std::collections::BTreeSet<Term> =
            self.defaults.keys().chain(self.entries.keys()).copied().collect();
        let mut value = |target: Term| match (terms.sort(target), self.defaults.remove(&target)) {
            (Sort::Array(array), default) => {
                let default = default.unwrap_or_else(|| Value::zero(array.element()));
                ArrayValue::new(array, default, self.entries.remove(&target).unwrap_or_default())
                    .into()
            }
            (_, value) => value.expect("only arrays have entries"),
        };
        targets.into_iter().map(|target| (target, value(target))).collect()
    }
}

impl Btor2 {
    /// The text of a checked `trace` that violates the property called `property`. It lists the
    /// inputs, and the states only where the model leaves them free.
    pub fn write_trace(
        &self,
        terms: &Terms,
        property: &str,
        trace: &Trace,
    ) -> Result<String, String> {
        let system = &self.design.system;
        let states = system.variables.iter().map(|variable| variable.term);
        let observed: Vec<Term> =
            states.chain(system.inputs[..self.inputs].iter().copied()).collect();
        let first_input = system.variables.len();
        let mut parts = vec![Ok(format!("sat\n{property}\n"))];
        // A lasso lists its first repeated moment once more, since a witness has no other way to show it.
        let mut trace = trace.clone();
        let repeated = trace.loop_start.take().map(|start| trace.steps[start].clone());
        trace.steps.extend(repeated);
        trace.replay(system, terms, &observed, |moment| {
            let free: Vec<usize> = match moment.number {
                0 => (0..first_input)
                    .filter(|&position| system.variables[position].initial.is_none())
                    .collect(),
                _ => self.free.iter().map(|&(position, _)| position).collect(),
            };
            for (mark, first, positions) in
                [('#', 0, free), ('@', first_input, (0..self.inputs).collect())]
            {
                parts.extend(
                    (mark == '@' || !positions.is_empty())
                        .then(|| Ok(format!("{mark}{}\n", moment.number))),
                );
                for position in positions {
                    let symbol = format!(
                        "{}{mark}{}",
                        terms.name(observed[first + position]),
                        moment.number
                    );
                    parts.push(assignment(position, moment.values[first + position], &symbol));
                }
            }
        })?;
        Ok(parts.into_iter().collect::<Result<String, String>>()? + ".\n")
    }

    /// The counterexamples in a witness file. What a witness leaves out is zero, and what the model
    /// computes is not taken from it.
    pub fn read_traces(
        &self,
        source: &Source,
        terms: &Terms,
    ) -> Result<Vec<Counterexample>, Diagnostic> {
        let (mut lines, mut found) = (lines(source)?, Vec::new());
        while let Some(mut line) = lines.next() {
            if line.word("`sat`")? != "sat" {
                return Err(line.error("expected `sat`"));
            }
            let mut next = || {
                lines.next().ok_or_else(|| {
                    source.error(source.bytes().len(), "the witness ends before its final `.`")
                })
            };
            let mut header = next()?;
            let properties = std::iter::from_fn(|| header.optional()).map(str::to_owned).collect();
            found.push(Counterexample { properties, trace: self.read_frames(&mut next, terms)? });
        }
        Ok(found)
    }

    fn read_frames<'a>(
        &self,
        next: &mut dyn FnMut() -> Result<Line<'a>, Diagnostic>,
        terms: &Terms,
    ) -> Result<Trace, Diagnostic> {
        let (system, free): (_, Map<usize, Term>) =
            (&self.design.system, self.free.iter().copied().collect());
        let (mut initial, mut ignored, mut steps, mut in_states) =
            (Values::default(), Values::default(), Vec::new(), None);
        loop {
            let mut line = next()?;
            let word = line.word("an assignment")?;
            if word == "." {
                let steps = steps
                    .into_iter()
                    .map(|inputs: Values| Step { inputs: inputs.finish(terms), action: 0 });
                return Ok(Trace {
                    initial: initial.finish(terms),
                    steps: steps.collect(),
                    loop_start: None,
                });
            }
            if let Some(frame) = word.strip_prefix(['#', '@']) {
                if frame.parse() != Ok(steps.len()) {
                    return Err(line.error(format!("expected frame {}", steps.len())));
                }
                in_states = Some(word.starts_with('#'));
                steps.extend(word.starts_with('@').then(Values::default));
                continue;
            }
            let count = if in_states == Some(true) { system.variables.len() } else { self.inputs };
            let position = word
                .parse()
                .ok()
                .filter(|&position: &usize| position < count && in_states.is_some());
            let position = position.ok_or_else(|| {
                line.error("expected a frame, or the position of one of its states or inputs")
            })?;
            let (values, target) = match (in_states == Some(true), steps.last_mut()) {
                (false, Some(step)) => (step, system.inputs[position]),
                (_, Some(step)) if free.contains_key(&position) => (step, free[&position]),
                (_, None) if system.variables[position].initial.is_none() => {
                    (&mut initial, system.variables[position].term)
                }
                _ => (&mut ignored, system.variables[position].term),
            };
            values.read(&mut line, target, terms.sort(target))?;
        }
    }
}
