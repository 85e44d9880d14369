//! Tuning a layout by trial. For few places with many tokens, the order decides the degree of the
//! polynomial that saturation takes, and the arcs say little about it. But the same net with fewer
//! tokens likes the same orders, and a trial on it takes less than a millisecond.

use super::layout::Layout;
use super::space::Space;
use crate::indexed::Indexed;
use fastrand::Rng;
use quod_base::Budget;
use quod_model::net::{Net, Tokens};

const MOST_LEVELS: usize = 150;
const FEWEST_TOKENS: Tokens = 5;
/// A net that takes less work than this needs no tuning.
const EASY: u64 = 300_000;
/// Trials get more tokens while they take less than the first, and are given up at the second.
const TRIAL: (u64, u64) = (6_000, 2_000_000);

/// The work of saturating `net`, if it is at most `most`.
fn work(net: &Indexed, layout: &Layout, most: u64, budget: &Budget) -> Option<u64> {
    let mut space = Space::new(net, layout.clone());
    space.forest.limit_work(most);
    space.explore(budget).ok().map(|()| space.forest.work()).filter(|&work| work <= most)
}

/// `net` with about `most` tokens in its fullest place, and enough in each to fire what it could.
fn scaled(net: &Indexed, fullest: Tokens, most: Tokens) -> Indexed {
    let fewer = |(&tokens, links): (&Tokens, &crate::indexed::Links)| {
        let share = (tokens as f64 * most as f64 / fullest as f64).ceil() as Tokens;
        tokens.min(share.max(links.heaviest).max(2))
    };
    let initial = net.net.initial.iter().zip(&net.places).map(fewer).collect();
    Indexed::new(Net { initial, ..net.net.clone() })
}

/// A layout that is likely to be better than `layouts`, if `net` is of the kind.
pub fn tuned(net: &Indexed, layouts: &[Layout], budget: &Budget) -> Option<Layout> {
    let (fullest, levels) = (*net.net.initial.iter().max()?, layouts[0].0.len());
    if fullest < FEWEST_TOKENS
        || !(3..=MOST_LEVELS).contains(&levels)
        || work(net, &layouts[0], EASY, budget).is_some()
    {
        return None;
    }
    let (mut most, mut random) = (2, Rng::with_seed(0));
    let mut small = scaled(net, fullest, most);
    let trials = layouts
        .iter()
        .filter_map(|layout| Some((work(&small, layout, TRIAL.1, budget)?, layout.clone())));
    let (mut least, mut best) = trials.min_by_key(|trial| trial.0)?;
    let mut failures = 0;
    while budget.poll().is_ok() {
        let is_settled = failures > 2 * levels * levels;
        if (least < TRIAL.0 || is_settled) && most < fullest {
            most += 1 + most / 3;
            small = scaled(net, fullest, most);
            let Some(now) = work(&small, &best, TRIAL.1, budget) else { break };
            (least, failures) = (now, 0);
            continue;
        } else if is_settled {
            break;
        }
        let (mut changed, [one, other]) = (best.clone(), [(); 2].map(|()| random.usize(..levels)));
        let stretch = &mut changed.0[one.min(other)..=one.max(other)];
        match random.u8(..8) {
            0..3 => stretch.rotate_left(1),
            3..6 => stretch.rotate_right(1),
            6 => stretch.reverse(),
            _ => stretch.rotate_left(random.usize(..stretch.len())),
        }
        failures += 1;
        if let Some(now) = work(&small, &changed, least, budget) {
            (failures, least, best) = (if now < least { 0 } else { failures }, now, changed);
        }
    }
    Some(best)
}
