//! Assertions and claims.

use super::{Compiled, Compiler, Object, Place, Watch};
use crate::code::{Claim, Fault, Formula, Node};
use crate::read::At;
use crate::syntax::{ClaimSyntax, Expression};

impl<'a> Compiler<'a> {
    pub(super) fn assertion(&mut self, condition: &'a Expression) -> Compiled {
        let (start, is_watched) =
            (self.here(), matches!(self.watch, Watch::Assertions) && !self.is_trial);
        let rule = |compiler: &mut Self| {
            let condition = compiler.unguarded(|compiler| compiler.condition(condition))?;
            compiler.check(condition, Fault::Assert);
            Ok(())
        };
        if !is_watched {
            return self.trial(rule);
        }
        self.frame(rule)?;
        self.code.assertions.push(start..self.here());
        Ok(())
    }

    /// In a claim, a channel or an array of them is true just after a communication on it.
    pub(super) fn used(&self, object: &Object, at: At) -> Compiled<Option<Formula>> {
        if !self.is_claim || !matches!(object.place, Place::Channels(..)) {
            return Ok(None);
        }
        let numbers = self.channels_of(object).or(self.is_trial.then(Vec::new));
        let numbers = numbers
            .ok_or_else(|| at.refuse("in a claim, the subscript of a channel must be constant"))?;
        Ok(Some(Node::Used(numbers).into()))
    }

    fn claim(&mut self, claim: &'a ClaimSyntax) -> Compiled {
        let (start, mut conditions) = (self.here(), Vec::new());
        self.is_claim = true;
        for condition in &claim.conditions {
            conditions.push(self.condition(condition)?);
            if self.here() != start && !self.is_trial {
                return Err(condition.at.refuse(
                    "a claim cannot call a function, or take a slice or a table of variables",
                ));
            }
        }
        self.is_claim = false;
        self.code
            .claims
            .extend((!self.is_trial).then_some(Claim { modality: claim.modality, conditions }));
        Ok(())
    }

    pub(super) fn inside_claim(&mut self, position: usize, claim: &'a ClaimSyntax) -> Compiled {
        match self.watch {
            Watch::Claim(watched) if watched == position => self.claim(claim),
            _ => self.trial(|compiler| compiler.claim(claim)),
        }
    }

    /// Names that stand for several things, in the copies of a `PROC`, go through them in step.
    pub(super) fn outside_claim(&mut self, claim: &'a ClaimSyntax) -> Compiled {
        let instances = std::mem::take(&mut self.instances);
        let count = instances.values().map(Vec::len).max().unwrap_or(1).max(1);
        for position in 0..count {
            for &name in &claim.names {
                let (all, at) = (&instances[&name], claim.conditions[0].at);
                let why = match all.len() {
                    0 => "is in code that never runs",
                    own if own != 1 && own != count => {
                        "has several copies that do not pair up with those of the other names"
                    }
                    own => {
                        self.bindings[name] = Some(all[position % own].clone());
                        continue;
                    }
                };
                return Err(at.refuse(format!("`{}` {why}", self.name(name))));
            }
            self.claim(claim)?;
        }
        Ok(())
    }
}
