//! Conditions on the switches, and what the model's rules allow.

use crate::model::{Model, Rule};
use quod_base::{Budget, Map, OrderedMap, Set};
use quod_sat::{Aig, AigSolver, Lit};

/// The truth of every condition under one set of switches.
pub struct Assignment(Vec<u64>);

impl Assignment {
    pub fn holds(&self, condition: Lit) -> bool {
        Aig::word(&self.0, condition) & 1 == 1
    }
}

pub struct Logic {
    pub aig: Aig,
    /// The model's options come first.
    pub switches: OrderedMap<String, Lit>,
    pub rules: Vec<Rule>,
    all_rules: Lit,
    solver: AigSolver,
    possible: Map<Lit, bool>,
}

impl Logic {
    pub fn new(model: &Model) -> Self {
        let (aig, switches, rules, possible) = Default::default();
        let mut logic = Self {
            aig,
            switches,
            rules,
            all_rules: Lit::TRUE,
            solver: AigSolver::new(&[]),
            possible,
        };
        logic.rules = model.rules(&mut logic);
        logic.all_rules = logic.aig.all(&Vec::from_iter(logic.rules.iter().map(|rule| rule.holds)));
        logic
    }

    /// The condition that a switch is on.
    pub fn switch(&mut self, name: &str) -> Lit {
        if let Some(&known) = self.switches.get(name) {
            return known;
        }
        *self.switches.entry(name.into()).or_insert(self.aig.input())
    }

    fn solve(&mut self, assumptions: &[Lit]) -> bool {
        self.solver
            .solve(&self.aig, assumptions, &Budget::unlimited())
            .expect("an unlimited budget")
    }

    /// Whether some accepted set meets `condition`.
    pub fn is_possible(&mut self, condition: Lit) -> bool {
        if !self.possible.contains_key(&condition) {
            let is_possible = condition != Lit::FALSE && self.solve(&[self.all_rules, condition]);
            self.possible.insert(condition, is_possible);
        }
        self.possible[&condition]
    }

    /// Those of `facts` and of the rules that cannot hold together, with none to spare.
    pub fn conflict(&mut self, facts: &[(Lit, String)]) -> Vec<String> {
        let rules = self.rules.iter().map(|rule| (rule.holds, rule.sentence.clone()));
        let mut needed: Vec<(Lit, String)> = facts.iter().cloned().chain(rules).collect();
        let literals = |needed: &[(Lit, String)]| Vec::from_iter(needed.iter().map(|fact| fact.0));
        if let Some(plain) = facts.iter().find(|fact| fact.0 == Lit::FALSE) {
            return vec![plain.1.clone()];
        } else if !self.solve(&literals(&needed)) {
            needed.retain(|fact| self.solver.failed(fact.0));
        }
        for position in (0..needed.len()).rev() {
            let fact = needed.remove(position);
            if self.solve(&literals(&needed)) {
                needed.insert(position, fact);
            }
        }
        needed.into_iter().map(|fact| fact.1).collect()
    }

    /// Only the switches that are `on` are.
    pub fn assign(&self, on: &Set<String>) -> Assignment {
        let mut words = vec![0; self.aig.count()];
        self.switches
            .iter()
            .for_each(|(name, switch)| words[switch.variable()] = on.contains(name).into());
        self.aig.simulate(&mut words);
        Assignment(words)
    }

    /// An accepted set that meets as many of `wishes` as it can, the first ones first, and
    /// otherwise stays close to `usual`. There must be an accepted set.
    pub fn choose(&mut self, wishes: &[Lit], usual: &Set<String>) -> Vec<String> {
        let habits = self.switches.iter().map(|(name, &switch)| switch ^ !usual.contains(name));
        let (mut granted, mut latest) = (vec![self.all_rules], None::<Assignment>);
        let mut on = Vec::new();
        for wish in
            [Lit::TRUE].into_iter().chain(wishes.iter().copied()).chain(Vec::from_iter(habits))
        {
            granted.push(wish);
            if latest.as_ref().is_some_and(|set| set.holds(wish)) {
                continue;
            } else if self.solve(&granted) {
                let chosen = self.switches.iter().filter(|&(_, &switch)| self.solver.value(switch));
                on = chosen.map(|(name, _)| name.clone()).collect();
                latest = Some(self.assign(&on.iter().cloned().collect()));
            } else {
                granted.pop();
            }
        }
        on
    }
}
