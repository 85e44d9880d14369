//! Saturation: all reachable markings as a decision diagram, and every question answered from it.

mod events;
mod layout;
mod space;
mod tune;

pub use layout::Layout;

use crate::agenda::{Item, Kind};
use crate::branching::explain;
use crate::indexed::Indexed;
use crate::reduce::Reduced;
use crate::turn::{Job, Turn};
use crate::{Method, Value};
use quod_base::{Budget, Map, Stopped};
use quod_dd::mdd::Vectors;
use quod_model::net::{Condition, Tokens};
use quod_model::{Ctl, CtlNode};
use space::Space;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

const ORDERING_TIME: Duration = Duration::from_millis(400);
const TUNING_TIME: Duration = Duration::from_millis(500);
const FIRST_PATIENCE: Duration = Duration::from_millis(10);
const TRUSTED: &[&str] = &["saturation"];

/// A formula, and for each of its nodes the markings that are known to satisfy it.
struct Labelling {
    formula: Ctl<Condition>,
    sets: Vec<Option<Vectors>>,
    /// How far the fixed point of each `EG` has come.
    narrowed: Map<usize, Vectors>,
}

impl Labelling {
    /// Whether the initial marking satisfies `node`, without more sets than that takes.
    fn holds(
        &mut self,
        node: usize,
        space: &mut Space,
        net: &Indexed,
        budget: &Budget,
    ) -> Result<bool, Stopped> {
        Ok(match self.formula.nodes[node].clone() {
            CtlNode::Not(operand) => !self.holds(operand, space, net, budget)?,
            CtlNode::And(left, right) => {
                self.holds(left, space, net, budget)? && self.holds(right, space, net, budget)?
            }
            CtlNode::ExistsUntil(left, right)
                if self.set(left, space, net, budget)? == space.reached =>
            {
                self.set(right, space, net, budget)? != Vectors::EMPTY
            }
            _ => {
                let set = self.set(node, space, net, budget)?;
                space.contains(set, &net.net.initial)
            }
        })
    }

    fn set(
        &mut self,
        node: usize,
        space: &mut Space,
        net: &Indexed,
        budget: &Budget,
    ) -> Result<Vectors, Stopped> {
        if let Some(known) = self.sets[node] {
            return Ok(known);
        }
        let set = match self.formula.nodes[node].clone() {
            CtlNode::Atom(ref condition) => space.satisfying(condition, budget)?,
            CtlNode::Not(operand) => {
                let operand = self.set(operand, space, net, budget)?;
                space.forest.difference(space.reached, operand)
            }
            CtlNode::And(needed, _) | CtlNode::ExistsUntil(_, needed)
                if self.set(needed, space, net, budget)? == Vectors::EMPTY =>
            {
                Vectors::EMPTY
            }
            CtlNode::And(left, right) => {
                let [left, right] =
                    [self.set(left, space, net, budget)?, self.set(right, space, net, budget)?];
                space.forest.intersection(left, right)
            }
            CtlNode::ExistsNext(operand) => {
                let operand = self.set(operand, space, net, budget)?;
                space.before(net, operand, space.reached, budget)?
            }
            CtlNode::ExistsUntil(left, right) => {
                let [left, right] =
                    [self.set(left, space, net, budget)?, self.set(right, space, net, budget)?];
                space.leading_to(net, right, left, budget)?
            }
            CtlNode::ExistsAlways(operand) => {
                let (operand, dead) =
                    (self.set(operand, space, net, budget)?, space.dead(net, budget)?);
                let (ends, set) = (
                    space.forest.intersection(operand, dead),
                    self.narrowed.entry(node).or_insert(operand),
                );
                loop {
                    budget.poll()?;
                    let going_on = space.before(net, *set, *set, budget)?;
                    let next = space.forest.union(going_on, ends);
                    if std::mem::replace(set, next) == next {
                        break next;
                    }
                }
            }
        };
        self.sets[node] = Some(set);
        Ok(set)
    }
}

/// Saturation with one layout: for one item on its own net, or for all on their common net.
pub struct Saturating {
    own: Option<Arc<Item>>,
    current: Option<(Arc<Reduced>, Space)>,
    labellings: Map<usize, Labelling>,
    patience: Map<usize, Duration>,
}

impl Saturating {
    pub fn new(own: Option<Arc<Item>>) -> Self {
        Self { own, current: None, labellings: Map::default(), patience: Map::default() }
    }

