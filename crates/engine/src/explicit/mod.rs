//! Searches of a [`StateSpace`]: state by state, by random runs, and by saturation.

mod explore;
mod network;
mod paths;
mod random;
mod stubborn;
mod system;

pub use network::{Machines, Saturate};
pub use random::RandomRuns;
pub use system::Enumerated;

use explore::{Graph, Means, Plan, Reduction, explore};
use quod_base::Stopped;
use quod_model::{Context, Engine, Exhausted, Outcome, Question, Route, Search, StateSpace};

const SHORTENING_TIME: std::time::Duration = std::time::Duration::from_millis(30);

/// Breadth-first search of every state that matters.
#[derive(Clone, Copy, Debug)]
pub struct Explicit {
    /// Whether to use partial-order reduction where the question allows it.
    pub reduces: bool,
    /// The most states to store.
    pub bound: Option<usize>,
    /// How many threads may search a system. A [`Search`] has its own number.
    pub threads: usize,
}

impl Engine<Search> for Explicit {
    fn run(&mut self, model: &Search, context: &mut Context) -> Result<Outcome<Search>, Stopped> {
        let (space, question) = (&mut *(model.space)(&context.budget), model.question);
        let most_states = model.most_states.min(self.bound.unwrap_or(usize::MAX));
        let means = Means { threads: model.threads, most_states };
        let (graph, stop) = explore(space, self.plan(question), means, context)?;
        let fault = match stop {
            Some(state) => Some(graph.run_to(state)),
            None => fault_in(&graph, space, question, context)?,
        };
        let mut methods = vec!["exhaustive search".to_owned()];
        methods.extend(graph.is_reduced.then(|| "partial-order reduction".into()));
        let proof = Exhausted { states: graph.store.len().to_string(), methods };
        Ok(fault.map_or(Outcome::Holds(proof), Outcome::Violated))
    }
}

impl Explicit {
    fn plan(&self, question: Question) -> Plan {
        let stops_at = match question {
            Question::Reaches(condition) | Question::ReachesForGood(condition) => Some(condition),
            _ => None,
        };
        let reduction = match question {
            Question::Deadlock | Question::LosesEnd if self.reduces => Reduction::KeepingEnds,
            Question::ReachesForGood(_) if self.reduces => Reduction::KeepingProgress,
            Question::Reaches(_) if self.reduces => Reduction::KeepingViews,
            _ => Reduction::None,
        };
        Plan {
            reduction,
            stops_at_deadlock: matches!(question, Question::Deadlock | Question::LosesEnd),
            stops_at,
            keeps_edges: stops_at.is_none() && question != Question::Deadlock,
        }
    }
}

/// `route`, or a shortest run to a fault if a small search finds one.
fn shortened(route: Route, model: &Search, context: &mut Context) -> Outcome<Search> {
    let mut search = Explicit { reduces: true, bound: None, threads: 1 };
    let budget = context.budget.part(4, SHORTENING_TIME);
    let shortest = context.on_budget(budget, |context| search.run(model, context));
    shortest
        .ok()
        .filter(|found| matches!(found, Outcome::Violated(_)))
        .unwrap_or(Outcome::Violated(route))
}

/// The fault, if any, that shows only in the whole graph.
fn fault_in(
    graph: &Graph,
    space: &mut dyn StateSpace,
    question: Question,
    context: &Context,
) -> Result<Option<Route>, Stopped> {
    let (budget, mut state) = (&context.budget, Vec::new());
    let mut satisfying = |condition: usize| -> Result<Vec<bool>, Stopped> {
        let truth = |number| {
            if number % 1024 == 0 {
                budget.poll()?;
            }
            graph.store.read(number, &mut state);
            space.satisfies(&state, condition)
        };
        graph.states().map(truth).collect()
    };
    match question {
        Question::Deadlock | Question::Reaches(_) | Question::ReachesForGood(_) => Ok(None),
        Question::LosesEnd => graph
            .losing(graph.states().map(|state| graph.edges(state).is_empty()).collect(), budget),
        Question::Loses(goal) => graph.losing(satisfying(goal)?, budget),
        Question::Diverges => graph.diverging(budget),
        Question::Starves { trigger, response } => {
            let asks = match trigger {
                Some(trigger) => satisfying(trigger)?,
                None => graph.states().map(|state| graph.is_initial(state)).collect(),
            };
            graph.starving(&asks, &satisfying(response)?, budget)
        }
    }
}
