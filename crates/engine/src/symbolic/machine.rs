//! A system as decision diagrams, and the fixed points over its states.

use super::encode::Encoding;
use super::partition::{Direction, Partition};
use quod_base::{Map, OrderedSet, Stopped};
use quod_dd::bdd::Bdd;
use quod_model::{Context, System, Variable};
use quod_sat::Lit;
use quod_term::{Sort, Substitution, Term, Terms};

pub(super) struct Machine {
    /// The system, whose initial condition reads no input.
    pub system: System,
    /// A variable that marks the first moment, and what that moment must meet, if one was added.
    first: Option<(Term, Term)>,
    pub encoding: Encoding,
    actions: Vec<Partition>,
    /// The step that changes nothing and is allowed at each legal moment.
    standstill: Partition,
    pub initial: Bdd,
    pub fairness: Vec<Bdd>,
    /// The constraints that read no input.
    legal: Vec<Bdd>,
}

/// Turns an initial condition that reads inputs into a constraint on the first moment.
fn mark_first_moment(system: &mut System, terms: &mut Terms) -> Option<(Term, Term)> {
    let condition = system.initial_condition(terms);
    system.reads_inputs(terms, [condition]).then(|| {
        let first = terms.variable("step.first", Sort::Bool);
        system.init.clear();
        system.variables.iter_mut().for_each(|variable| variable.initial = None);
        system.variables.insert(0, Variable { term: first, initial: Some(Term::TRUE) });
        system.actions.iter_mut().for_each(|action| action.updates.push((first, Term::FALSE)));
        system.constraints.push(terms.implies(first, condition));
        (first, condition)
    })
}

impl Machine {
    /// Encodes `system`. Conditions on its moments will be made of `roots`.
    pub fn new(mut system: System, roots: &[Term], context: &mut Context) -> Result<Self, Stopped> {
        let terms = &mut context.terms;
        let first = mark_first_moment(&mut system, terms);
        let mut encoding = Encoding::new(&system, roots, terms, &context.budget)?;
        let mut observed = OrderedSet::default();
        for unknown in terms.variables(roots.iter().chain(&system.fairness).copied()) {
            let bits = encoding.blaster.known(unknown).expect("blasted");
            observed.extend(bits.iter().map(|bit| encoding.leaves[&bit.variable()]));
        }
        let mut constraints = encoding.conjuncts(terms, &system.constraints)?;
        constraints.extend(&encoding.blaster.conditions);
        let (legal, momentary): (Vec<Bdd>, Vec<Bdd>) = encoding
            .functions(&constraints)?
            .into_iter()
            .partition(|part| encoding.choices(part).is_empty());

        // For each action, the conjuncts of its guard and then the bits that it may change.
        let (mut signals, mut shapes) = (Vec::<Lit>::new(), Vec::new());
        for action in &system.actions {
            let (guard, mut changed) = (encoding.conjuncts(terms, &[action.guard])?, Vec::new());
            signals.extend(&guard);
            for &(variable, value) in &action.updates {
                let next = encoding.blaster.blast(terms, value)?.to_vec();
                let now = encoding.blaster.known(variable).expect("blasted");
                for position in (0..now.len()).filter(|&position| now[position] != next[position]) {
                    changed.push(encoding.state[&variable][position]);
                    signals.push(next[position]);
                }
            }
            shapes.push((guard.len(), changed));
        }
        // What reads the next value of another bit stays small if it reads that bit's variable.
        let mut stand_ins = Map::default();
        if let [(guards, changed)] = &shapes[..] {
            for (&bit, signal) in changed.iter().zip(&signals[*guards..]) {
                if encoding.blaster.aig.fanins(signal.variable()).is_some() {
                    stand_ins.insert(
                        signal.variable(),
                        encoding.manager.cube([(bit + 1, !signal.is_negated())]),
                    );
                }
            }
        }
        let mut functions = encoding.functions_with(&signals, &stand_ins)?.into_iter();
        let mut actions = Vec::<Partition>::new();
        let mut latest: Map<Vec<u32>, usize> = Map::default();
        for (guards, changed) in shapes {
            let manager = &mut encoding.manager;
            let mut parts: Vec<Bdd> =
                functions.by_ref().take(guards).chain(momentary.clone()).collect();
            for (&bit, value) in changed.iter().zip(functions.by_ref()) {
                let next = manager.set([bit + 1]);
                parts.push(manager.equal(&next, &value)?);
            }
            let moved = manager.set(changed.iter().copied());
            for part in &legal {
                parts
                    .extend(Some(manager.shift(part, &moved, true)?).filter(|after| after != part));
            }
            let action = Partition::new(&mut encoding, parts, &changed, &observed)?;
            match latest.get(&changed) {
                Some(&alike) if actions[alike].absorb(&mut encoding.manager, &action)? => {}
                _ => {
                    latest.insert(changed, actions.len());
                    actions.push(action);
                }
            }
        }
        let standstill = Partition::standstill(&mut encoding, momentary, &observed)?;
        let initial = system.initial_condition(terms);
        let initial = encoding.conjuncts(terms, &[initial])?;
        let initial = encoding.functions(&initial)?;
        let mut initial = encoding.manager.all(initial)?;
        for part in &legal {
            initial = encoding.manager.and(&initial, part)?;
        }
        let fairness = system.fairness.iter().map(|&condition| encoding.formula(terms, condition));
        let fairness = fairness.collect::<Result<_, _>>()?;
        Ok(Self { system, first, encoding, actions, standstill, initial, fairness, legal })
    }

