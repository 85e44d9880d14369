//! A forked worker: a process group that can be paused, measured and killed, and that sends
//! messages to its parent.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// The worker's end of the connection.
pub(super) struct Sender(UnixStream);

impl Sender {
    pub fn send(&self, message: &impl Serialize) {
        let body = postcard::to_stdvec(message).expect("messages are plain data");
        // This fails only if the parent is gone, and the kernel is then about to kill the worker.
        let _ = (&self.0).write_all(&[&(body.len() as u64).to_le_bytes(), &body[..]].concat());
    }
}

/// The parent's handle. Dropping it kills the worker and whatever solvers it has started.
pub(super) struct Worker {
    process: libc::pid_t,
    stream: UnixStream,
    received: Vec<u8>,
    closed: bool,
    paused: bool,
}

impl Worker {
    /// Forks a worker that runs `work` and exits.
    pub fn fork(work: impl FnOnce(Sender)) -> io::Result<Self> {
        let (stream, theirs) = UnixStream::pair()?;
        stream.set_nonblocking(true)?;
        let parent = std::process::id();
        // SAFETY: the child uses only memory of its own and the allocator, which the C library keeps
        // consistent across a fork; `Isolation::Processes` rules out other threads inside quod.
        let process = unsafe { libc::fork() };
        if process < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: takes no pointers. Both sides call it, so the group exists whichever runs first.
        unsafe { libc::setpgid(process, process) };
        if process > 0 {
            return Ok(Self {
                process,
                stream,
                received: Vec::new(),
                closed: false,
                paused: false,
            });
        }
        // SAFETY: takes no pointers.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
        let orphaned = std::os::unix::process::parent_id() != parent;
        let finished = !orphaned && catch_unwind(AssertUnwindSafe(|| work(Sender(theirs)))).is_ok();
        // SAFETY: ends the process without running the parent's destructors or exit handlers.
        unsafe { libc::_exit((!finished).into()) }
    }

    fn signal(&self, signal: libc::c_int) {
        // SAFETY: takes no pointers, and the group is ours until `drop` reaps its leader.
        unsafe { libc::killpg(self.process, signal) };
    }

    pub fn is_paused(&self) -> bool {
        self.paused
    }

    pub fn set_paused(&mut self, paused: bool) {
        if std::mem::replace(&mut self.paused, paused) != paused {
            self.signal(if paused { libc::SIGSTOP } else { libc::SIGCONT });
        }
    }

    /// The next whole message, if one has arrived.
    pub fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        let read = self.stream.read_to_end(&mut self.received);
        self.closed = !read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        let (length, rest) = self.received.split_first_chunk::<8>()?;
        let body = rest.get(..u64::from_le_bytes(*length) as usize)?;
        let message = postcard::from_bytes(body).expect("a worker runs this same program");
        self.received.drain(..8 + body.len());
        Some(message)
    }

    /// Whether the last [`Self::receive`] found the worker gone.
    pub fn has_ended(&self) -> bool {
        self.closed
    }

    /// The memory of the worker and its solvers, without the pages that it shares with its parent.
    pub fn private_bytes(&self) -> u64 {
        let children =
            std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.process))
                .unwrap_or_default();
        let own = kilobytes(&format!("/proc/{}/smaps_rollup", self.process), "Private_Dirty:");
        1024 * own + children.split_whitespace().map(resident_bytes).sum::<u64>()
    }

    /// Sleeps until one of `workers` has sent something, a signal arrives, or `time` has passed.
    pub fn wait_for_any<'a>(workers: impl Iterator<Item = &'a Self>, time: Duration) {
        let watch = |worker: &Self| libc::pollfd {
            fd: worker.stream.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        };
        let mut watched: Vec<libc::pollfd> = workers.map(watch).collect();
        let milliseconds = time.as_micros().div_ceil(1000).try_into().unwrap_or(libc::c_int::MAX);
        // SAFETY: the pointer and the length describe `watched`.
        unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as libc::nfds_t, milliseconds) };
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
        // SAFETY: a null status pointer is allowed.
        unsafe { libc::waitpid(self.process, std::ptr::null_mut(), 0) };
    }
}

/// The memory that a process holds. `process` is its number, or `self`.
pub fn resident_bytes(process: &str) -> u64 {
    1024 * kilobytes(&format!("/proc/{process}/status"), "VmRSS:")
}

/// The most memory that this process can hope for: what the machine has free, or its control group.
pub(crate) fn usable_bytes() -> Option<u64> {
    let free = Some(1024 * kilobytes("/proc/meminfo", "MemAvailable:")).filter(|&bytes| bytes > 0);
    let group = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok();
    let group = group.and_then(|text| text.trim().parse().ok());
    free.map(|free| free + resident_bytes("self")).into_iter().chain(group).min()
}

/// A field of a file under `/proc`; 0 if the process has gone.
fn kilobytes(path: &str, field: &str) -> u64 {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    text.lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok())
        .unwrap_or(0)
}
