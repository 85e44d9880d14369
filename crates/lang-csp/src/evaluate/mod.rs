//! The functional language. Definitions are evaluated when they are first needed, and calls are
//! remembered. Arguments, and the parts of tuples and sequences, are [`lazy`].

mod builtin;
mod lazy;
mod map;
mod operator;
mod pattern;
mod sequence;
mod types;
mod value;

pub(crate) use builtin::Builtin;
pub(crate) use types::Follows;
pub(crate) use value::{Data, Huge, Value, Values};

use crate::syntax::{Body, Collection, Form, Id, Script, Symbol};
use quod_base::{Budget, Map, OrderedSet, Stopped, deeper};
use std::rc::Rc;

/// The most members of a set or a sequence.
const MAX_MEMBERS: usize = 1 << 22;
const MAX_DEPTH: usize = 50_000;

/// Why there is no result.
#[derive(Clone)]
pub(crate) enum Halt {
    /// The script is at fault, in this expression if that is known yet.
    Failure(Option<Id>, Rc<str>),
    Stopped(Stopped),
    /// Speculation has gone far enough. Whatever started it catches this.
    Postponed,
}

pub(crate) type Evaluated<T = Value> = Result<T, Halt>;
/// The values of variables, the innermost last.
pub(crate) type Bindings = Vec<(Symbol, Value)>;

impl From<Stopped> for Halt {
    fn from(stopped: Stopped) -> Self {
        Self::Stopped(stopped)
    }
}

impl Halt {
    /// Blames `expression`, unless a part of it has been blamed.
    pub fn at(self, expression: Id) -> Self {
        if let Self::Failure(None, why) = self {
            Self::Failure(Some(expression), why)
        } else {
            self
        }
    }
}

pub(crate) fn fail<T>(why: impl Into<Rc<str>>) -> Evaluated<T> {
    Err(Halt::Failure(None, why.into()))
}

pub(crate) struct Evaluator {
    pub script: Rc<Script>,
    pub budget: Budget,
    values: OrderedSet<Data>,
    dots: Map<(Value, Value), Value>,
    /// The results of calls. `None` marks one that is under way.
    calls: Map<Value, Option<Value>>,
    /// For a process, a call that gives it.
    pub names: Map<Value, Value>,
    /// What lazy values have turned out to be.
    forced: Map<Value, Value>,
    /// While a value is computed that may never be needed: the depth at which calls are put off.
    speculation: Option<usize>,
    types: types::Types,
    depth: usize,
    steps: usize,
}

impl Evaluator {
    pub fn new(script: Rc<Script>) -> Self {
        Self {
            script,
            budget: Budget::unlimited(),
            values: Data::first().into_iter().collect(),
            dots: Map::default(),
            calls: Map::default(),
            names: Map::default(),
            forced: Map::default(),
            speculation: None,
            types: types::Types::default(),
            depth: 0,
            steps: 0,
        }
    }

    #[inline]
    pub fn poll(&mut self) -> Evaluated<()> {
        self.steps += 1;
        if self.steps.is_multiple_of(1 << 12) { Ok(self.budget.poll()?) } else { Ok(()) }
    }

    /// How much has been done so far.
    pub fn work(&self) -> usize {
        self.steps
    }

    /// The reason for `halt`, with its line.
    pub fn explain(&self, halt: Halt) -> Stopped {
        match halt {
            Halt::Stopped(stopped) => stopped,
            Halt::Postponed => unreachable!("nothing speculates here"),
            Halt::Failure(None, why) => Stopped::Declined(why.to_string()),
            Halt::Failure(Some(expression), why) => {
                let place = self.script.nodes[expression].place;
                Stopped::Declined(format!(
                    "{}:{}: {why}",
                    self.script.sources[place.file].name(),
                    place.line
                ))
            }
        }
    }

    pub fn expected<T>(&self, wanted: &str, found: Value) -> Evaluated<T> {
        match self.data(found) {
            Data::Later(_) if self.speculation.is_some() => Err(Halt::Postponed),
            Data::Later(call) => fail(format!("`{}` is defined by itself", self.sketch(*call))),
            _ => fail(format!("expected {wanted}, found {}", self.sketch(found))),
        }
    }

    pub fn truth(&mut self, expression: Id, bindings: &mut Bindings) -> Evaluated<bool> {
        match self.evaluate(expression, bindings)? {
            value @ (Value::TRUE | Value::FALSE) => Ok(value == Value::TRUE),
            other => {
                self.expected("true or false", other).map_err(|halt: Halt| halt.at(expression))
            }
        }
    }

    pub fn integer(&self, value: Value) -> Evaluated<i64> {
        if let Data::Integer(number) = *self.data(value) {
            Ok(number)
        } else {
            self.expected("an integer", value)
        }
    }

    pub fn sequence(&self, value: Value) -> Evaluated<Values> {
        if let Data::Sequence(members) = self.data(value) {
            Ok(members.clone())
        } else {
            self.expected("a finite sequence", value)
        }
    }

