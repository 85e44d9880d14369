//! Questions about the whole graph: what stays within reach, and which cycles there are.

use super::explore::{Edge, Graph};
use quod_base::{Budget, Map, Set, Stopped, visit_components};
use quod_model::{Route, StepKind};
use std::collections::VecDeque;

const NONE: u32 = u32::MAX;

/// A run that is being made longer.
struct Walk<'a> {
    graph: &'a Graph,
    route: Route,
    at: u32,
}

impl<'a> Walk<'a> {
    fn to(graph: &'a Graph, at: u32) -> Self {
        Self { graph, route: graph.run_to(at), at }
    }

    fn position(&self) -> usize {
        self.route.choices.len() - 1
    }

    /// Takes the fewest `allowed` steps of which the last is `wanted`, and gives them.
    fn extend(
        &mut self,
        allowed: impl Fn(&Edge) -> bool,
        wanted: impl Fn(&Edge) -> bool,
    ) -> Vec<Edge> {
        let (mut origins, mut queue) =
            (Map::<u32, (u32, Edge)>::default(), VecDeque::from([self.at]));
        loop {
            let mut source = queue.pop_front().expect("the graph has such a step");
            for edge in self.graph.edges(source).iter().filter(|edge| allowed(edge)) {
                if wanted(edge) {
                    let mut taken = vec![*edge];
                    while source != self.at {
                        taken.push(origins[&source].1);
                        source = origins[&source].0;
                    }
                    self.route.choices.extend(taken.iter().rev().map(|edge| edge.choice));
                    self.at = edge.target;
                    return taken;
                }
                origins.entry(edge.target).or_insert_with(|| {
                    queue.push_back(edge.target);
                    (source, *edge)
                });
            }
        }
    }

    /// Goes on to the nearest state that is `wanted`, which may be the present one.
    fn reach(&mut self, allowed: impl Fn(&Edge) -> bool, wanted: impl Fn(u32) -> bool) {
        if !wanted(self.at) {
            self.extend(allowed, |edge| wanted(edge.target));
        }
    }

    /// Goes round a cycle of `allowed` steps, in which each of `neglected` steps or is unable to.
    fn circle(mut self, allowed: impl Fn(&Edge) -> bool, mut neglected: Set<u32>) -> Route {
        let (graph, start, position) = (self.graph, self.at, self.position());
        let serves = |edge: &Edge, process: u32| {
            edge.actors.contains(&process) || !graph.able(edge.target).any(|own| own == process)
        };
        while let Some(&process) = neglected.iter().next() {
            let taken = self.extend(&allowed, |edge| serves(edge, process));
            neglected.retain(|&process| !taken.iter().any(|edge| serves(edge, process)));
        }
        if self.at != start || self.position() == position {
            self.extend(allowed, |edge| edge.target == start);
        }
        Route { loop_start: Some(position), ..self.route }
    }
}

impl Graph {
    /// The processes that can step in `state`, with repetitions.
    fn able(&self, state: u32) -> impl Iterator<Item = u32> {
        self.edges(state).iter().flat_map(|edge| edge.actors)
    }

    /// Adds to `marked` every state with an `allowed` way to a marked one. If guesses are `hostile`,
    /// a process's guesses count only when all of them lead there.
    pub fn mark_backwards(
        &self,
        marked: &mut [bool],
        hostile: bool,
        allowed: impl Fn(u32) -> bool,
        budget: &Budget,
    ) -> Result<(), Stopped> {
        let all = || {
            self.states().flat_map(|state| self.edges(state).iter().map(move |edge| (state, edge)))
        };
        let mut starts = vec![0usize; marked.len() + 1];
        all().for_each(|(_, edge)| starts[edge.target as usize] += 1);
        (1..starts.len()).for_each(|state| starts[state] += starts[state - 1]);
        let mut sources = vec![0; starts[marked.len()]];
        for (source, edge) in all() {
            starts[edge.target as usize] -= 1;
            sources[starts[edge.target as usize]] = source;
        }
        let mut pending: Vec<u32> = self.states().filter(|&state| marked[state as usize]).collect();
        while let Some(state) = pending.pop() {
            if state % 1024 == 0 {
                budget.poll()?;
            }
            for &source in &sources[starts[state as usize]..starts[state as usize + 1]] {
                let edges = self.edges(source);
                let arrives = |edge: &Edge| marked[edge.target as usize];
                let is_sure = |edge: &Edge| {
                    edge.kind != StepKind::Guess
                        || edges.iter().filter(|other| other.actors == edge.actors).all(arrives)
                };
                if !marked[source as usize]
                    && allowed(source)
                    && (!hostile || edges.iter().any(|edge| arrives(edge) && is_sure(edge)))
                {
                    marked[source as usize] = true;
                    pending.push(source);
                }
            }
        }
        Ok(())
    }

    /// For each state the number of its component under the `allowed` steps, or [`NONE`] if it is
    /// on no cycle.
    fn cycles(
        &self,
        allowed: impl Fn(&Edge) -> bool,
        budget: &Budget,
    ) -> Result<Vec<u32>, Stopped> {
        let (mut components, mut is_late) = (vec![NONE; self.store.len()], false);
        let targets = |state: usize| {
            self.edges(state as u32)
                .iter()
                .filter(|edge| allowed(edge))
                .map(|edge| edge.target as usize)
        };
        let in_time = |state: usize| {
            is_late = is_late || state.is_multiple_of(1024) && budget.poll().is_err();
            targets(state).take(if is_late { 0 } else { usize::MAX })
        };
        visit_components(self.store.len(), in_time, |members| {
            if members.len() > 1 || targets(members[0]).any(|target| target == members[0]) {
                members.iter().for_each(|&member| components[member] = members[0] as u32);
            }
        });
        budget.poll().map(|()| components)
    }

