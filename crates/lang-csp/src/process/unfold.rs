//! From the values of process expressions to terms.

use super::{Engine, Process, Relabelling, Term};
use crate::evaluate::{Bindings, Data, Evaluated, Halt, Value, fail};
use crate::syntax::{Combinator, Form, Id};
use quod_base::{Map, Stopped, deeper};

/// How many running operators may lie inside one another when a process starts.
const MAX_NESTING: usize = 20_000;

impl Engine {
    /// The process that `value` stands for. A fault of the script shows only when that is run.
    pub fn process(&mut self, value: Value) -> Result<Process, Stopped> {
        match self.unfold(value, 0) {
            Ok(process) => Ok(process),
            Err(Halt::Failure(blamed, why)) => Ok(self.make(Term::Failure(blamed, why))),
            Err(other) => Err(self.evaluator.explain(other)),
        }
    }

    fn unfold(&mut self, value: Value, depth: usize) -> Evaluated<Process> {
        match self.unfolded.get(&value) {
            Some(&Some(known)) => return Ok(known),
            None if depth < MAX_NESTING => self.unfolded.insert(value, None),
            _ => {
                return fail(format!(
                    "the recursion of {} is not guarded by an event",
                    self.evaluator.sketch(value)
                ));
            }
        };
        let process = deeper(|| self.first_unfolding(value, depth + 1));
        match process {
            Ok(process) => {
                self.unfolded.insert(value, Some(process));
                if let Some(&call) = self.evaluator.names.get(&value) {
                    self.names.entry(process).or_insert(call);
                }
            }
            Err(_) => drop(self.unfolded.remove(&value)),
        }
        process
    }

    fn first_unfolding(&mut self, value: Value, depth: usize) -> Evaluated<Process> {
        let known = self.evaluator.needed(value)?;
        match self.evaluator.data(known).clone() {
            _ if known != value => self.unfold(known, depth),
            Data::Process(process) => Ok(process),
            Data::Later(call) => {
                let result = self.evaluator.called_if_complete(call)?;
                self.unfold(result, depth)
            }
            Data::Closure(expression, _)
                if self.evaluator.script.nodes[expression].form
                    == Form::Process(Combinator::Prefix) =>
            {
                Ok(self.make(Term::Prefix(value)))
            }
            Data::Closure(expression, _) => {
                let bindings = &mut self.bindings(value);
                self.operator(expression, bindings, depth).map_err(|halt| halt.at(expression))
            }
            Data::Applied(builtin, arguments) => {
                let term = match builtin.name() {
                    "RUN" => Term::Run(self.events(arguments[0])?),
                    "CHAOS" => Term::Chaos(self.events(arguments[0])?),
                    name => {
                        let inner = self.unfold(arguments[0], depth)?;
                        match name {
                            "compress" => return self.compress(inner),
                            "chase" | "chase_nocache" => return self.chase(inner),
                            _ => return self.prioritise(inner, arguments[1]),
                        }
                    }
                };
                Ok(self.make(term))
            }
            _ => self.evaluator.expected("a process", value),
        }
    }

    pub fn prioritise(&mut self, process: Process, levels: Value) -> Evaluated<Process> {
        self.evaluator
            .sequence(levels)?
            .iter()
            .try_for_each(|&level| self.events(level).map(drop))?;
        Ok(self.make(Term::Prioritise(levels, process)))
    }

    /// The variables of a closure.
    pub(super) fn bindings(&self, closure: Value) -> Bindings {
        let Data::Closure(expression, values) = self.evaluator.data(closure) else {
            unreachable!("a closure")
        };
        self.evaluator.restored(*expression, values)
    }

    /// `set`, if all its members are events.
    fn events(&mut self, set: Value) -> Evaluated {
        if !matches!(self.evaluator.data(set), Data::Huge(_)) && self.event_sets.insert(set) {
            let members = self.evaluator.members(set);
            let checked = members.and_then(|all| {
                all.iter().try_for_each(|&member| self.evaluator.event(member).map(drop))
            });
            checked.inspect_err(|_| _ = self.event_sets.remove(&set))?;
        }
        Ok(set)
    }