    fn answer(&mut self, item: &Item, turn: &Turn<'_>, budget: &Budget) -> Result<(), Stopped> {
        let (net, space) = self.current.as_mut().expect("an explored space");
        match &item.kind {
            Kind::Count => turn.computed(
                item,
                net,
                Value::Number(space.count(&net.widths, &turn.whole)?.to_string()),
                TRUSTED,
            ),
            Kind::Goal(_) | Kind::Lemma(_) | Kind::Deadlock => {
                let set = match item.kind {
                    Kind::Deadlock => space.dead(&net.indexed, budget)?,
                    _ => space.satisfying(&item.goal(net), budget)?,
                };
                match set {
                    Vectors::EMPTY => turn.unreachable(item, net, TRUSTED),
                    _ if item.is_lemma() => turn.reached(item, net, &[]),
                    _ => turn.reached(item, net, &space.path(&net.indexed, set, budget)?),
                }
            }
            Kind::Branching(formula) => {
                let labelling = self.labellings.entry(item.number).or_insert_with(|| Labelling {
                    formula: crate::branching::translate(formula, net),
                    sets: vec![None; formula.nodes.len()],
                    narrowed: Map::default(),
                });
                let truth = labelling.holds(formula.root(), space, &net.indexed, budget)?;
                let known = |node: usize, marking: &[Tokens]| {
                    Some(space.contains(labelling.sets[node]?, marking))
                };
                turn.decided(
                    item,
                    net,
                    truth,
                    explain(&labelling.formula, truth, &net.indexed, known),
                    TRUSTED,
                );
            }
            Kind::Linear(_) => unreachable!("left out of the items"),
        }
        Ok(())
    }
}

impl Job for Saturating {
    fn run(&mut self, turn: &Turn<'_>) -> Result<(), Stopped> {
        let mut items = turn.items(&self.own);
        items.retain(|item| !matches!(item.kind, Kind::Linear(_)));
        if items.is_empty() {
            return Ok(());
        } else if self.current.is_none() {
            let net = turn.net(&self.own);
            if self.own.as_ref().is_some_and(|item| turn.is_covered_by_common_net(item, &net)) {
                return Ok(());
            }
            let layouts = net
                .layouts
                .get_or_init(|| layout::layouts(&net.indexed, &turn.whole.within(ORDERING_TIME)));
            let layout = match turn.stage.method {
                Method::TunedSaturation => net
                    .tuned
                    .get_or_init(|| {
                        tune::tuned(&net.indexed, layouts, &turn.whole.within(TUNING_TIME))
                    })
                    .as_ref(),
                _ => layouts.get(turn.stage.seed as usize),
            };
            let Some(layout) = layout else { return Ok(()) };
            self.current = Some((net.clone(), Space::new(&net.indexed, layout.clone())));
        }
        let (net, space) = self.current.as_mut().expect("just made");
        // Tuning starts from the best of the layouts, so it leaves no hope for them.
        let is_outdone =
            turn.stage.method == Method::Saturation && matches!(net.tuned.get(), Some(Some(_)));
        let is_saturated =
            self.own.as_ref().map_or(&turn.nets.is_saturated, |own| &own.is_saturated);
        if space.reached == Vectors::EMPTY && (is_outdone || is_saturated.load(Relaxed)) {
            self.current = None;
            return Ok(());
        }
        space.explore(&turn.budget)?;
        is_saturated.store(true, Relaxed);
        // With the whole space at hand, a lemma is no help.
        items.retain(|item| !item.is_lemma());
        loop {
            items.retain(|item| item.is_open());
            let patience = |item: &&Arc<Item>| self.patience.get(&item.number).copied();
            let Some(item) = items.iter().min_by_key(patience).cloned() else { return Ok(()) };
            turn.budget.poll()?;
            let patience = self.patience.entry(item.number).or_insert(FIRST_PATIENCE / 2);
            *patience *= 2;
            let budget = turn.whole.within(*patience);
            match self.answer(&item, turn, &budget) {
                Err(Stopped::Timeout) => turn.whole.poll()?,
                Err(stopped) => return Err(stopped),
                Ok(()) => items.retain(|other| other.number != item.number),
            }
        }
    }

    fn bytes(&self) -> usize {
        self.current.as_ref().map_or(0, |(_, space)| 32 * space.forest.size())
    }

    fn is_about_to_answer(&self) -> bool {
        self.current.as_ref().is_some_and(|(_, space)| space.reached != Vectors::EMPTY)
    }
}
