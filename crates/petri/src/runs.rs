//! What can be done with a run once it is found: making it shorter, and seeing that it can be
//! pumped.

use crate::indexed::Indexed;
use quod_base::Map;
use quod_model::net::{Condition, Firing, Sum, Tokens};

/// Runs that are longer keep their useless firings.
const LONGEST_TRIMMED: usize = 20_000;

fn changes(net: &Indexed, firing: Firing) -> impl Iterator<Item = (usize, Tokens)> + '_ {
    net.effects[firing.transition]
        .iter()
        .map(move |&(place, change)| (place, change * firing.times))
}

/// A run that is likely to be shorter than `firings`, and that meets `goal` as they do.
pub fn shorten(net: &Indexed, firings: Vec<Firing>, goal: &Condition) -> Vec<Firing> {
    let mut shorter = without_cycles(net, &firings);
    if shorter.len() <= LONGEST_TRIMMED {
        shorter = without_cycles(net, &without_detours(net, &shorter, goal));
    }
    shorter.dedup_by(|later, kept| {
        let sum =
            kept.times.checked_add(later.times).filter(|_| later.transition == kept.transition);
        sum.map(|sum| kept.times = sum).is_some()
    });
    let is_good = net.net.replay(&shorter).is_ok_and(|last| goal.holds(&last));
    if is_good { shorter } else { firings }
}

/// Markings are told apart by a hash, so the result must be checked.
fn without_cycles(net: &Indexed, firings: &[Firing]) -> Vec<Firing> {
    let mut random = fastrand::Rng::with_seed(0);
    let salts: Vec<i64> = net.places.iter().map(|_| random.i64(..)).collect();
    let hashes = firings.iter().scan(0_i64, |hash, &firing| {
        let summands =
            changes(net, firing).map(|(place, change)| change.wrapping_mul(salts[place]));
        *hash = summands.fold(*hash, i64::wrapping_add);
        Some(*hash)
    });
    let hashes: Vec<i64> = [0].into_iter().chain(hashes).collect();
    let last_visits: Map<i64, usize> = hashes.iter().copied().zip(0..).collect();
    let next = |&position: &usize| hashes.get(position + 1).map(|hash| last_visits[hash]);
    let positions = std::iter::successors(Some(last_visits[&0]), next);
    positions.filter_map(|position| firings.get(position).copied()).collect()
}

/// Drops, from the end, each firing that neither the goal nor a later firing needs.
fn without_detours(net: &Indexed, firings: &[Firing], goal: &Condition) -> Vec<Firing> {
    let Ok(mut marking) = net.net.replay(firings) else { return firings.to_vec() };
    // The tokens that each place could lose at this point without harm to the later firings.
    let (mut last, mut spare, mut kept) = (marking.clone(), marking.clone(), Vec::new());
    for &firing in firings.iter().rev() {
        let after = |place: usize| marking[place];
        let can_go = changes(net, firing).all(|(place, change)| match change > 0 {
            true => spare[place] >= change,
            false => net.places[place].inhibited.is_empty() && last[place] < Tokens::MAX + change,
        });
        let mut goes = can_go;
        if can_go {
            changes(net, firing).for_each(|(place, change)| last[place] -= change);
            goes = goal.holds(&last);
            for (place, change) in changes(net, firing) {
                if goes { spare[place] -= change } else { last[place] += change }
            }
        }
        if !goes {
            let own = &net.net.transitions[firing.transition];
            for &(place, needed) in &own.takes {
                let change = quod_model::net::weight(&net.effects[firing.transition], place);
                let least = (after(place) - change).min(after(place) - change * firing.times);
                spare[place] = spare[place].min(least - needed);
            }
            kept.push(firing);
        }
        changes(net, firing).for_each(|(place, change)| marking[place] -= change);
    }
    kept.reverse();
    kept
}

/// Whether some stretch of `firings` can be repeated for ever and makes `sum` grow each time.
pub fn pumps(net: &Indexed, firings: &[Firing], sum: &Sum) -> bool {
    let mut factors = vec![0; net.places.len()];
    sum.0.iter().for_each(|&(place, factor)| factors[place] = i128::from(factor));
    let mut stretches = std::iter::successors(Some(1_usize), |length| length.checked_mul(8));
    let mut gains: Map<usize, Tokens> = Map::default();
    stretches.by_ref().take_while(|&length| length / 8 <= firings.len()).any(|length| {
        firings.chunks(length).any(|stretch| {
            let (mut obstacles, mut growth) = (0, 0);
            gains.clear();
            stretch.iter().any(|&firing| {
                for (place, change) in changes(net, firing) {
                    let is_obstacle = |gain: Tokens| {
                        gain < 0 || gain > 0 && !net.places[place].inhibited.is_empty()
                    };
                    let gain = gains.entry(place).or_default();
                    obstacles +=
                        i64::from(is_obstacle(*gain + change)) - i64::from(is_obstacle(*gain));
                    (*gain, growth) =
                        (*gain + change, growth + factors[place] * i128::from(change));
                }
                obstacles == 0 && growth > 0
            })
        })
    })
}
