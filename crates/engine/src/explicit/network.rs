//! Saturation on a [`Network`]: one level for each process, whose local states are found on the way.

use quod_base::{Budget, Map, OrderedMap, OrderedSet, Set, Stopped};
use quod_dd::mdd::{Edge, Forest, Hypergraph, Mode, Relation, Saturation, Step, Vectors, deep};
use quod_model::{Context, Engine, Exhausted, Link, Network, Outcome, Question, Route, Search};
use quod_model::{StateSpace, Successors};
use std::rc::Rc;
use std::time::Duration;

const ORDERING_TIME: Duration = Duration::from_millis(200);

/// Pairs of a local state and its successor.
pub type Moves = OrderedSet<(u32, u32)>;

/// The steps that a network's processes take in its reachable states, and perhaps some more.
#[derive(Clone, Debug, Default)]
pub struct Machines {
    /// The first state.
    pub initial: Vec<u32>,
    /// For each process, the steps that it takes alone.
    pub alone: Vec<Moves>,
    /// For each link and message, the steps of the sender and those of the receiver.
    pub together: OrderedMap<(Link, u32), [Moves; 2]>,
    /// A process and a local state in which it guesses, if there is one.
    pub guess: Option<(u32, u32)>,
}

/// What is left of an event.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Alone(u32),
    Pair(Link),
    /// The lower of the two processes has still to pass this message.
    Rest(Link, u32),
}

/// Where the processes and their events lie in the diagram.
struct Layout {
    levels: Vec<u32>,
    /// A step's number is its position here, plus one.
    parts: OrderedSet<Part>,
    events: Vec<Vec<Step>>,
}

impl Layout {
    fn new(processes: usize, links: &[Link], context: &Context) -> Self {
        let group = |link: &Link| {
            (
                vec![link.sender as usize, link.receiver as usize],
                if link.is_rare { 0.05 } else { 1.0 },
            )
        };
        let orders = Hypergraph::new(processes, links.iter().map(group))
            .orders(Vec::new(), &context.budget.within(ORDERING_TIME));
        let mut levels = vec![0; processes];
        let order = &orders[context.seed as usize % orders.len()];
        order.iter().zip(1..).for_each(|(&process, level)| levels[process] = level);
        let mut layout =
            Self { levels, parts: OrderedSet::default(), events: vec![Vec::new(); processes + 1] };
        for part in
            (0..processes as u32).map(Part::Alone).chain(links.iter().copied().map(Part::Pair))
        {
            let step = layout.step(part);
            let level = layout.level(step);
            layout.events[level as usize].push(step);
        }
        layout
    }

    fn step(&mut self, part: Part) -> Step {
        Step(self.parts.insert_full(part).0 as u32 + 1)
    }

    fn part(&self, step: Step) -> Part {
        self.parts[step.0 as usize - 1]
    }

    fn ends(&self, link: Link) -> [u32; 2] {
        [link.sender, link.receiver].map(|process| self.levels[process as usize])
    }

    fn level(&self, step: Step) -> u32 {
        match self.part(step) {
            Part::Alone(process) => self.levels[process as usize],
            Part::Pair(link) => self.ends(link)[0].max(self.ends(link)[1]),
            Part::Rest(link, _) => self.ends(link)[0].min(self.ends(link)[1]),
        }
    }

    fn vector(&self, state: &[u32]) -> Vec<u32> {
        let mut vector = vec![0; state.len()];
        self.levels
            .iter()
            .zip(state)
            .for_each(|(&level, &local)| vector[level as usize - 1] = local);
        vector
    }

    fn state(&self, vector: &[u32]) -> Vec<u32> {
        self.levels.iter().map(|&level| vector[level as usize - 1]).collect()
    }
}

/// The network's steps, which are asked for as they are needed and noted down.
struct Forwards<'a> {
    network: &'a mut dyn Network,
    layout: Layout,
    machines: Machines,
    known: Map<(Step, u32, u32), Vec<(u32, Step)>>,
    offered: Map<(Step, Vectors), Rc<[u32]>>,
}

