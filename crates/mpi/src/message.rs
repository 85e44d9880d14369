//! How sends meet receives. A message does not overtake an earlier one from its sender that the same
//! receive would take, nor a receive an earlier one that would take the same message.

use crate::Setting;
use crate::call::{Call, Done, misuse};
use crate::communicator::Members;
use crate::datatype::{Buffer, Signature};
use crate::interface::{ANY_SOURCE, ANY_TAG, PROC_NULL};
use crate::request::{Goal, Progress, Status, Wait};
use crate::world::{Peer, World};
use quod_code::{Bytes, Place};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    Standard,
    Buffered,
    Synchronous,
    Ready,
    Receive,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Envelope {
    pub context: u64,
    pub members: Members,
    /// The other side's rank in the communicator.
    pub peer: i32,
    pub tag: i32,
}

/// A send or a receive, as its call describes it.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Transfer {
    pub mode: Mode,
    pub envelope: Envelope,
    pub buffer: Buffer,
}

/// What has been sent and not received.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Message {
    /// Ranks in `MPI_COMM_WORLD`.
    pub from: usize,
    pub to: usize,
    /// The peer is the sender.
    envelope: Envelope,
    signature: Signature,
    bytes: Rc<Bytes>,
    /// The sender's, unless the message has been buffered.
    request: Option<usize>,
    /// Whether it takes room in the attached buffer.
    pub is_attached: bool,
    pub place: Place,
}

impl Envelope {
    fn takes(&self, message: &Message) -> bool {
        let theirs = &message.envelope;
        self.context == theirs.context
            && [ANY_SOURCE, theirs.peer].contains(&self.peer)
            && [ANY_TAG, theirs.tag].contains(&self.tag)
    }

    /// The other side and the tag, in words.
    pub fn words(&self) -> String {
        let peer = self
            .members
            .get(self.peer as usize)
            .map_or("any rank".into(), |own| format!("rank {own}"));
        if self.tag == ANY_TAG {
            format!("{peer} with any tag")
        } else {
            format!("{peer} with tag {}", self.tag)
        }
    }
}

impl Message {
    pub fn status(&self) -> Status {
        Status { source: self.envelope.peer, tag: self.envelope.tag, size: self.bytes.size() }
    }
}

impl World {
    fn envelope(&self, (rank, request): (usize, usize)) -> &Envelope {
        &self.ranks[rank].requests[request].transfer.as_ref().expect("a receive").envelope
    }

    /// The messages that a receive of `rank` could take now, if the receives up to the position
    /// `earlier` were posted before it.
    pub fn candidates<'a>(
        &'a self,
        rank: usize,
        envelope: &'a Envelope,
        earlier: usize,
    ) -> impl Iterator<Item = usize> + 'a {
        let mut last = None;
        let fits = move |own: &(usize, &Message)| {
            own.1.to == rank
                && envelope.takes(own.1)
                && last.replace(own.1.from) != Some(own.1.from)
        };
        let is_claimed = move |message: &Message| {
            self.receives
                .iter()
                .take(earlier)
                .any(|&other| other.0 == rank && self.envelope(other).takes(message))
        };
        self.messages
            .iter()
            .enumerate()
            .filter(fits)
            .filter(move |own| !is_claimed(own.1))
            .map(|own| own.0)
    }

    /// Each receive and message that can meet now, by position, and whether the receive names its source.
    pub fn matches(&self) -> impl Iterator<Item = (usize, usize, bool)> + '_ {
        self.receives.iter().enumerate().flat_map(|(position, &receive)| {
            let envelope = self.envelope(receive);
            self.candidates(receive.0, envelope, position)
                .map(move |own| (position, own, envelope.peer != ANY_SOURCE))
        })
    }

    /// Lets a message go on without its sender.
    pub fn buffer(&mut self, rank: usize, request: usize) {
        let mut all = self.messages.iter_mut();
        all.find(|own| own.from == rank && own.request == Some(request))
            .expect("a posted send")
            .request = None;
    }

    /// Gives a receive its message.
    pub fn deliver(&mut self, setting: &Setting, receive: usize, message: usize) {
        let ((rank, request), message) =
            (self.receives.remove(receive), self.messages.remove(message));
        let own = &self.ranks[rank].requests[request];
        let (place, buffer) = (own.place, own.transfer.as_ref().expect("a receive").buffer.clone());
        let (from, tag, sent) =
            (message.from, message.envelope.tag, || setting.position(message.place));
        self.note(rank, place, Some(Peer::From(from, tag)), || {
            format!("gets {} from rank {from} with tag {tag} ({})", message.signature, sent())
        });
        if !message.signature.starts(&buffer.signature) {
            let why = format!(
                "rank {from} sends {} at {}, but this receives {}",
                message.signature,
                sent(),
                buffer.signature
            );
            return self.misuse(setting, rank, place, why);
        }
        let received = (request, Progress::Over(message.status(), Some((buffer, message.bytes))));
        let sent = message.request.map(|own| (from, (own, Progress::Over(Status::EMPTY, None))));
        for (rank, (request, progress)) in sent.into_iter().chain([(rank, received)]) {
            self.edit(rank).requests[request].progress = progress;
        }
    }
}

