//! Collective operations. The n-th of each member on a communicator belong together. A member says what
//! it sends to each other one and what it receives from each; it may leave once those that it receives
//! from have come, and must once all have.

use crate::call::{Call, Done, misuse};
use crate::communicator::{Joining, Members};
use crate::datatype::{Buffer, Signature};
use crate::interface::IN_PLACE;
use crate::reduction::Reduction;
use crate::request::{Progress, Readiness};
use quod_code::{Bytes, Place};
use std::rc::Rc;

/// The context of a communicator, and how many collective operations on it have gone before.
pub(crate) type Slot = (u64, u64);

type Sent = Rc<(Signature, Bytes)>;

/// What one member brings. Its lists go by rank in the communicator.
#[derive(Debug, Default, Hash)]
pub(crate) struct Part {
    pub function: &'static str,
    pub place: Place,
    root: Option<usize>,
    sends: Vec<Option<Sent>>,
    receives: Vec<Option<Rc<Buffer>>>,
    /// If this is given, all that is received goes to one buffer.
    reduction: Option<Reduction>,
    /// Whether it needs every member, though it receives nothing.
    pub needs_all: bool,
    pub joining: Option<Joining>,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Meeting {
    pub members: Members,
    pub parts: Vec<Option<Rc<Part>>>,
    /// How many members have left.
    left: usize,
}

impl Meeting {
    pub fn readiness(&self, member: usize) -> Readiness {
        let own = self.parts[member].as_ref().expect("a member that has come");
        let is_needed =
            |other: usize| own.needs_all || own.receives.get(other).is_some_and(Option::is_some);
        let absent = (0..self.parts.len()).filter(|&other| self.parts[other].is_none());
        absent
            .map(|other| if is_needed(other) { Readiness::Not } else { Readiness::May })
            .min()
            .unwrap_or(Readiness::Must)
    }
}

/// Which members one side of an operation is for.
#[derive(Clone, Copy)]
enum Whom {
    Nobody,
    One(usize),
    /// Those from the first rank up to below the second.
    Range(usize, usize),
}

impl Whom {
    fn list<T>(self, size: usize, mut each: impl FnMut(usize) -> Done<T>) -> Done<Vec<Option<T>>> {
        let range = match self {
            Self::Nobody => 0..0,
            Self::One(only) => only..only + 1,
            Self::Range(first, end) => first..end,
        };
        (0..size).map(|other| range.contains(&other).then(|| each(other)).transpose()).collect()
    }
}

impl Call<'_> {
    /// The share of the member `other` in a buffer that has one for each, or else the whole buffer.
    fn share(&mut self, name: &'static str, other: Option<usize>) -> Done<Buffer> {
        let (counts, starts, of_type) = match name {
            "sendbuf" => (
                &["sendcount", "sendcounts", "count", "recvcount", "recvcounts"][..],
                ["sdispls", "displs"],
                "sendtype",
            ),
            _ => (&["recvcount", "recvcounts", "count"][..], ["rdispls", "displs"], "recvtype"),
        };
        let (counts, of_type) = (self.either(counts), self.either(&[of_type, "datatype"]));
        let (count, index) = (self.count_at(counts, other.unwrap_or(0))?, other.unwrap_or(0));
        let skipped = match starts.into_iter().find(|name| self.has(name)) {
            _ if !counts.ends_with('s') => count as i64 * index as i64,
            Some(starts) => self.number(starts, index)?,
            None => self.numbers(counts, index)?.into_iter().sum(),
        };
        self.buffer(name, of_type, skipped, count)
    }

    /// Every collective operation that moves data, and the barrier.
    pub fn collect(&mut self) -> Done {
        let (communicator, name) = (self.communicator("comm")?, self.name().to_lowercase());
        let (name, size, own) = (
            name.trim_start_matches('i').trim_end_matches("_block"),
            communicator.members.len(),
            communicator.rank(self.own),
        );
        let root = self.has("root").then(|| self.integer("root")).transpose()?;
        if let Some(root) = root.filter(|&root| root as usize >= size) {
            return misuse(format!("`root` is {root}, and the communicator has {size} ranks"));
        }
        let (root, all) = (root.map(|root| root as usize), Whom::Range(0, size));
        let (at_root, the_root) =
            (if root == Some(own) { all } else { Whom::Nobody }, Whom::One(root.unwrap_or(0)));
        // To whom it sends and from whom it receives, and whether each gets a share of its own.
        let ((to, splits), (from, gathers)) = match name.trim_end_matches('v') {
            "barrier" => ((Whom::Nobody, false), (Whom::Nobody, false)),
            "bcast" if root == Some(own) => ((all, false), (Whom::Nobody, false)),
            "bcast" => ((Whom::Nobody, false), (the_root, false)),
            "gather" => ((the_root, false), (at_root, true)),
            "scatter" => ((at_root, true), (the_root, false)),
            "allgather" => ((all, false), (all, true)),
            "alltoall" => ((all, true), (all, true)),
            "reduce" => ((the_root, false), (at_root, false)),
            "allreduce" => ((all, false), (all, false)),
            "scan" => ((Whom::Range(own, size), false), (Whom::Range(0, own + 1), false)),
            "exscan" => ((Whom::Range(own + 1, size), false), (Whom::Range(0, own), false)),
            _ => ((all, true), (all, false)),
        };
        let [source, target] =
            ["sendbuf", "recvbuf"].map(|name| if self.has(name) { name } else { "buffer" });
        let [sends_in_place, receives_in_place] =
            [source, target].map(|name| self.has(name) && self.bits(name).ok() == Some(IN_PLACE));
        let is_allowed = root.is_none_or(|root| root == own) && source != "buffer";
        let (is_scatter, is_used) =
            (name.starts_with("scatter"), |whom| !matches!(whom, Whom::Nobody));
        if sends_in_place && is_used(to) && (is_scatter || !is_allowed)
            || receives_in_place && is_used(from) && !(is_scatter && is_allowed)
        {
            return misuse("MPI_IN_PLACE is not allowed here");
        }
        let (request, mut whole) = (self.request(None), None::<Sent>);
        let sends = to.list(size, |other| {
            if let Some(whole) = whole.clone().filter(|_| !splits) {
                return Ok(whole);
            }
            let buffer = match sends_in_place {
                true => self.share(target, splits.then_some(other).or(gathers.then_some(own)))?,
                false => self.share(source, splits.then_some(other))?,
            };
            if !sends_in_place {
                self.guard(&buffer, false, request)?;
            }
            Ok(whole.insert(Rc::new((buffer.signature.clone(), self.read(&buffer)?))).clone())
        })?;
        let mut whole = None::<Rc<Buffer>>;
        let receives = if receives_in_place { Whom::Nobody } else { from }.list(size, |other| {
            if let Some(whole) = whole.clone().filter(|_| !gathers) {
                return Ok(whole);
            }
            let buffer = match name {
                "reduce_scatter" => self
                    .count_at(self.either(&["recvcount", "recvcounts"]), own)
                    .and_then(|count| self.buffer(target, "datatype", 0, count))?,
                _ => self.share(target, gathers.then_some(other))?,
            };
            self.guard(&buffer, true, request)?;
            Ok(whole.insert(Rc::new(buffer)).clone())
        })?;
        let any = sends
            .iter()
            .flatten()
            .map(|own| &own.0)
            .chain(receives.iter().flatten().map(|own| &own.signature))
            .next();
        let reduction = self
            .has("op")
            .then(|| self.reduction(any.unwrap_or(&Signature::default())))
            .transpose()?;
        self.meet(
            "comm",
            request,
            Part {
                root,
                sends,
                receives,
                reduction,
                needs_all: name == "barrier",
                ..Part::default()
            },
        )
    }

