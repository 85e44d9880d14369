//! Walks: runs that are chosen at random or by a guide, and watched for many goals at once. They
//! store no markings, and each draws its own habits, so that together they stray far.

mod plan;
mod walker;

use crate::Value;
use crate::agenda::Item;
use crate::indexed::Indexed;
use crate::monitor::Monitor;
use crate::reduce::Reduced;
use crate::runs::pumps;
use crate::turn::{Job, Turn};
use fastrand::Rng;
use plan::Planner;
use quod_base::{Budget, Stopped};
use quod_model::net::{Arcs, Condition, Firing, Sum, Tokens};
use std::sync::Arc;
use walker::Walker;

/// Walks have up to 2^this firings.
const LONGEST: u32 = 22;
/// How many enabled transitions are compared in one step.
const SAMPLE: usize = 12;
/// A transition that nothing stops is fired up to 2^this times in a row.
const LONGEST_BURST: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Guide {
    /// Any transition.
    Chance,
    /// Transitions in an order that is drawn for the walk.
    Favourites,
    /// One of those that became enabled last.
    Newest,
    /// The one that leads nearest to the goal.
    Distance,
    Plan,
}

const GUIDES: [Guide; 5] =
    [Guide::Chance, Guide::Plan, Guide::Favourites, Guide::Distance, Guide::Newest];

/// The habits of one walk.
#[derive(Clone, Copy)]
struct Style {
    guide: Guide,
    length: usize,
    goal: usize,
    /// How often, out of 256, the guide is ignored, and a transition is fired many times.
    straying: u8,
    bursting: u8,
    salt: u64,
}

/// Walks on one net.
pub struct Walks {
    walker: Walker,
    planner: Planner,
    plan: Vec<Firing>,
    random: Rng,
    /// The walk that is under way.
    style: Option<Style>,
    /// The work that each guide, and each class of length, has had. The next walk evens them out.
    spent: [[u64; LONGEST as usize / 2]; GUIDES.len()],
    work: u64,
    class: (usize, usize),
}

