//! A running solver process: commands go in, and one S-expression comes back for each question.

use super::SolverCommand;
use quod_base::{Budget, Stopped};
use std::cell::RefCell;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const INTERVAL_MILLISECONDS: libc::c_int = 10;
/// How long a solver that has closed its output gets to exit.
const GRACE: Duration = Duration::from_millis(200);
/// The longest answer that quod waits for the end of.
const MAX_ANSWER: usize = 1 << 28;
/// How much of a solver's text a message quotes.
const EXCERPT: usize = 300;

/// How many processes are kept for later solvers. Resetting one is far quicker than starting one.
const MAX_IDLE: usize = 16;

thread_local!(static IDLE: RefCell<Vec<Session>> = const { RefCell::new(Vec::new()) });

/// Dropping it kills the process.
pub struct Session {
    command: SolverCommand,
    /// The process that started it. A forked worker must leave its parent's solvers alone.
    owner: u32,
    /// Whether it still holds an earlier solver's formulas.
    used: bool,
    child: Child,
    output: Vec<u8>,
    scanner: Scanner,
    complaints: Vec<u8>,
}

impl Session {
    /// A session in which nothing has been said.
    pub fn get(command: &SolverCommand) -> Result<Self, Stopped> {
        let fits = |idle: &mut Self| idle.command == *command && idle.owner == std::process::id();
        let idle = IDLE.with_borrow_mut(|idle| idle.extract_if(.., fits).next());
        idle.map_or_else(|| Self::start(command), Ok)
    }

    /// Keeps the process, which must not be busy, for a later [`Self::get`].
    pub fn retire(mut self) {
        self.used = true;
        IDLE.with_borrow_mut(|idle| idle.extend((idle.len() < MAX_IDLE).then_some(self)));
    }

    fn start(command: &SolverCommand) -> Result<Self, Stopped> {
        let (mut process, parent) = (Command::new(&command.program), std::process::id());
        process.args(&command.arguments);
        process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // SAFETY: the closure makes only system calls, which take no pointers.
        unsafe {
            process.pre_exec(move || {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                let orphaned = std::os::unix::process::parent_id() != parent;
                if orphaned { Err(ErrorKind::BrokenPipe.into()) } else { Ok(()) }
            })
        };
        let program = &command.program;
        let child = process.spawn().map_err(|error| {
            Stopped::Failed(match error.kind() {
                ErrorKind::NotFound => format!("the solver `{program}` is not installed"),
                _ => format!("cannot start the solver `{program}`: {error}"),
            })
        })?;
        let (output, scanner, complaints) = Default::default();
        let session = Self {
            command: command.clone(),
            owner: parent,
            used: false,
            child,
            output,
            scanner,
            complaints,
        };
        for descriptor in session.descriptors() {
            // SAFETY: takes no pointers.
            unsafe { libc::fcntl(descriptor, libc::F_SETFL, libc::O_NONBLOCK) };
        }
        Ok(session)
    }

    /// Input, output and error; -1 for one that is closed.
    fn descriptors(&self) -> [RawFd; 3] {
        let Child { stdin, stdout, stderr, .. } = &self.child;
        [
            stdin.as_ref().map_or(-1, AsRawFd::as_raw_fd),
            stdout.as_ref().map_or(-1, AsRawFd::as_raw_fd),
            stderr.as_ref().map_or(-1, AsRawFd::as_raw_fd),
        ]
    }

    /// Sends `commands`, of which only the last has an answer, and waits for that. An answer that
    /// comes early is an error about an earlier command.
    pub fn ask(&mut self, commands: &str, budget: &Budget) -> Result<String, Stopped> {
        let reset = if std::mem::take(&mut self.used) { "(reset)\n" } else { "" };
        let commands = [reset, commands].concat();
        let mut unsent = commands.as_bytes();
        loop {
            budget.poll()?;
            if let Some(input) = self.child.stdin.as_mut().filter(|_| !unsent.is_empty()) {
                match input.write(unsent) {
                    Ok(count) => unsent = &unsent[count..],
                    Err(error) if is_transient(&error) => {}
                    Err(_) => self.child.stdin = None,
                }
            }
            self.wait_and_read(!unsent.is_empty());
            while let Some(answer) = self.scanner.take(&mut self.output) {
                if !unsent.is_empty() && answer != "success" {
                    return Err(self.unexpected(&answer));
                } else if answer != "success" {
                    return Ok(answer);
                }
            }
            if self.child.stdout.is_none() || self.child.stdin.is_none() {
                return Err(self.death());
            } else if self.output.len() > MAX_ANSWER {
                return Err(self.unexpected(&String::from_utf8_lossy(&self.output[..EXCERPT])));
            }
        }
    }