    pub fn and(&mut self, left: &Bdd, right: &Bdd) -> Result<Bdd, Stopped> {
        self.encoding.manager.and(left, right)
    }

    pub fn or(&mut self, left: &Bdd, right: &Bdd) -> Result<Bdd, Stopped> {
        self.encoding.manager.or(left, right)
    }

    /// All states that keep the constraints that read no input.
    pub fn legal_states(&mut self) -> Result<Bdd, Stopped> {
        self.encoding.manager.all(self.legal.clone())
    }

    /// The states in which some inputs keep the constraints that read inputs, and meet `condition`.
    pub fn can_meet(&mut self, condition: &Bdd) -> Result<Bdd, Stopped> {
        self.standstill.image(
            &mut self.encoding.manager,
            &true.into(),
            condition,
            Direction::Forward,
        )
    }

    /// The states of `within` one step from `states`, where that step meets `condition`.
    pub fn image(
        &mut self,
        states: &Bdd,
        condition: &Bdd,
        within: &Bdd,
        direction: Direction,
    ) -> Result<Bdd, Stopped> {
        let (manager, mut all) = (&mut self.encoding.manager, Bdd::from(false));
        for action in &self.actions {
            let image = action.image(manager, states, condition, direction)?;
            let image = manager.and(&image, within)?;
            all = manager.or(&all, &image)?;
        }
        Ok(all)
    }

    /// Those of `within` that have a successor in `states`.
    pub fn before(&mut self, states: &Bdd, within: &Bdd) -> Result<Bdd, Stopped> {
        self.image(states, &true.into(), within, Direction::Backward)
    }

    /// `start` and all that steps through `within` lead to, or a part of that which meets `enough`.
    /// Each action sees at once what those before it have found.
    pub fn closure(
        &mut self,
        start: &Bdd,
        within: &Bdd,
        enough: &Bdd,
        direction: Direction,
    ) -> Result<Bdd, Stopped> {
        let manager = &mut self.encoding.manager;
        let (mut found, mut fresh) = (start.clone(), start.clone());
        while !fresh.is_false() && manager.and(&fresh, enough)?.is_false() {
            let before = found.clone();
            let whole = manager.size(&found) <= manager.size(&fresh);
            for (number, action) in (1..).zip(&self.actions) {
                let from = if whole { &found } else { &fresh };
                let image = action.image(manager, from, &true.into(), direction)?;
                let image = manager.and(&image, within)?;
                found = manager.or(&found, &image)?;
                if !whole && number < self.actions.len() {
                    fresh = manager.or(&fresh, &image)?;
                }
            }
            fresh = manager.and(&found, &before.not())?;
        }
        Ok(found)
    }

    /// The states from which a path through `way` reaches `goal`.
    pub fn until(&mut self, way: &Bdd, goal: &Bdd) -> Result<Bdd, Stopped> {
        self.closure(goal, way, &false.into(), Direction::Backward)
    }

    /// The states that start a fair infinite path inside `states` (Emerson and Lei, 1986).
    pub fn for_ever(&mut self, states: &Bdd) -> Result<Bdd, Stopped> {
        let mut kept = states.clone();
        loop {
            let before = kept.clone();
            for condition in self.fairness.clone() {
                let meets = self.image(&kept, &condition, &kept, Direction::Backward)?;
                kept = self.until(&kept, &meets)?;
            }
            let is_fair = kept == before;
            let mut longer = self.before(&kept, &kept)?;
            while longer != kept {
                kept = longer;
                longer = self.before(&kept, &kept)?;
            }
            if self.fairness.is_empty() || is_fair {
                return Ok(kept);
            }
        }
    }

    /// Promises that no step from outside `states` will matter any more.
    pub fn confine(&mut self, states: &Bdd) -> Result<(), Stopped> {
        self.actions
            .iter_mut()
            .try_for_each(|action| action.restrict(&mut self.encoding.manager, states))
    }

    /// An inductive invariant of the given system, made of all `reachable` states.
    pub fn invariant(&self, terms: &mut Terms, reachable: &Bdd) -> Term {
        let formula = self.encoding.term(terms, reachable);
        let Some((first, initial)) = self.first else { return formula };
        let later = Substitution::new([(first, Term::FALSE)]).apply(terms, formula);
        terms.or([initial, later])
    }
}
