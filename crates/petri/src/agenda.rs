//! What is still to be found out. Questions are broken into *items* for the methods to work on, and
//! what the methods find is put together into answers.

use crate::branching::{Envelope, at_start, envelopes, everywhere, outermost};
use crate::reduce::Reduced;
use crate::runs::{pumps, shorten};
use crate::{Finding, Value};
use quod_base::{Map, OrderedMap};
use quod_model::net::{Condition, Question, Run, Sum};
use quod_model::{Ctl, CtlNode, Formula, Paths};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// The most parts of one condition that become lemmas.
const MOST_LEMMAS: usize = 64;

/// Conditions and formulas are over the first net.
#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    /// Can this be reached?
    Goal(Condition),
    /// The same, asked only because a formula is simpler if it cannot.
    Lemma(Condition),
    Deadlock,
    Count,
    Branching(Ctl<Condition>),
    Linear(Formula<Condition>),
}

pub struct Item {
    /// Later items have greater numbers.
    pub number: usize,
    pub kind: Kind,
    pub finding: OnceLock<Finding>,
    /// The smallest net for this item alone.
    pub net: OnceLock<Arc<Reduced>>,
    /// Whether one of the orders of places has given all markings of that net.
    pub is_saturated: AtomicBool,
    is_wanted: AtomicBool,
}

impl Item {
    pub fn is_open(&self) -> bool {
        self.finding.get().is_none() && self.is_wanted.load(Relaxed)
    }

    pub fn is_lemma(&self) -> bool {
        matches!(self.kind, Kind::Lemma(_))
    }

    /// Whether it asks if something can be reached.
    pub fn is_goal(&self) -> bool {
        matches!(self.kind, Kind::Goal(_) | Kind::Lemma(_) | Kind::Deadlock)
    }

    /// Whether the net that is common to all questions keeps its answer.
    pub fn is_common(&self) -> bool {
        !matches!(self.kind, Kind::Deadlock | Kind::Count)
    }

    /// What is to be reached, as a condition on `net`.
    pub fn goal(&self, net: &Reduced) -> Condition {
        match &self.kind {
            Kind::Goal(goal) | Kind::Lemma(goal) => net.translate(goal),
            Kind::Deadlock => net.indexed.net.deadlock(),
            Kind::Count | Kind::Branching(_) | Kind::Linear(_) => unreachable!("not a goal"),
        }
    }
}

/// A question that has no answer yet.
struct Open {
    /// As simple as it has been made so far.
    question: Question,
    /// The steps that this rests on.
    basis: Finding,
    /// What it waits for.
    items: Vec<Arc<Item>>,
    /// For a bound: a value that is reached, and one that is not.
    range: Option<(i128, Option<i128>)>,
}

pub struct Agenda {
    first: Arc<Reduced>,
    deadlock: Condition,
    questions: Vec<Option<Open>>,
    /// Items that are open, and goals and lemmas that are settled, by condition and being a lemma.
    pub items: Vec<Arc<Item>>,
    goals: OrderedMap<(Condition, bool), Arc<Item>>,
    /// Conditions that have one truth in all reachable markings, with the item that says so.
    constants: Map<Condition, (bool, Arc<Item>)>,
    pub items_made: usize,
}

impl Finding {
    /// Adds what `other` trusts, and takes its engine.
    fn rest_on(&mut self, other: &Self) {
        self.engine.clone_from(&other.engine);
        for step in &other.trusted {
            if !self.trusted.contains(step) {
                self.trusted.push(step.clone());
            }
        }
    }
}

