//! Groups, communicators and Cartesian grids.

use crate::call::{Call, Done, misuse};
use crate::collective::{Meeting, Part, Slot};
use crate::interface::{PROC_NULL, Sort, UNDEFINED};
use quod_code::Digest;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// Ranks in `MPI_COMM_WORLD`, in the order of a group.
pub(crate) type Members = Rc<[usize]>;
/// The length of each axis, and whether it is periodic.
type Grid = Vec<(i64, bool)>;

#[derive(Clone, Debug, Hash)]
pub(crate) struct Communicator {
    /// The same for all its members, and for no other communicator.
    pub context: u64,
    pub members: Members,
    /// How many collective operations this member has begun.
    pub collectives: u64,
    grid: Option<Grid>,
}

/// Which new communicator a rank is to be in. The members of one colour are ordered by their keys.
#[derive(Debug, Hash)]
pub(crate) struct Joining {
    colour: Option<i64>,
    key: i64,
    grid: Option<Grid>,
}

impl Communicator {
    pub fn new(context: u64, members: Members) -> Self {
        Self { context, members, collectives: 0, grid: None }
    }

    /// The rank here of one of its members.
    pub fn rank(&self, member: usize) -> usize {
        self.members.iter().position(|&own| own == member).expect("a member")
    }
}

fn rank_in(members: &[usize], member: usize) -> i64 {
    members.iter().position(|&own| own == member).map_or(UNDEFINED.into(), |rank| rank as i64)
}

fn coordinates(grid: &Grid, rank: usize) -> Vec<i64> {
    let mut rest = rank as i64;
    let mut all: Vec<i64> =
        grid.iter().rev().map(|axis| (rest % axis.0, rest /= axis.0).0).collect();
    all.reverse();
    all
}

fn rank_at(grid: &Grid, coordinates: &[i64]) -> Option<i64> {
    grid.iter().zip(coordinates).try_fold(0, |rank, (&(length, is_periodic), own)| {
        (is_periodic || (0..length).contains(own)).then(|| rank * length + own.rem_euclid(length))
    })
}

/// `count` factors of `number` that are as close as can be, the greatest first and at most `limit`.
fn factors(number: i64, count: usize, limit: i64) -> Option<Vec<i64>> {
    if count == 0 || number == 1 {
        return (number == 1).then(|| vec![1; count]);
    }
    let mut firsts = (2..=limit.min(number)).filter(|first| number % first == 0);
    firsts
        .find_map(|first| Some([vec![first], factors(number / first, count - 1, first)?].concat()))
}

