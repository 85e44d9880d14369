//! Tasks times configurations: the runs of a batch, and the jobs that do them.

use super::tasks::Task;
use super::{Arguments, words};
use crate::cli::check::{self, Limits};
use quod::Diagnostic;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// The flags of a configuration whose values may be paths.
const PATH_FLAGS: [&str; 4] = ["--portfolio", "--property", "--solver", "-I"];

/// All that a process needs to do one share of a run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// A digest of the run's flags and of the files that they name.
    pub id: String,
    /// Which share it does, from 1, and how many there are.
    pub share: (u16, u16),
    pub folder: PathBuf,
    /// What follows `quod check`.
    pub arguments: Vec<String>,
    pub limits: Limits,
    pub reports: bool,
}

impl Job {
    /// The stem of its files.
    pub fn name(&self) -> String {
        match self.share {
            (_, 1) => self.id.clone(),
            (share, _) => format!("{}-{share}", self.id),
        }
    }

    /// The jobs for all shares of its run.
    pub fn shares(&self) -> impl Iterator<Item = Self> {
        (1..=self.share.1).map(|share| Self { share: (share, self.share.1), ..self.clone() })
    }
}

/// One task under one configuration.
pub struct Run {
    pub task: Task,
    pub configuration: String,
    /// Its first share.
    pub job: Job,
}

struct Configuration {
    name: String,
    /// As they were typed, and with paths that lead to the same files from any folder.
    flags: [Vec<String>; 2],
}

fn configuration(text: &str) -> Result<Configuration, Diagnostic> {
    let named = text.split_once('=').filter(|(name, _)| !name.is_empty() && !name.starts_with('-'));
    let (name, flags) = named.ok_or_else(|| {
        Diagnostic::about("--config", "expected a name and flags, as in 'quick=--engine bmc'")
    })?;
    let typed = words(flags, "--config")?;
    let absolute = |(position, word): (usize, &String)| {
        let before = position.checked_sub(1).map(|before| typed[before].as_str());
        let (flag, value) = PATH_FLAGS.iter().find_map(|&flag| match word.strip_prefix(flag) {
            _ if before == Some(flag) => Some(("", word.as_str())),
            rest => Some(word.split_at(word.len() - rest?.trim_start_matches('=').len())),
        })?;
        let path = Some(Path::new(value)).filter(|path| {
            path.is_file() || path.is_dir() && (flag == "-I" || before == Some("-I"))
        })?;
        Some(format!("{flag}{}", std::path::absolute(path).ok()?.display()))
    };
    let anchored = typed.iter().enumerate().map(|word| absolute(word).unwrap_or(word.1.clone()));
    Ok(Configuration { name: name.into(), flags: [typed.clone(), anchored.collect()] })
}

/// The digests of files, each of which is read once. What is no file has none.
#[derive(Default)]
struct Contents(HashMap<PathBuf, Vec<u8>>);

impl Contents {
    fn of(&mut self, path: PathBuf) -> &[u8] {
        self.0.entry(path).or_insert_with_key(|path| {
            let mut digest = Sha256::new();
            let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
            let copied = file.and_then(|mut file| std::io::copy(&mut file, &mut digest).ok());
            copied.map(|_| digest.finalize().to_vec()).unwrap_or_default()
        })
    }
}

pub fn runs(tasks: &[Task], batch: &Arguments) -> Result<Vec<Run>, Diagnostic> {
    let mut configurations: Vec<Configuration> = Vec::new();
    let usual = ["default=".to_owned()];
    for text in if batch.configurations.is_empty() { &usual[..] } else { &batch.configurations } {
        let own = configuration(text)?;
        if configurations.iter().any(|other| other.name == own.name) {
            return Err(Diagnostic::about("--config", format!("two are called `{}`", own.name)));
        }
        check::limits(&[&own.flags[0][..], &["model".into()]].concat())
            .map_err(|why| Diagnostic::about(format!("--config {}", own.name), why))?;
        configurations.push(own);
    }
    let mut limits = vec![
        format!("--timeout={}", batch.timeout.as_secs_f64()),
        format!("--jobs={}", batch.jobs),
    ];
    limits.extend(batch.memory.map(|bytes| format!("--memory={}K", bytes.div_ceil(1024))));
    let here = std::env::current_dir()
        .map_err(|error| Diagnostic::about("the working folder", error.to_string()))?;
    let (mut runs, mut contents, mut seen) = (Vec::new(), Contents::default(), HashSet::new());
    for task in tasks {
        let property = task.property.iter().map(|property| format!("--property={property}"));
        let subject = Vec::from_iter(property.chain(["--".into(), task.file.clone()]));
        for Configuration { name, flags } in &configurations {
            // Of two limits, the later counts.
            let [typed, arguments] =
                flags.each_ref().map(|own| [&limits[..], own, &task.flags, &subject].concat());
            let mut digest = Sha256::new();
            digest.update(serde_json::json!([task.name, name, typed, batch.spread]).to_string());
            let values =
                arguments.iter().flat_map(|word| word.split(['=', ':']).chain([&word[..]]));
            for path in values.map(|value| task.folder.join(value)).chain(task.inputs.clone()) {
                digest.update(contents.of(path));
            }
            let job = Job {
                id: format!("{:.20x}", digest.finalize()),
                share: (1, batch.spread),
                folder: here.join(&task.folder),
                limits: check::limits(&arguments)
                    .map_err(|why| Diagnostic::about(&task.place, why))?,
                arguments,
                reports: batch.reports,
            };
            if seen.insert(job.id.clone()) {
                runs.push(Run { task: task.clone(), configuration: name.clone(), job });
            }
        }
    }
    Ok(runs)
}
