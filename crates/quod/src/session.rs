//! One check of a task: its answers so far, and the sharing of time among its properties.
//!
//! Properties may start as one question, since one proof often covers them all. A counterexample
//! settles those that it violates and the rest are asked again. A group that uses up its turn is
//! halved, and turns double, so that a hard property cannot starve an easy one.

use crate::portfolio::{Solved, solve};
use crate::{Answer, Goal, Observer, Options, Task, Verdict, Witness};
use quod_base::{Budget, Stopped};
use quod_model::Model;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const FIRST_TURN: Duration = Duration::from_secs(1);
const LONGEST_FIRST_TURN: Duration = Duration::from_secs(30);

/// Progress, or the reason why there was none. The outer error is one of usage.
pub(crate) type Attempted<T = ()> = Result<Result<T, Stopped>, String>;

struct Group {
    /// Positions among the answers.
    members: Vec<usize>,
    turn: Duration,
}

pub(crate) struct Session<'a> {
    pub task: &'a mut Task,
    pub options: &'a Options,
    pub observer: &'a mut dyn Observer,
    pub answers: Vec<Answer>,
    /// Why no proof counts, if the model leaves out some runs.
    pub caveat: Option<String>,
    started: Instant,
}

impl<'a> Session<'a> {
    pub fn new(task: &'a mut Task, options: &'a Options, observer: &'a mut dyn Observer) -> Self {
        task.context.budget = options.budget.clone();
        Self {
            answers: task.open_answers(),
            task,
            options,
            observer,
            caveat: None,
            started: Instant::now(),
        }
    }

    /// Gives `groups` of answers turns until all are settled or the time is over. `attempt` settles
    /// at least one of the members that it is given, within the context's budget, or says why not.
    pub fn take_turns(
        &mut self,
        groups: impl IntoIterator<Item = Vec<usize>>,
        mut attempt: impl FnMut(&mut Self, &[usize]) -> Attempted,
    ) -> Result<(), String> {
        let whole = self.options.budget.clone();
        let mut queue: VecDeque<Group> = (groups.into_iter())
            .filter(|members| !members.is_empty())
            .map(|members| Group { members, turn: FIRST_TURN })
            .collect();
        while let Some(Group { mut members, turn }) = queue.pop_front() {
            let alone = queue.is_empty() && members.len() == 1;
            // A turn that ends is work lost, so a known time is shared out at once.
            let share = (whole.remaining())
                .filter(|_| members.len() == 1)
                .map(|left| left / (queue.len() as u32 + 1));
            let turn = turn.max(share.unwrap_or_default().min(LONGEST_FIRST_TURN));
            self.task.context.budget = if alone { whole.clone() } else { whole.within(turn) };
            let stopped = match whole.poll() {
                Ok(()) => attempt(self, &members)?.err(),
                Err(stopped) => Some(stopped),
            };
            members.retain(|&member| {
                let Answer { verdict, reason, .. } = &self.answers[member];
                *verdict == Verdict::Unknown && (reason.is_none() || *reason != self.caveat)
            });
            let turn_ended = self.task.context.budget.poll().is_err();
            match stopped {
                _ if members.is_empty() => {}
                None => queue.push_front(Group { members, turn }),
                Some(_) if whole.poll().is_ok() && members.len() > 1 => {
                    let half = members.split_off(members.len() / 2);
                    queue.extend([members, half].map(|members| Group { members, turn }));
                }
                Some(_) if whole.poll().is_ok() && turn_ended => {
                    queue.push_back(Group { members, turn: turn * 2 })
                }
                Some(stopped) => {
                    members.into_iter().for_each(|member| self.give_up(member, &stopped))
                }
            }
        }
        self.task.context.budget = whole;
        Ok(())
    }

    /// Runs the chosen portfolio on `model`, within the context's budget.
    pub fn solve<M: Goal>(&mut self, model: &M) -> Attempted<Solved<M>> {
        solve(model, &mut self.task.context, self.options, self.observer)
    }

    /// Does `work` with `budget` in place of the context's own.
    pub fn on_budget<T>(&mut self, budget: Budget, work: impl FnOnce(&mut Self) -> T) -> T {
        let own = std::mem::replace(&mut self.task.context.budget, budget);
        let result = work(self);
        self.task.context.budget = own;
        result
    }

    /// Gives an answer the verdict of a portfolio, and announces it.
    pub fn settle<M: Model>(
        &mut self,
        member: usize,
        solved: &Solved<M>,
        witness: Option<Witness>,
    ) {
        self.answers[member].settle(solved, witness);
        self.announce(member);
    }

    /// Leaves an answer unknown, and announces it.
    pub fn give_up(&mut self, member: usize, reason: &dyn std::fmt::Display) {
        self.answers[member].reason = Some(reason.to_string());
        self.announce(member);
    }

    /// Tells the observer that an answer is final.
    pub fn announce(&mut self, member: usize) {
        let answer = &mut self.answers[member];
        if self.caveat.is_some() && answer.verdict == Verdict::Holds {
            *answer = Answer {
                reason: self.caveat.clone(),
                ..Answer::unknown(answer.property.clone(), answer.label.clone())
            };
        }
        self.answers[member].seconds = self.started.elapsed().as_secs_f64();
        self.observer.answer(self.task, member, &self.answers[member]);
    }
}