impl Forwards<'_> {
    /// The messages that the sender offers somewhere in `set`.
    fn offered(
        &mut self,
        step: Step,
        link: Link,
        set: Vectors,
        forest: &Forest,
    ) -> Result<Rc<[u32]>, Stopped> {
        if let Some(known) = self.offered.get(&(step, set)) {
            return Ok(known.clone());
        }
        let mut messages = Vec::new();
        for edge in forest.edges(set) {
            if forest.level(set) == self.layout.ends(link)[0] {
                messages.extend(self.network.sends(link, edge.value)?.map(|(message, _)| message));
            } else {
                messages.extend(deep(|| self.offered(step, link, edge.child, forest))?.iter());
            }
        }
        messages.sort_unstable();
        messages.dedup();
        Ok(self.offered.entry((step, set)).or_insert(messages.into()).clone())
    }

    /// The moves of `step` from `local`. `message` counts where a receiver is above its sender.
    fn moves(&mut self, step: Step, local: u32, message: u32) -> Result<&[(u32, Step)], Stopped> {
        let key = (step, local, message);
        if !self.known.contains_key(&key) {
            let (targets, rest) = self.learn(step, local, message)?;
            self.known.insert(key, targets.into_iter().map(|target| (target, rest)).collect());
        }
        Ok(&self.known[&key])
    }

    fn learn(&mut self, step: Step, local: u32, message: u32) -> Result<(Vec<u32>, Step), Stopped> {
        let mut targets = Vec::new();
        let (link, mut message, is_first) = match self.layout.part(step) {
            Part::Alone(process) => {
                if self.network.alone(process, local, &mut targets)? {
                    self.machines.guess.get_or_insert((process, local));
                }
                self.machines.alone[process as usize]
                    .extend(targets.iter().map(|&next| (local, next)));
                return Ok((targets, Step::KEEP));
            }
            Part::Pair(link) => (link, message, true),
            Part::Rest(link, message) => (link, message, false),
        };
        let is_receiver = self.layout.ends(link)[1] == self.layout.level(step);
        if is_receiver {
            self.network.receives(link, local, message, &mut targets)?;
        } else if let Some((sent, next)) = self.network.sends(link, local)?
            && (is_first || sent == message)
        {
            message = sent;
            targets.push(next);
        }
        if targets.is_empty() {
            return Ok((targets, Step::KEEP));
        }
        let moves = &mut self.machines.together.entry((link, message)).or_default()
            [usize::from(is_receiver)];
        moves.extend(targets.iter().map(|&next| (local, next)));
        Ok((
            targets,
            if is_first { self.layout.step(Part::Rest(link, message)) } else { Step::KEEP },
        ))
    }
}

impl Relation for Forwards<'_> {
    fn events(&self, level: u32) -> &[Step] {
        &self.layout.events[level as usize]
    }

    fn level(&self, step: Step) -> u32 {
        self.layout.level(step)
    }

    fn successors(
        &mut self,
        step: Step,
        edge: Edge,
        forest: &Forest,
        out: &mut Vec<(u32, Step)>,
    ) -> Result<(), Stopped> {
        match self.layout.part(step) {
            Part::Pair(link) if self.layout.ends(link)[1] > self.layout.ends(link)[0] => {
                if self.network.listens(link, edge.value) {
                    for &message in self.offered(step, link, edge.child, forest)?.iter() {
                        out.extend(self.moves(step, edge.value, message)?);
                    }
                }
            }
            _ => out.extend(self.moves(step, edge.value, 0)?),
        }
        Ok(())
    }
}

/// A relation that is known in full.
struct Table<'a> {
    layout: &'a Layout,
    moves: Map<(Step, u32), Vec<(u32, Step)>>,
}

impl Relation for Table<'_> {
    fn events(&self, level: u32) -> &[Step] {
        &self.layout.events[level as usize]
    }

    fn level(&self, step: Step) -> u32 {
        self.layout.level(step)
    }

    fn successors(
        &mut self,
        step: Step,
        edge: Edge,
        _: &Forest,
        out: &mut Vec<(u32, Step)>,
    ) -> Result<(), Stopped> {
        out.extend(self.moves.get(&(step, edge.value)).into_iter().flatten());
        Ok(())
    }
}

/// The reachable states of a network.
struct Reached<'a> {
    forest: Forest,
    closure: Saturation<Forwards<'a>>,
    start: Vectors,
    all: Vectors,
}

impl<'a> Reached<'a> {
    fn new(space: &'a mut dyn StateSpace, context: &Context) -> Result<Self, Stopped> {
        let mut first = Successors::default();
        space.initial(&mut first)?;
        let network = space.network().filter(|_| first.moves().len() == 1);
        let network = network
            .ok_or_else(|| Stopped::Declined("saturation does not suit this property".into()))?;
        let initial = first.state(0).to_vec();
        let (layout, mut forest) =
            (Layout::new(initial.len(), &network.links(), context), Forest::default());
        let start = forest.singleton(&layout.vector(&initial));
        let machines = Machines {
            alone: vec![Moves::default(); initial.len()],
            initial,
            ..Machines::default()
        };
        let (known, offered) = Default::default();
        let mut closure =
            Saturation::new(Forwards { network, layout, machines, known, offered }, Mode::Closure);
        let all = closure.apply(&mut forest, (start, Step::KEEP), None, &context.budget)?;
        Ok(Self { forest, closure, start, all })
    }

