//! Structural reductions (Berthelot, 1986; Thierry-Mieg, 2020): a smaller net with the same answer,
//! and the way from its runs back to those of the first net.

mod agglomerate;
mod merge;
mod prune;

use crate::diagram::Layout;
use crate::indexed::Indexed;
use quod_base::Budget;
use quod_model::net::{Condition, Firing, Net, Sum, Tokens, Transition, merged};
use std::sync::{Arc, OnceLock};

/// The most firings of a run that is lifted.
const LONGEST_RUN: usize = 1 << 25;

/// What a reduction must keep.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// Whether each of the given conditions can be met.
    Reach,
    /// Whether there is a deadlock.
    Deadlock,
    /// Every step, and the tokens of the places that the given conditions read.
    Steps,
    /// The number of markings, if each counts as [`Reduced::widths`] says.
    Count,
}

/// What has become of a place.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Image {
    /// It has the tokens of this place, and so many more.
    Place(usize, Tokens),
    /// Also for a place that no condition reads.
    Constant(Tokens),
}

/// Firings of the net that was reduced.
type Recipe = Vec<Firing>;

pub struct Reduced {
    pub indexed: Indexed,
    /// For each place, among how many of the first net its tokens may be spread at will.
    pub widths: Vec<u64>,
    /// Ways to lay the places out in a diagram.
    pub layouts: OnceLock<Vec<Layout>>,
    pub tuned: OnceLock<Option<Layout>>,
    origin: Option<Origin>,
}

struct Origin {
    parent: Arc<Reduced>,
    images: Vec<Image>,
    recipes: Vec<Recipe>,
    /// Leads to the initial marking.
    prefix: Recipe,
    /// What may still fire in the parent when the reduced net is dead, in the order of removal.
    delayed: Vec<Recipe>,
}

/// A net under reduction. Places keep their numbers until the end.
struct Draft {
    aim: Aim,
    net: Indexed,
    /// Whether a condition gains from more tokens in a place, and from fewer.
    wants: Vec<[bool; 2]>,
    widths: Vec<u64>,
    /// The places whose first tokens have been moved on; they might go round for ever.
    has_started: Vec<bool>,
    origin: Origin,
}

const MORE: usize = 0;
const FEWER: usize = 1;

impl Reduced {
    /// `net` as it is.
    pub fn whole(net: Net) -> Arc<Self> {
        Self::new(vec![1; net.initial.len()], net, None)
    }

    fn new(widths: Vec<u64>, net: Net, origin: Option<Origin>) -> Arc<Self> {
        Arc::new(Self {
            indexed: Indexed::new(net),
            widths,
            layouts: OnceLock::new(),
            tuned: OnceLock::new(),
            origin,
        })
    }

    /// Whether this is not the first net.
    pub fn is_reduced(&self) -> bool {
        self.origin.is_some()
    }

    /// A net that is no larger. `conditions` are over the first net, and this one must keep them.
    /// When the budget ends, the result is less small.
    pub fn reduce(
        self: &Arc<Self>,
        aim: Aim,
        conditions: &[&Condition],
        budget: &Budget,
    ) -> Arc<Self> {
        let net = &self.indexed.net;
        let mut wants = vec![[false; 2]; net.initial.len()];
        for condition in conditions {
            // Comparison by comparison, so that every part of a condition keeps its meaning.
            condition.comparisons(&mut |sum, _| {
                for (place, factor) in self.sum(sum).0.0 {
                    wants[place][usize::from(factor > 0)] = true;
                }
            });
        }
        self.reduce_for(aim, wants, budget)
    }

    /// Like [`Self::reduce`] for one goal, which may itself get simpler on the way.
    pub fn reduce_toward(self: &Arc<Self>, goal: &Condition, budget: &Budget) -> Arc<Self> {
        let mut wants = vec![[false; 2]; self.widths.len()];
        self.translate(goal).comparisons(&mut |sum, _| {
            sum.0.iter().for_each(|&(place, factor)| wants[place][usize::from(factor > 0)] = true)
        });
        let reduced = self.reduce_for(Aim::Reach, wants, budget);
        if Arc::ptr_eq(self, &reduced) { reduced } else { reduced.reduce_toward(goal, budget) }
    }

    fn reduce_for(self: &Arc<Self>, aim: Aim, wants: Vec<[bool; 2]>, budget: &Budget) -> Arc<Self> {
        if budget.poll().is_err() {
            return self.clone();
        }
        let net = &self.indexed.net;
        let origin = Origin {
            parent: self.clone(),
            images: (0..wants.len()).map(|place| Image::Place(place, 0)).collect(),
            recipes: (0..net.transitions.len()).map(|one| vec![Firing::once(one)]).collect(),
            prefix: Vec::new(),
            delayed: Vec::new(),
        };
        let (net, widths) = (Indexed::new(net.clone()), self.widths.clone());
        let has_started = vec![false; wants.len()];
        let mut draft = Draft { aim, net, wants, widths, has_started, origin };
        let rules = [
            Draft::drop_dead_transitions,
            Draft::drop_irrelevant_transitions,
            Draft::drop_dominated_transitions,
            Draft::drop_idle_places,
            Draft::drop_twin_places,
            Draft::start_later,
            Draft::agglomerate,
            Draft::merge_places,
        ];
        let mut apply = |rule: &fn(&mut Draft) -> bool| budget.poll().is_ok() && rule(&mut draft);
        while rules.iter().map(&mut apply).filter(|&applied| applied).count() > 0 {}
        let is_smaller = draft.net.effects.len() < self.indexed.effects.len()
            || !(0..draft.wants.len()).all(|place| draft.is_kept(place));
        if is_smaller { draft.finish() } else { self.clone() }
    }