    /// The value of `expression`, with all its parts.
    pub fn evaluate(&mut self, expression: Id, bindings: &mut Bindings) -> Evaluated {
        let value = self.shallow(expression, bindings)?;
        self.strict(value).map_err(|halt| halt.at(expression))
    }

    /// The value of `expression`, as far as its outermost form.
    fn shallow(&mut self, expression: Id, bindings: &mut Bindings) -> Evaluated {
        self.poll()?;
        let value = deeper(|| self.compute(expression, bindings));
        value.and_then(|value| self.needed(value)).map_err(|halt| halt.at(expression))
    }

    fn all(&mut self, expressions: &[Id], bindings: &mut Bindings) -> Evaluated<Vec<Value>> {
        expressions.iter().map(|&expression| self.evaluate(expression, bindings)).collect()
    }

    fn compute(&mut self, expression: Id, bindings: &mut Bindings) -> Evaluated {
        let script = self.script.clone();
        let (node, operands) = (&script.nodes[expression], &script.nodes[expression].operands[..]);
        let data = match node.form {
            Form::Local(symbol) => return Ok(look_up(bindings, symbol)),
            Form::Defined(definition) => {
                let function =
                    self.make(Data::Function(definition, self.captured(expression, bindings), 0));
                return self.called_if_complete(function);
            }
            Form::Builtin(builtin) => return self.constant(builtin),
            Form::Tag(tag) => Data::Tag(tag),
            Form::Integer(number) => Data::Integer(number),
            Form::Truth(truth) => Data::Truth(truth),
            Form::Character(letter) => Data::Character(letter),
            Form::Tuple => {
                let parts = operands.iter().map(|&part| self.lazily(part, bindings));
                return parts.collect::<Evaluated<_>>().map(|parts| self.tuple(parts));
            }
            Form::Collect(Collection::Sequence, count) => {
                let mut members = Vec::new();
                let rest = self.produce(expression, count, bindings, &mut members)?;
                return Ok(self.stream(&members, rest));
            }
            Form::Collect(kind, count) => {
                return self.collect(kind, &operands[..count], &operands[count..], bindings);
            }
            Form::Range(kind) => {
                let bounds = self.all(operands, bindings)?;
                return self.range(kind, &bounds);
            }
            Form::Apply => {
                let function = self.evaluate(operands[0], bindings)?;
                let arguments =
                    operands[1..].iter().map(|&argument| self.lazily(argument, bindings));
                let arguments = arguments.collect::<Evaluated<Vec<_>>>()?;
                return self.apply(function, &arguments);
            }
            Form::If => {
                let branch = if self.truth(operands[0], bindings)? { 1 } else { 2 };
                return self.shallow(operands[branch], bindings);
            }
            Form::Let(_) => return self.shallow(operands[0], bindings),
            Form::Operator(operator) => return self.operate(operator, operands, bindings),
            Form::Process(_) | Form::Replicated(_) => {
                Data::Closure(expression, self.captured(expression, bindings))
            }
            _ => unreachable!("resolving has replaced or refused it"),
        };
        Ok(self.make(data))
    }

    /// Calls `visit` for each way to satisfy `statements`, whose generators draw on sequences or on sets.
    pub fn each(
        &mut self,
        statements: &[Id],
        bindings: &mut Bindings,
        visit: &mut dyn FnMut(&mut Self, &mut Bindings) -> Evaluated<()>,
    ) -> Evaluated<()> {
        let Some((&first, rest)) = statements.split_first() else { return visit(self, bindings) };
        let Some((pattern, source)) = self.script.generator(first) else {
            return if self.truth(first, bindings)? {
                deeper(|| self.each(rest, bindings, visit))
            } else {
                Ok(())
            };
        };
        let collection = self.evaluate(source, bindings)?;
        let members = match self.data(collection) {
            Data::Sequence(members) => members.clone(),
            _ => self.in_order(collection).map_err(|halt| halt.at(source))?,
        };
        let length = bindings.len();
        for &member in members.iter() {
            self.poll()?;
            if self.matches(pattern, member, bindings)? {
                deeper(|| self.each(rest, bindings, visit))?;
            }
            bindings.truncate(length);
        }
        Ok(())
    }

    fn collect(
        &mut self,
        kind: Collection,
        heads: &[Id],
        statements: &[Id],
        bindings: &mut Bindings,
    ) -> Evaluated {
        let mut members = Vec::new();
        self.each(statements, bindings, &mut |this, bindings| {
            for &head in heads {
                match this.evaluate(head, bindings)? {
                    start if kind == Collection::Events => {
                        members.extend_from_slice(&this.completions(start)?)
                    }
                    member => members.push(member),
                }
            }
            within_limit(members.len())
        })?;
        Ok(self.set(members))
    }

    fn range(&mut self, kind: Collection, bounds: &[Value]) -> Evaluated {
        let first = self.integer(bounds[0])?;
        let last = bounds.get(1).map_or(Ok(i64::MAX), |&last| self.integer(last))?;
        let fits = within_limit(usize::try_from(last.saturating_sub(first)).unwrap_or(0)).is_ok();
        Ok(match (kind, fits) {
            (Collection::Sequence, false) => self.counting(first, last),
            (_, false) => self.make(Data::Huge(Huge::Integers(first, last))),
            (Collection::Sequence, true) => {
                let members = self.integers(first, last);
                self.make(Data::Sequence(members.into()))
            }
            (_, true) => {
                let members = self.integers(first, last);
                self.set(members)
            }
        })
    }

