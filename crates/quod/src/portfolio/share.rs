//! Dividing a portfolio among machines.

use super::Stage;
use std::str::FromStr;

/// One of several parts of a portfolio, which together hold all its stages. It is written `2/4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// From 0.
    position: usize,
    count: usize,
}

impl Default for Share {
    fn default() -> Self {
        Self { position: 0, count: 1 }
    }
}

impl FromStr for Share {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (number, count) = text.split_once('/')?;
            let position = number.parse::<usize>().ok()?.checked_sub(1)?;
            Some(Self { position, count: count.parse().ok().filter(|&count| position < count)? })
        };
        parse().ok_or("expected a part and the number of parts, such as 2/4")
    }
}

impl Share {
    /// Deals `all` out like cards. A share that would get none repeats a stage with a new seed.
    pub(crate) fn of<T>(self, all: Vec<T>, stage: impl Fn(&mut T) -> &mut Stage) -> Vec<T> {
        let length = all.len().max(1);
        let mut own: Vec<T> =
            all.into_iter().skip(self.position % length).step_by(self.count).collect();
        for stage in own.iter_mut().map(stage) {
            stage.seed = stage.seed.wrapping_add(((self.position / length) as u64) << 32);
        }
        own
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_cover_every_stage_and_none_is_empty_or_a_copy() {
        let stages = Vec::from_iter((0..3).map(|seed| Stage { seed, ..Stage::default() }));
        for count in 1..8 {
            let share = |number| format!("{number}/{count}").parse::<Share>().unwrap();
            let shares =
                Vec::from_iter((1..=count).map(|own| share(own).of(stages.clone(), |it| it)));
            let seeds = quod_base::Set::from_iter(shares.iter().flatten().map(|own| own.seed));
            assert!(shares.iter().all(|own| !own.is_empty()));
            assert_eq!([shares.concat().len(), seeds.len()], [count.max(3); 2]);
            assert!((0..3).all(|seed| seeds.contains(&seed)));
        }
        assert!(["0/2", "3/2", "1", "1/0"].iter().all(|text| text.parse::<Share>().is_err()));
    }
}
