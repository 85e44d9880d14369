//! What a method works with: its items, their nets, and the way to report.

use crate::agenda::{Item, Kind};
use crate::reduce::{Aim, Reduced};
use crate::{Finding, Stage, Value};
use quod_base::{Budget, Stopped};
use quod_model::net::{Condition, Firing, Question, Run};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// Work that can be paused.
pub trait Job: Send {
    /// Works until the turn's budget ends, which gives a timeout, or until it has done all it can.
    fn run(&mut self, turn: &Turn<'_>) -> Result<(), Stopped>;

    /// Roughly the memory that it holds.
    fn bytes(&self) -> usize {
        0
    }

    /// Whether the worst is behind it, so that it deserves more time.
    fn is_about_to_answer(&self) -> bool {
        false
    }
}

/// The nets that all jobs share.
pub struct Nets<'a> {
    pub first: Arc<Reduced>,
    pub questions: &'a [Question],
    pub reduces: bool,
    pub common: OnceLock<Arc<Reduced>>,
    /// Whether one of the orders of places has given all markings of the common net.
    pub is_saturated: AtomicBool,
}

pub struct Turn<'a> {
    pub nets: &'a Nets<'a>,
    pub stage: &'a Stage,
    /// The open items that the common net serves.
    pub common_items: Vec<Arc<Item>>,
    /// Ends with the turn.
    pub budget: Budget,
    /// For a piece of work that is lost if it is cut short. It ends only if all work must.
    pub whole: Budget,
}

impl Nets<'_> {
    fn reduction_time(&self, whole: &Budget) -> Budget {
        let time = Duration::from_millis(200)
            + Duration::from_micros(10) * self.first.indexed.size() as u32;
        whole.within(if self.reduces { time } else { Duration::ZERO })
    }

    fn common(&self, whole: &Budget) -> Arc<Reduced> {
        let reduce = || {
            let (mut aim, mut conditions) = (Aim::Reach, Vec::<Condition>::new());
            let deadlock = self.first.indexed.net.deadlock();
            for question in self.questions {
                match question {
                    Question::Reachable(goal) | Question::Never(goal) if *goal == deadlock => {}
                    Question::Reachable(goal) | Question::Never(goal) => {
                        conditions.push(goal.clone())
                    }
                    Question::Bound(sum) => conditions.push(Condition::AtMost(sum.negated(), 0)),
                    Question::Count => {}
                    Question::Branching(formula) => {
                        aim = Aim::Steps;
                        conditions.extend(formula.atoms().cloned());
                    }
                    Question::Linear(formula) => {
                        aim = Aim::Steps;
                        conditions.extend(formula.atoms());
                    }
                }
            }
            self.first.reduce(aim, &Vec::from_iter(&conditions), &self.reduction_time(whole))
        };
        self.common.get_or_init(reduce).clone()
    }
}

impl Turn<'_> {
    /// The items of a job that has one of its `own`, or that works on all together.
    pub fn items(&self, own: &Option<Arc<Item>>) -> Vec<Arc<Item>> {
        own.as_ref().map_or_else(|| self.common_items.clone(), |own| vec![own.clone()])
    }

    /// The net of such a job.
    pub fn net(&self, own: &Option<Arc<Item>>) -> Arc<Reduced> {
        own.as_ref().map_or_else(|| self.nets.common(&self.whole), |own| self.own_net(own))
    }

    pub fn own_net(&self, item: &Item) -> Arc<Reduced> {
        let reduce = || {
            let parent = if item.is_common() {
                self.nets.common(&self.whole)
            } else {
                self.nets.first.clone()
            };
            let budget = &self.nets.reduction_time(&self.whole);
            match &item.kind {
                Kind::Goal(goal) | Kind::Lemma(goal) => parent.reduce_toward(goal, budget),
                Kind::Deadlock => parent.reduce(Aim::Deadlock, &[], budget),
                Kind::Count => parent.reduce(Aim::Count, &[], budget),
                Kind::Branching(formula) => {
                    parent.reduce(Aim::Steps, &Vec::from_iter(formula.atoms()), budget)
                }
                Kind::Linear(formula) => {
                    parent.reduce(Aim::Steps, &Vec::from_iter(&formula.atoms()), budget)
                }
            }
        };
        item.net.get_or_init(reduce).clone()
    }

    /// Whether the item's `own` net is hardly smaller than the common one.
    pub fn is_covered_by_common_net(&self, item: &Item, own: &Reduced) -> bool {
        item.is_common()
            && 10 * own.indexed.size() >= 9 * self.nets.common(&self.whole).indexed.size()
    }

    fn report(
        &self,
        item: &Item,
        value: Value,
        run: Option<Run>,
        trusted: impl Iterator<Item = String>,
    ) {
        let finding = Finding::new(value, &self.stage.name);
        _ = item.finding.set(Finding { run, trusted: trusted.collect(), ..finding });
    }

    fn conclude(
        &self,
        item: &Item,
        net: &Reduced,
        value: Value,
        run: Option<Run>,
        trusted: &[&str],
    ) {
        let steps = net.is_reduced().then_some(&"reductions").into_iter().chain(trusted);
        self.report(item, value, run, steps.map(|&step| step.to_owned()));
    }

    /// The goal is met after these firings of `net`. A lemma needs none.
    pub fn reached(&self, item: &Item, net: &Reduced, firings: &[Firing]) {
        let run = if item.is_lemma() { None } else { net.lift(firings.to_vec()).map(Run::from) };
        if run.is_some() || item.is_lemma() {
            self.report(item, Value::Truth(true), run, std::iter::empty());
        }
    }

    pub fn unreachable(&self, item: &Item, net: &Reduced, trusted: &[&str]) {
        self.conclude(item, net, Value::Truth(false), None, trusted);
    }

    pub fn computed(&self, item: &Item, net: &Reduced, value: Value, trusted: &[&str]) {
        self.conclude(item, net, value, None, trusted);
    }

    /// A formula has this truth. `net` must keep every step.
    pub fn decided(
        &self,
        item: &Item,
        net: &Reduced,
        truth: bool,
        run: Option<Run>,
        trusted: &[&str],
    ) {
        let run = run.and_then(|run| Some(Run { firings: net.lift(run.firings)?, ..run }));
        self.conclude(item, net, Value::Truth(truth), run, trusted);
    }
}