    fn wait_and_read(&mut self, writing: bool) {
        let mut watched =
            self.descriptors().map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
        (watched[0].fd, watched[0].events) =
            (if writing { watched[0].fd } else { -1 }, libc::POLLOUT);
        // SAFETY: the pointer and the length describe `watched`.
        unsafe { libc::poll(watched.as_mut_ptr(), 3, INTERVAL_MILLISECONDS) };
        if watched[1].revents != 0 {
            read_some(&mut self.child.stdout, &mut self.output);
        }
        if watched[2].revents != 0 {
            read_some(&mut self.child.stderr, &mut self.complaints);
            self.complaints.drain(..self.complaints.len().saturating_sub(EXCERPT));
        }
    }

    /// The failure for an answer that does not fit the question.
    pub fn unexpected(&self, answer: &str) -> Stopped {
        Stopped::Failed(format!(
            "the solver `{}` answered: {}",
            self.command.program,
            excerpt(answer)
        ))
    }

    fn death(&mut self) -> Stopped {
        let (started, mut status) = (Instant::now(), None);
        while status.is_none() && started.elapsed() < GRACE {
            status = self.child.try_wait().ok().flatten();
            self.wait_and_read(false);
        }
        let status = status.map_or("it closed its pipe".into(), |status| status.to_string());
        let last_words = [&self.output[..], &self.complaints].concat();
        let last_words = excerpt(&String::from_utf8_lossy(&last_words));
        let colon = if last_words.is_empty() { "" } else { ": " };
        let program = &self.command.program;
        Stopped::Failed(format!("the solver `{program}` died ({status}){colon}{last_words}"))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.owner == std::process::id() {
            // These fail only if the process is already gone.
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Closes `pipe` at its end.
fn read_some(pipe: &mut Option<impl Read>, into: &mut Vec<u8>) {
    let mut buffer = [0; 1 << 14];
    match pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
        Some(Ok(count)) if count > 0 => into.extend(&buffer[..count]),
        Some(Err(error)) if is_transient(&error) => {}
        _ => *pipe = None,
    }
}

/// The start of `text`, on one line.
fn excerpt(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().take(EXCERPT).collect();
    words.join(" ").chars().filter(|letter| !letter.is_control()).take(EXCERPT).collect()
}

/// Finds where an answer ends, as its bytes arrive: at the end of a line outside all brackets.
#[derive(Default)]
struct Scanner {
    position: usize,
    depth: usize,
    quote: Option<u8>,
}

impl Scanner {
    fn take(&mut self, output: &mut Vec<u8>) -> Option<String> {
        while let Some(&byte) = output.get(self.position) {
            self.position += 1;
            match (self.quote, byte) {
                (Some(quote), _) if quote != byte => {}
                (_, b'\n') if self.depth == 0 => {
                    let line: Vec<u8> = output.drain(..std::mem::take(self).position).collect();
                    let answer = String::from_utf8_lossy(line.trim_ascii());
                    if !answer.is_empty() && !answer.starts_with(';') {
                        return Some(answer.into_owned());
                    }
                }
                (Some(_), _) => self.quote = None,
                (_, b'"' | b'|') => self.quote = Some(byte),
                (_, b';') => self.quote = Some(b'\n'),
                (_, b'(') => self.depth += 1,
                (_, b')') => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_found_however_their_bytes_arrive() {
        let (mut scanner, mut output, mut answers) = (Scanner::default(), Vec::new(), Vec::new());
        for &byte in b"; (\nsat\r\n\n((|)| 1) ; )\n)\n(error \"(\n\")\nuns" {
            output.push(byte);
            answers.extend(scanner.take(&mut output));
        }
        assert_eq!(answers, ["sat", "((|)| 1) ; )\n)", "(error \"(\n\")"]);
    }
}