impl Call<'_> {
    /// The envelope that the parameters with these names make.
    fn envelope(&mut self, peer: &str, tag: &str) -> Done<Envelope> {
        let (communicator, is_source) = (self.communicator("comm")?, peer == "source");
        let (members, rank, number) =
            (communicator.members, self.integer(peer)?, self.integer(tag)?);
        if rank as usize >= members.len() && rank != PROC_NULL && !(is_source && rank == ANY_SOURCE)
        {
            return misuse(format!(
                "`{peer}` is {rank}, and the communicator has {} ranks",
                members.len()
            ));
        } else if number < 0 && !(is_source && number == ANY_TAG) {
            return misuse(format!("`{tag}` is {number}, which is negative"));
        }
        Ok(Envelope { context: communicator.context, members, peer: rank, tag: number })
    }

    fn transfer(&mut self, mode: Mode) -> Done<usize> {
        let [name, count, of_type, peer, tag] = match mode {
            Mode::Receive => [
                ["recvbuf", "buf"],
                ["recvcount", "count"],
                ["recvtype", "datatype"],
                ["source"; 2],
                ["recvtag", "tag"],
            ],
            _ => [
                ["sendbuf", "buf"],
                ["sendcount", "count"],
                ["sendtype", "datatype"],
                ["dest"; 2],
                ["sendtag", "tag"],
            ],
        }
        .map(|names| self.either(&names));
        let (envelope, count) = (self.envelope(peer, tag)?, self.count(count)?);
        let buffer = self.buffer(name, of_type, 0, count)?;
        Ok(self.request(Some(Transfer { mode, envelope, buffer })))
    }

    /// Every send and receive.
    pub fn communicate(&mut self) -> Done {
        let name = self.name().to_lowercase();
        let modes: &[Mode] = match name.trim_start_matches('i').trim_end_matches("_init") {
            "send" => &[Mode::Standard],
            "bsend" => &[Mode::Buffered],
            "ssend" => &[Mode::Synchronous],
            "rsend" => &[Mode::Ready],
            "recv" => &[Mode::Receive],
            _ => &[Mode::Standard, Mode::Receive],
        };
        let mut requests = Vec::new();
        for &mode in modes {
            if name.ends_with("_replace") {
                self.rank_mut().guards.retain(|guard| !requests.contains(&guard.request));
            }
            requests.push(self.transfer(mode)?);
            if !name.ends_with("_init") {
                self.start(requests[requests.len() - 1])?;
            }
        }
        self.hand_over(&requests)
    }

    /// Posts the send or receive of a request.
    pub fn start(&mut self, request: usize) -> Done {
        let (own, place) = (self.own, self.place);
        let transfer = self.rank().requests[request].transfer.clone().expect("a send or receive");
        let Transfer { mode, ref envelope, ref buffer } = *transfer;
        if envelope.peer == PROC_NULL {
            self.rank_mut().requests[request].progress =
                Progress::Over(Status { source: PROC_NULL, ..Status::EMPTY }, None);
            return Ok(());
        }
        self.guard(buffer, mode == Mode::Receive, request)?;
        self.rank_mut().requests[request].progress = Progress::Posted;
        if mode == Mode::Receive {
            self.world
                .note(own, place, None, || format!("asks for a message from {}", envelope.words()));
            let end = self.world.receives.partition_point(|other| other.0 <= own);
            self.world.receives.insert(end, (own, request));
            return Ok(());
        }
        let to = envelope.members[envelope.peer as usize];
        self.world.note(own, place, Some(Peer::To(to, envelope.tag)), || {
            format!("sends {} to {}", buffer.signature, envelope.words())
        });
        let peer =
            envelope.members.iter().position(|&member| member == own).expect("a member") as i32;
        let message = Message {
            from: own,
            to,
            envelope: Envelope { peer, ..envelope.clone() },
            signature: buffer.signature.clone(),
            bytes: Rc::new(self.read(buffer)?),
            request: (mode != Mode::Buffered).then_some(request),
            is_attached: mode == Mode::Buffered,
            place,
        };
        let world = &self.world;
        if mode == Mode::Ready
            && !world
                .receives
                .iter()
                .any(|&other| other.0 == to && world.envelope(other).takes(&message))
        {
            return misuse(format!("rank {to} has not yet posted the receive for this ready send"));
        } else if mode == Mode::Buffered {
            let held = world.messages.iter().filter(|other| other.from == own && other.is_attached);
            let needed: u64 = held.chain([&message]).map(|other| other.bytes.size()).sum();
            let room = self.rank().attached.map_or(0, |attached| attached.1);
            if needed > room {
                return misuse(format!(
                    "buffered messages need {needed} bytes, and {room} are attached"
                ));
            }
            self.rank_mut().requests[request].progress = Progress::Over(Status::EMPTY, None);
        }
        let end = self.world.messages.partition_point(|other| (other.from, other.to) <= (own, to));
        self.world.messages.insert(end, message);
        Ok(())
    }

    /// `MPI_Probe` and `MPI_Iprobe`.
    pub fn probe(&mut self) -> Done {
        let envelope = self.envelope("source", "tag")?;
        if envelope.peer != PROC_NULL {
            return self.wait(Wait {
                goal: Goal::Message(envelope),
                requests: Vec::new(),
                is_test: self.has("flag"),
            });
        }
        self.set_status(0, Status { source: PROC_NULL, ..Status::EMPTY })?;
        if self.has("flag") { self.set("flag", true) } else { Ok(()) }
    }

    /// Waits until the attached buffer is empty. Its messages then count as standard sends.
    pub fn flush(&mut self) -> Done {
        let mut requests = Vec::new();
        for position in 0..self.world.messages.len() {
            let message = &self.world.messages[position];
            if message.from == self.own && message.is_attached {
                let peer = message.envelope.members.iter().position(|&own| own == message.to);
                let envelope =
                    Envelope { peer: peer.expect("a member") as i32, ..message.envelope.clone() };
                let buffer = Buffer {
                    name: "buffer",
                    address: 0,
                    blocks: Vec::new(),
                    signature: Signature::default(),
                };
                let request =
                    self.request(Some(Transfer { mode: Mode::Standard, envelope, buffer }));
                self.rank_mut().requests[request].progress = Progress::Posted;
                let message = &mut self.world.messages[position];
                (message.request, message.is_attached) = (Some(request), false);
                requests.push(request);
            }
        }
        self.hand_over(&requests)
    }
}