impl Walks {
    pub fn new<'a>(
        net: &Indexed,
        goals: impl IntoIterator<Item = &'a Condition>,
        seed: u64,
    ) -> Self {
        Self {
            walker: Walker::new(net, Monitor::new(net, goals)),
            planner: Planner::default(),
            plan: Vec::new(),
            random: Rng::with_seed(seed),
            style: None,
            spent: Default::default(),
            work: 0,
            class: (0, 0),
        }
    }

    pub fn firings(&self) -> &[Firing] {
        &self.walker.firings
    }

    /// The work of one firing, in the unit of one place or transition looked at.
    fn step_cost(&self, guide: Guide, net: &Indexed) -> u64 {
        let parts = self.walker.monitor.shapes.len();
        (match guide {
            Guide::Chance | Guide::Newest => 16,
            Guide::Favourites => 32,
            Guide::Distance => 16 + SAMPLE * parts / 2,
            Guide::Plan => 16 + net.size() + parts,
        }) as u64
    }

    fn begin(&mut self, net: &Indexed, goals: &[usize]) -> Style {
        self.spent[self.class.0][self.class.1] += std::mem::take(&mut self.work);
        let length = |class: usize| 16_usize << (2 * class);
        let classes = (0..GUIDES.len())
            .flat_map(|guide| (0..LONGEST as usize / 2 - 1).map(move |class| (guide, class)));
        let after = |&(guide, class): &(usize, usize)| {
            let share = if GUIDES[guide] == Guide::Plan { 3 } else { 1 };
            (self.spent[guide][class] + length(class) as u64 * self.step_cost(GUIDES[guide], net))
                / share
        };
        self.class = classes.min_by_key(after).expect("there are classes");
        self.work = (net.size() + self.walker.monitor.shapes.len()) as u64;
        self.walker.restart();
        self.plan.clear();
        let (guide, random) = (GUIDES[self.class.0], &mut self.random);
        if guide == Guide::Plan {
            self.planner.shuffle(net, &self.walker, random);
        }
        Style {
            guide,
            length: length(self.class.1),
            goal: self.walker.monitor.goals[goals[random.usize(..goals.len())]],
            straying: [0, 2, 8, 32, 96][random.usize(..5)],
            bursting: [0, 0, 32, 224][random.usize(..4)],
            salt: random.u64(..) | 1,
        }
    }

    /// Walks on until one of `goals`, the positions of those that are not retired, is met.
    pub fn advance(
        &mut self,
        net: &Indexed,
        goals: &[usize],
        budget: &Budget,
    ) -> Result<(), Stopped> {
        let mut since_poll = u64::MAX / 2;
        while !self.walker.monitor.is_met() {
            if since_poll > 1 << 14 {
                since_poll = 0;
                budget.poll()?;
            }
            let before = self.work;
            if self.style.is_some_and(|style| self.step(net, style)) {
                since_poll += self.work - before;
            } else {
                self.style = Some(self.begin(net, goals));
                since_poll += self.work;
            }
        }
        Ok(())
    }

    /// False if the walk is over.
    fn step(&mut self, net: &Indexed, style: Style) -> bool {
        let enabled = &self.walker.at.enabled;
        if enabled.is_empty() || self.walker.firings.len() >= style.length {
            return false;
        }
        let strays = self.random.u8(..) < style.straying;
        let guide = if strays { Guide::Chance } else { style.guide };
        let is_planned = |next: &Firing| self.walker.at.obstacles[next.transition] == 0;
        let has_plan = guide == Guide::Plan && self.plan.last().is_some_and(is_planned);
        self.work += self.step_cost(if has_plan { Guide::Chance } else { guide }, net);
        let first = self.random.usize(..enabled.len());
        let mut sample = enabled[first..].iter().chain(&enabled[..first]).copied();
        let mut wanted = None;
        let transition = match guide {
            Guide::Chance => sample.next(),
            Guide::Newest => enabled.iter().rev().nth(usize::from(first == 1)).copied(),
            Guide::Favourites => {
                let rank = |one: usize| {
                    (one as u64 ^ style.salt >> 32)
                        .wrapping_mul(style.salt)
                        .rotate_left(32)
                        .wrapping_mul(style.salt)
                };
                sample.take(4 * SAMPLE).max_by_key(|&one| rank(one))
            }
            Guide::Distance => {
                let (monitor, random) = (&mut self.walker.monitor, &mut self.random);
                let now = monitor.distance(style.goal);
                sample.take(SAMPLE).min_by_key(|&one| {
                    if monitor.changes[one].is_empty() {
                        return (now, random.u8(..));
                    }
                    monitor.fire(one, 1);
                    let distance = monitor.distance(style.goal);
                    monitor.fire(one, -1);
                    (distance, random.u8(..))
                })
            }
            Guide::Plan if self.walker.monitor.holds(style.goal) => None,
            Guide::Plan => {
                if !has_plan {
                    self.plan.clear();
                    self.planner.plan(
                        net,
                        &self.walker,
                        style.goal,
                        &mut self.random,
                        &mut self.plan,
                    );
                }
                wanted = self.plan.pop();
                wanted.map(|next| next.transition)
            }
        };
        let Some(transition) = transition else { return false };
        let times = match self.random.u8(..) < style.bursting {
            true => self.burst(net, transition, wanted.map(|next| next.times)),
            false => 1,
        };
        self.walker.fire(net, Firing { transition, times })
    }

    fn burst(&mut self, net: &Indexed, transition: usize, wanted: Option<Tokens>) -> Tokens {
        let endless =
            wanted.unwrap_or(1 << (self.random.u32(..LONGEST_BURST) >> self.random.u32(..4)));
        let most = self.walker.most_times(net, transition).unwrap_or(endless);
        let most = most.min(wanted.unwrap_or(most));
        if self.random.u8(..4) == 0 { self.random.i64(1..=most) } else { most }
    }

    /// Tries to fire each transition as often as `counts` says. Whether a goal was met.
    pub fn follow(&mut self, net: &Indexed, counts: &[Tokens], steps: usize) -> bool {
        let (mut left, mut wanted) = (counts.to_vec(), Vec::new());
        let (straying, bursting) =
            (self.random.u8(..3) == 0, [0, 128, 255][self.random.usize(..3)]);
        self.style = None;
        self.walker.restart();
        while !self.walker.monitor.is_met() {
            let enabled = &self.walker.at.enabled;
            wanted.clear();
            wanted.extend(enabled.iter().copied().filter(|&one| left[one] > 0));
            let choices = if wanted.is_empty() && straying { enabled } else { &wanted };
            if choices.is_empty() || self.walker.firings.len() >= steps {
                return false;
            }
            let transition = choices[self.random.usize(..choices.len())];
            let times = match self.random.u8(..) < bursting {
                true => self.burst(net, transition, Some(left[transition].max(1))),
                false => 1,
            };
            left[transition] -= times;
            if !self.walker.fire(net, Firing { transition, times }) {
                return false;
            }
        }
        true
    }
}

