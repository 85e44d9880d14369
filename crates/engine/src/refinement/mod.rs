//! Refinement checking (Roscoe, 1994): a search of the pairs of a state of the implementation and a
//! node of the normalised specification. A process is deterministic if, against its own normal form,
//! each state accepts all that its node can do.

mod normal;

use normal::{Normal, Source, Symbol, Symbols, TAU, TICK, acceptance, is_stable, is_subset};
use quod_base::Stopped;
use quod_model::store::Store;
use quod_model::{Breach, Context, Demand, Engine, Exhausted, Flaw, Happening, Move, Observation};
use quod_model::{Outcome, Path, Refinement, StateSpace, StepKind, Successors};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The least time that is spent on finding a shorter run.
const SHORTENING_TIME: Duration = Duration::from_millis(20);
const NONE: u32 = u32::MAX;

/// Finds a breach with the fewest visible events, by following internal steps depth first, which
/// also shows their cycles. Then it looks briefly for one with fewer steps in all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Refine;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    New,
    /// On the path of internal steps that is being followed.
    Open,
    Done,
}

/// A fault of a pair. One that lies in a step has its event and the pair, if any, that it leads to.
struct Fault {
    pair: u32,
    flaw: Flaw,
    step: Option<(Symbol, u32)>,
}

struct Product<'a> {
    model: &'a Refinement,
    implementation: Box<dyn StateSpace>,
    specification: Option<Box<dyn StateSpace>>,
    symbols: Symbols,
    normal: Option<Normal>,
    /// Each is a state with its node as one more word.
    pairs: Store,
    /// For each pair, the one before it and the event between them.
    origins: Vec<(u32, Symbol)>,
    /// The pair at hand, with its steps, their events, and the set of those.
    state: Vec<u32>,
    node: u32,
    steps: Successors,
    events: Vec<Symbol>,
    offers: Vec<Symbol>,
}

impl Engine<Refinement> for Refine {
    fn run(
        &mut self,
        model: &Refinement,
        context: &mut Context,
    ) -> Result<Outcome<Refinement>, Stopped> {
        let mut product = Product::new(model, context)?;
        let started = Instant::now();
        let Some(fault) = product.search(true, context)? else {
            let methods = vec!["exhaustive search".into(), "compression".into()];
            return Ok(Outcome::Holds(Exhausted {
                states: product.pairs.len().to_string(),
                methods,
            }));
        };
        let mut breach = product.breach(fault)?;
        if breach.steps.len() > 1 && !matches!(breach.flaw, Flaw::Divergence(_)) {
            let budget = context.budget.part(2, SHORTENING_TIME.max(started.elapsed() / 4));
            let shorter = context.on_budget(budget, |context| product.search(false, context));
            if let Ok(Some(fault)) = shorter {
                breach = product.breach(fault)?;
            }
        }
        Ok(Outcome::Violated(breach))
    }
}

impl<'a> Product<'a> {
    fn new(model: &'a Refinement, context: &Context) -> Result<Self, Stopped> {
        let specification =
            model.specification.as_ref().map(|make| make(&context.budget)).transpose()?;
        let (implementation, symbols) = ((model.implementation)(&context.budget)?, Symbols::new());
        let (normal, pairs, origins, state, node, steps, events, offers) = Default::default();
        let mut product = Self {
            model,
            implementation,
            specification,
            symbols,
            normal,
            pairs,
            origins,
            state,
            node,
            steps,
            events,
            offers,
        };
        if let Demand::Refines(_) | Demand::Deterministic = model.demand {
            product.normal = Some(Normal::new(&mut product.source().0, context.budget.clone())?);
        }
        Ok(product)
    }

    fn source(&mut self) -> (Source<'_>, Option<&mut Normal>, &[Symbol]) {
        let side = usize::from(self.specification.is_some());
        let space = self.specification.as_mut().unwrap_or(&mut self.implementation);
        (
            Source { space: &mut **space, symbols: &mut self.symbols, side },
            self.normal.as_mut(),
            &self.offers,
        )
    }

