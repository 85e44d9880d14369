//! A chart as a transition system whose steps are microsteps.
//!
//! Queues and integers get a [`Capacity`]. A step that needs more sets a flag and ends the run, so
//! every other run is one of the chart, and if no run sets a flag the system has them all.

mod actions;
mod claim;
mod content;
mod microstep;
mod store;
mod value;

pub(crate) use actions::{Cause, Outcome};
pub(crate) use store::{Shapes, Store};
pub(crate) use value::{Value, integer_of};

use crate::chart::{Action as Act, Chart, Constant, Expression, Field};
use crate::expression::Condition;
use actions::Situation;
use content::Step;
use quod_base::{OrderedSet, Span};
use quod_model::{Action, Classified, Logic, System, Variable};
use quod_term::{Sort, Term, Terms};
use std::sync::Arc;
use store::Cells;
use value::Algebra;

/// Limits on the strings and other constants that cells may hold beyond those that the chart names.
const MOST_ROUNDS: usize = 64;
const MOST_CONSTANTS: usize = 4096;
const LONGEST_QUEUE: usize = 16;

/// What is not supported, and where. The line is 0 for a property.
pub type Refusal = (Span, String);

/// What a run can need too much of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Internal events that wait together.
    InternalQueue,
    /// Events that the chart has sent to itself and that wait together.
    ExternalQueue,
    /// The bits of an integer.
    Integers,
}

impl Limit {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::InternalQueue, Self::ExternalQueue, Self::Integers];
}

/// How much a lowered chart has room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    pub(crate) internal: usize,
    pub(crate) external: usize,
    /// The bits of an integer; `None` for any number.
    pub width: Option<u32>,
}

impl Capacity {
    /// With more room for `limit`, or else a sentence that says how much was not enough.
    pub fn grown(self, limit: Limit, chart: &Chart) -> Result<Self, String> {
        let senders = chart
            .actions()
            .into_iter()
            .filter(|action| matches!(action, Act::Send(_) | Act::Raise(..)))
            .count();
        let longer = |length: usize, kind: &str| match length < LONGEST_QUEUE.max(senders) {
            true => Ok(length + 1 + length / 2),
            false => Err(format!("more than {length} {kind} events can be waiting")),
        };
        Ok(match limit {
            Limit::InternalQueue => Self { internal: longer(self.internal, "internal")?, ..self },
            Limit::ExternalQueue => Self { external: longer(self.external, "sent")?, ..self },
            Limit::Integers => Self { width: None, ..self },
        })
    }
}

/// A chart as a system, with what its properties are made from.
pub struct Lowered {
    /// Its fairness only keeps the environment from stopping time.
    pub system: Arc<System>,
    /// What it was made with.
    pub capacity: Capacity,
    pub(crate) shapes: Shapes,
    pub(crate) store: Store,
    pub(crate) outcomes: Vec<Outcome>,
    situation: Situation,
    /// The input by which the environment promises to stay quiet from now on.
    hush: Option<Term>,
}