/// Walks for one goal on its own net, or for all on their common net.
pub struct Walking {
    own: Option<Arc<Item>>,
    current: Option<(Arc<Reduced>, Walks)>,
    /// The monitor's goals; `None` for those that are retired.
    items: Vec<Option<Arc<Item>>>,
}

impl Walking {
    pub fn new(own: Option<Arc<Item>>) -> Self {
        Self { own, current: None, items: Vec::new() }
    }
}

impl Job for Walking {
    fn run(&mut self, turn: &Turn<'_>) -> Result<(), Stopped> {
        let mut wanted = turn.items(&self.own);
        wanted.retain(|item| item.is_goal());
        let newest = self.items.iter().flatten().map(|item| item.number).max();
        if wanted.iter().any(|item| Some(item.number) > newest) {
            let net = turn.net(&self.own);
            let goals: Vec<Condition> = wanted.iter().map(|item| item.goal(&net)).collect();
            let walks = Walks::new(&net.indexed, &goals, turn.stage.seed + wanted[0].number as u64);
            (self.current, self.items) =
                (Some((net, walks)), wanted.into_iter().map(Some).collect());
        }
        let Some((net, walks)) = &mut self.current else { return Ok(()) };
        loop {
            let mut open = Vec::new();
            for (position, slot) in self.items.iter_mut().enumerate() {
                let monitor = &mut walks.walker.monitor;
                let is_met = monitor.holds(monitor.goals[position]);
                if let Some(item) = slot.take_if(|item| is_met || !item.is_open()) {
                    monitor.retire(position);
                    if is_met {
                        turn.reached(&item, net, walks.firings());
                    }
                }
                open.extend(slot.as_ref().map(|_| position));
            }
            if open.is_empty() {
                return Ok(());
            }
            walks.advance(&net.indexed, &open, &turn.budget)?;
        }
    }
}

/// A few walks that may show that the markings cannot be counted.
pub struct Pumping(pub Arc<Item>);

impl Job for Pumping {
    fn run(&mut self, turn: &Turn<'_>) -> Result<(), Stopped> {
        let net = turn.own_net(&self.0);
        let (mut walks, places) =
            (Walks::new(&net.indexed, [], turn.stage.seed), 0..net.widths.len());
        let (all, counts) = (
            Sum(places.map(|place| (place, 1)).collect()),
            vec![1 << 10; net.indexed.effects.len()],
        );
        let can_grow =
            |effect: &Arcs| effect.iter().map(|change| i128::from(change.1)).sum::<i128>() > 0;
        for _ in (0..8).filter(|_| net.indexed.effects.iter().any(can_grow)) {
            walks.follow(&net.indexed, &counts, 256);
            if pumps(&net.indexed, walks.firings(), &all) {
                turn.computed(
                    &self.0,
                    &net,
                    Value::Unknown("there are infinitely many markings".into()),
                    &[],
                );
                break;
            }
        }
        Ok(())
    }
}
