//! A system compiled to tables, and what they show without a search: which variables are dead at
//! which places, and which actions can affect one another.

use super::domains::{Domains, OPEN};
use quod_base::{Map, OrderedSet, Stopped};
use quod_model::{Action, Context, System};
use quod_term::{Op, Sort, Term, Terms, Value};
use quod_transform::{branches, pinned};
use std::ops::Range;

pub(super) struct Node {
    pub op: Op,
    pub arguments: Vec<u32>,
    pub constant: Option<Value>,
}

/// An action, one way for a condition to hold, or the initial condition. Variables are positions.
pub(super) struct Rule {
    pub guard: u32,
    /// Variables with the nodes of their next values.
    pub updates: Vec<(usize, u32)>,
    /// Variables with the words that the guard demands of them.
    pub pins: Vec<(usize, u32)>,
    pub reads: Vec<usize>,
}

impl Rule {
    fn pin(&self, variable: usize) -> Option<u32> {
        self.pins.iter().find(|pin| pin.0 == variable).map(|pin| pin.1)
    }

    fn writes(&self, variable: usize) -> bool {
        self.updates.iter().any(|update| update.0 == variable)
    }

    /// A variable whose value rules this out.
    pub fn obstacle(&self, state: &[u32]) -> Option<usize> {
        let differs = |&&(variable, word): &&(usize, u32)| ![word, OPEN].contains(&state[variable]);
        self.pins.iter().find(differs).map(|pin| pin.0)
    }
}

/// A variable that is written before it is read, from some values of a program counter on.
struct Local {
    variable: usize,
    counter: usize,
    /// By the counter's word.
    is_dead: Vec<bool>,
}

pub(super) struct Rules {
    /// The variables come first, then the inputs. Each is also the node at its position.
    pub unknowns: Vec<(Term, Sort, String)>,
    pub nodes: Vec<Node>,
    /// The actions, then the parts of the conditions, and last the initial condition.
    pub all: Vec<Rule>,
    pub actions: usize,
    pub conditions: Vec<Range<usize>>,
    /// The words that the initial condition plainly demands.
    pub first: Vec<u32>,
    /// For each variable, the actions that read it and those that write it.
    pub readers: Vec<Vec<u32>>,
    pub writers: Vec<Vec<u32>>,
    /// The variables that conditions read, each with its words that matter if just some do.
    pub observed: Map<usize, Option<Vec<u32>>>,
    locals: Vec<Local>,
}

impl Rules {
    pub fn new(
        system: &System,
        conditions: &[Term],
        domains: &mut Domains,
        context: &mut Context,
    ) -> Result<Self, Stopped> {
        let (terms, count) = (&mut context.terms, system.variables.len());
        let counters = counters(system, terms);
        let mut guards: Vec<Term> = system.actions.iter().map(|action| action.guard).collect();
        let mut parts_of = |&condition: &Term| {
            let start = guards.len();
            guards.extend(by_place(terms, condition, &counters));
            start..guards.len()
        };
        let conditions = Vec::from_iter(conditions.iter().map(&mut parts_of));
        for guard in &mut guards {
            *guard = terms.and(system.constraints.iter().copied().chain([*guard]));
        }
        guards.push(system.initial_condition(terms));

        let variables = system.variables.iter().map(|variable| variable.term);
        let mut order: OrderedSet<Term> = variables.chain(system.inputs.iter().copied()).collect();
        let unknowns =
            order.iter().map(|&term| (term, terms.sort(term), terms.name(term).into())).collect();
        order.extend(terms.subterms(system.roots().into_iter().chain(guards.clone())));
        let position = |term: &Term| order.get_index_of(term).expect("a subterm");
        let mut word = |variable: &Term, constant: Term| {
            Some(domains.word(position(variable), terms.value(constant)?))
        };
        let node = |&term: &Term| Node {
            op: terms.op(term),
            arguments: terms.arguments(term).iter().map(|own| position(own) as u32).collect(),
            constant: terms.value(term).cloned(),
        };

        let mut all = Vec::new();
        for (number, guard) in guards.iter().enumerate() {
            context.budget.poll()?;
            let updates = system.actions.get(number).into_iter().flat_map(changes);
            let roots = updates.clone().map(|update| update.1).chain([*guard]);
            let reads = terms.variables(roots).into_iter().map(|term| position(&term));
            let pins = pinned(terms, *guard).into_iter().filter(|pin| position(&pin.0) < count);
            let mut pins: Vec<(usize, u32)> = pins
                .filter_map(|(own, constant)| Some((position(&own), word(&own, constant)?)))
                .collect();
            pins.sort_by_key(|pin| (!counters.contains(&order[pin.0]), pin.0));
            all.push(Rule {
                guard: position(guard) as u32,
                updates: updates
                    .map(|(own, next)| (position(own), position(next) as u32))
                    .collect(),
                pins,
                reads: reads.filter(|&own| own < count).collect(),
            });
        }

        // By action and counter, the words that the counter may have next.
        let mut jumps: Map<(usize, usize), Vec<u32>> = Map::default();
        for (number, action) in system.actions.iter().enumerate() {
            for (counter, next) in changes(action).filter(|own| counters.contains(&own.0)) {
                let here = all[number].pin(position(counter));
                let leaves =
                    branches(terms, *next).into_iter().filter(|&own| terms.op(own) != Op::Ite);
                let targets = leaves.filter_map(|leaf| word(counter, leaf).or(here)).collect();
                jumps.insert((number, position(counter)), targets);
            }
        }

        let mut observed: Map<usize, Option<Vec<u32>>> = Map::default();
        let watched = &guards[system.actions.len()..guards.len() - 1];
        for term in terms.subterms(watched.iter().copied()) {
            let tests =
                if terms.op(term) == Op::Equal { pinned(terms, term) } else { Map::default() };
            let whole = watched.contains(&term).then_some(&term);
            for read in terms.arguments(term).iter().chain(whole) {
                if position(read) < count {
                    let test = tests.get(read).and_then(|&constant| word(read, constant));
                    match (observed.entry(position(read)).or_insert(Some(Vec::new())), test) {
                        (Some(words), Some(test)) => words.push(test),
                        (words, _) => *words = None,
                    }
                }
            }
        }

        let mut rules = Self {
            unknowns,
            nodes: order.iter().map(node).collect(),
            actions: system.actions.len(),
            conditions,
            first: vec![OPEN; count],
            readers: vec![Vec::new(); count],
            writers: vec![Vec::new(); count],
            observed,
            locals: Vec::new(),
            all,
        };
        rules.all[guards.len() - 1].pins.iter().for_each(|pin| rules.first[pin.0] = pin.1);
        for (number, rule) in (0..).zip(&rules.all[..rules.actions]) {
            rule.reads.iter().for_each(|&own| rules.readers[own].push(number));
            rule.updates.iter().for_each(|own| rules.writers[own.0].push(number));
        }
        let counters: Vec<usize> = counters.iter().map(position).collect();
        for &counter in &counters {
            let mut arrivals = vec![Vec::new(); domains.values(counter).len() + 1];
            for (&(action, _), targets) in jumps.iter().filter(|jump| jump.0.1 == counter) {
                targets.iter().for_each(|&target| arrivals[target as usize].push(action));
            }
            // A counter is never reset: two could each be dead where the other says so.
            for variable in (0..count).filter(|variable| !counters.contains(variable)) {
                context.budget.poll()?;
                rules.locals.extend(rules.local(variable, counter, &arrivals));
            }
        }
        Ok(rules)
    }

