//! A system in the form that hardware formats have.

use crate::{Action, Relation, System, Variable};
use quod_term::{Sort, Term, Terms};

impl System {
    /// A system with the same runs that has one action, which is always enabled and updates every
    /// variable, and whose only initial conditions are constants. Constraints on two more variables
    /// say the rest: that the last step was enabled, and that the first moment is initial.
    #[must_use]
    pub fn total(&self, terms: &mut Terms) -> Self {
        let (relation, mut system) = (Relation::new(self, terms), self.clone());
        system.inputs.extend(&relation.selectors);
        let mut updates: Vec<(Term, Term)> = self
            .variables
            .iter()
            .map(|variable| (variable.term, relation.next[&variable.term]))
            .collect();
        for variable in &mut system.variables {
            let computed = variable.initial.take_if(|initial| terms.value(*initial).is_none());
            system.init.extend(computed.map(|initial| terms.equal(variable.term, initial)));
        }
        let is_initial = terms.and(system.init.drain(..));
        let mut flag = |terms: &mut Terms, name: &str, next: Term| {
            let term = terms.variable(name, Sort::Bool);
            system.variables.push(Variable { term, initial: Some(Term::TRUE) });
            updates.push((term, next));
            term
        };
        if relation.enabled != Term::TRUE {
            system.constraints.push(flag(terms, "step.enabled", relation.enabled));
        }
        if is_initial != Term::TRUE {
            let first = flag(terms, "step.first", Term::FALSE);
            system.constraints.push(terms.implies(first, is_initial));
        }
        system.actions = vec![Action { label: String::new(), guard: Term::TRUE, updates }];
        system
    }
}
