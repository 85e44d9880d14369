//! One predicate's clauses and lemmas, and the solver that holds them.

use super::examples::Example;
use super::facts::Fact;
use super::{Cube, Search};
use quod_base::{Map, Set, Stopped};
use quod_model::{Context, Horn};
use quod_smt::{Solver, Valuation};
use quod_term::{Sort, Substitution, Term, Terms};

/// The level of a lemma that holds of all derivations.
pub const FOREVER: usize = usize::MAX;
/// A solver slows down as old assumptions pile up in it, so it is replaced after this many checks.
const LIFETIME: usize = 600;

/// A clause, over its head's parameters and the variables of slots.
pub struct Rule {
    pub clause: usize,
    pub tag: Term,
    pub formula: Term,
    /// One for each premise.
    pub slots: Vec<usize>,
    /// The clause's variables, each with its name in `formula`.
    pub names: Vec<(Term, Term)>,
}

/// The first, second or later premise with some predicate. The rules of a node share these.
pub struct Slot {
    pub predicate: usize,
    pub variables: Vec<Term>,
    /// Switches the predicate's lemmas on.
    pub active: Term,
    pub bypassed: Term,
    /// From the predicate's parameters to the variables, and back.
    pub inward: Substitution,
    pub outward: Substitution,
}

/// No derivation of height up to `level` meets `cube`.
pub struct Lemma {
    pub cube: Cube,
    pub formula: Term,
    pub level: usize,
    /// When it got this level, by its node's clock.
    pub stamp: usize,
    /// What led into the cube at the next level. While that stands, the lemma cannot be raised.
    pub obstacle: Option<Example>,
}

#[derive(Default)]
pub struct Node {
    pub parameters: Vec<Term>,
    pub rules: Vec<Rule>,
    pub slots: Vec<Slot>,
    /// In the order of their stamps.
    pub lemmas: Vec<Lemma>,
    pub facts: Vec<Fact>,
    pub examples: Vec<Example>,
    /// The constants of the cubes that have been learnt, by their shapes.
    pub shapes: Map<super::guide::Shape, Vec<Vec<quod_term::RBig>>>,
    /// The nodes and slots that have this predicate.
    users: Vec<(usize, usize)>,
    solver: Option<Box<dyn Solver>>,
    checks: usize,
    pub clock: usize,
}

/// A node for each predicate, and one for the queries.
pub fn build(horn: &Horn, context: &mut Context) -> Result<Vec<Node>, Stopped> {
    let terms = &mut context.terms;
    let nodes = horn
        .predicates
        .iter()
        .map(|predicate| Node { parameters: predicate.parameters.clone(), ..Node::default() });
    let mut nodes: Vec<Node> = nodes.chain([Node::default()]).collect();
    let mut known: Map<(usize, usize, usize), usize> = Map::default();
    for (number, clause) in
        horn.clauses.iter().enumerate().filter(|(_, clause)| clause.constraint != Term::FALSE)
    {
        context.budget.poll()?;
        let (own, mut slots) = (clause.target().unwrap_or(horn.predicates.len()), Vec::new());
        for (position, predicate) in
            clause.premises.iter().map(|premise| premise.predicate).enumerate()
        {
            let earlier = clause.premises[..position]
                .iter()
                .filter(|other| other.predicate == predicate)
                .count();
            slots.push(*known.entry((own, predicate, earlier)).or_insert_with(|| {
                let slot = nodes[own].slots.len();
                nodes[predicate].users.push((own, slot));
                nodes[own].slots.push(Slot::new(
                    terms,
                    predicate,
                    &horn.predicates[predicate].parameters,
                ));
                slot
            }));
        }
        let node = &mut nodes[own];
        let variables: Vec<Term> =
            slots.iter().flat_map(|&slot| node.slots[slot].variables.clone()).collect();
        let (normal, renamed) = clause.with_premise_variables(terms, &variables);
        let head = terms.all_equal(
            &node.parameters,
            &normal.head.map(|head| head.arguments).unwrap_or_default(),
        );
        let names = terms
            .variables(clause.roots())
            .into_iter()
            .map(|old| (old, *renamed.get(&old).unwrap_or(&old)))
            .collect();
        node.rules.push(Rule {
            clause: number,
            tag: terms.variable("rule", Sort::Bool),
            formula: terms.and([normal.constraint, head]),
            slots,
            names,
        });
    }
    nodes.iter_mut().for_each(|node| node.rules.sort_by_key(|rule| rule.slots.len()));
    Ok(nodes)
}