    fn event_set(&mut self, expression: Id, bindings: &mut Bindings) -> Evaluated {
        let set = self.evaluator.evaluate(expression, bindings)?;
        self.events(set).map_err(|halt| halt.at(expression))
    }

    fn running(
        &mut self,
        expression: Id,
        bindings: &mut Bindings,
        depth: usize,
    ) -> Evaluated<Process> {
        let value = self.evaluator.evaluate(expression, bindings)?;
        self.unfold(value, depth).map_err(|halt| halt.at(expression))
    }

    fn operator(
        &mut self,
        expression: Id,
        bindings: &mut Bindings,
        depth: usize,
    ) -> Evaluated<Process> {
        use Combinator::*;
        let script = self.evaluator.script.clone();
        let node = &script.nodes[expression];
        let (Form::Process(combinator) | Form::Replicated(combinator)) = node.form else {
            unreachable!("a process")
        };
        let operands = &node.operands[..];
        let extra = match combinator {
            Shared | SharedChoice | SharedInterrupt | Exception | Hide => {
                self.event_set(operands[0], bindings)?
            }
            Rename | Linked => self.evaluator.evaluate(operands[0], bindings)?,
            _ => Value::NOTHING,
        };
        // The operands, with their alphabets if they have any.
        let mut parts: Vec<(Value, Value)> = Vec::new();
        if let Form::Replicated(_) = node.form {
            let (_, body) = combinator.layout();
            self.evaluator.each(&operands[body + 1..], bindings, &mut |evaluator, bindings| {
                let alphabet = if combinator == Alphabetised {
                    evaluator.evaluate(operands[0], bindings)?
                } else {
                    Value::NOTHING
                };
                parts.push((evaluator.lazily(operands[body], bindings)?, alphabet));
                Ok(())
            })?;
            return self.combine(combinator, extra, &parts, depth);
        }
        let last = operands[operands.len() - 1];
        let sides = match combinator {
            Guard if self.evaluator.truth(operands[0], bindings)? => {
                return self.running(last, bindings, depth);
            }
            Guard => return Ok(Process::STOP),
            Hide | Rename => {
                let relabelling = if combinator == Hide {
                    Relabelling::Hide(extra)
                } else {
                    self.renaming(extra)?
                };
                let inner = self.running(last, bindings, depth)?;
                return Ok(self.relabel(relabelling, inner));
            }
            External | Internal | Interleave | Sequence => script.chain(expression, &node.form),
            _ => operands[operands.len() - 2..].to_vec(),
        };
        for (position, side) in sides.into_iter().enumerate() {
            let alphabet = if combinator == Alphabetised {
                self.evaluator.evaluate(operands[position], bindings)?
            } else {
                Value::NOTHING
            };
            parts.push((self.evaluator.lazily(side, bindings)?, alphabet));
        }
        self.combine(combinator, extra, &parts, depth)
    }

    fn combine(
        &mut self,
        combinator: Combinator,
        extra: Value,
        parts: &[(Value, Value)],
        depth: usize,
    ) -> Evaluated<Process> {
        use Combinator::*;
        let values: Vec<Value> = parts.iter().map(|&(value, _)| value).collect();
        let count = match combinator {
            Internal | Linked if parts.is_empty() => {
                return fail("this operator needs at least one process");
            }
            External | SharedChoice if parts.is_empty() => return Ok(Process::STOP),
            _ if parts.is_empty() => return Ok(Process::SKIP),
            Internal => return Ok(self.make(Term::Either(values.into()))),
            Sequence | Timeout | Exception => 1,
            _ => parts.len(),
        };
        let running = values[..count]
            .iter()
            .map(|&value| self.unfold(value, depth))
            .collect::<Evaluated<Vec<_>>>()?;
        let term = match combinator {
            External => return Ok(self.external(running)),
            Sequence => return Ok(self.sequence(running[0], &values[1..])),
            Timeout => Term::Timeout(running[0], values[1]),
            Exception => Term::Exception(extra, running[0], values[1]),
            Interrupt | SharedInterrupt => Term::Interrupt(extra, running[0], running[1]),
            SharedChoice => {
                let choice = running
                    .into_iter()
                    .reduce(|left, right| self.make(Term::SharedChoice(extra, left, right)));
                return Ok(choice.expect("there is one"));
            }
            Linked => {
                return running[1..]
                    .iter()
                    .try_fold(running[0], |left, &right| self.link(extra, left, right));
            }
            Alphabetised => {
                let mut confined = Vec::new();
                for (process, &(_, alphabet)) in running.into_iter().zip(parts) {
                    let alphabet = self.events(alphabet)?;
                    confined.push((self.relabel(Relabelling::Only(alphabet), process), alphabet));
                }
                return Ok(self.parallel(&confined, None)?.0);
            }
            _ => {
                let running: Vec<(Process, Value)> =
                    running.into_iter().map(|process| (process, Value::NOTHING)).collect();
                return Ok(self.parallel(&running, Some(extra))?.0);
            }
        };
        Ok(self.make(term))
    }

