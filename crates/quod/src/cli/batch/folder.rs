//! The folder of a batch's results.

use super::measurement::{Measurement, VERSION};
use super::plan::Job;
use crate::cli::output::{self, cannot_read, cannot_write};
use quod::Diagnostic;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Marks the folder as a batch's, and is locked while one runs.
const LOCK: &str = "quod-batch.lock";
const RUNS: &str = "runs";

#[derive(Clone, Serialize, Deserialize)]
pub struct Folder {
    /// As the user has written it.
    pub name: PathBuf,
    path: PathBuf,
}

impl Folder {
    /// Makes the folder, or takes over that of an earlier batch, for as long as the file is open.
    pub fn claim(name: &Path) -> Result<(Self, File), Diagnostic> {
        let refuse = |why: &str| Err(Diagnostic::about(name.display(), why));
        if !name.join(LOCK).exists() && name.read_dir().is_ok_and(|mut all| all.next().is_some()) {
            return refuse("the folder holds other files; give a new one with --out");
        }
        let open = || {
            fs::create_dir_all(name)?;
            let lock = File::options().create(true).append(true).open(name.join(LOCK))?;
            fs::create_dir_all(name.join(RUNS))?;
            Ok((Self { name: name.into(), path: name.canonicalize()? }, lock))
        };
        let (folder, lock) = open().map_err(|error| cannot_write(name, &error))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => refuse("another batch is using this folder"),
            // Some clusters' file systems have no locks. Two batches would only repeat work.
            Ok(()) | Err(TryLockError::Error(_)) => Ok((folder, lock)),
        }
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// A folder inside, which is made if it is missing.
    pub fn part(&self, name: &str) -> Result<PathBuf, Diagnostic> {
        let path = self.join(name);
        fs::create_dir_all(&path).map_err(|error| cannot_write(&path, &error))?;
        Ok(path)
    }

    /// The stems of the JSON files in a folder inside.
    pub fn stems(&self, name: &str) -> Result<HashSet<String>, Diagnostic> {
        let path = self.part(name)?;
        let names = path.read_dir().and_then(|all| all.map(|own| Ok(own?.file_name())).collect());
        let names: Vec<_> = names.map_err(|error| cannot_read(&path, &error))?;
        Ok(names
            .iter()
            .filter_map(|own| Some(own.to_str()?.strip_suffix(".json")?.into()))
            .collect())
    }

    /// The names of the jobs that are done.
    pub fn done(&self) -> Result<HashSet<String>, Diagnostic> {
        self.stems(RUNS)
    }

    fn file(&self, job: &Job) -> PathBuf {
        self.join(RUNS).join(job.name() + ".json")
    }

    pub fn save(&self, job: &Job, measurement: &Measurement) -> Result<(), Diagnostic> {
        output::write(
            &self.file(job),
            serde_json::to_string(measurement).expect("plain data") + "\n",
        )
    }

    pub fn forget(&self, job: &Job) -> Result<(), Diagnostic> {
        match fs::remove_file(self.file(job)) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(cannot_write(&self.file(job), &error))
            }
            _ => Ok(()),
        }
    }

    pub fn load(&self, job: &Job) -> Result<Option<Measurement>, Diagnostic> {
        let path = self.file(job);
        let refuse = |why: String| Diagnostic::about(path.display(), why);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|error| cannot_read(&path, &error))?,
        };
        let damaged =
            |error| refuse(format!("not a result ({error}); remove it to repeat its run"));
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if value["quod_batch"] != VERSION {
            return Err(refuse(format!("this quod reads version {VERSION} of the format")));
        }
        serde_json::from_value(value).map(Some).map_err(damaged)
    }

    /// What has come of the run of `job`, once no share of it has anything to add.
    pub fn conclusion(&self, job: &Job) -> Result<Option<Measurement>, Diagnostic> {
        let shares = job.shares().filter_map(|share| self.load(&share).transpose());
        let shares = shares.collect::<Result<Vec<_>, _>>()?;
        let are_all = shares.len() == usize::from(job.share.1);
        Ok(Measurement::joined(shares).filter(|whole| are_all || whole.is_decided()))
    }
}