impl Slot {
    fn new(terms: &mut Terms, predicate: usize, parameters: &[Term]) -> Self {
        let variables: Vec<Term> =
            parameters.iter().map(|&parameter| terms.copy(parameter, "")).collect();
        let pairs = || parameters.iter().copied().zip(variables.iter().copied());
        let (inward, outward) =
            (Substitution::new(pairs()), Substitution::new(pairs().map(|(from, to)| (to, from))));
        let [active, bypassed] =
            ["active", "bypassed"].map(|name| terms.variable(name, Sort::Bool));
        Self { predicate, variables, active, bypassed, inward, outward }
    }

    /// The assertion of a lemma of the slot's predicate.
    fn guarded(&mut self, terms: &mut Terms, formula: Term, level: Option<&Term>) -> Term {
        let parts = [
            terms.not(self.active),
            terms.not(*level.unwrap_or(&Term::TRUE)),
            self.inward.apply(terms, formula),
        ];
        terms.or(parts)
    }
}

impl Node {
    /// The lemmas that hold at `level`.
    pub fn frame(&self, terms: &mut Terms, level: usize) -> Term {
        let lemmas =
            self.lemmas.iter().filter(|lemma| lemma.level >= level).map(|lemma| lemma.formula);
        terms.and(lemmas.chain([Term::from(level > 0)]))
    }

    pub fn solver(&mut self) -> &mut dyn Solver {
        self.solver.as_deref_mut().expect("a check has been made")
    }
}