    /// Makes `pair` the one at hand, and says whether anything can go wrong from there on.
    fn visit(&mut self, pair: u32) -> Result<bool, Stopped> {
        self.pairs.read(pair, &mut self.state);
        self.node = self.state.pop().expect("a pair has a node");
        self.steps.clear();
        self.events.clear();
        let diverges =
            self.normal.as_ref().is_some_and(|normal| normal.nodes[self.node as usize].diverges);
        if diverges && self.model.sees_divergence && self.specification.is_some() {
            return Ok(false);
        }
        self.implementation.successors(&self.state, &mut self.steps)?;
        self.events.extend(
            self.steps
                .moves()
                .iter()
                .map(|&step| self.symbols.of(0, &mut *self.implementation, step)),
        );
        if !matches!(
            self.model.demand,
            Demand::Refines(Observation::Traces) | Demand::Nothing | Demand::DeadlockFree
        ) {
            self.offers.clone_from(&self.events);
            self.offers.sort_unstable();
            self.offers.dedup();
        }
        Ok(true)
    }

    /// What is wrong with the state at hand, apart from its steps.
    fn flaw(&self) -> Option<Flaw> {
        let observation = match self.model.demand {
            Demand::DeadlockFree => return self.events.is_empty().then_some(Flaw::Deadlock),
            Demand::Nothing | Demand::Refines(Observation::Traces) => return None,
            Demand::Deterministic => None,
            Demand::Refines(observation) => Some(observation),
        };
        let (normal, accepted) = (self.normal.as_ref()?, acceptance(&self.offers)?);
        let name = |event: &Symbol| self.symbols.names[*event as usize].clone();
        if observation.is_none() {
            let events = &normal.nodes[self.node as usize].events;
            return events
                .iter()
                .find(|event| accepted.binary_search(event).is_err())
                .map(name)
                .map(Flaw::Nondeterminism);
        }
        let least = || {
            normal
                .offers(self.node)
                .filter(|offers| acceptance(offers).is_some_and(|own| is_subset(own, accepted)))
        };
        if least().next().is_none() {
            return Some(Flaw::Refusal);
        }
        let is_revived = |event: &&Symbol| {
            least().any(|offers| is_stable(offers) && offers.binary_search(event).is_ok())
        };
        let revives = observation == Some(Observation::Revivals) && is_stable(&self.offers);
        accepted
            .iter()
            .take_while(|_| revives)
            .find(|event| !is_revived(event))
            .map(name)
            .map(Flaw::Revival)
    }

    /// The node after `event`, if the specification allows that.
    fn follow(&mut self, event: Symbol) -> Result<Option<u32>, Stopped> {
        let (node, is_tested) =
            (self.node, self.model.demand == Demand::Refines(Observation::RefusalTests));
        match self.source() {
            (mut source, Some(normal), offers) if event != TAU => normal.after(
                node,
                event,
                Some(offers).filter(|offers| is_tested && is_stable(offers)),
                &mut source,
            ),
            _ => Ok(Some(node)),
        }
    }