    /// Where `variable` is dead, if all that read it test `counter`. `arrivals` has, for each word
    /// of the counter, the actions that jump there.
    fn local(&self, variable: usize, counter: usize, arrivals: &[Vec<usize>]) -> Option<Local> {
        let actions = self.readers[variable].iter().map(|&action| &self.all[action as usize]);
        let conditions = self.all[self.actions..self.all.len() - 1].iter();
        let readers = actions.chain(conditions.filter(|rule| rule.reads.contains(&variable)));
        let mut live: Vec<u32> = readers.map(|rule| rule.pin(counter)).collect::<Option<_>>()?;
        let mut is_dead = vec![true; arrivals.len()];
        is_dead[OPEN as usize] = false;
        while let Some(place) = live.pop() {
            if std::mem::take(&mut is_dead[place as usize]) {
                let before = arrivals[place as usize].iter().map(|&action| &self.all[action]);
                live.extend(
                    before.filter(|own| !own.writes(variable)).filter_map(|own| own.pin(counter)),
                );
            }
        }
        is_dead.contains(&true).then_some(Local { variable, counter, is_dead })
    }

    /// Opens the variables of `state` that are dead.
    pub fn reset(&self, state: &mut [u32]) {
        for local in &self.locals {
            if local.is_dead.get(state[local.counter] as usize) == Some(&true) {
                state[local.variable] = OPEN;
            }
        }
    }

    /// Has the initial states give each live variable a value, so that they leave no choice open.
    pub fn settle_first_values(&mut self) {
        let mut live = self.first.clone();
        let is_counter = |variable| self.locals.iter().any(|local| local.counter == variable);
        let open = Vec::from_iter((0..live.len()).filter(|&own| live[own] == OPEN));
        open.iter().filter(|&&own| !is_counter(own)).for_each(|&own| live[own] = u32::MAX);
        self.reset(&mut live);
        let needed = open.into_iter().filter(|&own| is_counter(own) || live[own] != OPEN);
        let updates = needed.map(|own| (own, own as u32)).collect();
        self.all.last_mut().expect("the initial condition").updates = updates;
    }
}

/// The updates of `action` that may change something.
fn changes(action: &Action) -> impl Iterator<Item = &(Term, Term)> + Clone {
    action.updates.iter().filter(|(variable, next)| variable != next)
}

/// The program counters: variables that several actions test for a constant, and that only such
/// actions change, to constants.
fn counters(system: &System, terms: &Terms) -> OrderedSet<Term> {
    let mut tests: Map<Term, isize> = Map::default();
    for action in &system.actions {
        let pins = pinned(terms, action.guard);
        pins.keys().for_each(|&variable| *tests.entry(variable).or_default() += 1);
        for &(variable, next) in changes(action) {
            let is_plain =
                |own| own == variable || matches!(terms.op(own), Op::Ite | Op::Constant(_));
            if !pins.contains_key(&variable) || !branches(terms, next).into_iter().all(is_plain) {
                tests.insert(variable, isize::MIN);
            }
        }
    }
    let variables = system.variables.iter().map(|variable| variable.term);
    variables.filter(|variable| tests.get(variable).is_some_and(|&count| count > 1)).collect()
}

/// Formulas whose disjunction is `condition`. Each part that tests a counter stands alone, so that
/// what it reads is live only there.
fn by_place(terms: &mut Terms, condition: Term, counters: &OrderedSet<Term>) -> Vec<Term> {
    let is_part = |term: Term| terms.op(term) != Op::Or;
    let junctions = terms.subterms_until([condition], is_part);
    let below = junctions.iter().flat_map(|&junction| terms.arguments(junction)).copied();
    let parts: OrderedSet<Term> = below.chain([condition]).filter(|&own| is_part(own)).collect();
    let (mut placed, others): (Vec<Term>, Vec<Term>) = (parts.into_iter())
        .partition(|&part| pinned(terms, part).keys().any(|own| counters.contains(own)));
    placed.push(terms.or(others));
    placed
}
