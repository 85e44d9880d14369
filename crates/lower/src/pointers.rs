//! Calls through pointers. Each goes to a *dispatcher*: a procedure that compares the pointer with the
//! address of every function whose address is taken.

use crate::Builder;
use quod_base::OrderedMap;
use quod_code::Operand;
use std::hash::Hash;

/// The addresses of functions, and the dispatcher for each signature that is called through a pointer.
pub struct FunctionPointers<Function, Signature> {
    addresses: OrderedMap<Function, Operand>,
    dispatchers: OrderedMap<Signature, u32>,
    /// How many of each there were when the dispatchers were last built.
    built: (usize, usize),
}

impl<Function, Signature> Default for FunctionPointers<Function, Signature> {
    fn default() -> Self {
        Self { addresses: OrderedMap::default(), dispatchers: OrderedMap::default(), built: (0, 0) }
    }
}

impl<Function: Clone + Eq + Hash, Signature: Clone + Eq + Hash>
    FunctionPointers<Function, Signature>
{
    /// The pointer to a function.
    pub fn address(&mut self, out: &mut Builder, function: Function, name: &str) -> Operand {
        *self
            .addresses
            .entry(function)
            .or_insert_with(|| out.object(name, 0, true, Some(Vec::new())))
    }

    /// The procedure for calls with this signature.
    pub fn dispatcher(&mut self, out: &mut Builder, signature: Signature) -> u32 {
        *self
            .dispatchers
            .entry(signature)
            .or_insert_with(|| out.declare("a call through a pointer", true))
    }

    /// The functions that a pointer may point to, with their addresses.
    pub fn targets(&self) -> Vec<(Function, Operand)> {
        self.addresses.clone().into_iter().collect()
    }

    /// The dispatchers, if they must be built again. What they call may take further addresses.
    pub fn outdated(&mut self) -> Option<Vec<(Signature, u32)>> {
        let now = (self.addresses.len(), self.dispatchers.len());
        (std::mem::replace(&mut self.built, now) != now)
            .then(|| self.dispatchers.clone().into_iter().collect())
    }
}
