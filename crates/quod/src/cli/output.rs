//! Output files. Whoever reads one sees all of its old content or all of the new, however quod
//! ends, and none replaces an input.

use quod::{Diagnostic, Source};
use std::ffi::CString;
use std::fs::{File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// What a new file allows, before the user's mask.
const MODE: u32 = 0o666;
const LONGEST_CHAIN_OF_LINKS: usize = 40;

/// Makes a limit on the size of files an error of the write, as a full disk is, and not a signal.
pub fn prepare() {
    // SAFETY: takes no pointers.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where writing to `path` leads, even if nothing is there yet.
fn target(path: &Path) -> PathBuf {
    let follow = |path: &PathBuf| Some(folder(path).join(path.read_link().ok()?));
    let last = std::iter::successors(Some(path.into()), follow).take(LONGEST_CHAIN_OF_LINKS).last();
    let last = last.expect("the path itself");
    match (folder(&last).canonicalize(), last.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => last,
    }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().filter(Metadata::is_file).map(|found| (found.dev(), found.ino()))
}

/// Finds the mistakes in `outputs` that should not wait for the end of a long run. Every file that
/// has been read so far counts among the `inputs`.
pub fn check(outputs: &[&Path], inputs: &[impl AsRef<Path>]) -> Result<(), Diagnostic> {
    let inputs = || inputs.iter().map(|input| input.as_ref().into()).chain(Source::paths_read());
    for (position, &path) in outputs.iter().enumerate() {
        let own = identity(path);
        let why = if own.is_some() && inputs().any(|input| identity(&input) == own) {
            "the output would overwrite an input"
        } else if path.is_dir() {
            "it is a folder"
        } else if path.exists() && own.is_none() {
            continue;
        } else if !folder(&target(path)).is_dir() {
            "its folder does not exist"
        } else if outputs[..position].iter().any(|other| target(other) == target(path)) {
            "two outputs would go there"
        } else {
            continue;
        };
        return Err(Diagnostic::about(path.display(), why));
    }
    Ok(())
}

/// Gives the file at `path` this content, unless quod has read it as an input.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    check(&[path], &[] as &[&Path])?;
    replace(path, content.as_ref()).map_err(|error| cannot_write(path, &error))
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::about(path.display(), format!("cannot write: {error}"))
}

pub fn cannot_read(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::about(path.display(), format!("cannot read: {error}"))
}

/// A link stays a link, and a file keeps its permissions.
fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let old = path.metadata().ok();
    // The shell may have sent the standard streams to a file, which it holds open.
    let is = |stream: &str| old.is_some() && identity(path) == identity(stream.as_ref());
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return File::options().write(true).open(path)?.write_all(content);
    } else if is("/dev/stdout") {
        return io::stdout().write_all(content).and_then(|()| io::stdout().flush());
    } else if is("/dev/stderr") {
        return io::stderr().write_all(content);
    }
    let fill = |mut file: &File| {
        file.write_all(content)?;
        old.iter().try_for_each(|old| file.set_permissions(old.permissions()))?;
        file.sync_all()
    };
    let (path, mut builder) = (target(path), tempfile::Builder::new());
    builder.prefix(".quod");
    // A file without a name vanishes with the process. Network file systems have none.
    let mut nameless = File::options();
    nameless.write(true).mode(MODE).custom_flags(libc::O_TMPFILE);
    if let Ok(file) = nameless.open(folder(&path)) {
        fill(&file)?;
        let _held = HeldSignals::new();
        if let Ok(named) = builder.make_in(folder(&path), |name| link(&file, name)) {
            return Ok(named.persist(&path)?);
        }
    }
    let _held = HeldSignals::new();
    let named = builder.permissions(Permissions::from_mode(MODE)).tempfile_in(folder(&path))?;
    fill(named.as_file())?;
    Ok(named.persist(&path).map(drop)?)
}

fn link(file: &File, name: &Path) -> io::Result<()> {
    let from = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
    let (to, here) = (CString::new(name.as_os_str().as_bytes())?, libc::AT_FDCWD);
    // SAFETY: both pointers lead to strings that outlive the call.
    match unsafe { libc::linkat(here, from.as_ptr(), here, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Keeps signals from this thread while a temporary file has a name.
struct HeldSignals(libc::sigset_t);

impl HeldSignals {
    fn new() -> Self {
        // SAFETY: a set of signals is plain data, and both pointers lead to one.
        unsafe {
            let (mut all, mut before) = std::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
            Self(before)
        }
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        // SAFETY: the pointer leads to a set of signals.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
    }
}
