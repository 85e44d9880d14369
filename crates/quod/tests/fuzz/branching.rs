//! Fair CTL on random systems, against a labelling of every state; also by way of SMV's text.

use crate::explicit::{assignments, is_violated};
use crate::generate::{self, Generator};
use crate::run::{seeds, verdict};
use fastrand::Rng;
use quod::model::{Claim, Claims, Context, Ctl, CtlNode, Design, Paths, Property, System};
use quod::term::{Evaluator, Sort, Term, Terms, Value};
use quod::{Format, Options, Portfolio, Source, Stage, Task, Verdict};

/// Every state of a system. An edge has its target and the fairness conditions that it meets.
#[derive(Default)]
struct Graph {
    is_legal: Vec<bool>,
    is_initial: Vec<bool>,
    edges: Vec<Vec<(usize, Vec<bool>)>>,
    atoms: Vec<Vec<bool>>,
    conditions: usize,
}

impl Graph {
    fn new(system: &System, formula: &Ctl, terms: &mut Terms) -> Self {
        let (initial, atoms) =
            (system.initial_condition(terms), Vec::from_iter(formula.atoms().copied()));
        let variables: Vec<Term> = system.variables.iter().map(|variable| variable.term).collect();
        let mut evaluator =
            Evaluator::new(terms, [system.roots(), atoms.clone(), vec![initial]].concat());
        let (states, choices) =
            (assignments(terms, &variables), assignments(terms, &system.inputs));
        let mut graph = Self { conditions: system.fairness.len(), ..Self::default() };
        for state in &states {
            let (mut is_legal, mut is_initial, mut edges) = (false, false, Vec::new());
            for inputs in &choices {
                let values = variables.iter().zip(state).chain(system.inputs.iter().zip(inputs));
                values.for_each(|(&leaf, value)| evaluator.set(leaf, value.clone()));
                evaluator.run();
                let holds = |term: &Term| evaluator.get(*term).is_true();
                if system.constraints.iter().all(holds) {
                    (is_legal, is_initial) = (true, is_initial || holds(&initial));
                    for action in system.actions.iter().filter(|action| holds(&action.guard)) {
                        let update = |variable: &Term| {
                            action
                                .updates
                                .iter()
                                .find(|own| own.0 == *variable)
                                .map_or(*variable, |own| own.1)
                        };
                        let next: Vec<Value> = variables
                            .iter()
                            .map(|variable| evaluator.get(update(variable)).clone())
                            .collect();
                        edges.push((
                            states.iter().position(|state| *state == next).unwrap(),
                            system.fairness.iter().map(holds).collect(),
                        ));
                    }
                }
            }
            graph.atoms.push(atoms.iter().map(|&atom| evaluator.get(atom).is_true()).collect());
            graph.is_legal.push(is_legal);
            graph.is_initial.push(is_initial);
            graph.edges.push(edges);
        }
        graph
    }

    fn set(&self, has: impl Fn(usize) -> bool) -> Vec<bool> {
        (0..self.edges.len()).map(has).collect()
    }

    fn until(&self, way: &[bool], mut goal: Vec<bool>) -> Vec<bool> {
        loop {
            let more = self.set(|state| {
                goal[state] || way[state] && self.edges[state].iter().any(|edge| goal[edge.0])
            });
            if more == goal {
                return goal;
            }
            goal = more;
        }
    }

    /// The states that start a path inside `way`: to a dead end, or to a component with every condition.
    fn always(&self, way: &[bool], paths: Paths) -> Vec<bool> {
        let reaching: Vec<Vec<bool>> = (0..way.len())
            .map(|goal| self.until(way, self.set(|state| state == goal && way[goal])))
            .collect();
        let is_anchor = |anchor: usize| {
            let inside = |state: usize| reaching[anchor][state] && reaching[state][anchor];
            let mut edges = (0..way.len())
                .filter(|&state| inside(state))
                .flat_map(|state| &self.edges[state])
                .filter(|edge| inside(edge.0));
            let is_end = paths == Paths::Maximal
                && way[anchor]
                && !self.edges[anchor].iter().any(|edge| self.is_legal[edge.0]);
            is_end
                || (0..self.conditions).all(|condition| edges.clone().any(|edge| edge.1[condition]))
                    && edges.next().is_some()
        };
        self.until(way, self.set(is_anchor))
    }

    fn satisfies(&self, formula: &Ctl) -> bool {
        let (all, mut labels, mut atoms) =
            (self.always(&self.is_legal, formula.paths), Vec::<Vec<bool>>::new(), 0..);
        for &node in &formula.nodes {
            let label = match node {
                CtlNode::Atom(_) => {
                    atoms.next().map(|atom| self.set(|state| self.atoms[state][atom])).unwrap()
                }
                CtlNode::Not(operand) => self.set(|state| !labels[operand][state]),
                CtlNode::And(left, right) => {
                    self.set(|state| labels[left][state] && labels[right][state])
                }
                CtlNode::ExistsNext(operand) => {
                    self.set(|state| self.edges[state].iter().any(|edge| labels[operand][edge.0]))
                }
                CtlNode::ExistsUntil(way, goal) => self.until(&labels[way], labels[goal].clone()),
                CtlNode::ExistsAlways(operand) => self.always(&labels[operand], formula.paths),
            };
            labels.push(self.set(|state| label[state] && all[state]));
        }
        !self
            .set(|state| self.is_initial[state] && all[state] && !labels[formula.root()][state])
            .contains(&true)
    }
}