    pub(super) fn sequence(&mut self, first: Process, rest: &[Value]) -> Process {
        if rest.is_empty() { first } else { self.make(Term::Sequence(first, rest.into())) }
    }

    /// A balanced tree, with its alphabet. Without a `shared` set, alphabets say what is shared.
    fn parallel(
        &mut self,
        parts: &[(Process, Value)],
        shared: Option<Value>,
    ) -> Evaluated<(Process, Value)> {
        if let [only] = parts {
            return Ok(*only);
        }
        let (left, right) = parts.split_at(parts.len() / 2);
        let ((left, own), (right, other)) =
            (self.parallel(left, shared)?, self.parallel(right, shared)?);
        let shared = shared.map_or_else(|| self.evaluator.filtered(own, other, true), Ok)?;
        Ok((self.make(Term::Parallel(shared, left, right)), self.evaluator.union(&[own, other])?))
    }

    /// The pairs of events in a set of pairs that may stand for whole channels.
    fn pairs(&mut self, pairs: Value) -> Evaluated<Vec<[Value; 2]>> {
        let (evaluator, mut events) = (&mut self.evaluator, Vec::new());
        for &pair in evaluator.members(pairs)?.iter() {
            let Data::Tuple(sides) = evaluator.data(pair).clone() else {
                unreachable!("arrows are pairs")
            };
            for &source in evaluator.completions(sides[0])?.iter() {
                let image = evaluator
                    .remainder(sides[0], source)
                    .map_or(sides[1], |rest| evaluator.dot(sides[1], rest));
                events.push([evaluator.event(source)?, evaluator.event(image)?]);
            }
        }
        Ok(events)
    }

    fn renaming(&mut self, pairs: Value) -> Evaluated<Relabelling> {
        if let Some(known) = self.renamings.get_index_of(&pairs) {
            return Ok(Relabelling::Rename(known));
        }
        let events = self.pairs(pairs)?;
        Ok(self.add_renaming(pairs, events))
    }

    fn add_renaming(&mut self, key: Value, pairs: Vec<[Value; 2]>) -> Relabelling {
        let mut images: Map<Value, Vec<Value>> = Map::default();
        pairs.into_iter().for_each(|[source, image]| images.entry(source).or_default().push(image));
        Relabelling::Rename(self.renamings.insert_full(key, images).0)
    }

    /// Both sides rename their ends of each link to one new event, which is shared and hidden.
    fn link(&mut self, pairs: Value, left: Process, right: Process) -> Evaluated<Process> {
        let ends = self.pairs(pairs)?;
        let links: Vec<Value> = ends
            .iter()
            .map(|&[left, right]| self.evaluator.make(Data::Link(left, right)))
            .collect();
        let mut sides = [left, right];
        for (side, process) in sides.iter_mut().enumerate() {
            let key = self.evaluator.make(Data::Link(pairs, (side == 1).into()));
            let renaming = self.add_renaming(
                key,
                ends.iter().zip(&links).map(|(ends, &link)| [ends[side], link]).collect(),
            );
            *process = self.relabel(renaming, *process);
        }
        let links = self.evaluator.set(links);
        let both = self.make(Term::Parallel(links, sides[0], sides[1]));
        Ok(self.relabel(Relabelling::Hide(links), both))
    }
}