    fn search(&mut self, dives: bool, context: &mut Context) -> Result<Option<Fault>, Stopped> {
        (self.pairs, self.origins) = Default::default();
        self.steps.clear();
        self.implementation.initial(&mut self.steps)?;
        let mut queue: VecDeque<u32> = self
            .steps
            .iter()
            .map(|(_, state)| self.pairs.number(&[state, &[0]].concat()))
            .collect();
        self.origins.resize(self.pairs.len(), (NONE, TAU));
        let (mut marks, mut words, mut visits) =
            (vec![Mark::New; self.pairs.len()], Vec::new(), 0usize);
        // Pairs to visit with the one that leads there, and pairs to leave.
        let mut dive: Vec<(u32, Option<u32>)> = Vec::new();
        while let Some((pair, from)) =
            dive.pop().or_else(|| queue.pop_front().map(|pair| (pair, Some(NONE))))
        {
            match (from, marks[pair as usize]) {
                (None, _) => marks[pair as usize] = Mark::Done,
                (Some(from), Mark::Open) if self.model.sees_divergence => {
                    return Ok(Some(Fault {
                        pair: from,
                        flaw: Flaw::Divergence(0),
                        step: Some((TAU, pair)),
                    }));
                }
                _ => {}
            }
            let Some(from) = from.filter(|_| marks[pair as usize] == Mark::New) else { continue };
            if from != NONE {
                self.origins[pair as usize] = (from, TAU);
            }
            marks[pair as usize] = Mark::Open;
            dive.push((pair, None));
            visits += 1;
            if visits.is_multiple_of(256) {
                context.budget.poll()?;
                context.progress(format_args!("{} states", self.pairs.len()));
            }
            if !self.visit(pair)? {
                continue;
            }
            for position in 0..self.events.len() {
                let event = self.events[position];
                let Some(node) = self.follow(event)? else {
                    return Ok(Some(Fault { pair, flaw: Flaw::Event, step: Some((event, NONE)) }));
                };
                if event == TICK {
                    continue;
                }
                words.clear();
                words.extend_from_slice(self.steps.state(position));
                words.push(node);
                let next = self.pairs.number(&words);
                let is_new = next as usize == marks.len();
                if is_new {
                    marks.push(Mark::New);
                    self.origins.push((pair, event));
                }
                if event == TAU && dives {
                    dive.extend((marks[next as usize] != Mark::Done).then_some((next, Some(pair))));
                } else if is_new {
                    queue.push_back(next);
                }
            }
            if let Some(flaw) = self.flaw() {
                return Ok(Some(Fault { pair, flaw, step: None }));
            } else if self.pairs.len() > NONE as usize / 2 {
                return Err(Stopped::Memory);
            }
        }
        Ok(None)
    }

    fn breach(&mut self, Fault { pair: last, mut flaw, step }: Fault) -> Result<Breach, Stopped> {
        let (mut links, mut pair) =
            (Vec::from_iter(step.map(|(event, next)| (last, event, next))), last);
        while let (before, event) = self.origins[pair as usize]
            && before != NONE
        {
            links.push((before, event, pair));
            pair = before;
        }
        links.reverse();
        if let (Flaw::Divergence(start), Some((_, again))) = (&mut flaw, step) {
            *start = links.iter().position(|&(from, ..)| from == again).expect("it is on the path");
        }
        let (mut path, mut steps, mut target) = (Path::default(), Vec::new(), Vec::new());
        self.visit(pair)?;
        path.states.push(self.state.clone());
        path.moves.push(Move::new(StepKind::Internal, 0));
        for (from, event, next) in links {
            self.visit(from)?;
            if next != NONE {
                self.pairs.read(next, &mut target);
                target.pop();
            }
            let fits = |&position: &usize| {
                self.events[position] == event
                    && (next == NONE || self.steps.state(position) == target)
            };
            let position =
                (0..self.events.len()).find(fits).expect("the step has been taken before");
            let (moves, step) = (self.steps.moves(), self.steps.moves()[position]);
            let alike = |other: &&Move| {
                (other.kind, other.label, other.actors) == (step.kind, step.label, step.actors)
            };
            let (event, hint) = (
                self.implementation.event(step.label).to_string(),
                moves[..position].iter().filter(alike).count(),
            );
            steps.push(Happening { kind: step.kind, event, actors: step.actors, hint });
            path.moves.push(step);
            path.states.push(self.steps.state(position).to_vec());
        }
        self.visit(last)?;
        let mut expected: Vec<&[Symbol]> = Vec::new();
        match (&self.normal, &flaw) {
            (Some(normal), Flaw::Event) => expected.push(&normal.nodes[self.node as usize].events),
            (Some(normal), Flaw::Refusal) => {
                let mut all: Vec<&[Symbol]> =
                    normal.offers(self.node).filter_map(acceptance).collect();
                all.sort_by_key(|set| set.len());
                for set in all {
                    if !expected.iter().any(|least| is_subset(least, set)) {
                        expected.push(set);
                    }
                }
            }
            _ => {}
        }
        let expected = expected.into_iter().map(|set| self.symbols.spell(set)).collect();
        let accepted = self.symbols.spell(acceptance(&self.offers).unwrap_or_default());
        Ok(Breach { steps, flaw, accepted, expected, shares: self.implementation.shares(&path) })
    }
}
