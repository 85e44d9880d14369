//! Putting the system together.

use crate::number::width;
use crate::reader::Reader;
use crate::scope::Assignment;
use crate::step::{Slot, Step, Steps};
use crate::syntax::{Class, Item, Read, When};
use crate::value::{Choice, Domain};
use quod_base::Set;
use quod_model::{Claim, Design, Enumeration, Node, Notation, Property, System, Variable};
use quod_term::{Sort, Substitution, Term};
use std::sync::Arc;

impl<'a> Reader<'a> {
    pub fn design(&mut self, properties: Vec<Property>) -> Read<Design> {
        let (mut design, mut system) =
            (Design { properties, ..Design::default() }, System::default());
        let (mut slots, mut relation, mut owners) = (Vec::new(), Vec::new(), Vec::new());
        for position in 0..self.variables.len() {
            let (term, variable) = (self.held(position, false)?, &self.variables[position]);
            let name = self.entries[variable.entry].name.clone();
            // A term has one notation, so a variable that copies another is shown by a wider one.
            let (own, mut shown) = (notation(&variable.domain), term);
            while matches!(self.terms.sort(shown), Sort::Bits(_))
                && shown != variable.term
                && (self.terms.is_variable(shown)
                    || design.notations.get(&shown).is_some_and(|known| *known != own))
            {
                let wider = width(self.terms, shown) + 1;
                shown = self.terms.resize(shown, wider, own == Notation::Signed);
            }
            design.notations.insert(shown, own);
            design.signals.push((name, shown));
            if variable.class == Class::Input {
                system.inputs.push(variable.term);
            } else if term == variable.term {
                slots.push(self.state_variable(position, &mut system)?);
                owners.push(position);
            }
        }
        for (scope, item) in self.statements.clone() {
            match *item {
                Item::Constraint(When::First, condition) => {
                    system.init.push(self.condition(condition, scope, false)?)
                }
                Item::Constraint(When::Always, condition) => {
                    system.constraints.push(self.condition(condition, scope, false)?)
                }
                Item::Constraint(When::Next, condition) => {
                    relation.push(self.condition(condition, scope, true)?)
                }
                Item::Justice(condition) => {
                    let (term, effects) =
                        self.apart(|reader| reader.condition(condition, scope, true))?;
                    if effects.reads_next {
                        return Err(self.error(condition, "`next` cannot be used here"));
                    }
                    self.absorb(&effects, Term::TRUE);
                    system.fairness.push(term);
                }
                _ => {}
            }
        }
        let circular = |reader: &Self, slot: usize, when: When| {
            let variable = &reader.variables[owners[slot]];
            let assignment = variable.assignments.iter().find(|assignment| assignment.when == when);
            let message = format!(
                "this value of `{}` depends on itself",
                reader.entries[variable.entry].name
            );
            reader.error(assignment.expect("it is assigned").target, message)
        };
        if let Some(slot) = system.cyclic_initial_value(self.terms) {
            return Err(circular(self, slot, When::First));
        }
        let step_inputs = slots.iter().filter(|slot| slot.next != slot.term).map(|slot| slot.next);
        let unnamed: Vec<Term> =
            self.selector.into_iter().chain(self.choices.clone()).chain(step_inputs).collect();
        slots.retain(|slot| slot.next != slot.term);
        let frozen = |position: &usize| self.variables[*position].class == Class::Frozen;
        let moving: Vec<usize> = (0..owners.len()).filter(|&slot| !frozen(&owners[slot])).collect();
        let mut steps =
            self.steps(slots, relation).map_err(|slot| circular(self, moving[slot], When::Next))?;
        for &(term, value) in &self.formulas.history {
            system.variables.push(Variable { term, initial: Some(Term::FALSE) });
            steps.iter_mut().for_each(|step| {
                step.action.updates.push((term, step.next.apply(self.terms, value)))
            });
        }
        let inputs: Set<Term> = system.inputs.iter().chain(&unnamed).copied().collect();
        for property in &mut design.properties {
            self.bind_to_steps(&mut property.claim, &mut steps, &system, &inputs);
        }
        system.actions = steps.into_iter().map(|step| step.action).collect();
        let roots = design.properties.iter().flat_map(|property| property.claim.roots());
        let read: Set<Term> =
            self.terms.variables(roots.chain(system.roots())).into_iter().collect();
        system.inputs.extend(unnamed.into_iter().filter(|input| read.contains(input)));
        Ok(Design { system: system.into(), ..design })
    }

