//! Doing one job: a `quod check` in a process of its own.

use super::folder::Folder;
use super::measurement::{Measurement, VERSION};
use super::plan::Job;
use quod::{Diagnostic, Stopped};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How long after its time limit a check is killed.
pub const GRACE: Duration = Duration::from_secs(5);
/// How often a share looks whether the others have the answer.
const LOOK: Duration = Duration::from_millis(500);
const LONGEST_MESSAGE: usize = 4000;

static STOPPING: AtomicBool = AtomicBool::new(false);
/// Found once, since a rebuild of quod would change the answer.
pub static PROGRAM: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::current_exe().unwrap_or_else(|_| "quod".into()));

pub fn stop() {
    STOPPING.store(true, Ordering::Relaxed);
}

pub fn is_stopping() -> bool {
    STOPPING.load(Ordering::Relaxed)
}

/// Makes Ctrl-C and `kill` stop the batch in good order.
pub fn catch_signals() {
    extern "C" fn caught(_: libc::c_int) {
        stop();
    }
    LazyLock::force(&PROGRAM);
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler only stores to an atomic flag.
        unsafe { libc::signal(signal, caught as *const () as libc::sighandler_t) };
    }
}

/// Keeps the terminal's Ctrl-C from `command`, and has it die with the thread that starts it.
pub fn tethered(command: &mut Command) -> &mut Command {
    let parent = std::process::id();
    let tether = move || {
        // SAFETY: takes no pointers.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
        let is_orphan = std::os::unix::process::parent_id() != parent;
        if is_orphan { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    };
    // SAFETY: the closure makes only system calls, and does not allocate.
    unsafe { command.process_group(0).pre_exec(tether) }
}

/// A running check. Dropping it ends it, with all that it has started.
struct Check {
    process: libc::pid_t,
    has_ended: bool,
}

impl Check {
    fn end(&mut self, flags: libc::c_int) -> Option<(ExitStatus, libc::rusage)> {
        // SAFETY: both are plain data, and the pointers lead to them.
        let (ended, status, usage) = unsafe {
            let (mut status, mut usage) = std::mem::zeroed();
            (libc::wait4(self.process, &mut status, flags, &mut usage), status, usage)
        };
        self.has_ended = ended == self.process;
        self.has_ended.then(|| (ExitStatus::from_raw(status), usage))
    }

    fn kill(&self) {
        // SAFETY: takes no pointers, and the group is ours until its leader is reaped.
        unsafe { libc::killpg(self.process, libc::SIGKILL) };
    }
}

impl Drop for Check {
    fn drop(&mut self) {
        if self.has_ended {
            return;
        }
        // SAFETY: takes no pointers, and the process has not been reaped.
        unsafe { libc::kill(self.process, libc::SIGTERM) };
        // A moment lets it remove its temporary files.
        let asked = Instant::now();
        while self.end(libc::WNOHANG).is_none() && asked.elapsed() < LOOK {
            std::thread::sleep(Duration::from_millis(5));
        }
        if !self.has_ended {
            self.kill();
            self.end(0);
        }
    }
}

fn content(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn host() -> String {
    let own = || std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    std::env::var("SLURMD_NODENAME").unwrap_or_else(|_| own()).trim().into()
}

fn seconds(time: libc::timeval) -> f64 {
    time.tv_sec as f64 + time.tv_usec as f64 / 1e6
}

/// `None` if the job was stopped from outside, or is no longer needed.
fn measure(job: &Job, folder: &Folder) -> io::Result<Option<Measurement>> {
    let (out, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let report = job.reports.then(|| format!("reports/{}.html", job.name()));
    let mut command = Command::new(&*PROGRAM);
    command.args(["check", "--json"]).current_dir(&job.folder);
    report.iter().for_each(|name| _ = command.arg("--report").arg(folder.join(name)));
    if let (share, count @ 2..) = job.share {
        command.arg(format!("--share={share}/{count}"));
    }
    command.args(&job.arguments).stdin(Stdio::null());
    command.stdout(out.try_clone()?).stderr(errors.try_clone()?);
    let (started, mut looked) = (Instant::now(), Instant::now());
    let process = tethered(&mut command).spawn()?.id() as libc::pid_t;
    let (mut check, limit) =
        (Check { process, has_ended: false }, job.limits.time.saturating_add(GRACE));
    let (status, usage) = loop {
        if let Some(end) = check.end(libc::WNOHANG) {
            break end;
        } else if is_stopping() {
            return Ok(None);
        } else if started.elapsed() > limit {
            check.kill();
        } else if job.share.1 > 1 && looked.elapsed() > LOOK {
            looked = Instant::now();
            if let Ok(Some(_)) = folder.conclusion(job) {
                return Ok(None);
            }
        }
        let pause = started.elapsed() / 100;
        std::thread::sleep(pause.clamp(Duration::from_micros(300), Duration::from_millis(20)));
    };
    let elapsed = started.elapsed();
    let mut printed: serde_json::Value = serde_json::from_str(&content(out)?).unwrap_or_default();
    let results = printed.get_mut("results").and_then(|own| own.as_array_mut()).map(std::mem::take);
    let said: String = content(errors)?.trim_end().chars().take(LONGEST_MESSAGE).collect();
    let (error, warnings) = match (status.code(), &results) {
        (Some(0 | 1 | 3), Some(_)) => (None, said),
        (Some(2), _) => (Some(said), String::new()),
        _ if elapsed > limit => (Some("quod has overrun its time limit".into()), said),
        _ => {
            // A cluster that ends a job signals its processes one after the other.
            std::thread::sleep(LOOK);
            (Some(format!("quod has crashed or was killed ({status})")), said)
        }
    };
    let measurement = Measurement {
        quod_batch: VERSION,
        quod: env!("CARGO_PKG_VERSION").into(),
        report: report.filter(|_| error.is_none()),
        results: results.unwrap_or_default(),
        error,
        warnings,
        seconds: elapsed.as_micros() as f64 / 1e6,
        cpu_seconds: (1e3 * (seconds(usage.ru_utime) + seconds(usage.ru_stime))).round() / 1e3,
        peak_bytes: 1024 * usage.ru_maxrss as u64,
        host: host(),
    };
    let interrupted = Stopped::Interrupted.to_string();
    let is_cut = measurement.results.iter().any(|result| result["reason"] == interrupted)
        || measurement.warnings.starts_with(&interrupted)
        || is_stopping() && !measurement.is_decided();
    Ok(Some(measurement).filter(|_| !is_cut))
}

/// Does `job` and stores what comes of it, unless that is known already.
pub fn perform(job: &Job, folder: &Folder) -> Result<(), Diagnostic> {
    if is_stopping() || folder.load(job)?.is_some() || folder.conclusion(job)?.is_some() {
        return Ok(());
    }
    if job.reports {
        folder.part("reports")?;
    }
    let measured = measure(job, folder)
        .map_err(|error| Diagnostic::about(PROGRAM.display(), format!("cannot run it: {error}")))?;
    match measured {
        // A full disk is no result of the task.
        Some(Measurement { error: Some(error), .. }) if error.contains("cannot write") => {
            Err(Diagnostic::about(folder.name.display(), error))
        }
        Some(measurement) => folder.save(job, &measurement),
        None => Ok(()),
    }
}
