//! A chart as a transition system whose steps are microsteps.
//!
//! Queues and integers get a [`Capacity`]. A step that needs more sets a flag and ends the run, so
//! every other run is one of the chart, and if no run sets a flag the system has them all.

mod actions;
mod content;
mod microstep;
mod store;
mod value;

pub(crate) use actions::{Cause, Outcome};
pub(crate) use store::{Shapes, Store};
pub(crate) use value::{Value, integer_of};

use crate::chart::{Action as Act, Chart, Constant, Expression, Field, Kind, Operator};
use crate::expression::Condition;
use actions::Situation;
use content::Step;
use quod_base::{OrderedSet, Span};
use quod_model::{Action, Claim, Classified, Logic, Paths, System, Trace, Variable};
use quod_term::{BitsOp, Sort, Substitution, Term, Terms};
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

impl Lowered {
    /// The condition that a run has just passed `limit`.
    pub fn exceeds(&self, limit: Limit) -> Term {
        self.store.exceeded[limit as usize]
    }

    /// `condition`, in a state of a real run.
    fn truly(&self, condition: Term, terms: &mut Terms) -> Term {
        let is_exceeded = terms.or(self.store.exceeded);
        let is_exact = terms.not(is_exceeded);
        terms.and([is_exact, condition])
    }

    /// For each state that can be active: its name, its line, and the condition that it is.
    pub fn states(&self, chart: &Chart, terms: &mut Terms) -> Vec<(String, usize, Term)> {
        let real = chart.states.iter().enumerate().filter(|(_, state)| {
            state.span.line > 0 && !matches!(state.kind, Kind::History { .. })
        });
        real.map(|(number, state)| {
            (
                format!("state {}", state.name),
                state.span.line,
                self.truly(self.store.active[number], terms),
            )
        })
        .collect()
    }

    /// For each transition: its description, its line, and the condition that the next step may take it.
    pub fn transitions(&self, chart: &Chart, terms: &mut Terms) -> Vec<(String, usize, Term)> {
        let entry = |number: usize| {
            let ways: Vec<Term> = self
                .outcomes
                .iter()
                .map(|outcome| terms.and([outcome.guard, outcome.taken[number]]))
                .collect();
            (
                format!("transition {}", chart.describe(number)),
                chart.transitions[number].span.line,
                terms.or(ways),
            )
        };
        (0..chart.transitions.len()).map(entry).collect()
    }

    /// The condition that the chart has not ended and waits for the environment alone, and the
    /// condition on state and inputs that the environment can then make it take a transition.
    pub fn deadlock(&self, terms: &mut Terms) -> (Term, Term) {
        // A change of attributes moves the chart if it is busy afterwards, or if an event then does.
        let reacting = self.outcomes.iter().filter(|outcome| outcome.cause == Cause::Environment);
        let mut moves = terms.or(reacting.flat_map(|outcome| outcome.taken.iter().copied()));
        if let Some(change) =
            self.outcomes.iter().position(|outcome| outcome.cause == Cause::Change)
        {
            let is_busy = terms.not(self.situation.is_stable);
            let then_moves = terms.or([moves, is_busy]);
            moves = Substitution::new(self.system.actions[change].updates.iter().copied())
                .apply(terms, then_moves);
        }
        (self.situation.is_idle, moves)
    }

    /// The system without the environment's promise, which `E` would see as a dead end.
    pub fn branching_system(&self, terms: &mut Terms) -> Arc<System> {
        let Some(hush) = self.hush else { return self.system.clone() };
        let (mut system, mut never) =
            (System::clone(&self.system), Substitution::new([(hush, Term::FALSE)]));
        system
            .actions
            .iter_mut()
            .flat_map(|action| &mut action.updates)
            .for_each(|update| update.1 = never.apply(terms, update.1));
        Arc::new(System { fairness: Vec::new(), ..system })
    }

    /// A run of [`Self::branching_system`] as one of the system.
    pub fn without_promise(&self, mut run: Trace) -> Trace {
        run.steps
            .iter_mut()
            .for_each(|step| step.inputs.retain(|input| Some(input.0) != self.hush));
        run
    }

    /// The claim that every macrostep ends.
    pub fn settling(&self) -> Claim {
        Claim::Temporal(Logic::Atom(()).under("GF").linear(&mut |_| self.situation.is_stable))
    }

    /// What `formula` claims; for `EF`, the opposite. A condition that throws an error is false.
    pub fn claim(
        &self,
        chart: &Chart,
        formula: &Classified<Condition>,
        terms: &mut Terms,
    ) -> Result<Claim, Refusal> {
        let mut refusal = None;
        let mut atom = |plain: &Logic<Condition>| {
            let Logic::Atom(Condition(expression)) = plain else {
                unreachable!("what is plain is one atom")
            };
            self.condition(chart, expression, terms).unwrap_or_else(|why| {
                refusal = Some(why);
                Term::FALSE
            })
        };
        let claim = match formula {
            Classified::Linear(path) => Claim::Temporal(path.linear(&mut atom)),
            Classified::Branching(formula) => match formula.as_reachability() {
                Some((is_wanted, plain)) => {
                    let holds = atom(plain);
                    let goal = terms.signed(holds, is_wanted);
                    Claim::Never(self.truly(goal, terms))
                }
                None => {
                    let formula = formula.branching(Paths::Infinite, &mut atom).simplified(terms);
                    formula.linear().map_or(Claim::Branching(formula), Claim::Temporal)
                }
            },
        };
        refusal.map_or(Ok(claim), Err)
    }

    /// The condition that `expression` holds. Its integers are so wide that none overflows.
    fn condition(
        &self,
        chart: &Chart,
        expression: &Expression,
        terms: &mut Terms,
    ) -> Result<Term, Refusal> {
        let (mut store, mut width) = (self.store.clone(), self.capacity.width);
        if let Some(narrow) = self.capacity.width {
            let extra = bits_for(expression, narrow).min(quod_term::MAX_WIDTH) - narrow;
            let numbers = store
                .data
                .iter_mut()
                .filter_map(|value| value.number.as_mut())
                .filter(|_| extra > 0);
            numbers.for_each(|(_, number)| {
                *number = terms.apply(BitsOp::SignExtend(extra), &[*number])
            });
            width = Some(narrow + extra);
        }
        let (mut algebra, (mut delays, mut inputs)) =
            (Algebra { terms, width, overflows: Vec::new() }, Default::default());
        let step = chart.step(&mut algebra, &self.shapes, store, &mut delays, &mut inputs);
        let (value, fails) =
            Step { is_stable: self.situation.is_stable, ..step }.compute(expression)?;
        let is_truthy = algebra.is_truthy(&value);
        Ok(algebra.without(is_truthy, fails))
    }
}

/// The bits that suffice for `expression` and its parts, if its leaves have `width`.
fn bits_for(expression: &Expression, width: u32) -> u32 {
    let Expression::Apply(operator, operands, _) = expression else { return width };
    let widths = operands.iter().map(|operand| bits_for(operand, width));
    match operator {
        Operator::Multiply => widths.sum(),
        Operator::Add
        | Operator::Subtract
        | Operator::Negate
        | Operator::Absolute
        | Operator::FloorDivide => widths.max().unwrap_or(width) + 1,
        _ => widths.max().unwrap_or(width),
    }
}