impl Search<'_> {
    fn start_solver(&mut self, node: usize) -> Result<(), Stopped> {
        let (terms, own) = (&mut self.context.terms, &self.nodes[node]);
        let mut assertions = vec![terms.or(own.rules.iter().map(|rule| rule.tag))];
        for rule in &own.rules {
            assertions.push(terms.implies(rule.tag, rule.formula));
            for slot in rule.slots.iter().map(|&slot| &own.slots[slot]) {
                let covered = terms.or([slot.active, slot.bypassed]);
                assertions.extend([
                    terms.implies(rule.tag, covered),
                    terms.implies(slot.bypassed, self.resuming),
                ]);
            }
        }
        let mut sample = [&assertions[..], &own.parameters].concat();
        for slot in 0..own.slots.len() {
            let lemmas = self.nodes[self.nodes[node].slots[slot].predicate].lemmas.iter();
            let lemmas: Vec<_> = lemmas
                .map(|lemma| (lemma.formula, lemma.level))
                .chain([(Term::FALSE, 0)])
                .collect();
            let slot = &mut self.nodes[node].slots[slot];
            assertions.extend(
                lemmas
                    .into_iter()
                    .map(|(formula, level)| slot.guarded(terms, formula, self.levels.get(level))),
            );
            sample.extend(&slot.variables);
        }
        let mut solver = self.context.solver.start_incremental(terms, &sample)?;
        assertions.into_iter().try_for_each(|assertion| solver.assert(terms, assertion))?;
        (self.nodes[node].solver, self.nodes[node].checks) = (Some(solver), 0);
        Ok(())
    }

    fn extend_levels(&mut self, level: usize) {
        while level != FOREVER && self.levels.len() <= level {
            self.levels.push(self.context.terms.variable("level", Sort::Bool));
        }
    }

    /// Whether a rule of `node` satisfies `assumptions` with premises from the level below `level`.
    pub(super) fn check(
        &mut self,
        node: usize,
        level: usize,
        assumptions: &[Term],
        resuming: bool,
    ) -> Result<bool, Stopped> {
        self.extend_levels(level);
        if self.nodes[node].solver.is_none() || self.nodes[node].checks >= LIFETIME {
            self.start_solver(node)?;
        }
        let (terms, own) = (&mut self.context.terms, &mut self.nodes[node]);
        own.checks += 1;
        // The highest come first, so that a core tends to do without the low ones.
        let levels =
            self.levels.iter().enumerate().rev().map(|(own, &literal)| (literal, own + 1 >= level));
        let mut all: Vec<Term> = levels
            .chain([(self.resuming, resuming)])
            .map(|(literal, set)| terms.signed(literal, set))
            .collect();
        all.extend(assumptions);
        own.solver().check(terms, &all, &self.context.budget)
    }

    /// After a failed check: the literals of `cube` that it needed, and the level up to which it would fail.
    pub(super) fn core(&mut self, node: usize, cube: &[Term]) -> Result<(Cube, usize), Stopped> {
        let core: Set<Term> = self.nodes[node].solver().core()?.into_iter().collect();
        let level = self
            .levels
            .iter()
            .position(|literal| core.contains(literal))
            .map_or(FOREVER, |lowest| lowest + 1);
        Ok((cube.iter().copied().filter(|literal| core.contains(literal)).collect(), level))
    }

    /// After a successful check: the first rule that the model follows.
    pub(super) fn chosen_rule(&mut self, node: usize) -> Result<usize, Stopped> {
        let own = &mut self.nodes[node];
        for rule in 0..own.rules.len() {
            let tag = own.rules[rule].tag;
            if own.solver().value(&mut self.context.terms, tag)?.is_true() {
                return Ok(rule);
            }
        }
        Err(Stopped::Failed("the solver's model satisfies no clause".into()))
    }

    /// After a successful check: the rule that the model follows, and the values of its variables.
    pub(super) fn model(
        &mut self,
        node: usize,
        rule: Option<usize>,
    ) -> Result<(usize, Valuation), Stopped> {
        let rule = rule.map_or_else(|| self.chosen_rule(node), Ok)?;
        let (terms, own) = (&mut self.context.terms, &mut self.nodes[node]);
        let (formula, slots) = (own.rules[rule].formula, own.rules[rule].slots.iter());
        let roots: Vec<Term> = slots
            .flat_map(|&slot| &own.slots[slot].variables)
            .chain(&own.parameters)
            .copied()
            .chain([formula])
            .collect();
        let mut model = Valuation::read(own.solver(), terms, &roots)?;
        if !model.holds(terms, formula) {
            return Err(Stopped::Declined(
                "the solver's model does not satisfy its formula".into(),
            ));
        }
        Ok((rule, model))
    }

    /// The lemmas at `level` of a slot's predicate, over the slot's variables.
    pub(super) fn frame_at(&mut self, node: usize, slot: usize, level: usize) -> Term {
        let frame = self.nodes[self.nodes[node].slots[slot].predicate]
            .frame(&mut self.context.terms, level);
        self.nodes[node].slots[slot].inward.apply(&mut self.context.terms, frame)
    }

    /// Adds the lemma that excludes `cube`, and drops those that it makes needless.
    pub(super) fn learn(&mut self, node: usize, cube: Cube, level: usize) -> Result<(), Stopped> {
        self.extend_levels(level);
        let (terms, own) = (&mut self.context.terms, &mut self.nodes[node]);
        let negations: Vec<Term> = cube.iter().map(|&literal| terms.not(literal)).collect();
        let formula = terms.or(negations);
        own.lemmas.retain(|old| {
            old.level > level || !cube.iter().all(|literal| old.cube.contains(literal))
        });
        own.clock += 1;
        own.lemmas.push(Lemma { cube, formula, level, stamp: own.clock, obstacle: None });
        for (user, slot) in own.users.clone() {
            let Node { solver: Some(solver), slots, .. } = &mut self.nodes[user] else { continue };
            let assertion = slots[slot].guarded(terms, formula, self.levels.get(level));
            solver.assert(terms, assertion)?;
        }
        Ok(())
    }
}