impl Chart {
    /// The least capacity that is worth trying. `formulas` will be asked of it.
    pub fn first_capacity<'a>(
        &self,
        formulas: impl Iterator<Item = &'a Classified<Condition>>,
    ) -> Capacity {
        let mut expressions = self.expressions();
        let mut pending: Vec<&Logic<Condition>> =
            formulas.map(|(Classified::Branching(one) | Classified::Linear(one))| one).collect();
        while let Some(formula) = pending.pop() {
            pending.extend(formula.operands());
            expressions.extend(if let Logic::Atom(Condition(atom)) = formula {
                Some(atom)
            } else {
                None
            });
        }
        let (mut largest, mut has_any_integer) = (3, false);
        for expression in expressions {
            expression.walk(&mut |part| match part {
                Expression::Constant(Constant::Number(number)) => {
                    largest = largest.max(number.unsigned_abs())
                }
                Expression::Constant(Constant::Text(text)) => {
                    largest = largest.max(text.trim().parse().map_or(0, i32::unsigned_abs).into())
                }
                Expression::Any(domain) => has_any_integer |= domain.integers.is_some(),
                _ => {}
            });
        }
        let read = self.shapes().fields;
        let mut data = self.stimuli.iter().flat_map(|stimulus| &stimulus.data);
        has_any_integer |=
            data.any(|(field, domain)| domain.integers.is_some() && read.contains(field));
        Capacity {
            internal: 0,
            external: 0,
            width: (!has_any_integer).then_some(largest.ilog2() + 3),
        }
    }

    fn shapes(&self) -> Shapes {
        let (mut fields, mut reads_event) = (OrderedSet::from_iter([Field::Name]), false);
        for expression in self.expressions() {
            expression.walk(&mut |part| {
                if let Expression::Event(field) = part {
                    fields.extend(field.iter().flat_map(|field| {
                        [
                            field.clone(),
                            if let Field::Member(_) = field { Field::Data } else { Field::Name },
                        ]
                    }));
                    reads_event = true;
                }
            });
        }
        Shapes {
            fields,
            keeps_event: reads_event && !self.is_unordered,
            cells: Default::default(),
            delays: Default::default(),
        }
    }

    /// The chart as a system with this capacity.
    pub fn lower(&self, capacity: Capacity, terms: &mut Terms) -> Result<Lowered, Refusal> {
        let mut shapes = self.shapes();
        for _ in 0..MOST_ROUNDS + self.variables.len() {
            let mut needed = shapes.clone();
            self.lower_with(capacity, &shapes, &mut needed, &mut Terms::new())?;
            if needed == shapes {
                return self.lower_with(capacity, &shapes, &mut needed, terms);
            }
            shapes = needed;
            if shapes.cells.values().any(|shape| shape.constants.len() > MOST_CONSTANTS) {
                break;
            }
        }
        let size = |variable: &&crate::chart::Variable| {
            shapes.cells.get(&variable.name).map_or(0, |shape| shape.constants.len())
        };
        let variable =
            self.variables.iter().max_by_key(size).expect("only data can grow without end");
        Err((
            variable.span,
            format!(
                "`{}` can hold ever new strings; only string constants are supported",
                variable.name
            ),
        ))
    }

    fn lower_with(
        &self,
        capacity: Capacity,
        shapes: &Shapes,
        needed: &mut Shapes,
        terms: &mut Terms,
    ) -> Result<Lowered, Refusal> {
        let algebra = &mut Algebra { terms, width: capacity.width, overflows: Vec::new() };
        let (mut store, mut inputs) = (Store::new(self, shapes, capacity, algebra), Vec::new());
        let mut step = self.step(algebra, shapes, store.clone(), &mut needed.delays, &mut inputs);
        step.start()?;
        let mut first = step.store;
        let walk =
            |store: &mut Store, is_reading, algebra: &mut Algebra<'_>, needed: &mut Shapes| {
                let mut cells = Cells { algebra, shapes, needed, is_reading, terms: Vec::new() };
                cells.walk(self, store);
                cells.terms
            };
        let (initial, variables) =
            (walk(&mut first, false, algebra, needed), walk(&mut store, true, algebra, needed));
        let (outcomes, situation) = self
            .step(algebra, shapes, store.clone(), &mut needed.delays, &mut inputs)
            .outcomes()?;
        let mut system = System { inputs, ..System::default() };
        system.variables = variables
            .iter()
            .zip(initial)
            .map(|(&term, first)| Variable { term, initial: Some(first) })
            .collect();
        let mut stimuli = self.stimuli.iter();
        for outcome in &outcomes {
            let label = match outcome.cause {
                Cause::Eventless => "eventless",
                Cause::Internal => "internal",
                Cause::Due => "due",
                Cause::Environment => &stimuli.next().expect("an outcome for each").name,
                Cause::Change => "change",
                Cause::Idle => "idle",
            };
            let is_still = outcome.guard == Term::FALSE || outcome.cause == Cause::Idle;
            let next = if is_still {
                Vec::new()
            } else {
                walk(&mut outcome.store.clone(), false, algebra, needed)
            };
            let updates = variables
                .iter()
                .copied()
                .zip(next)
                .filter(|(variable, next)| variable != next)
                .collect();
            system.actions.push(Action { label: label.into(), guard: outcome.guard, updates });
        }
        let hush = keep_time_going(&mut system, &outcomes, &situation, algebra.terms);
        Ok(Lowered {
            system: system.into(),
            capacity,
            shapes: shapes.clone(),
            store,
            outcomes,
            situation,
            hush,
        })
    }

    fn step<'a, 'b>(
        &'a self,
        algebra: &'a mut Algebra<'b>,
        shapes: &'a Shapes,
        store: Store,
        delays: &'a mut OrderedSet<i64>,
        inputs: &'a mut Vec<Term>,
    ) -> Step<'a, 'b> {
        let taken = vec![Term::FALSE; self.transitions.len()];
        Step { chart: self, algebra, shapes, store, delays, inputs, is_stable: Term::FALSE, taken }
    }
}

/// Makes a run unfair in which the environment acts for ever while no time passes and an event is
/// waiting. Fairness cannot say that it stops acting, so it may promise to; gives that input.
fn keep_time_going(
    system: &mut System,
    outcomes: &[Outcome],
    situation: &Situation,
    terms: &mut Terms,
) -> Option<Term> {
    let is_outside =
        |outcome: &Outcome| matches!(outcome.cause, Cause::Environment | Cause::Change);
    outcomes.iter().find(|outcome| is_outside(outcome))?.wait?;
    let [is_stalled, is_quiet, hush] =
        ["_stalled", "_quiet", "_hush"].map(|name| terms.variable(name, Sort::Bool));
    for (action, outcome) in system.actions.iter_mut().zip(outcomes) {
        let stalls = outcome.wait.filter(|_| is_outside(outcome)).map_or(Term::FALSE, |wait| {
            let zero = terms.constant(quod_term::Value::zero(terms.sort(wait)));
            let is_at_once = terms.equal(wait, zero);
            terms.and([is_at_once, situation.has_timers])
        });
        if outcome.wait.is_some() || outcome.cause == Cause::Idle {
            action.updates.push((is_stalled, stalls));
        }
        if is_outside(outcome) {
            let may_act = terms.not(is_quiet);
            action.guard = terms.and([action.guard, may_act]);
            action.updates.push((is_quiet, hush));
        }
    }
    system
        .variables
        .extend([is_stalled, is_quiet].map(|term| Variable { term, initial: Some(Term::FALSE) }));
    system.inputs.push(hush);
    system.fairness.push(terms.implies(is_stalled, is_quiet));
    Some(hush)
}
