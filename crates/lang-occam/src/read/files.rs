//! The files of a program, and places in them.

use quod_base::{Diagnostic, Set, Source};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_FILES: usize = 10_000;
const PREDEFINED: &str = include_str!("../library/predefined.occ");
const COURSE: &str = include_str!("../library/course.occ");
const COURSE_FILES: &str = "#INCLUDE \"consts.inc\"\n#USE \"utils\"\n#USE \"string\"\n\
    #USE \"demo_cycles\"\n#USE \"demo_nets\"\n#USE \"random\"\n";
/// What names of compiled libraries end in.
const COMPILED: [&str; 5] = ["module", "lib", "tce", "tco", "occ"];

/// A place in one of the [`Files`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct At {
    pub file: u32,
    pub offset: u32,
    pub line: u32,
}

/// Why a program is not accepted.
#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub at: At,
    pub message: String,
}

impl At {
    pub fn refuse(self, message: impl Into<String>) -> Refusal {
        Refusal { at: self, message: message.into() }
    }
}

struct File {
    source: Source,
    text: Arc<str>,
    is_built_in: bool,
}

/// Every text that was read. The program's own file is the first.
#[derive(Default)]
pub(crate) struct Files {
    all: Vec<File>,
    /// The names that a `#PRAGMA PERMITALIASES` lists.
    pub aliased: Set<String>,
}

impl Files {
    pub fn add(&mut self, source: Source, is_built_in: bool) -> u32 {
        let source = source.into_text();
        let text = source.text().unwrap_or_default().into();
        self.all.push(File { source, text, is_built_in });
        self.all.len() as u32 - 1
    }

    pub fn add_predefined(&mut self) -> u32 {
        self.add(Source::new("the predefined library", PREDEFINED), true)
    }

    pub fn text(&self, file: u32) -> Arc<str> {
        self.all[file as usize].text.clone()
    }

    pub fn source(&self, file: u32) -> &Source {
        &self.all[file as usize].source
    }

    pub fn name(&self, file: u32) -> &str {
        self.all[file as usize].source.name()
    }

    /// Whether the model of the library `course` stands in for its source.
    pub fn has_course(&self) -> bool {
        self.all.iter().filter(|file| file.is_built_in).count() > 1
    }

    pub fn is_built_in(&self, at: At) -> bool {
        self.all[at.file as usize].is_built_in
    }

    /// The text from `at` to the end of its line.
    pub fn line_from(&self, at: At) -> &str {
        let text = &self.all[at.file as usize].text[at.offset as usize..];
        text.split('\n').next().unwrap_or_default()
    }

    /// `line 3`, with the file's name unless it is the program's own.
    pub fn place(&self, at: At) -> String {
        match at.file {
            0 => format!("line {}", at.line),
            file => format!("{}:{}", self.name(file), at.line),
        }
    }

    pub fn diagnostic(&self, refusal: Refusal) -> Diagnostic {
        self.all[refusal.at.file as usize].source.error(refusal.at.offset as usize, refusal.message)
    }

    /// Reads the file that a directive at `at` names, and says whether it is a library. A compiled
    /// library stands for its source, and so does a `.module` file that has not been generated.
    pub fn find(
        &mut self,
        name: &str,
        is_library: bool,
        at: At,
        folders: &[PathBuf],
    ) -> Result<(u32, bool), Refusal> {
        if self.all.len() >= MAX_FILES {
            return Err(at.refuse(format!("the program includes over {MAX_FILES} files")));
        }
        let split = name.rsplit_once('.').filter(|(_, extension)| COMPILED.contains(extension));
        let stem = split.map_or(name, |(stem, _)| stem);
        let is_module = name.ends_with(".module");
        let mut candidates = Vec::new();
        candidates.extend((!is_library).then(|| (name.to_owned(), false)));
        candidates.extend((is_library || is_module).then(|| (format!("{stem}.occ"), true)));
        let own = Path::new(self.name(at.file)).parent().unwrap_or(Path::new("")).to_owned();
        for (candidate, is_library) in &candidates {
            let mut paths = [&own].into_iter().chain(folders).map(|folder| folder.join(candidate));
            if let Some(path) = paths.find(|path| path.is_file()) {
                let source = Source::read(&path).map_err(|why| at.refuse(why.message()))?;
                return Ok((self.add(source, false), *is_library));
            }
        }
        if stem == "course" && (is_library || is_module) || name == "consts.inc" {
            // Its source is in several files.
            if folders.iter().any(|folder| folder.join("utils.occ").is_file()) && stem == "course" {
                return Ok((self.add(Source::new("course.module", COURSE_FILES), true), true));
            }
            return Ok((self.add(Source::new("the course library", COURSE), true), true));
        }
        let names: Vec<String> = candidates.iter().map(|(name, _)| format!("`{name}`")).collect();
        Err(at.refuse(format!("cannot find {}; give its folder with -I", names.join(" or "))))
    }
}