    /// A sum over the first net, as one over this net and a constant.
    fn sum(&self, sum: &Sum) -> (Sum, i128) {
        let Some(origin) = &self.origin else { return (sum.clone(), 0) };
        let ((outer, mut constant), mut summands) = (origin.parent.sum(sum), Vec::new());
        for (place, factor) in outer.0 {
            let (Image::Place(_, tokens) | Image::Constant(tokens)) = origin.images[place];
            constant += i128::from(factor) * i128::from(tokens);
            if let Image::Place(image, _) = origin.images[place] {
                summands.push((image, factor));
            }
        }
        (Sum(merged(summands).expect("factors are small")), constant)
    }

    /// A condition on the first net, as one on this net.
    pub fn translate(&self, condition: &Condition) -> Condition {
        condition.replaced(&mut |part| {
            let Condition::AtMost(sum, bound) = part else { return None };
            let (sum, constant) = self.sum(sum);
            Some(Condition::at_most(sum, bound - constant))
        })
    }

    /// Firings of this net as firings of the first, unless they are too many. A deadlock stays one.
    pub fn lift(&self, firings: Vec<Firing>) -> Option<Vec<Firing>> {
        let Some(origin) = &self.origin else { return Some(firings) };
        let mut lifted = origin.prefix.clone();
        for firing in firings {
            repeat(&mut lifted, &origin.recipes[firing.transition], firing.times, LONGEST_RUN)?;
        }
        if !origin.delayed.is_empty() {
            let net = &origin.parent.indexed.net;
            let mut marking = net.replay(&lifted).ok()?;
            for recipe in origin.delayed.iter().rev() {
                while let Ok(after) = recipe.iter().try_fold(marking.clone(), |mut after, one| {
                    net.transitions[one.transition].fire(&mut after, one.times).ok_or(())?;
                    Ok::<_, ()>(after)
                }) {
                    repeat(&mut lifted, recipe, 1, LONGEST_RUN)?;
                    marking = after;
                }
            }
        }
        origin.parent.lift(lifted)
    }
}

/// Adds `recipe` to `firings` so many times, unless they would be more than `most`.
fn repeat(firings: &mut Recipe, recipe: &[Firing], times: Tokens, most: usize) -> Option<()> {
    if let &[only] = recipe {
        firings.push(Firing { times: only.times.checked_mul(times)?, ..only });
    } else {
        (recipe.len().checked_mul(times as usize)? <= most).then_some(())?;
        (0..times).for_each(|_| firings.extend_from_slice(recipe));
    }
    (firings.len() <= most).then_some(())
}

impl Draft {
    fn is_kept(&self, place: usize) -> bool {
        self.origin.images[place] == Image::Place(place, 0)
    }

    fn is_read(&self, place: usize) -> bool {
        self.wants[place] != [false; 2]
    }

    /// Whether more tokens in `place` can do no harm.
    fn welcomes_tokens(&self, place: usize) -> bool {
        !self.wants[place][FEWER] && self.net.places[place].inhibited.is_empty()
    }

    /// Changes the net, and brings its tables up to date.
    fn edit(&mut self, change: impl FnOnce(&mut Net, &mut Origin)) {
        let mut net = std::mem::take(&mut self.net.net);
        change(&mut net, &mut self.origin);
        self.net = Indexed::new(net);
    }

    /// Removes the transitions that are not `kept`, and adds others. Whether any was removed.
    fn replace_transitions(&mut self, kept: &[bool], added: Vec<(Transition, Recipe)>) -> bool {
        if !kept.contains(&false) {
            return false;
        }
        self.edit(|net, origin| {
            let old = net.transitions.drain(..).zip(origin.recipes.drain(..));
            let old = old.zip(kept).filter_map(|(both, &kept)| kept.then_some(both));
            (net.transitions, origin.recipes) = old.chain(added).unzip();
        });
        true
    }

    /// Removes these places and their arcs. Whether there were any.
    fn remove_places(&mut self, removed: Vec<(usize, Image)>) -> bool {
        if removed.is_empty() {
            return false;
        }
        self.edit(|net, origin| {
            removed.into_iter().for_each(|(place, image)| origin.images[place] = image);
            for Transition { takes, gives, inhibitors } in &mut net.transitions {
                for arcs in [takes, gives, inhibitors] {
                    arcs.retain(|&(place, _)| origin.images[place] == Image::Place(place, 0));
                }
            }
        });
        true
    }

    fn finish(mut self) -> Arc<Reduced> {
        let kept: Vec<usize> = (0..self.widths.len()).filter(|&one| self.is_kept(one)).collect();
        let number = |place: usize| kept.binary_search(&place).ok();
        let resolve = |mut image: Image| loop {
            let Image::Place(place, more) = image else { return image };
            image = match (number(place), self.origin.images[place]) {
                (Some(place), _) => return Image::Place(place, more),
                (None, Image::Place(twin, further)) => Image::Place(twin, more + further),
                (None, Image::Constant(tokens)) => Image::Constant(tokens.saturating_add(more)),
            };
        };
        self.origin.images = self.origin.images.iter().copied().map(resolve).collect();
        let mut net = self.net.net;
        net.initial = kept.iter().map(|&place| net.initial[place]).collect();
        for Transition { takes, gives, inhibitors } in &mut net.transitions {
            let arcs = takes.iter_mut().chain(gives).chain(inhibitors);
            arcs.for_each(|arc| arc.0 = number(arc.0).expect("arcs go with their places"));
        }
        net.units
            .iter_mut()
            .for_each(|unit| *unit = unit.iter().filter_map(|&one| number(one)).collect());
        net.units.retain(|unit| !unit.is_empty());
        Reduced::new(kept.iter().map(|&place| self.widths[place]).collect(), net, Some(self.origin))
    }
}
