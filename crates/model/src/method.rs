//! Engines, transformations, and how they combine.
//!
//! Neither is trusted: what they return is lifted back to the first model and checked there.

use quod_base::{Budget, Stopped};
use quod_smt::SolverChoice;
use quod_term::{HasTerms, Term, Terms};
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

/// A question with a yes-or-no answer, and the evidence for each answer.
pub trait Model {
    /// Evidence that nothing goes wrong.
    type Proof;
    /// Evidence that something does.
    type Refutation;
}

/// What an engine found.
#[derive(Serialize, Deserialize)]
#[serde(bound(serialize = "M::Proof: Serialize, M::Refutation: Serialize"))]
#[serde(bound(deserialize = "M::Proof: Deserialize<'de>, M::Refutation: Deserialize<'de>"))]
pub enum Outcome<M: Model> {
    /// Nothing goes wrong.
    Holds(M::Proof),
    /// Something does.
    Violated(M::Refutation),
    /// The engine has done all it can, for the reason given. A bound reached is this.
    Unknown(String),
}

impl<M: Model<Proof: HasTerms, Refutation: HasTerms>> HasTerms for Outcome<M> {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        match self {
            Self::Holds(proof) => proof.visit_terms(visit),
            Self::Violated(refutation) => refutation.visit_terms(visit),
            Self::Unknown(_) => {}
        }
    }
}

/// Hears how an engine is getting on.
pub trait Listener {
    /// See [`Context::progress`].
    fn progress(&mut self, status: fmt::Arguments<'_>);

    /// See [`Context::promise`].
    fn promise(&mut self, factor: f64);
}

impl Listener for () {
    fn progress(&mut self, _: fmt::Arguments<'_>) {}

    fn promise(&mut self, _: f64) {}
}

/// What every engine and transformation works with.
pub struct Context {
    /// The store of the model's terms.
    pub terms: Terms,
    /// When to stop.
    pub budget: Budget,
    /// The solver that the user chose.
    pub solver: SolverChoice,
    /// The seed of every random choice.
    pub seed: u64,
    /// Hears what [`Self::progress`] and [`Self::promise`] say.
    pub listener: Box<dyn Listener>,
}

impl Context {
    /// A context without limits.
    pub fn new(terms: Terms) -> Self {
        Self {
            terms,
            budget: Budget::unlimited(),
            solver: SolverChoice::default(),
            seed: 0,
            listener: Box::new(()),
        }
    }

    /// Does `work` with `budget` in place of the context's own.
    pub fn on_budget<T>(&mut self, budget: Budget, work: impl FnOnce(&mut Self) -> T) -> T {
        let own = std::mem::replace(&mut self.budget, budget);
        let result = work(self);
        self.budget = own;
        result
    }

    /// Does `work` for at most `time`. It gives `None` if that, and not the whole budget, runs out.
    pub fn within<T>(
        &mut self,
        time: Duration,
        work: impl FnOnce(&mut Self) -> Result<T, Stopped>,
    ) -> Result<Option<T>, Stopped> {
        match self.on_budget(self.budget.within(time), work) {
            Err(Stopped::Timeout) => self.budget.poll().map(|()| None),
            other => other.map(Some),
        }
    }

    /// Says how far the work is, in a few words such as `depth 12`.
    pub fn progress(&mut self, status: fmt::Arguments<'_>) {
        self.listener.progress(status);
    }

    /// Says how many times more likely than at its start the engine now is to answer before others.
    /// A portfolio multiplies its share of the time by the latest `factor`.
    pub fn promise(&mut self, factor: f64) {
        self.listener.promise(factor);
    }
}

/// An algorithm that answers models of type `M`.
pub trait Engine<M: Model> {
    /// Searches for an answer until the budget ends.
    fn run(&mut self, model: &M, context: &mut Context) -> Result<Outcome<M>, Stopped>;

    /// Does the part of [`Self::run`] that is [`Shared`] with other engines. A portfolio calls
    /// this before it forks a worker, so that later workers inherit the result.
    fn prepare(&mut self, _model: &M, _context: &mut Context) -> Result<(), Stopped> {
        Ok(())
    }
}

impl<M: Model> Engine<M> for Box<dyn Engine<M> + '_> {
    fn run(&mut self, model: &M, context: &mut Context) -> Result<Outcome<M>, Stopped> {
        (**self).run(model, context)
    }

