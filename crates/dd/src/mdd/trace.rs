//! A path to a vector of a saturated set, without a breadth-first search.
//!
//! Saturating a node once more is cheap, since all that lies below is known, and it shows which
//! event first brought each vector. Undoing those events leads back to the start.

use super::saturate::{ANYWHERE, Draft, Growth, Job};
use super::{Forest, Relation, Saturation, Step, Vectors, deep_at};
use quod_base::{Budget, Map, Stopped};
use std::rc::Rc;

/// For each value of a node, how its child grew.
type Log = Map<u32, Vec<Growth>>;

struct Undoing<'a, V> {
    job: Job<'a>,
    vector: &'a mut [u32],
    visit: V,
    logs: Map<(Vectors, Step), Rc<Log>>,
}

impl<R: Relation> Saturation<R> {
    /// Moves `vector`, which is in the closure of `start`, back to one in `start`. Shows `visit`
    /// each event on the way, latest first, with the vector that it was fired from.
    pub fn trace_back(
        &mut self,
        forest: &mut Forest,
        start: Vectors,
        vector: &mut [u32],
        budget: &Budget,
        visit: impl FnMut(Step, &[u32]),
    ) -> Result<(), Stopped> {
        let mut undoing =
            Undoing { job: Job { forest, budget }, vector, visit, logs: Map::default() };
        self.undo(&mut undoing, start, Step::START)
    }

    fn undo(
        &mut self,
        undoing: &mut Undoing<'_, impl FnMut(Step, &[u32])>,
        set: Vectors,
        step: Step,
    ) -> Result<(), Stopped> {
        if set == Vectors::UNIT || step == Step::KEEP {
            return Ok(());
        }
        if !undoing.logs.contains_key(&(set, step)) {
            let (mut draft, mut log) = (Draft::with_log(), Log::default());
            self.build(&mut undoing.job, &mut draft, set, step, ANYWHERE)?;
            for growth in draft.log.into_iter().flatten() {
                log.entry(growth.value).or_default().push(growth);
            }
            undoing.logs.insert((set, step), Rc::new(log));
        }
        let (log, level) = (undoing.logs[&(set, step)].clone(), undoing.job.forest.level(set));
        loop {
            undoing.job.forest.poll(undoing.job.budget)?;
            let mut growths = log.get(&undoing.vector[level as usize - 1]).into_iter().flatten();
            let first = growths
                .find(|growth| undoing.job.forest.contains(growth.added, undoing.vector))
                .ok_or_else(|| Stopped::Failed("a saturated vector has no origin".into()))?;
            deep_at(level, || self.undo(undoing, first.source.child, first.step))?;
            undoing.vector[level as usize - 1] = first.source.value;
            match first.event {
                Some(event) => (undoing.visit)(event, undoing.vector),
                None => return Ok(()),
            }
        }
    }
}
