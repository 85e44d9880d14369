//! A net's transitions as a relation on vectors.
//!
//! A value of a level stands for a marking of the level's places. A transition is a list of rules,
//! one for each level that it touches. Lists that start alike or end alike share their steps.

use super::layout::Layout;
use crate::indexed::{Indexed, overflow};
use quod_base::{OrderedMap, OrderedSet, Stopped};
use quod_dd::mdd::{Edge, Forest, Relation, Step, deep};
use quod_model::net::{Tokens, Transition};

/// For each level from 1 up, the markings of its places that have been met.
pub type Domains = Vec<OrderedSet<Box<[Tokens]>>>;

const UNKNOWN: u32 = u32::MAX;
const DISABLED: u32 = u32::MAX - 1;

/// The choices at one level.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Choice {
    level: u32,
    /// Rules, each with what follows it.
    arms: Vec<(usize, Step)>,
    /// The choices that leave this level alone.
    below: Option<Step>,
}

/// What a transition does at each level, highest first.
type Path = Vec<(u32, usize)>;

pub struct Events {
    pub domains: Domains,
    is_backward: bool,
    /// Transitions over the places of one level.
    rules: OrderedSet<(u32, Transition)>,
    /// For each rule and value, the next value.
    results: Vec<Vec<u32>>,
    choices: Vec<Choice>,
    numbers: OrderedMap<Choice, Step>,
    events: Vec<Vec<Step>>,
    /// One firing of any transition; `None` if there is none.
    pub any: Option<Step>,
}

impl Events {
    /// Backward events lead only to values that `domains` has.
    pub fn new(net: &Indexed, layout: &Layout, domains: Domains, is_backward: bool) -> Self {
        let mut this = Self {
            is_backward,
            rules: OrderedSet::default(),
            results: Vec::new(),
            choices: vec![Choice::default()],
            numbers: OrderedMap::default(),
            events: vec![Vec::new(); domains.len() + 1],
            domains,
            any: None,
        };
        let positions = layout.positions();
        let paths: Vec<Path> =
            net.net.transitions.iter().map(|one| this.path(one, &positions)).collect();
        this.results = vec![Vec::new(); this.rules.len()];
        this.any = this.choice(paths.iter().map(Vec::as_slice).collect());
        let moving = paths.iter().zip(&net.effects).filter(|(_, effect)| !effect.is_empty());
        let mut moving: Vec<&[(u32, usize)]> = moving.map(|(path, _)| &path[..]).collect();
        moving.sort_unstable();
        for same in moving.chunk_by(|one, other| one[0].0 == other[0].0) {
            let event = this.choice(same.to_vec());
            this.events[same[0][0].0 as usize].extend(event);
        }
        this
    }

    fn path(&mut self, transition: &Transition, positions: &[(u32, usize)]) -> Path {
        let mut local: OrderedMap<u32, Transition> = OrderedMap::default();
        for (kind, arcs) in
            [&transition.takes, &transition.gives, &transition.inhibitors].into_iter().enumerate()
        {
            for &(place, tokens) in arcs {
                let (level, slot) = positions[place];
                let Transition { takes, gives, inhibitors } = local.entry(level).or_default();
                [takes, gives, inhibitors][kind].push((slot, tokens));
            }
        }
        if local.is_empty() {
            local.insert(1, Transition::default());
        }
        let mut path: Path =
            local.into_iter().map(|rule| (rule.0, self.rules.insert_full(rule).0)).collect();
        path.sort_unstable_by(|one, other| other.cmp(one));
        path
    }

    /// The step that follows one of `paths`, none of which is empty.
    fn choice(&mut self, mut paths: Vec<&[(u32, usize)]>) -> Option<Step> {
        paths.sort_unstable();
        let mut below = None;
        for same_level in paths.chunk_by(|one, other| one[0].0 == other[0].0) {
            let mut arms = Vec::new();
            for same_rule in same_level.chunk_by(|one, other| one[0] == other[0]) {
                let rule = same_rule[0][0].1;
                arms.extend((same_rule[0].len() == 1).then_some((rule, Step::KEEP)));
                let rests = same_rule.iter().map(|path| &path[1..]).filter(|rest| !rest.is_empty());
                arms.extend(deep(|| self.choice(rests.collect())).map(|next| (rule, next)));
            }
            let choice = Choice { level: same_level[0][0].0, arms, below };
            below = Some(*self.numbers.entry(choice).or_insert_with_key(|choice| {
                self.choices.push(choice.clone());
                Step(self.choices.len() as u32 - 1)
            }));
        }
        below
    }

    #[cold]
    fn learn(&mut self, rule: usize, value: u32) -> Result<u32, Stopped> {
        let (level, transition) = &self.rules[rule];
        let domain = &mut self.domains[*level as usize - 1];
        let mut local = domain[value as usize].clone();
        let next = if self.is_backward {
            transition.gives.iter().for_each(|&(slot, tokens)| local[slot] -= tokens);
            for &(slot, tokens) in &transition.takes {
                local[slot] = local[slot].saturating_add(tokens);
            }
            domain.get_index_of(&local).filter(|_| transition.is_enabled(&local))
        } else if transition.is_enabled(&local) {
            transition.fire(&mut local, 1).ok_or_else(overflow)?;
            Some(domain.insert_full(local).0)
        } else {
            None
        };
        let results = &mut self.results[rule];
        results.resize(results.len().max(value as usize + 1), UNKNOWN);
        results[value as usize] = next.map_or(DISABLED, |next| next as u32);
        Ok(results[value as usize])
    }
}

impl Relation for Events {
    #[inline]
    fn events(&self, level: u32) -> &[Step] {
        &self.events[level as usize]
    }

    #[inline]
    fn level(&self, step: Step) -> u32 {
        self.choices[step.0 as usize].level
    }

    #[inline]
    fn successors(
        &mut self,
        step: Step,
        edge: Edge,
        _: &Forest,
        out: &mut Vec<(u32, Step)>,
    ) -> Result<(), Stopped> {
        for arm in 0..self.choices[step.0 as usize].arms.len() {
            let (rule, next) = self.choices[step.0 as usize].arms[arm];
            let value = match self.results[rule].get(edge.value as usize) {
                None | Some(&UNKNOWN) => self.learn(rule, edge.value)?,
                Some(&known) => known,
            };
            if value != DISABLED {
                out.push((value, next));
            }
        }
        out.extend(self.choices[step.0 as usize].below.map(|below| (edge.value, below)));
        Ok(())
    }
}