    fn integers(&mut self, first: i64, last: i64) -> Vec<Value> {
        (first..=last).map(|number| self.make(Data::Integer(number))).collect()
    }

    fn apply(&mut self, function: Value, arguments: &[Value]) -> Evaluated {
        let (definition, earlier, groups) = match self.data(function) {
            Data::Builtin(builtin) => return self.builtin(*builtin, arguments),
            Data::Function(definition, earlier, groups) => (*definition, earlier, *groups),
            _ => return self.expected("a function", function),
        };
        let known = &self.script.definitions[definition];
        let Body::Clauses(clauses) = &known.body else {
            unreachable!("only these have parameters")
        };
        let wanted = clauses[0].groups[groups].len();
        if wanted != arguments.len() {
            return fail(format!(
                "`{}` takes {wanted} arguments here, not {}",
                known.name,
                arguments.len()
            ));
        }
        let call =
            self.make(Data::Function(definition, [earlier, arguments].concat().into(), groups + 1));
        self.called_if_complete(call)
    }

    /// The result of `call` if it has all its arguments, or else itself.
    pub fn called_if_complete(&mut self, call: Value) -> Evaluated {
        let Data::Function(definition, values, groups) = self.data(call).clone() else {
            unreachable!("a function")
        };
        let body = &self.script.definitions[definition].body;
        match self.calls.get(&call) {
            Some(Some(result)) => return Ok(*result),
            Some(None) if matches!(body, Body::Datatype(_)) => {
                return Ok(self.make(Data::Huge(Huge::Datatype(definition))));
            }
            Some(None) => return Ok(self.make(Data::Later(call))),
            None if matches!(body, Body::Clauses(clauses) if clauses[0].groups.len() > groups) => {
                return Ok(call);
            }
            None if self.speculation.is_some_and(|limit| self.depth >= limit) => {
                // Every other call is put off too, or a recursion that branches would never end.
                self.speculation = Some(0);
                return Err(Halt::Postponed);
            }
            // This is no failure of the argument at hand, whose siblings would all go as deep.
            None if self.depth >= MAX_DEPTH => {
                let why = format!(
                    "calls of `{}` nest more than {MAX_DEPTH} deep",
                    self.script.definitions[definition].name
                );
                return Err(Stopped::Declined(why).into());
            }
            None => {}
        }
        self.calls.insert(call, None);
        self.depth += 1;
        let result = self.enter(call, definition, &values);
        self.depth -= 1;
        let Ok(result) = result else {
            self.calls.remove(&call);
            return result;
        };
        self.calls.insert(call, Some(result));
        if matches!(self.data(result), Data::Closure(..) | Data::Applied(..)) {
            self.names.entry(result).or_insert(call);
        }
        Ok(result)
    }

    fn enter(&mut self, call: Value, definition: usize, values: &[Value]) -> Evaluated {
        let script = self.script.clone();
        let known = &script.definitions[definition];
        let (outer, arguments) = values.split_at(known.captured.len());
        let bindings =
            &mut known.captured.iter().copied().zip(outer.iter().copied()).collect::<Bindings>();
        match &known.body {
            Body::Clauses(clauses) => {
                for clause in clauses {
                    let mut fits = true;
                    for (&pattern, &argument) in clause.groups.iter().flatten().zip(arguments) {
                        fits = fits && self.matches(pattern, argument, bindings)?;
                    }
                    if fits {
                        return self.shallow(clause.body, bindings);
                    }
                    bindings.truncate(outer.len());
                }
                fail(format!("no equation fits `{}`", self.sketch(call)))
            }
            Body::Pattern(_, value) => self.shallow(*value, bindings),
            Body::Part { whole, symbol } => {
                let Body::Pattern(pattern, _) = script.definitions[*whole].body else {
                    unreachable!("a pattern")
                };
                let whole = self.make(Data::Function(*whole, outer.into(), 0));
                let value = self.called_if_complete(whole)?;
                if !self.matches(pattern, value, bindings)? {
                    return Err(Halt::Failure(
                        Some(pattern),
                        format!("{} does not fit this pattern", self.sketch(value)).into(),
                    ));
                }
                Ok(look_up(bindings, *symbol))
            }
            Body::Type(parts) => {
                let parts = self.all(parts, bindings)?;
                self.union_of_types(&parts)
            }
            Body::Datatype(tags) => self.starting_with(tags, Huge::Datatype(definition)),
            Body::Unsupported(why) => fail(*why),
        }
    }
}

fn look_up(bindings: &Bindings, symbol: Symbol) -> Value {
    bindings.iter().rev().find(|&&(bound, _)| bound == symbol).expect("a variable is bound").1
}

fn within_limit(count: usize) -> Evaluated<()> {
    if count > MAX_MEMBERS {
        fail(format!("this has more than {MAX_MEMBERS} members"))
    } else {
        Ok(())
    }
}
