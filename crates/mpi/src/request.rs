//! When an operation is over. Every operation is a request; a blocking call starts one and waits for it.
//!
//! A request *must* complete once its partners have done their part. Some *may* complete before that:
//! a standard send, if its message is buffered, and a collective, if all that it receives is there.
//! Only what must happen can be relied on to end a wait.

use crate::Setting;
use crate::call::{Call, Done, Trouble, misuse};
use crate::collective::Slot;
use crate::datatype::Buffer;
use crate::interface::{ANY_SOURCE, ANY_TAG, Sort, UNDEFINED};
use crate::message::{Envelope, Mode, Transfer};
use crate::rank::Activity;
use crate::world::World;
use quod_code::{Bytes, Place};
use std::rc::Rc;

/// A call may choose among all subsets of at most this many requests.
const MOST_CHOSEN: usize = 12;

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Status {
    pub source: i32,
    pub tag: i32,
    /// In bytes.
    pub size: u64,
}

impl Status {
    pub const EMPTY: Self = Self { source: ANY_SOURCE, tag: ANY_TAG, size: 0 };
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Progress {
    /// A persistent request that has not been started.
    Inactive,
    /// A send or receive without a partner.
    Posted,
    /// With what it has received, which the program gets when it waits.
    Over(Status, Option<(Buffer, Rc<Bytes>)>),
    /// The part of a member in a collective operation.
    Collective(Slot, usize),
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Request {
    /// The call that has started it.
    pub function: &'static str,
    pub place: Place,
    pub progress: Progress,
    pub transfer: Option<Rc<Transfer>>,
    pub is_persistent: bool,
    /// Whether the program has given up its handle.
    pub is_freed: bool,
}

impl Request {
    /// Its buffer, in words.
    pub fn buffer(&self, setting: &Setting) -> String {
        format!("the buffer of {}, which is still pending", self.name(setting))
    }

    pub fn name(&self, setting: &Setting) -> String {
        format!("the MPI_{} at {}", self.function, setting.position(self.place))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Readiness {
    Not,
    May,
    Must,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    All,
    Any,
    Some,
    /// A message that a receive with this envelope would get.
    Message(Envelope),
}

/// A call that has not returned.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Wait {
    pub goal: Goal,
    /// The active requests, each after its index in the program's array, if it is in one.
    pub requests: Vec<(Option<usize>, usize)>,
    /// Whether it may also return without success, as a test may at any time.
    pub is_test: bool,
}

/// A way for a call to return.
#[derive(Clone, Debug)]
pub(crate) enum Return {
    /// With the requests at these positions of the wait.
    Completes(Vec<usize>),
    /// With the message at this position.
    Finds(usize),
    Fails,
}

impl World {
    pub fn readiness(&self, rank: usize, request: usize) -> Readiness {
        let request = &self.ranks[rank].requests[request];
        match (&request.progress, request.transfer.as_ref().map(|own| own.mode)) {
            (Progress::Over(..) | Progress::Inactive, _) => Readiness::Must,
            (Progress::Posted, Some(Mode::Standard | Mode::Ready)) => Readiness::May,
            (Progress::Posted, _) => Readiness::Not,
            (&Progress::Collective(slot, member), _) => self.meetings[&slot].readiness(member),
        }
    }

    /// The ways in which a wait can succeed now.
    pub fn returns(&self, rank: usize, wait: &Wait) -> Done<Vec<(Return, Readiness)>> {
        let each = wait.requests.iter().map(|own| self.readiness(rank, own.1));
        let ready: Vec<(usize, Readiness)> =
            each.enumerate().filter(|own| own.1 > Readiness::Not).collect();
        let together = |members: Vec<(usize, Readiness)>| {
            let least = members.iter().map(|own| own.1).min().unwrap_or(Readiness::Must);
            (Return::Completes(members.into_iter().map(|own| own.0).collect()), least)
        };
        Ok(match &wait.goal {
            Goal::Message(envelope) => self
                .candidates(rank, envelope, usize::MAX)
                .map(|own| (Return::Finds(own), Readiness::Must))
                .collect(),
            Goal::All if ready.len() < wait.requests.len() => Vec::new(),
            Goal::All => vec![together(ready)],
            _ if wait.requests.is_empty() => vec![together(ready)],
            Goal::Any => ready.into_iter().map(|own| together(vec![own])).collect(),
            Goal::Some if ready.len() > MOST_CHOSEN => {
                return Err(Trouble::Unmodelled(format!(
                    "a choice among more than {MOST_CHOSEN} requests"
                )));
            }
            Goal::Some => {
                let subset = |bits: usize| {
                    ready
                        .iter()
                        .zip(0..)
                        .filter(|own| bits >> own.1 & 1 == 1)
                        .map(|own| *own.0)
                        .collect()
                };
                (1..1 << ready.len()).map(|bits| together(subset(bits))).collect()
            }
        })
    }
}

impl Call<'_> {
    /// A new request of this call's.
    pub fn request(&mut self, transfer: Option<Transfer>) -> usize {
        let (function, place, transfer) = (self.name(), self.place, transfer.map(Rc::new));
        let is_persistent = function.ends_with("_init");
        let progress = Progress::Inactive;
        self.rank_mut().requests.add(Request {
            function,
            place,
            progress,
            transfer,
            is_persistent,
            is_freed: false,
        })
    }

    /// Gives the program the handle of the only request if the call returns one, and else waits for all.
    pub fn hand_over(&mut self, requests: &[usize]) -> Done {
        if self.has("request") {
            return self.set("request", self.rank().requests.handle(requests[0]));
        }
        self.wait(Wait {
            goal: Goal::All,
            requests: requests.iter().map(|&own| (None, own)).collect(),
            is_test: false,
        })
    }

    pub fn wait(&mut self, wait: Wait) -> Done {
        self.rank_mut().activity = Activity::Waits(wait);
        Ok(())
    }

    /// The name of the parameter with requests, and each with its index. Null is `None`.
    fn given(&mut self) -> Done<(&'static str, Vec<Option<usize>>)> {
        let name = self.either(&["request", "array_of_requests"]);
        let count =
            if name == "request" { 1 } else { self.count(self.either(&["count", "incount"]))? };
        let (mut all, mut seen) = (Vec::new(), quod_base::Set::default());
        for index in 0..count as usize {
            let is_null = self.number(name, index)? == Sort::Request.null().into();
            let request =
                (!is_null).then(|| self.find(name, index, |rank| &rank.requests)).transpose()?;
            match request {
                Some(own) if self.rank().requests[own].is_freed => {
                    return misuse(format!("`{name}` has been freed"));
                }
                Some(own) if !seen.insert(own) => {
                    return misuse(format!("`{name}` has one request twice"));
                }
                _ => all.push(request),
            }
        }
        Ok((name, all))
    }

    fn is_active(&self, request: usize) -> bool {
        !matches!(self.rank().requests[request].progress, Progress::Inactive)
    }

    /// `MPI_Start` and `MPI_Startall`.
    pub fn start_all(&mut self) -> Done {
        let (name, requests) = self.given()?;
        requests.into_iter().try_for_each(|request| {
            match request.filter(|&own| !self.is_active(own)) {
                Some(request) => self.start(request),
                None => misuse(format!("`{name}` is no persistent request that is inactive")),
            }
        })
    }

    /// An operation goes on after its request is freed.
    pub fn free_request(&mut self) -> Done {
        let Some(request) = self.given()?.1[0] else {
            return misuse("`request` is the null handle");
        };
        match self.rank().requests[request].progress {
            Progress::Collective(..) => {
                return misuse("the request of a collective cannot be freed");
            }
            Progress::Posted => {
                let rank = self.rank_mut();
                rank.requests[request].is_freed = true;
                rank.guards.retain(|guard| guard.request != request);
            }
            _ => {
                self.rank_mut().requests[request].is_persistent = false;
                self.complete(request)?;
            }
        }
        self.set("request", Sort::Request.null())
    }

    /// The functions that wait for requests or test them.
    pub fn wait_for_given(&mut self) -> Done {
        let goal = match &self.name()[4..] {
            "any" => Goal::Any,
            "some" => Goal::Some,
            _ => Goal::All,
        };
        let given = self.given()?.1.into_iter().enumerate();
        let (active, idle): (Vec<_>, Vec<_>) =
            given.partition(|own| own.1.is_some_and(|own| self.is_active(own)));
        if goal == Goal::All {
            idle.into_iter().try_for_each(|own| self.set_status(own.0, Status::EMPTY))?;
        }
        let requests: Vec<_> = active
            .into_iter()
            .filter_map(|(index, request)| Some((Some(index), request?)))
            .collect();
        self.wait(Wait {
            goal,
            is_test: self.name().starts_with("Test") && !requests.is_empty(),
            requests,
        })
    }

    /// Ends an operation that is ready, and gives the program its result.
    pub fn complete(&mut self, request: usize) -> Done<Status> {
        let (own, rank) = (self.own, self.rank_mut());
        rank.guards.retain(|guard| guard.request != request);
        let progress = std::mem::replace(&mut rank.requests[request].progress, Progress::Inactive);
        if !rank.requests[request].is_persistent {
            rank.requests.remove(request);
        }
        match progress {
            Progress::Over(status, data) => {
                return data
                    .map_or(Ok(()), |(buffer, bytes)| self.write(&buffer, &bytes))
                    .map(|()| status);
            }
            Progress::Posted => self.world.buffer(own, request),
            Progress::Collective(slot, member) => self.leave(slot, member)?,
            Progress::Inactive => {}
        }
        Ok(Status::EMPTY)
    }

    /// Returns from the call that waits.
    pub fn finish(&mut self, wait: &Wait, how: &Return) -> Done {
        let first = usize::from(self.setting.is_fortran);
        if self.has("flag") {
            self.set("flag", !matches!(how, Return::Fails))?;
        }
        let chosen = match how {
            Return::Finds(message) => {
                return self.set_status(0, self.world.messages[*message].status());
            }
            Return::Completes(chosen) => &chosen[..],
            Return::Fails => &[],
        };
        match wait.goal {
            Goal::Any if chosen.is_empty() => self.set("index", UNDEFINED)?,
            Goal::Some => self.set(
                "outcount",
                if wait.requests.is_empty() { UNDEFINED } else { chosen.len() as i32 },
            )?,
            _ => {}
        }
        if wait.goal == Goal::Any && wait.requests.is_empty() {
            self.set_status(0, Status::EMPTY)?;
        }
        for (count, &(index, request)) in chosen.iter().map(|&own| &wait.requests[own]).enumerate()
        {
            let (is_kept, status) =
                (self.rank().requests[request].is_persistent, self.complete(request)?);
            let Some(index) = index else {
                self.set_status(0, status)?;
                continue;
            };
            self.set_status(if wait.goal == Goal::All { index } else { count }, status)?;
            if wait.goal != Goal::All {
                self.set_at(self.either(&["index", "array_of_indices"]), count, index + first)?;
            }
            if !is_kept {
                self.set_at(
                    self.either(&["request", "array_of_requests"]),
                    index,
                    Sort::Request.null(),
                )?;
            }
        }
        Ok(())
    }
}