    /// Brings `part` to the next collective operation of the communicator called `name`, or of the world.
    pub fn meet(&mut self, name: &str, request: usize, part: Part) -> Done {
        let position =
            if self.has(name) { self.find(name, 0, |rank| &rank.communicators)? } else { 0 };
        let (own, place, setting) = (self.own, self.place, self.setting);
        let part = Rc::new(Part { function: self.name(), place, ..part });
        let communicator = &mut self.rank_mut().communicators[position];
        let (slot, member, members) = (
            (communicator.context, communicator.collectives),
            communicator.rank(own),
            communicator.members.clone(),
        );
        communicator.collectives += 1;
        self.rank_mut().requests[request].progress = Progress::Collective(slot, member);
        self.world.note(own, place, None, || format!("enters MPI_{}", part.function));
        let meeting = self.world.meetings.entry(slot).or_insert_with(|| Meeting {
            parts: vec![None; members.len()],
            members,
            left: 0,
        });
        meeting.parts[member] = Some(part.clone());
        for (other, theirs) in
            meeting.parts.iter().enumerate().filter_map(|(other, own)| Some((other, own.as_ref()?)))
        {
            let pair = |from: &Part, to: &Part, sender: usize, receiver: usize| {
                let (sent, wanted) = (
                    &from.sends.get(receiver)?.as_ref()?.0,
                    &to.receives.get(sender)?.as_ref()?.signature,
                );
                let [sender, receiver] = [sender, receiver].map(|own| meeting.members[own]);
                (sent != wanted).then(|| {
                    format!(
                        ", and rank {sender} sends {sent} where rank {receiver} receives {wanted}"
                    )
                })
            };
            let difference = match () {
                () if theirs.function != part.function => Some(" instead".into()),
                () if theirs.root != part.root => Some(format!(
                    " with root {}, not {}",
                    theirs.root.unwrap_or(0),
                    part.root.unwrap_or(0)
                )),
                () if theirs.reduction != part.reduction => Some(" with another operation".into()),
                () => pair(&part, theirs, member, other)
                    .or_else(|| pair(theirs, &part, other, member)),
            };
            if let Some(difference) = difference {
                let (rank, position) = (meeting.members[other], setting.position(theirs.place));
                return misuse(format!(
                    "rank {rank} calls MPI_{} at {position}{difference}",
                    theirs.function
                ));
            }
        }
        self.hand_over(&[request])
    }

    /// Gives a member its results.
    pub fn leave(&mut self, slot: Slot, member: usize) -> Done {
        let meeting = self.world.meetings.get_mut(&slot).expect("a meeting");
        meeting.left += 1;
        let meeting = meeting.clone();
        if meeting.left == meeting.parts.len() {
            self.world.meetings.remove(&slot);
        }
        let (own, mut result) =
            (meeting.parts[member].as_ref().expect("a member that has come"), None);
        for (buffer, theirs) in own.receives.iter().zip(&meeting.parts) {
            let (Some(buffer), Some(theirs)) = (buffer, theirs) else { continue };
            let bytes = &theirs.sends[member].as_ref().expect("parts that fit").1;
            match (own.reduction, result.take()) {
                (None, _) => self.write(buffer, bytes)?,
                (Some(_), None) => result = Some((buffer, bytes.clone())),
                (Some(how), Some((_, before))) => {
                    result =
                        Some((buffer, how.apply(&before, bytes, &buffer.signature, self.code())))
                }
            }
        }
        result.map_or(Ok(()), |(buffer, bytes)| self.write(buffer, &bytes))?;
        own.joining.as_ref().map_or(Ok(()), |joining| self.join(slot, &meeting, joining))
    }
}