    fn prepare(&mut self, model: &M, context: &mut Context) -> Result<(), Stopped> {
        (**self).prepare(model, context)
    }
}

impl<M: Model, E: Engine<M>> Engine<M> for &mut E {
    fn run(&mut self, model: &M, context: &mut Context) -> Result<Outcome<M>, Stopped> {
        (**self).run(model, context)
    }

    fn prepare(&mut self, model: &M, context: &mut Context) -> Result<(), Stopped> {
        (**self).prepare(model, context)
    }
}

/// A translation of models of type `A` into other models.
pub trait Transform<A: Model> {
    /// The type of the translated model.
    type Target: Model;
    /// What is needed to translate witnesses back.
    type Lift: Lift<A, Self::Target>;

    /// Translates `model`, or declines it.
    fn apply(
        &self,
        model: &A,
        context: &mut Context,
    ) -> Result<(Self::Target, Self::Lift), Stopped>;
}

/// Translates witnesses for a `target` model back to the `source` that it was made from. A
/// transformation that cannot lift one kind declines it: there is no default.
pub trait Lift<A: Model, B: Model> {
    /// Lifts a refutation.
    fn refutation(
        &self,
        source: &A,
        target: &B,
        refutation: B::Refutation,
        context: &mut Context,
    ) -> Result<A::Refutation, Stopped>;

    /// Lifts a proof.
    fn proof(
        &self,
        source: &A,
        target: &B,
        proof: B::Proof,
        context: &mut Context,
    ) -> Result<A::Proof, Stopped>;

    /// Lifts either.
    fn outcome(
        &self,
        source: &A,
        target: &B,
        outcome: Outcome<B>,
        context: &mut Context,
    ) -> Result<Outcome<A>, Stopped> {
        Ok(match outcome {
            Outcome::Holds(proof) => Outcome::Holds(self.proof(source, target, proof, context)?),
            Outcome::Violated(refutation) => {
                Outcome::Violated(self.refutation(source, target, refutation, context)?)
            }
            Outcome::Unknown(reason) => Outcome::Unknown(reason),
        })
    }
}

/// A transformation followed by an engine, which is an engine again.
pub struct Through<T, E>(pub T, pub E);

impl<A: Model, T: Transform<A>, E: Engine<T::Target>> Engine<A> for Through<T, E> {
    fn run(&mut self, model: &A, context: &mut Context) -> Result<Outcome<A>, Stopped> {
        let (target, lift) = self.0.apply(model, context)?;
        let outcome = self.1.run(&target, context)?;
        lift.outcome(model, &target, outcome, context)
    }
}

/// A transformation that is applied once for all its clones. They must all be given one model.
pub struct Shared<A: Model, T: Transform<A>>(Rc<(T, Applied<A, T>)>);

type Applied<A, T> = OnceCell<(<T as Transform<A>>::Target, <T as Transform<A>>::Lift)>;

impl<A: Model, T: Transform<A>> Clone for Shared<A, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<A: Model, T: Transform<A>> Shared<A, T> {
    /// Shares `transform`.
    pub fn new(transform: T) -> Self {
        Self(Rc::new((transform, OnceCell::new())))
    }

    /// Like [`Through`], with the shared result.
    pub fn then<E: Engine<T::Target>>(&self, engine: E) -> impl Engine<A> + use<A, T, E> {
        AfterShared(self.clone(), engine)
    }

    fn apply(&self, model: &A, context: &mut Context) -> Result<&(T::Target, T::Lift), Stopped> {
        let (transform, applied) = &*self.0;
        if let Some(known) = applied.get() {
            return Ok(known);
        }
        let result = transform.apply(model, context)?;
        Ok(applied.get_or_init(|| result))
    }
}

struct AfterShared<A: Model, T: Transform<A>, E>(Shared<A, T>, E);

impl<A: Model, T: Transform<A>, E: Engine<T::Target>> Engine<A> for AfterShared<A, T, E> {
    fn run(&mut self, model: &A, context: &mut Context) -> Result<Outcome<A>, Stopped> {
        let (target, lift) = self.0.apply(model, context)?;
        let outcome = self.1.run(target, context)?;
        lift.outcome(model, target, outcome, context)
    }

    fn prepare(&mut self, model: &A, context: &mut Context) -> Result<(), Stopped> {
        let (target, _) = self.0.apply(model, context)?;
        self.1.prepare(target, context)
    }
}