    /// Whether `term`, which is of the variable's type, is one of `members`.
    fn is_member(
        &mut self,
        position: usize,
        term: Term,
        members: &Choice<'a>,
        with_first: bool,
    ) -> Term {
        let domain = &self.variables[position].domain;
        let members = if with_first { members.members() } else { members.others.clone() };
        let found = domain
            .decode(self.terms, term)
            .among(self.terms, &members)
            .expect("the assignment is well typed");
        let fits = domain.admits(self.terms, term);
        self.terms.and([fits, found])
    }

    fn state_variable(&mut self, position: usize, system: &mut System) -> Read<Slot> {
        let variable = &self.variables[position];
        let (term, next) = (variable.term, variable.next);
        let [starts_well, fits] = [term, next].map(|term| variable.domain.admits(self.terms, term));
        let (mut initial, mut values, mut choice) = (None, Vec::new(), None);
        for assignment in variable.assignments.clone() {
            let (allowed, value) = self.assigned(position, &assignment, false)?;
            let Assignment { when, scope, .. } = assignment;
            match (when, allowed.others.is_empty()) {
                (When::First, true) => initial = Some(value),
                (When::First, false) => {
                    system.init.push(self.is_member(position, term, &allowed, true))
                }
                (When::Always, _) => {
                    system.constraints.push(self.is_member(position, term, &allowed, true))
                }
                (When::Next, true) => values.push((self.entries[scope].process, value)),
                // An input proposes a member, so that the step needs no guard.
                (When::Next, false) => {
                    let proposed = *choice.get_or_insert_with(|| self.terms.copy(term, "?"));
                    let is_allowed = self.is_member(position, proposed, &allowed, false);
                    values.push((
                        self.entries[scope].process,
                        self.terms.ite(is_allowed, proposed, value),
                    ));
                }
            }
        }
        self.choices.extend(choice);
        system.init.extend((initial.is_none() && starts_well != Term::TRUE).then_some(starts_well));
        system.variables.push(Variable { term, initial });
        Ok(Slot { term, next, fits, values })
    }

    fn steps(&mut self, slots: Vec<Slot>, relation: Vec<Term>) -> Result<Vec<Step>, usize> {
        let relation = self.terms.and(relation);
        let running: Vec<Term> =
            (0..self.processes.len()).map(|process| self.is_running(process)).collect();
        let mut steps = Steps::new(self.terms, slots);
        if self.selector.is_none() {
            let moves = if self.formulas.reads_next {
                vec![relation]
            } else {
                steps.alternatives(relation)
            };
            return moves.into_iter().map(|one| steps.step(0, String::new(), one)).collect();
        }
        let step = |(process, (&entry, runs)): (usize, (&usize, Term))| {
            let label = if entry == 0 { "main" } else { &self.entries[entry].name };
            let relation = steps.terms.and([runs, relation]);
            steps.step(process, label.into(), relation)
        };
        self.processes.iter().zip(running).enumerate().map(step).collect()
    }

    /// Lets a claim that reads inputs or next values speak of the step that is taken.
    fn bind_to_steps(
        &mut self,
        claim: &mut Claim,
        steps: &mut [Step],
        system: &System,
        inputs: &Set<Term>,
    ) {
        match claim {
            Claim::Never(bad)
                if self.terms.variables([*bad]).iter().any(|read| inputs.contains(read)) =>
            {
                let legal = self.terms.and(system.constraints.clone());
                let way = |step: &mut Step| {
                    let arrives =
                        Substitution::new(step.action.updates.clone()).apply(self.terms, legal);
                    let fails = step.next.apply(self.terms, *bad);
                    self.terms.and([step.action.guard, arrives, fails])
                };
                let ways: Vec<Term> = steps.iter_mut().map(way).collect();
                *bad = self.terms.or(ways);
            }
            Claim::Temporal(formula) if self.formulas.reads_next => {
                for node in &mut formula.nodes {
                    let Node::Atom(atom) = node else { continue };
                    let written = *atom;
                    for (process, step) in steps.iter_mut().enumerate() {
                        let (runs, bound) =
                            (self.is_running(process), step.next.apply(self.terms, written));
                        *atom =
                            if process == 0 { bound } else { self.terms.ite(runs, bound, *atom) };
                    }
                }
            }
            _ => {}
        }
    }
}

fn notation(domain: &Domain<'_>) -> Notation {
    match domain {
        Domain::Range(low, _) => Notation::Offset(*low),
        Domain::Listed(literals) => {
            let literals: Vec<String> = literals.iter().map(|literal| literal.text()).collect();
            Notation::Literals(Arc::new(Enumeration {
                name: format!("{{{}}}", literals.join(", ")),
                literals,
            }))
        }
        Domain::Word(Sort::Bits(_), true) => Notation::Signed,
        Domain::Word(Sort::Array(_), true) => Notation::array(Notation::Plain, Notation::Signed),
        Domain::Boolean | Domain::Word(..) => Notation::Plain,
    }
}