impl Call<'_> {
    pub fn communicator(&mut self, name: &str) -> Done<Communicator> {
        let position = self.find(name, 0, |rank| &rank.communicators)?;
        Ok(self.rank().communicators[position].clone())
    }

    fn members(&mut self, name: &str) -> Done<Members> {
        if name.starts_with("comm") {
            return Ok(self.communicator(name)?.members);
        }
        let position = self.find(name, 0, |rank| &rank.groups)?;
        Ok(self.rank().groups[position].clone())
    }

    fn pick(members: &[usize], rank: i64) -> Done<usize> {
        members
            .get(rank as usize)
            .copied()
            .map_or_else(|| misuse(format!("there is no rank {rank} among {}", members.len())), Ok)
    }

    /// The functions whose names start with `MPI_Comm_` or `MPI_Group_`.
    pub fn on_groups(&mut self) -> Done {
        let (first, verb) =
            (self.function.parameters[0].name, self.name().split_once('_').expect("two words").1);
        let members = self.members(first)?;
        let own = rank_in(&members, self.own);
        let made: Vec<usize> = match verb {
            "free" if first == "comm" => return self.free(first, |rank| &mut rank.communicators),
            "free" => return self.free(first, |rank| &mut rank.groups),
            "rank" => return self.set("rank", own),
            "size" => return self.set("size", members.len()),
            "dup" => {
                return self.communicator(first).and_then(|old| self.split(Some(0), own, old.grid));
            }
            "split" => {
                let colour = (self.integer("color")? != UNDEFINED)
                    .then(|| self.count("color"))
                    .transpose()?;
                return self
                    .number("key", 0)
                    .and_then(|key| self.split(colour.map(|own| own as i64), key, None));
            }
            "create" => {
                let group = self.members("group")?;
                if !group.iter().all(|member| members.contains(member)) {
                    return misuse("`group` is no part of `comm`");
                }
                let colour = group.contains(&self.own).then(|| group[0] as i64);
                return self.split(colour, rank_in(&group, self.own), None);
            }
            "compare" => {
                let second = self.function.parameters[1].name;
                let other = self.members(second)?;
                let is_same = first == "group1" || self.integer(first)? == self.integer(second)?;
                let is_similar =
                    members.len() == other.len() && other.iter().all(|own| members.contains(own));
                return self.set(
                    "result",
                    if members == other { u8::from(!is_same) } else { 3 - u8::from(is_similar) },
                );
            }
            "translate_ranks" => {
                let other = self.members("group2")?;
                return (0..self.count("n")? as usize).try_for_each(|index| {
                    let rank = self.number("ranks1", index)?;
                    let image = if rank == PROC_NULL.into() {
                        rank
                    } else {
                        rank_in(&other, Self::pick(&members, rank)?)
                    };
                    self.set_at("ranks2", index, image)
                });
            }
            "group" => members.to_vec(),
            "union" | "intersection" | "difference" => {
                let other = self.members("group2")?;
                let kept = members.iter().filter(|own| {
                    verb == "union" || other.contains(own) == (verb == "intersection")
                });
                kept.chain(other.iter().filter(|own| verb == "union" && !members.contains(own)))
                    .copied()
                    .collect()
            }
            _ => {
                let named = self.named_members(&members)?;
                if verb.ends_with("incl") {
                    named
                } else {
                    members.iter().copied().filter(|own| !named.contains(own)).collect()
                }
            }
        };
        let name = self.either(&["newgroup", "group"]);
        if made.is_empty() {
            self.set(name, Sort::Group.null() + 1)
        } else {
            self.make(name, |rank| &mut rank.groups, made.into())
        }
    }

    /// The members that a list of ranks, or of ranges of them, stands for.
    fn named_members(&mut self, members: &[usize]) -> Done<Vec<usize>> {
        let (count, mut named) = (self.count("n")? as usize, Vec::new());
        let ranges: Vec<Vec<i64>> = match self.has("ranks") {
            true => {
                self.numbers("ranks", count)?.into_iter().map(|rank| vec![rank, rank, 1]).collect()
            }
            false => self.numbers("ranges", 3 * count)?.chunks(3).map(<[i64]>::to_vec).collect(),
        };
        for range in ranges {
            let Some(steps) = (range[1] - range[0]).checked_div(range[2]) else {
                return misuse("a stride is zero");
            };
            for step in 0..=steps {
                let member = Self::pick(members, range[0] + step * range[2])?;
                if named.contains(&member) {
                    return misuse("a rank is named twice");
                }
                named.push(member);
            }
        }
        Ok(named)
    }

    /// Begins the collective operation that makes new communicators.
    fn split(&mut self, colour: Option<i64>, key: i64, grid: Option<Grid>) -> Done {
        let (request, mut part) = (self.request(None), Part::default());
        (part.needs_all, part.joining) = (true, Some(Joining { colour, key, grid }));
        self.meet(self.function.parameters[0].name, request, part)
    }

    /// Ends that operation.
    pub fn join(&mut self, slot: Slot, meeting: &Meeting, own: &Joining) -> Done {
        let name = self.either(&["newcomm", "comm_cart"]);
        if own.colour.is_none() {
            return self.set(name, Sort::Comm.null());
        }
        let all = meeting
            .parts
            .iter()
            .zip(&*meeting.members)
            .filter_map(|(part, &member)| Some((part.as_ref()?.joining.as_ref()?, member)));
        let mut members: Vec<_> = all.filter(|other| other.0.colour == own.colour).collect();
        members.sort_by_key(|other| other.0.key);
        let mut context = Digest::default();
        (slot, own.colour).hash(&mut context);
        let new =
            Communicator::new(context.finish(), members.into_iter().map(|other| other.1).collect());
        self.make(
            name,
            |rank| &mut rank.communicators,
            Communicator { grid: own.grid.clone(), ..new },
        )
    }

    pub fn create_dimensions(&mut self) -> Done {
        let (total, count) = (self.count("nnodes")? as i64, self.count("ndims")? as usize);
        let given = self.numbers("dims", count)?;
        let fixed = given
            .iter()
            .filter(|&&length| length != 0)
            .fold(1i64, |all, &length| all.saturating_mul(length));
        let free = (0..count).filter(|&axis| given[axis] == 0);
        match (fixed > 0 && total % fixed == 0)
            .then(|| factors(total / fixed, free.clone().count(), total))
            .flatten()
        {
            Some(lengths) => {
                free.zip(lengths).try_for_each(|(axis, length)| self.set_at("dims", axis, length))
            }
            None => misuse("`dims` does not divide `nnodes`"),
        }
    }

    /// The functions whose names start with `MPI_Cart_`. Ranks are never reordered.
    pub fn on_grids(&mut self) -> Done {
        let communicator = self.communicator(self.function.parameters[0].name)?;
        let (own, size) = (communicator.rank(self.own), communicator.members.len() as i64);
        if self.name() == "Cart_create" {
            let count = self.count("ndims")? as usize;
            let periods = self.numbers("periods", count)?.into_iter().map(|flag| flag != 0);
            let grid: Grid = self.numbers("dims", count)?.into_iter().zip(periods).collect();
            let total = grid.iter().fold(1i64, |all, axis| all.saturating_mul(axis.0.max(0)));
            if !(1..=size).contains(&total) {
                return misuse(format!(
                    "the grid has {total} places, and the communicator {size} ranks"
                ));
            }
            return self.split(((own as i64) < total).then_some(0), 0, Some(grid));
        }
        let Some(grid) = communicator.grid else { return misuse("`comm` is no grid") };
        let here = coordinates(&grid, own);
        match self.name() {
            "Cart_rank" => match rank_at(&grid, &self.numbers("coords", grid.len())?) {
                Some(rank) => self.set("rank", rank),
                None => misuse("`coords` lies outside the grid"),
            },
            "Cart_shift" => {
                let (axis, distance) = (self.count("direction")? as usize, self.number("disp", 0)?);
                [("rank_source", -distance), ("rank_dest", distance)].into_iter().try_for_each(
                    |(name, distance)| {
                        let mut there = here.clone();
                        *there
                            .get_mut(axis)
                            .map_or_else(|| misuse("`direction` is no axis of the grid"), Ok)? +=
                            distance;
                        self.set(name, rank_at(&grid, &there).unwrap_or(PROC_NULL.into()))
                    },
                )
            }
            "Cart_sub" => {
                let kept = self.numbers("remain_dims", grid.len())?;
                let dropped: Vec<i64> = here
                    .iter()
                    .zip(&kept)
                    .map(|(own, &kept)| if kept == 0 { *own } else { 0 })
                    .collect();
                let axes = grid.iter().zip(&kept).filter(|axis| *axis.1 != 0).map(|axis| *axis.0);
                self.split(rank_at(&grid, &dropped), 0, Some(axes.collect()))
            }
            name => {
                let rank = if name == "Cart_get" { own as i64 } else { self.number("rank", 0)? };
                Self::pick(&communicator.members, rank)?;
                let (there, count) = (
                    coordinates(&grid, rank as usize),
                    grid.len().min(self.count("maxdims")? as usize),
                );
                for axis in 0..count {
                    let fields = [
                        ("coords", there[axis]),
                        ("dims", grid[axis].0),
                        ("periods", grid[axis].1.into()),
                    ];
                    fields.into_iter().try_for_each(|(name, value)| {
                        if self.has(name) { self.set_at(name, axis, value) } else { Ok(()) }
                    })?;
                }
                Ok(())
            }
        }
    }
}
