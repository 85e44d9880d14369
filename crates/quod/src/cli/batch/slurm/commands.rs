//! Slurm's commands. Only `sbatch`, `squeue`, `scancel` and `scontrol` are used, since many
//! clusters keep no accounts.

use crate::cli::batch::measure::tethered;
use std::io::{self, Seek, Write};
use std::process::Command;

/// The states of a job that will do no more.
const ENDED: [&str; 11] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "SPECIAL_EXIT",
    "TIMEOUT",
];

/// An element of a job array, as the controller lists it.
pub struct Element {
    /// The array's name.
    pub array: String,
    pub index: Option<usize>,
    pub state: String,
    /// Why it waits.
    pub reason: String,
}

impl Element {
    pub fn is_live(&self) -> bool {
        !ENDED.contains(&self.state.as_str())
    }
}

/// What `program` prints, or why it has failed.
fn ask(program: &str, arguments: &[String], input: &str) -> Result<String, String> {
    let mut command = Command::new(program);
    // The user's habits for these two would hide jobs, or wait for an answer.
    for (name, _) in std::env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_"))
        {
            command.env_remove(name);
        }
    }
    let mut run = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(input.as_bytes())?;
        file.rewind()?;
        tethered(command.args(arguments).stdin(file)).output()
    };
    match run() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        Ok(output) => {
            Err(format!("{program} has failed: {}", String::from_utf8_lossy(&output.stderr).trim()))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err(format!("there is no `{program}`; run quod on a machine that can submit jobs"))
        }
        Err(error) => Err(format!("cannot run {program}: {error}")),
    }
}

/// The most elements that one array may have.
pub fn largest_array() -> Result<usize, String> {
    let settings = ask("scontrol", &["show".into(), "config".into()], "")?;
    let number = |name: &str| {
        let rest = settings.split_once(name)?.1.trim_start_matches([' ', '=']);
        rest.split(|own: char| !own.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    match number("MaxArraySize").into_iter().chain(number("max_array_tasks")).min() {
        None | Some(0) => Err("this cluster allows no job arrays".into()),
        Some(size) => Ok(size),
    }
}

/// The elements of the arrays with these names, also those that have ended a short while ago.
pub fn queue(names: &[&str]) -> Result<Vec<Element>, String> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let flags = ["--me", "--all", "--array", "--noheader", "--states=all", "--format=%j|%K|%T|%r"];
    let flags = flags.map(String::from).into_iter().chain([format!("--name={}", names.join(","))]);
    let element = |line: &str| {
        let [array, index, state, reason] = line.trim().splitn(4, '|').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (array, index) = (array.into(), index.parse().ok());
        Some(Element { array, index, state: state.into(), reason: reason.into() })
    };
    Ok(ask("squeue", &Vec::from_iter(flags), "")?.lines().filter_map(element).collect())
}

pub fn submit(flags: &[String], script: &str) -> Result<(), String> {
    ask("sbatch", flags, script).map(drop)
}

pub fn cancel(name: &str) -> Result<(), String> {
    ask("scancel", &["--quiet".into(), format!("--name={name}")], "").map(drop)
}
