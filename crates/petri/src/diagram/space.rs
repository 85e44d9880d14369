//! The reachable markings of a net as a diagram, and what can be read off it.

use super::events::{Domains, Events};
use super::layout::Layout;
use crate::indexed::Indexed;
use dashu_int::UBig;
use quod_base::{Budget, Map, OrderedSet, Stopped};
use quod_dd::mdd::{Forest, Mode, Saturation, Step, Vectors};
use quod_model::net::{Arcs, Condition, Firing, Sum, Tokens};

pub struct Space {
    pub forest: Forest,
    layout: Layout,
    positions: Vec<(u32, usize)>,
    start: Vectors,
    forward: Saturation<Events>,
    /// Empty until [`Self::explore`] has succeeded.
    pub reached: Vectors,
    /// The fewest and the most tokens of each place.
    ranges: Vec<(Tokens, Tokens)>,
    /// One step back, and any number.
    backward: Option<[Saturation<Events>; 2]>,
    satisfying: Map<Condition, Vectors>,
}

impl Space {
    pub fn new(net: &Indexed, layout: Layout) -> Self {
        let first = |places: &Vec<usize>| {
            OrderedSet::from_iter([places.iter().map(|&place| net.net.initial[place]).collect()])
        };
        let events = Events::new(net, &layout, layout.0.iter().map(first).collect(), false);
        let mut forest = Forest::default();
        Self {
            start: forest.singleton(&vec![0; layout.0.len()]),
            forest,
            positions: layout.positions(),
            layout,
            forward: Saturation::new(events, Mode::Closure),
            reached: Vectors::EMPTY,
            ranges: Vec::new(),
            backward: None,
            satisfying: Map::default(),
        }
    }

    fn domains(&self) -> &Domains {
        &self.forward.relation.domains
    }

    /// Finds the reachable markings. It goes on where an earlier call has stopped.
    pub fn explore(&mut self, budget: &Budget) -> Result<(), Stopped> {
        if self.reached == Vectors::EMPTY {
            self.reached =
                self.forward.apply(&mut self.forest, (self.start, Step::KEEP), None, budget)?;
        }
        Ok(())
    }

    /// The number of markings, if the tokens of each place may be spread over its `widths`.
    pub fn count(&self, widths: &[u64], budget: &Budget) -> Result<UBig, Stopped> {
        let mut known: Map<(u32, u32), UBig> = Map::default();
        let weight = |level: u32, value: u32| {
            let places = &self.layout.0[level as usize - 1];
            places.iter().any(|&place| widths[place] > 1).then_some(())?;
            let ways = known.entry((level, value)).or_insert_with(|| {
                let local = self.domains()[level as usize - 1][value as usize].iter();
                local
                    .zip(places)
                    .map(|(&tokens, &place)| spreads(tokens as u64, widths[place]))
                    .product()
            });
            Some(ways.clone())
        };
        self.forest.count(self.reached, weight, budget)
    }

    fn find_ranges(&mut self) {
        self.ranges = vec![(Tokens::MAX, 0); self.positions.len()];
        let domains = &self.forward.relation.domains;
        let mut seen: Vec<Vec<bool>> = domains.iter().map(|one| vec![false; one.len()]).collect();
        for node in self.forest.nodes_of(&[self.reached]) {
            let level = self.forest.level(node) as usize - 1;
            for edge in self.forest.edges(node) {
                if !std::mem::replace(&mut seen[level][edge.value as usize], true) {
                    for (&place, &tokens) in
                        self.layout.0[level].iter().zip(&domains[level][edge.value as usize])
                    {
                        let (least, most) = self.ranges[place];
                        self.ranges[place] = (least.min(tokens), most.max(tokens));
                    }
                }
            }
        }
    }

    /// The reachable markings that meet `condition`.
    pub fn satisfying(
        &mut self,
        condition: &Condition,
        budget: &Budget,
    ) -> Result<Vectors, Stopped> {
        if let Some(&known) = self.satisfying.get(condition) {
            return Ok(known);
        } else if self.ranges.is_empty() {
            self.find_ranges();
        }
        let simpler = condition.replaced(&mut |part| {
            let Condition::AtMost(sum, bound) = part else { return None };
            let extreme = |sign: i64| -> i128 {
                let end = |&(place, factor): &(usize, i64)| {
                    let (least, most) = self.ranges[place];
                    i128::from(factor) * i128::from(if factor * sign > 0 { most } else { least })
                };
                sum.0.iter().map(end).sum()
            };
            (extreme(1) <= *bound || extreme(-1) > *bound).then(|| (extreme(1) <= *bound).into())
        });
        let set = self.restrict(self.reached, &simpler, budget)?;
        self.satisfying.insert(condition.clone(), set);
        Ok(set)
    }

