//! The files of a tree, and when each is built.

use crate::file::is_source;
use crate::logic::Logic;
use crate::macros::Macros;
use crate::model::Model;
use crate::{Request, rows};
use quod_base::{Diagnostic, OrderedMap, Source};
use quod_sat::Lit;
use std::path::{Path, PathBuf};

/// For each file, by its path in the tree, the condition under which it is built, and as text.
pub struct Tree(pub OrderedMap<String, (Lit, String)>);

/// Adds the sources in `folder` and below. Hidden folders and links to folders are left out.
fn sources(folder: &Path, found: &mut Vec<PathBuf>) -> Result<(), Diagnostic> {
    let refuse = |error| Diagnostic::about(folder.display(), format!("cannot read: {error}"));
    for entry in std::fs::read_dir(folder).map_err(refuse)? {
        let entry = entry.map_err(refuse)?;
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if entry.file_type().map_err(refuse)?.is_dir() {
            sources(&entry.path(), found)?;
        } else if is_source(&entry.path()) && entry.path().is_file() {
            found.push(entry.path());
        }
    }
    Ok(())
}

impl Tree {
    pub fn read(request: &Request, model: &Model, logic: &mut Logic) -> Result<Self, Diagnostic> {
        if !request.folder.is_dir() {
            return Err(Diagnostic::about(request.folder.display(), "this is not a folder"));
        }
        let tree = match &request.files {
            Some(table) => Self::listed(&request.folder, &Source::read(table)?.into_text(), logic)?,
            None => Self::found(&request.folder, model, logic)?,
        };
        if tree.0.is_empty() {
            let place = request.files.as_ref().unwrap_or(&request.folder);
            return Err(Diagnostic::about(place.display(), "there is no Fortran or C file here"));
        }
        Ok(tree)
    }

    fn found(folder: &Path, model: &Model, logic: &mut Logic) -> Result<Self, Diagnostic> {
        let mut paths = Vec::new();
        sources(folder, &mut paths)?;
        paths.sort();
        let entry = |path: PathBuf| {
            let name =
                path.strip_prefix(folder).expect("a path in the folder").display().to_string();
            let builders = Vec::from_iter(model.builders(&name));
            let switches: Vec<Lit> = builders.iter().map(|option| logic.switch(option)).collect();
            let built = if builders.is_empty() {
                (Lit::TRUE, "1".into())
            } else {
                (logic.aig.any(&switches), builders.join(" || "))
            };
            (name, built)
        };
        Ok(Self(paths.into_iter().map(entry).collect()))
    }

    fn listed(folder: &Path, table: &Source, logic: &mut Logic) -> Result<Self, Diagnostic> {
        let (mut files, mut switches) = (OrderedMap::default(), Macros::new(""));
        for (position, row) in rows(table)?.iter().enumerate() {
            let &[(start, name), (offset, condition), ..] = &row[..] else {
                return Err(table.error(row[0].0, "expected a file, a tab and a condition"));
            };
            if !folder.join(name).is_file() {
                if position == 0 && name.eq_ignore_ascii_case("file") {
                    continue;
                }
                return Err(table
                    .error(start, format!("there is no file `{name}` in {}", folder.display())));
            }
            let tested = switches.test(condition, Lit::TRUE, logic);
            if let Some((_, why)) = tested.faults.iter().find(|fault| fault.0 != Lit::FALSE) {
                return Err(table.error(offset, why));
            } else if files
                .insert(name.to_owned(), (tested.is_true, condition.to_owned()))
                .is_some()
            {
                return Err(table.error(start, format!("`{name}` is listed twice")));
            }
        }
        Ok(Self(files))
    }

    /// The file that `path` means: the one with the longest name that `path` ends in.
    pub fn find(&self, path: &str) -> Option<usize> {
        let starts = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1));
        starts.filter_map(|start| self.0.get_index_of(&path[start..])).next()
    }

    /// The table that `--files` reads.
    pub fn table(&self) -> String {
        let rows = self.0.iter().map(|(name, (_, condition))| format!("{name}\t{condition}\n"));
        ["file\tbuilt_when\n".to_owned()].into_iter().chain(rows).collect()
    }
}