    /// The states that start a path within `allowed` that stops at one of `ends`, or else
    /// meets each set of `fair` again and again.
    pub fn lasting(
        &self,
        allowed: &[bool],
        ends: &[bool],
        fair: &[Vec<bool>],
        budget: &Budget,
    ) -> Result<Vec<bool>, Stopped> {
        let mut cycles = self.cycles(|edge| allowed[edge.target as usize], budget)?;
        for set in fair {
            let met: Set<u32> =
                cycles.iter().zip(set).filter(|own| *own.1).map(|own| *own.0).collect();
            cycles.iter_mut().filter(|own| !met.contains(own)).for_each(|own| *own = NONE);
        }
        let stays = |state: usize| cycles[state] != NONE || allowed[state] && ends[state];
        let mut lasting: Vec<bool> = (0..cycles.len()).map(stays).collect();
        self.mark_backwards(&mut lasting, false, |state| allowed[state as usize], budget)?;
        Ok(lasting)
    }

    /// A run to the nearest state from which no goal can be reached, and on to where it stays.
    pub fn losing(&self, goals: Vec<bool>, budget: &Budget) -> Result<Option<Route>, Stopped> {
        let has_guesses = (self.states().flat_map(|state| self.edges(state)))
            .any(|edge| edge.kind == StepKind::Guess);
        let mut hopeful = goals.clone();
        self.mark_backwards(&mut hopeful, false, |_| true, budget)?;
        if let Some(lost) = hopeful.iter().position(|&hopeful| !hopeful) {
            let (mut walk, components) =
                (Walk::to(self, lost as u32), self.cycles(|_| true, budget)?);
            walk.route.turning_point = Some(walk.position());
            walk.reach(
                |_| true,
                |state| components[state as usize] != NONE || self.edges(state).is_empty(),
            );
            return Ok(Some(match components[walk.at as usize] {
                NONE => walk.route,
                own => walk.circle(|edge| components[edge.target as usize] == own, Set::default()),
            }));
        }
        if !has_guesses {
            return Ok(None);
        }
        let mut sure = goals;
        self.mark_backwards(&mut sure, true, |_| true, budget)?;
        let is_bad_guess =
            |edge: &&Edge| edge.kind == StepKind::Guess && !sure[edge.target as usize];
        Ok(self.states().filter(|&state| !sure[state as usize]).find_map(|state| {
            let guess = self.edges(state).iter().find(is_bad_guess)?;
            let mut route = self.run_to(state);
            route.choices.push(guess.choice);
            Some(Route { is_doubtful: true, ..route })
        }))
    }

    /// A run into a cycle of steps that the environment does not see.
    pub fn diverging(&self, budget: &Budget) -> Result<Option<Route>, Stopped> {
        let is_hidden = |edge: &Edge| edge.kind != StepKind::Visible;
        let components = self.cycles(is_hidden, budget)?;
        Ok(components.iter().position(|&own| own != NONE).map(|state| {
            let stays = |edge: &Edge| components[edge.target as usize] == components[state];
            Walk::to(self, state as u32)
                .circle(|edge| is_hidden(edge) && stays(edge), Set::default())
        }))
    }

    /// A fair run that reaches a state that `asks`, and from there on none that `answers`.
    pub fn starving(
        &self,
        asks: &[bool],
        answers: &[bool],
        budget: &Budget,
    ) -> Result<Option<Route>, Stopped> {
        let waits = |edge: &Edge| !answers[edge.target as usize];
        let components = self.cycles(waits, budget)?;
        // For each component, the processes that can step in all its states and never do.
        let mut neglected = Map::<u32, Set<u32>>::default();
        for (state, &own) in self.states().zip(&components).filter(|&(_, &own)| own != NONE) {
            let inside =
                || self.edges(state).iter().filter(|edge| components[edge.target as usize] == own);
            neglected.entry(own).or_insert_with(|| self.able(state).collect()).retain(|&process| {
                self.able(state).any(|able| able == process)
                    && !inside().any(|edge| edge.actors.contains(&process))
            });
        }
        let can_stay = |state: u32| match components[state as usize] {
            NONE => self.edges(state).is_empty() && !answers[state as usize],
            own => neglected[&own].is_empty(),
        };
        let mut doomed: Vec<bool> = self.states().map(can_stay).collect();
        self.mark_backwards(&mut doomed, false, |state| !answers[state as usize], budget)?;
        let asking = self.states().find(|&state| asks[state as usize] && doomed[state as usize]);
        Ok(asking.map(|state| {
            let mut walk = Walk::to(self, state);
            walk.route.turning_point = Some(walk.position());
            walk.reach(waits, can_stay);
            let able = self.able(walk.at).collect();
            match components[walk.at as usize] {
                NONE => walk.route,
                own => walk.circle(|edge| components[edge.target as usize] == own, able),
            }
        }))
    }
}