    fn restrict(
        &mut self,
        set: Vectors,
        condition: &Condition,
        budget: &Budget,
    ) -> Result<Vectors, Stopped> {
        budget.poll()?;
        match condition {
            _ if set == Vectors::EMPTY => Ok(set),
            Condition::All(parts) => {
                parts.iter().try_fold(set, |set, part| self.restrict(set, part, budget))
            }
            Condition::Any(parts) => {
                let mut all = Vectors::EMPTY;
                for part in parts {
                    if all != set {
                        let own = self.restrict(set, part, budget)?;
                        all = self.forest.union(all, own);
                    }
                }
                Ok(all)
            }
            Condition::AtMost(sum, bound) => {
                let mut local: Vec<Sum> = vec![Sum::default(); self.layout.0.len() + 1];
                for &(place, factor) in &sum.0 {
                    let (level, slot) = self.positions[place];
                    local[level as usize].0.push((slot, factor));
                }
                let lowest = local.iter().position(|one| !one.0.is_empty()).unwrap_or(0) as u32;
                let domains = &self.forward.relation.domains;
                let summand = |level: u32, value: u32| match &local[level as usize] {
                    sum if sum.0.is_empty() => 0,
                    sum => sum.value(&domains[level as usize - 1][value as usize]),
                };
                self.forest.at_most(set, (summand, lowest), *bound, budget)
            }
        }
    }

    fn backward(&mut self, net: &Indexed, mode: Mode) -> (&mut Saturation<Events>, &mut Forest) {
        let (layout, domains) = (&self.layout, &self.forward.relation.domains);
        let new = |mode| Saturation::new(Events::new(net, layout, domains.clone(), true), mode);
        let both = self.backward.get_or_insert_with(|| [Mode::Image, Mode::Closure].map(new));
        (&mut both[usize::from(mode == Mode::Closure)], &mut self.forest)
    }

    /// The markings of `within` from which one firing leads into `set`.
    pub fn before(
        &mut self,
        net: &Indexed,
        set: Vectors,
        within: Vectors,
        budget: &Budget,
    ) -> Result<Vectors, Stopped> {
        let (image, forest) = self.backward(net, Mode::Image);
        let Some(any) = image.relation.any else { return Ok(Vectors::EMPTY) };
        image.apply(forest, (set, any), Some(within), budget)
    }

    /// `set`, and the markings from which a path through `through` leads there.
    pub fn leading_to(
        &mut self,
        net: &Indexed,
        set: Vectors,
        through: Vectors,
        budget: &Budget,
    ) -> Result<Vectors, Stopped> {
        let (closure, forest) = self.backward(net, Mode::Closure);
        let within = forest.union(set, through);
        closure.apply(forest, (set, Step::KEEP), Some(within), budget)
    }

    /// The reachable markings that enable nothing.
    pub fn dead(&mut self, net: &Indexed, budget: &Budget) -> Result<Vectors, Stopped> {
        let alive = self.before(net, self.reached, self.reached, budget)?;
        Ok(self.forest.difference(self.reached, alive))
    }

    pub fn contains(&self, set: Vectors, marking: &[Tokens]) -> bool {
        let value = |(places, domain): (&Vec<usize>, &OrderedSet<Box<[Tokens]>>)| {
            let local: Box<[Tokens]> = places.iter().map(|&place| marking[place]).collect();
            Some(domain.get_index_of(&local)? as u32)
        };
        let vector: Option<Vec<u32>> =
            self.layout.0.iter().zip(self.domains()).map(value).collect();
        vector.is_some_and(|vector| self.forest.contains(set, &vector))
    }

    /// Firings that reach a marking of `set`, which is not empty.
    pub fn path(
        &mut self,
        net: &Indexed,
        set: Vectors,
        budget: &Budget,
    ) -> Result<Vec<Firing>, Stopped> {
        let last = self.forest.member(set);
        // For each firing, the latest first, the levels that it changed and their values after it.
        let (mut changes, mut later) = (Vec::<Vec<(usize, u32)>>::new(), last.clone());
        self.forward.trace_back(
            &mut self.forest,
            self.start,
            &mut last.clone(),
            budget,
            |_, vector| {
                let changed = (0..vector.len()).filter(|&level| vector[level] != later[level]);
                changes.push(changed.map(|level| (level, later[level])).collect());
                later.copy_from_slice(vector);
            },
        )?;
        let mut causes: Map<&Arcs, Vec<usize>> = Map::default();
        net.effects
            .iter()
            .zip(0..)
            .for_each(|(effect, one)| causes.entry(effect).or_default().push(one));
        let (mut marking, mut firings) = (net.net.initial.clone(), Vec::new());
        for changed in changes.iter().rev().filter(|changed| !changed.is_empty()) {
            let locals = changed.iter().flat_map(|&(level, value)| {
                self.layout.0[level].iter().zip(&self.domains()[level][value as usize])
            });
            let mut effect: Arcs =
                locals.map(|(&place, tokens)| (place, tokens - marking[place])).collect();
            effect.retain(|change| change.1 != 0);
            effect.sort_unstable();
            let mut candidates = causes.get(&effect).into_iter().flatten();
            let cause = candidates.find(|&&one| net.net.transitions[one].is_enabled(&marking));
            let &cause =
                cause.ok_or_else(|| Stopped::Failed("a saturated step is no firing".into()))?;
            net.fire(cause, &mut marking)?;
            firings.push(Firing::once(cause));
        }
        Ok(firings)
    }
}

/// The ways to spread `tokens` over `places`.
fn spreads(tokens: u64, places: u64) -> UBig {
    let (few, many) = (tokens.min(places - 1), tokens.max(places - 1));
    (1..=few).fold(UBig::ONE, |ways, step| ways * (many + step) / step)
}
