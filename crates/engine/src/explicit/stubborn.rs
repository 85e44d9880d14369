//! Partial-order reduction by stubborn sets (Valmari, 1991), with whole processes as members.
//!
//! Exploring only the steps of a set that is closed under dependency keeps every state without
//! steps, at its distance, and whether one of those stays within reach (Valmari, 2015).

use quod_model::{StateSpace, Successors};

/// What is known about a process in the state at hand.
#[derive(Clone, Copy, Default)]
struct Member {
    /// How many steps it leads.
    steps: u32,
    /// The last attempt that took it in.
    attempt: u64,
    /// Whether an attempt has started from it.
    was_seed: bool,
}

#[derive(Default)]
pub(super) struct Stubborn {
    members: Vec<Member>,
    attempt: u64,
    pending: Vec<u32>,
    set: Vec<u32>,
    best: Vec<u32>,
}

impl Stubborn {
    fn member(&mut self, process: u32) -> &mut Member {
        if self.members.len() <= process as usize {
            self.members.resize(process as usize + 1, Member::default());
        }
        &mut self.members[process as usize]
    }

    /// Leaves in `chosen` the positions of the steps of the smallest stubborn set that it finds.
    pub fn choose(
        &mut self,
        space: &mut dyn StateSpace,
        state: &[u32],
        steps: &Successors,
        minds_views: bool,
        chosen: &mut Vec<u32>,
    ) {
        let moves = steps.moves();
        for (step, next) in steps.iter() {
            let is_noticed = minds_views && space.may_be_noticed(state, step, next);
            let member = self.member(step.actors[0]);
            member.steps = if is_noticed { moves.len() as u32 } else { member.steps + 1 };
        }
        let mut fewest = moves.len() as u32;
        for step in moves {
            if fewest > 1
                && let Some(steps) = self.close(space, state, step.actors[0], fewest)
            {
                fewest = steps;
                std::mem::swap(&mut self.set, &mut self.best);
            }
            self.member(step.actors[0]).was_seed = true;
        }
        moves.iter().for_each(|step| *self.member(step.actors[0]) = Member::default());
        if fewest < moves.len() as u32 {
            chosen.retain(|&position| self.best.contains(&moves[position as usize].actors[0]));
        }
    }

    /// Makes the set that `seed` needs, and counts its steps if they are fewer than `limit`.
    fn close(
        &mut self,
        space: &mut dyn StateSpace,
        state: &[u32],
        seed: u32,
        limit: u32,
    ) -> Option<u32> {
        self.attempt += 1;
        let (attempt, mut steps) = (self.attempt, 0);
        self.set.clear();
        self.pending.clear();
        self.pending.push(seed);
        while let Some(process) = self.pending.pop() {
            let member = self.member(process);
            if std::mem::replace(&mut member.attempt, attempt) == attempt {
                continue;
            }
            steps += member.steps;
            // A set that holds an earlier seed holds all of that seed's set.
            if member.was_seed || steps >= limit {
                return None;
            }
            if member.steps > 0 {
                self.set.push(process);
            }
            space.dependencies(state, process, &mut self.pending);
        }
        Some(steps)
    }
}