    /// The states in which some process shows `condition`, or the end.
    fn showing(&mut self, condition: Option<usize>) -> Vectors {
        let Forwards { network, layout, .. } = &mut self.closure.relation;
        let processes = layout.vector(&Vec::from_iter(0..layout.levels.len() as u32));
        let mut without = Map::from_iter([(Vectors::UNIT, Vectors::UNIT)]);
        for node in self.forest.nodes_of(&[self.all]) {
            let level = self.forest.level(node);
            let edges: Vec<Edge> = (self.forest.edges(node).iter())
                .filter(|edge| !network.shows(processes[level as usize - 1], edge.value, condition))
                .map(|edge| Edge { value: edge.value, child: without[&edge.child] })
                .filter(|edge| edge.child != Vectors::EMPTY)
                .collect();
            without.insert(node, self.forest.node(level, &edges));
        }
        self.forest.difference(self.all, without[&self.all])
    }

    /// The states without steps.
    fn stuck(&mut self, budget: &Budget) -> Result<Vectors, Stopped> {
        let Forwards { layout, known, .. } = &self.closure.relation;
        let mut moves = Map::<_, Vec<_>>::default();
        for (&(step, local, _), known) in known {
            let rests: Set<Step> = known.iter().map(|&(_, rest)| rest).collect();
            moves
                .entry((step, local))
                .or_default()
                .extend(rests.into_iter().map(|rest| (local, rest)));
        }
        let (mut test, mut stuck) =
            (Saturation::new(Table { layout, moves }, Mode::Image), self.all);
        for &event in layout.events.iter().rev().flatten() {
            let able = test.apply(&mut self.forest, (stuck, event), None, budget)?;
            stuck = self.forest.difference(stuck, able);
        }
        Ok(stuck)
    }

    /// The states from which none of `goals` can be reached.
    fn losing(&mut self, goals: Vectors, budget: &Budget) -> Result<Vectors, Stopped> {
        let Forwards { layout, known, machines, .. } = &self.closure.relation;
        if machines.guess.is_some() {
            return Err(Stopped::Declined("the way on depends on unknown data".into()));
        }
        let mut moves = Map::<_, Vec<_>>::default();
        for (&(step, local, _), known) in known {
            known.iter().for_each(|&(next, rest)| {
                moves.entry((step, next)).or_default().push((local, rest))
            });
        }
        let mut backwards = Saturation::new(Table { layout, moves }, Mode::Closure);
        let hopeful =
            backwards.apply(&mut self.forest, (goals, Step::KEEP), Some(self.all), budget)?;
        Ok(self.forest.difference(self.all, hopeful))
    }

    /// The states on a way to one of `set`, from the first on.
    fn way_to(&mut self, set: Vectors, budget: &Budget) -> Result<Vec<Vec<u32>>, Stopped> {
        let mut vectors = vec![self.forest.member(set)];
        let mut last = vectors[0].clone();
        let note = |_, vector: &[u32]| vectors.push(vector.to_vec());
        self.closure.trace_back(&mut self.forest, self.start, &mut last, budget, note)?;
        Ok(vectors.iter().rev().map(|vector| self.closure.relation.layout.state(vector)).collect())
    }
}

impl Machines {
    /// The machines of `space`, which must be a network.
    pub fn of(space: &mut dyn StateSpace, context: &Context) -> Result<Self, Stopped> {
        Ok(Reached::new(space, context)?.closure.relation.machines)
    }
}

/// Saturation on a space that is a network. The context's seed picks the order of the processes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Saturate;

impl Engine<Search> for Saturate {
    fn run(&mut self, model: &Search, context: &mut Context) -> Result<Outcome<Search>, Stopped> {
        let (budget, question) = (&context.budget.clone(), model.question);
        if !matches!(
            question,
            Question::Deadlock | Question::ReachesForGood(_) | Question::LosesEnd
        ) {
            return Err(Stopped::Declined("saturation does not suit this property".into()));
        }
        let space = &mut *(model.space)(budget);
        let mut reached = Reached::new(space, context)?;
        let (faults, is_lost) = match question {
            Question::ReachesForGood(condition) => (reached.showing(Some(condition)), false),
            _ => {
                let (stuck, ends) = (reached.stuck(budget)?, reached.showing(None));
                match reached.forest.difference(stuck, ends) {
                    Vectors::EMPTY if question == Question::LosesEnd => {
                        (reached.losing(ends, budget)?, true)
                    }
                    deadlocks => (deadlocks, false),
                }
            }
        };
        if faults == Vectors::EMPTY {
            let states = reached.forest.count(reached.all, |_, _| None, budget)?.to_string();
            return Ok(Outcome::Holds(Exhausted { states, methods: vec!["saturation".into()] }));
        }
        let way = reached.way_to(faults, budget)?;
        drop(reached);
        let mut route = Route::through(space, way.iter().map(Vec::as_slice))?;
        route.turning_point = is_lost.then_some(way.len() - 1);
        Ok(super::shortened(route, model, context))
    }
}