impl Agenda {
    pub fn new(first: Arc<Reduced>, questions: &[Question]) -> Self {
        let basis = Finding::new(Value::Truth(true), "initial marking");
        let open = |question: &Question| {
            Some(Open {
                question: question.clone(),
                basis: basis.clone(),
                items: Vec::new(),
                range: None,
            })
        };
        Self {
            deadlock: first.indexed.net.deadlock(),
            first,
            questions: questions.iter().map(open).collect(),
            items: Vec::new(),
            goals: OrderedMap::default(),
            constants: Map::default(),
            items_made: 0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.questions.iter().all(Option::is_none)
    }

    /// The open questions, each with the items that it waits for.
    pub fn open(&self) -> impl Iterator<Item = (usize, &[Arc<Item>])> {
        let numbered = self.questions.iter().enumerate();
        numbered.filter_map(|(number, open)| Some((number, &open.as_ref()?.items[..])))
    }

    /// Takes in what has been found, and gives the questions that now have an answer.
    pub fn update(&mut self) -> Vec<(usize, Finding)> {
        for item in &self.items {
            let goal = match &item.kind {
                _ if item.finding.get().is_none_or(|found| found.value != Value::Truth(false)) => {
                    continue;
                }
                Kind::Goal(goal) | Kind::Lemma(goal) => goal,
                Kind::Deadlock => &self.deadlock,
                Kind::Count | Kind::Branching(_) | Kind::Linear(_) => continue,
            };
            self.constants.insert(goal.clone(), (false, item.clone()));
            self.constants.insert(goal.negated(), (true, item.clone()));
        }
        let is_news = |item: &Arc<Item>| {
            item.finding
                .get()
                .is_some_and(|found| !item.is_lemma() || found.value == Value::Truth(false))
        };
        let (mut answers, mut has_changed) = (Vec::new(), false);
        for number in 0..self.questions.len() {
            let is_due = |open: &mut Open| open.items.is_empty() || open.items.iter().any(is_news);
            let Some(mut open) = self.questions[number].take_if(is_due) else { continue };
            match self.advance(&mut open) {
                Some(answer) => answers.push((number, answer)),
                None => self.questions[number] = Some(open),
            }
            has_changed = true;
        }
        if has_changed {
            let wanted = self.open().flat_map(|(_, items)| items).map(|item| item.number);
            let wanted = quod_base::Set::from_iter(wanted);
            self.items
                .iter()
                .for_each(|item| item.is_wanted.store(wanted.contains(&item.number), Relaxed));
            self.goals.retain(|_, item| item.is_open() || item.finding.get().is_some());
        }
        self.items.retain(|item| item.is_open());
        answers
    }

    fn item(&mut self, kind: Kind) -> Arc<Item> {
        let (net, finding, is_saturated) = Default::default();
        let item = Item {
            number: self.items_made,
            kind,
            net,
            finding,
            is_saturated,
            is_wanted: true.into(),
        };
        self.items_made += 1;
        self.items.push(Arc::new(item));
        self.items[self.items.len() - 1].clone()
    }

    fn goal(&mut self, goal: &Condition, is_lemma: bool) -> Arc<Item> {
        let key = (goal.clone(), is_lemma);
        if let Some(known) = self.goals.get(&key) {
            return known.clone();
        }
        let item = self.item(match is_lemma {
            true => Kind::Lemma(goal.clone()),
            false if *goal == self.deadlock => Kind::Deadlock,
            false => Kind::Goal(goal.clone()),
        });
        let is_met = goal.holds(&self.first.indexed.net.initial);
        if is_met || goal.constant().is_some() {
            let finding = Finding::new(
                Value::Truth(is_met),
                if is_met { "initial marking" } else { "formula" },
            );
            _ = item.finding.set(Finding { run: is_met.then(Run::default), ..finding });
        }
        self.goals.insert(key, item.clone());
        item
    }

    /// What was found of `goal`, with a shortened run. Else `open` waits for it.
    fn ask(&mut self, goal: &Condition, open: &mut Open) -> Option<Finding> {
        let item = self.goal(goal, false);
        let Some(mut finding) = item.finding.get().cloned() else {
            open.items.push(item);
            return None;
        };
        finding.run = finding.run.map(|run| shorten(&self.first.indexed, run.firings, goal).into());
        Some(finding)
    }

    /// The answer, or else new items to wait for.
    fn advance(&mut self, open: &mut Open) -> Option<Finding> {
        let earlier = std::mem::take(&mut open.items);
        let whole = earlier.first().filter(|item| !item.is_goal());
        if let Some(finding) = whole.and_then(|item| item.finding.get()) {
            open.basis.rest_on(finding);
            return Some(Finding {
                value: finding.value.clone(),
                run: finding.run.clone(),
                ..open.basis.clone()
            });
        }
        let kind = match open.question.clone() {
            Question::Reachable(goal) => return self.ask(&goal, open),
            Question::Never(goal) => {
                let finding = self.ask(&goal, open)?;
                let Value::Truth(is_reached) = finding.value else { return Some(finding) };
                return Some(Finding { value: Value::Truth(!is_reached), ..finding });
            }
            Question::Bound(sum) => return self.narrow(&sum, open),
            Question::Count => Kind::Count,
            Question::Branching(formula) => {
                let formula = self.simplify(formula, &mut open.basis);
                if let [CtlNode::Atom(atom)] = &formula.nodes[..] {
                    let value = Value::Truth(atom.holds(&self.first.indexed.net.initial));
                    return Some(Finding { value, ..open.basis.clone() });
                }
                self.ask_for_help(&formula, open);
                open.question = Question::Branching(formula.clone());
                Kind::Branching(formula)
            }
            Question::Linear(formula) => {
                let simpler = |atom: &Condition| {
                    atom.replaced(&mut |part| self.constant(part, &mut open.basis).map(Into::into))
                };
                let formula = formula.map(simpler);
                for atom in formula.atoms() {
                    self.ask_if_constant(&atom, open);
                }
                open.question = Question::Linear(formula.clone());
                Kind::Linear(formula)
            }
        };
        let same = whole.filter(|item| item.kind == kind).cloned();
        open.items.insert(0, same.unwrap_or_else(|| self.item(kind)));
        None
    }

    fn constant(&self, condition: &Condition, basis: &mut Finding) -> Option<bool> {
        let (truth, item) = self.constants.get(condition)?;
        basis.rest_on(item.finding.get()?);
        Some(*truth)
    }

    fn simplify(&self, mut formula: Ctl<Condition>, basis: &mut Finding) -> Ctl<Condition> {
        debug_assert_eq!(formula.paths, Paths::Maximal);
        loop {
            let simpler = everywhere(&formula, &mut |condition| self.constant(condition, basis));
            let mut shown = None;
            let simpler = at_start(&simpler, &self.first.indexed.net.initial, &mut |goal| {
                let found =
                    self.goals.get(&(goal.clone(), false)).and_then(|item| item.finding.get());
                let found = found.filter(|found| found.run.is_some());
                shown = found.map(|found| (goal.clone(), found)).or(shown.take());
                found.is_some()
            });
            if let Some((goal, Finding { run: Some(run), engine, .. })) = shown {
                basis.engine.clone_from(engine);
                basis.run = Some(shorten(&self.first.indexed, run.firings.clone(), &goal).into());
            }
            if simpler == formula {
                return formula;
            }
            formula = simpler;
        }
    }

    /// Asks for the goals that would decide outermost operators, and the lemmas for the others.
    fn ask_for_help(&mut self, formula: &Ctl<Condition>, open: &mut Open) {
        let (envelopes, mut goals) = (envelopes(formula), Vec::new());
        for (node, is_outer) in formula.nodes.iter().zip(outermost(formula)) {
            if let &CtlNode::ExistsUntil(left, right) = node
                && is_outer
                && envelopes[left].sufficient.constant() == Some(true)
            {
                goals.push(&envelopes[right].sufficient);
                self.wait_for(&envelopes[right].sufficient, false, open);
            }
        }
        for (node, Envelope { sufficient, necessary, .. }) in formula.nodes.iter().zip(&envelopes) {
            match node {
                CtlNode::Atom(atom) if goals.len() > MOST_LEMMAS && goals.contains(&atom) => {}
                CtlNode::Atom(atom) => self.ask_if_constant(atom, open),
                _ => {
                    self.wait_for(necessary, true, open);
                    self.wait_for(&sufficient.negated(), true, open);
                }
            }
        }
    }

    fn ask_if_constant(&mut self, condition: &Condition, open: &mut Open) {
        let (mut parts, mut visited) = (vec![condition], 0);
        while let Some(part) = parts.get(visited) {
            if parts.len() + part.parts().len() <= MOST_LEMMAS {
                parts.extend(part.parts());
            }
            visited += 1;
        }
        for part in parts {
            let is_met = part.holds(&self.first.indexed.net.initial);
            self.wait_for(&part.signed(!is_met), true, open);
        }
    }

    fn wait_for(&mut self, goal: &Condition, is_lemma: bool, open: &mut Open) {
        if goal.constant().is_none() && !goal.holds(&self.first.indexed.net.initial) {
            let item = self.goal(goal, is_lemma);
            open.items.extend(item.finding.get().is_none().then_some(item));
        }
    }

    /// Closes in on the greatest value of `sum`, with one goal just above the best so far and one
    /// further off.
    fn narrow(&mut self, sum: &Sum, open: &mut Open) -> Option<Finding> {
        let net = self.first.clone();
        let (mut reached, mut beyond) =
            open.range.unwrap_or((sum.value(&net.indexed.net.initial), None));
        let mut settled: Vec<(i128, Arc<Item>)> = Vec::new();
        loop {
            for (target, item) in settled.drain(..) {
                let Some(finding) = item.finding.get() else { continue };
                let Some(run) = &finding.run else {
                    beyond = Some(beyond.unwrap_or(i128::MAX).min(target));
                    open.basis.rest_on(finding);
                    continue;
                };
                if pumps(&net.indexed, &run.firings, sum) {
                    return Some(Finding::new(
                        Value::Unknown("there is no bound".into()),
                        &finding.engine,
                    ));
                }
                let value = sum.value(&net.indexed.net.replay(&run.firings).ok()?);
                if value > reached {
                    (reached, open.basis.run) = (value, Some(run.clone()));
                }
            }
            let at_least = |value: i128| Condition::at_most(sum.negated(), -value);
            if beyond.is_some_and(|beyond| beyond <= reached + 1)
                || at_least(reached + 1).constant().is_some()
            {
                let firings = open.basis.run.take().unwrap_or_default().firings;
                let run = Some(shorten(&net.indexed, firings, &at_least(reached)).into());
                return Some(Finding {
                    value: Value::Number(reached.to_string()),
                    run,
                    ..open.basis.clone()
                });
            }
            let further = beyond
                .map_or(reached + 1 + reached.abs(), |beyond| (reached + beyond).div_euclid(2));
            let goals =
                [reached + 1, further].map(|value| (value, self.goal(&at_least(value), false)));
            open.items = goals.iter().map(|goal| goal.1.clone()).collect();
            open.range = Some((reached, beyond));
            settled.extend(goals.into_iter().filter(|(_, item)| item.finding.get().is_some()));
            if settled.is_empty() {
                return None;
            }
        }
    }
}
