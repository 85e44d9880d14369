//! What a thread may yet read and write, from each instruction on. An access that no other thread's
//! future conflicts with needs no step of its own.

use super::liveness::{catchers, successors};
use crate::code::{Effects, Native, Op, Program};
use quod_base::{Map, OrderedSet};

/// A method, and whether an atomic model has called it. The arrays of such a call are private.
type Context = (u32, bool);

struct Analysis<'a> {
    program: &'a Program,
    /// The classes that the reachable code makes objects of.
    instantiated: OrderedSet<u32>,
    /// The reachable methods, with all that a call of each may do.
    reached: OrderedSet<Context>,
    whole: Map<Context, Effects>,
    targets: Map<u32, Vec<u32>>,
}

impl Analysis<'_> {
    fn callees(&self, op: &Op, is_atomic: bool) -> Vec<Context> {
        let methods = match *op {
            Op::Call(method) => vec![method],
            Op::Dispatch(selector, _) => self.targets.get(&selector).cloned().unwrap_or_default(),
            Op::Native(Native::Spawn) => vec![self.program.known.live],
            _ => Vec::new(),
        };
        methods
            .into_iter()
            .map(|own| (own, self.program.methods[own as usize].origin.is_atomic(is_atomic)))
            .collect()
    }

    /// Finds the reachable methods and the instantiated classes, each with the help of the other.
    fn reach(&mut self) {
        let (program, mut known) = (self.program, (0, 0));
        while std::mem::replace(&mut known, (self.reached.len(), self.instantiated.len())) != known
        {
            self.targets.clear();
            for (&selector, &method) in self
                .instantiated
                .iter()
                .flat_map(|&class| &program.classes[class as usize].virtuals)
            {
                let targets = self.targets.entry(selector).or_default();
                targets.extend((!targets.contains(&method)).then_some(method));
            }
            let mut next = 0;
            while let Some(&(method, is_atomic)) = self.reached.get_index(next) {
                for op in &program.methods[method as usize].ops {
                    if let Op::New(class) | Op::Capture(class) | Op::NewArray(class, _) = *op {
                        self.instantiated.insert(class);
                    }
                    self.reached
                        .extend(program.needs(op).map(|(_, initialiser, _)| (initialiser, false)));
                    self.reached.extend(self.callees(op, is_atomic));
                }
                next += 1;
            }
        }
    }

    /// Initialisers are left out, since they are soon over.
    fn effects(&self, op: &Op, is_atomic: bool) -> Effects {
        let own = if is_atomic && matches!(op, Op::ArrayLoad(_) | Op::ArrayStore(_)) {
            Effects::default()
        } else {
            self.program.effects(op)
        };
        self.callees(op, is_atomic)
            .iter()
            .filter_map(|callee| self.whole.get(callee))
            .fold(own, |all, &callee| all | callee)
    }
}

pub(super) fn analyse(program: &mut Program) {
    let known = &program.known;
    let reached = OrderedSet::from_iter([(known.start, false), (known.fault, false)]);
    let instantiated = OrderedSet::from_iter([known.string, known.class]);
    let mut analysis =
        Analysis { program, instantiated, reached, whole: Map::default(), targets: Map::default() };
    analysis.reach();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &(method, is_atomic) in analysis.reached.iter().rev() {
            let ops = &program.methods[method as usize].ops;
            let whole = ops
                .iter()
                .fold(Effects::default(), |all, op| all | analysis.effects(op, is_atomic));
            has_changed |= analysis.whole.insert((method, is_atomic), whole) != Some(whole);
        }
    }
    let mut futures = Vec::new();
    for &(number, is_atomic) in &analysis.reached {
        let method = &program.methods[number as usize];
        let own: Vec<Effects> =
            method.ops.iter().map(|op| analysis.effects(op, is_atomic)).collect();
        let (mut after, mut has_changed) = (vec![Effects::default(); own.len()], true);
        while std::mem::take(&mut has_changed) {
            for position in (0..own.len()).rev() {
                let next = successors(&method.ops, position)
                    .into_iter()
                    .chain(catchers(&method.handlers, position));
                let all = next.fold(Effects::default(), |all, next| all | own[next] | after[next]);
                has_changed |= std::mem::replace(&mut after[position], all) != all;
            }
        }
        futures.push((number, is_atomic, own.into_iter().zip(after).collect::<Vec<_>>()));
    }
    let initialisers = (program
        .classes
        .iter()
        .filter(|class| !class.is_model())
        .filter_map(|class| class.initialiser))
    .filter_map(|(method, global)| Some((global, *analysis.whole.get(&(method, false))?)));
    program.initialisers = initialisers.collect();
    for (method, is_atomic, future) in futures {
        program.methods[method as usize].futures[usize::from(is_atomic)] = future;
    }
}
