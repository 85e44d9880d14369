//! A network of processes as a system, with one variable for the local state of each.

use quod_base::{OrderedMap, OrderedSet};
use quod_engine::Machines;
use quod_model::{Action, Claim, Ctl, Design, Enumeration, Link, Network, Notation, Paths};
use quod_model::{Property, Question, System, Variable};
use quod_term::{Sort, Term, Terms};

/// A guard, with the update that goes with it.
type Layer = (Term, (Term, Term));

pub(crate) struct Builder<'a> {
    machines: &'a Machines,
    names: &'a [String],
    terms: &'a mut Terms,
    /// For each process, its local states in the order of their codes.
    locals: Vec<OrderedSet<u32>>,
    system: System,
    design: Design,
    /// Whether some process can step.
    moves: Term,
}

/// The bits of a code for one of `locals`.
fn width(locals: &OrderedSet<u32>) -> u32 {
    locals.len().next_power_of_two().ilog2().max(1)
}

impl<'a> Builder<'a> {
    pub fn new(machines: &'a Machines, names: &'a [String], terms: &'a mut Terms) -> Self {
        let mut locals: Vec<OrderedSet<u32>> =
            machines.initial.iter().map(|&first| [first].into_iter().collect()).collect();
        let pairs = (machines.together.iter())
            .flat_map(|((link, _), moves)| [link.sender, link.receiver].into_iter().zip(moves));
        for (process, moves) in (0..).zip(&machines.alone).chain(pairs) {
            locals[process as usize].extend(moves.iter().flat_map(|&(from, to)| [from, to]));
        }
        let mut system = System::default();
        for (name, locals) in names.iter().zip(&locals) {
            let width = width(locals);
            let name = name.replace(['[', ' ', '.'], "_").replace([']', '#'], "");
            system.variables.push(Variable {
                term: terms.variable(name, Sort::Bits(width)),
                initial: Some(terms.bits(width, 0)),
            });
        }
        Self {
            machines,
            names,
            terms,
            locals,
            system,
            design: Design::default(),
            moves: Term::FALSE,
        }
    }

    /// Gives each local state a name.
    pub fn describe(&mut self, mut name: impl FnMut(u32, u32) -> String) {
        for ((locals, variable), process) in self.locals.iter().zip(&self.system.variables).zip(0..)
        {
            let literals = locals.iter().map(|&local| name(process, local)).collect();
            let names = Enumeration { name: self.names[process as usize].clone(), literals };
            self.design.notations.insert(variable.term, Notation::Literals(names.into()));
        }
    }

    fn code(&mut self, process: u32, local: u32) -> Term {
        let locals = &self.locals[process as usize];
        self.terms
            .bits(width(locals), locals.get_index_of(&local).expect("every local state is listed"))
    }

    fn is_in(&mut self, process: u32, local: u32) -> Term {
        let code = self.code(process, local);
        self.terms.equal(self.system.variables[process as usize].term, code)
    }

    /// `moves` as functions: the first has the first move of each local state, and so on.
    fn layers(&mut self, process: u32, moves: &OrderedSet<(u32, u32)>) -> Vec<Layer> {
        let mut targets = OrderedMap::<u32, Vec<u32>>::default();
        moves.iter().for_each(|&(from, to)| targets.entry(from).or_default().push(to));
        let variable = self.system.variables[process as usize].term;
        let layer = |rank: usize| {
            let (mut sources, mut next) = (Vec::new(), None);
            for (&from, &to) in
                targets.iter().filter_map(|(from, all)| Some((from, all.get(rank)?)))
            {
                let (is_here, to) = (self.is_in(process, from), self.code(process, to));
                sources.push(is_here);
                next = Some(next.map_or(to, |otherwise| self.terms.ite(is_here, to, otherwise)));
            }
            Some((self.terms.or(sources), (variable, next?)))
        };
        (0..).map_while(layer).collect()
    }

    /// A state without steps stutters, since SMV ignores a path that stops.
    pub fn add_actions(&mut self, describe: impl Fn(Link) -> String) {
        for (moves, process) in self.machines.alone.iter().zip(0..) {
            for (guard, update) in self.layers(process, moves) {
                let label = format!("{} steps alone", self.names[process as usize]);
                self.system.actions.push(Action { label, guard, updates: vec![update] });
            }
        }
        for (&(link, _), [sent, received]) in &self.machines.together {
            let received = self.layers(link.receiver, received);
            for sender in self.layers(link.sender, sent) {
                for receiver in &received {
                    let guard = self.terms.and([sender.0, receiver.0]);
                    self.system.actions.push(Action {
                        label: describe(link),
                        guard,
                        updates: vec![sender.1, receiver.1],
                    });
                }
            }
        }
        self.moves = self.terms.or(self.system.actions.iter().map(|action| action.guard));
        let guard = self.terms.not(self.moves);
        self.system.actions.push(Action {
            label: "no process can move".into(),
            guard,
            updates: Vec::new(),
        });
    }

    fn shown(&mut self, condition: Option<usize>, network: &mut dyn Network) -> Term {
        let all = self
            .locals
            .iter()
            .zip(0..)
            .flat_map(|(locals, process)| locals.iter().map(move |&local| (process, local)));
        let showing: Vec<(u32, u32)> =
            all.filter(|&(process, local)| network.shows(process, local, condition)).collect();
        let tests: Vec<Term> =
            showing.into_iter().map(|(process, local)| self.is_in(process, local)).collect();
        self.terms.or(tests)
    }

    /// The question must be one that a network can answer.
    pub fn add_property(&mut self, name: &str, question: Question, network: &mut dyn Network) {
        let (mut formula, ended) = (Ctl::new(Paths::Infinite), self.shown(None, network));
        let always = match question {
            Question::Deadlock => formula.atom(self.terms.or([self.moves, ended])),
            Question::ReachesForGood(condition) => {
                let shown = self.shown(Some(condition), network);
                formula.atom(self.terms.not(shown))
            }
            Question::LosesEnd => {
                let ended = formula.atom(ended);
                formula.exists_eventually(ended)
            }
            other => unreachable!("{other:?} is not about a network"),
        };
        formula.all_always(always);
        self.design.properties.push(Property {
            name: name.into(),
            label: None,
            claim: Claim::Branching(formula),
        });
    }

    pub fn finish(self) -> Design {
        Design { system: self.system.into(), ..self.design }
    }
}
