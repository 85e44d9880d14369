//! CTL on the graph of all states. Each operator is a pass backwards from the states of its goal.

use super::space::{Choosing, Space};
use crate::explicit::Explicit;
use crate::explicit::explore::{Plan, Reduction};
use quod_base::Stopped;
use quod_model::{Context, Ctl, CtlNode, Evidence, Paths, StateSpace, System};
use quod_term::Term;

/// The condition that only the constraints can fail. Those of fairness follow, and then the atoms.
const LEGAL: usize = 0;

pub(super) fn decide(
    engine: &Explicit,
    system: &System,
    formula: &Ctl,
    context: &mut Context,
) -> Result<Evidence, Stopped> {
    let initial = system.initial_condition(&mut context.terms);
    if system.reads_inputs(&context.terms, system.fairness.iter().copied().chain([initial])) {
        let why = "explicit checks CTL only where initial values and fairness read no input";
        return Err(Stopped::Declined(why.into()));
    }
    let conditions = Vec::from_iter(
        [&Term::TRUE].into_iter().chain(&system.fairness).chain(formula.atoms()).copied(),
    );
    let system = system.cone(&context.terms, &conditions);
    let mut space = Space::new(&system, &conditions, Choosing::AtOnce, context)?;
    let plan = Plan {
        reduction: Reduction::None,
        stops_at_deadlock: false,
        stops_at: None,
        keeps_edges: true,
    };
    let (graph, _) = engine.search(&mut space, plan, context)?;
    let (budget, mut state) = (&context.budget, Vec::new());
    let mut satisfying = |condition: usize| -> Result<Vec<bool>, Stopped> {
        let truth = |number: u32| {
            if number.is_multiple_of(1024) {
                budget.poll()?;
            }
            graph.store.read(number, &mut state);
            space.satisfies(&state, condition)
        };
        graph.states().map(truth).collect()
    };
    let set = |test: &dyn Fn(usize) -> bool| Vec::from_iter((0..graph.store.len()).map(test));
    let leads_into = |state: usize, goal: &[bool]| {
        graph.edges(state as u32).iter().any(|edge| goal[edge.target as usize])
    };

    let legal = satisfying(LEGAL)?;
    let ends = set(&|state| formula.paths == Paths::Maximal && !leads_into(state, &legal));
    let fair = (1..=system.fairness.len()).map(&mut satisfying).collect::<Result<Vec<_>, _>>()?;
    // Only the states that start a path count.
    let counted = graph.lasting(&legal, &ends, &fair, budget)?;
    let (mut labels, mut atoms) = (Vec::<Vec<bool>>::new(), fair.len());
    for &node in &formula.nodes {
        let label = match node {
            CtlNode::Atom(_) => {
                atoms += 1;
                satisfying(atoms)?
            }
            CtlNode::Not(only) => set(&|state| !labels[only][state]),
            CtlNode::And(left, right) => set(&|state| labels[left][state] && labels[right][state]),
            CtlNode::ExistsNext(only) => set(&|state| leads_into(state, &labels[only])),
            CtlNode::ExistsAlways(only) => graph.lasting(&labels[only], &ends, &fair, budget)?,
            CtlNode::ExistsUntil(way, goal) => {
                let mut marked = labels[goal].clone();
                graph.mark_backwards(
                    &mut marked,
                    false,
                    |own| labels[way][own as usize],
                    budget,
                )?;
                marked
            }
        };
        labels.push(set(&|state| label[state] && counted[state]));
    }

    let fails = |&state: &u32| counted[state as usize] && !labels[formula.root()][state as usize];
    let Some(mut blamed) = graph.states().filter(|&own| graph.is_initial(own)).find(fails) else {
        return Ok(Evidence::FixedPoint);
    };
    // For `AG`, the nearest state in which its operand fails.
    if let CtlNode::Not(operand) = formula.nodes[formula.root()]
        && let CtlNode::ExistsUntil(way, goal) = formula.nodes[operand]
        && formula.nodes[way] == CtlNode::Atom(Term::TRUE)
    {
        blamed = graph.states().find(|&state| labels[goal][state as usize]).unwrap_or(blamed);
    }
    space.trace(&graph.run_to(blamed), LEGAL).map(Evidence::Explanation)
}