fn formula(generator: &mut Generator<'_>, built: &mut Ctl, depth: usize) -> usize {
    if depth == 0 {
        return built.atom(generator.term(Sort::Bool, 1));
    }
    let depths = [generator.random.usize(..depth), depth - 1];
    let [left, right] = depths.map(|depth| formula(generator, built, depth));
    match generator.random.u8(..12) {
        0 => built.not(right),
        1 => built.and(left, right),
        2 => built.implies(left, right),
        3 => built.exists_next(right),
        4 => built.all_next(right),
        5 => built.exists_eventually(right),
        6 => built.all_eventually(right),
        7 => built.exists_always(right),
        8 => built.exists_until(left, right),
        9 => built.all_until(left, right),
        _ => built.all_always(right),
    }
}

/// The verdict of `engine` on `claim`, after both have been written as SMV and read again.
fn through_smv(system: &System, claim: Claim, engine: &str, terms: &Terms) -> Option<Verdict> {
    let properties = vec![Property { name: "p".into(), label: None, claim }];
    let design = Design { system: system.clone().into(), properties, ..Design::default() };
    let text = quod_lang_smv::export(&design, terms).ok()?;
    let mut task = Task::load(Source::new("a.smv", text.clone()), Format::Smv, &[])
        .unwrap_or_else(|why| panic!("{why}\n{text}"));
    let portfolio = Some(Portfolio::single(Stage { engine: engine.into(), ..Stage::default() }));
    Some(task.check(&Options { portfolio, ..Options::default() }, &mut ()).unwrap()[0].verdict)
}

#[test]
fn ctl_agrees_with_a_labelling_of_every_state() {
    let (mut violated, mut exported) = (0, 0);
    for seed in seeds(400) {
        let mut terms = Terms::new();
        let generator =
            &mut Generator { random: Rng::with_seed(seed), terms: &mut terms, leaves: Vec::new() };
        let mut system = generator.system();
        system.fairness = (0..generator.random.usize(..4) / 2 * generator.random.usize(1..3))
            .map(|_| generator.term(Sort::Bool, 1))
            .collect();
        generator.leaves.retain(|leaf| !system.inputs.contains(leaf));
        let mut written = Ctl::new(if seed % 4 == 0 { Paths::Maximal } else { Paths::Infinite });
        formula(generator, &mut written, 1 + seed as usize % 3);
        // A state cannot remember the inputs that its being initial has asked for.
        let initial = system.initial_condition(&mut terms);
        if system.reads_inputs(&terms, [initial]) {
            continue;
        }
        let fails = !Graph::new(&system, &written, &mut terms).satisfies(&written);
        violated += u64::from(fails);
        let claim = Claim::Branching(written.simplified(&mut terms));
        let model = Claims { system: system.clone().into(), claims: vec![claim.clone()] };
        let others = [
            claim.linear().map(|_| "ic3"),
            (!system.reads_inputs(&terms, system.fairness.clone())).then_some("explicit"),
        ];
        for engine in ["bdd", "bdd-backward"].into_iter().chain(others.into_iter().flatten()) {
            let stage = Stage { engine: engine.into(), ..Stage::default() };
            assert_eq!(
                verdict(&model, &stage, &mut Context::new(terms.clone()), seed),
                Some(fails),
                "seed {seed}, {stage}"
            );
        }
        if let Some(found) = through_smv(&system, claim, "bdd", &terms) {
            assert_eq!(
                found,
                if fails { Verdict::Violated } else { Verdict::Holds },
                "seed {seed} as SMV"
            );
            exported += 1;
        }
    }
    assert!(
        violated > seeds(400).end / 8 && exported > seeds(400).end / 3,
        "{violated} violated, {exported} exported"
    );
}

#[test]
fn invariants_agree_with_explicit_search_also_as_smv() {
    for seed in seeds(200) {
        let mut terms = Terms::new();
        let model = generate::safety(seed, &mut terms);
        let fails = is_violated(&model, &mut terms);
        let stage = Stage { engine: "bdd".into(), ..Stage::default() };
        assert_eq!(
            verdict(&model, &stage, &mut Context::new(terms.clone()), seed),
            Some(fails),
            "seed {seed}"
        );
        let found = through_smv(
            &model.system,
            Claim::Never(model.bad),
            ["bdd", "bdd-backward", "ic3"][seed as usize % 3],
            &terms,
        );
        assert_eq!(
            found,
            Some(if fails { Verdict::Violated } else { Verdict::Holds }),
            "seed {seed} as SMV"
        );
    }
}
