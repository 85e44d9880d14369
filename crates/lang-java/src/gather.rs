//! From sources, class files and archives to the class files of one program.

use crate::Program;
use crate::classfile::ClassFile;
use crate::javac::{self, Unit};
use quod_base::{Diagnostic, Map, OrderedMap, Source};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

const LARGEST_ARCHIVE: u64 = 1 << 29;

/// How a program is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Folders and archives with more sources or classes.
    pub class_path: &'a [PathBuf],
    /// The class whose `main` is the program.
    pub entry: Option<&'a str>,
}

/// Where classes come from.
#[derive(Default)]
pub(crate) struct Classes {
    /// The models and the classes of the given files, by their linked names.
    files: OrderedMap<String, ClassFile>,
    archived: Map<String, Vec<u8>>,
    pub folders: Vec<PathBuf>,
    /// The texts of the given sources, by their file names, the first first.
    pub sources: OrderedMap<String, String>,
}

impl Classes {
    /// Each class is taken once. Fails on a damaged one.
    pub fn take(&mut self, name: &str) -> Result<Option<ClassFile>, String> {
        if let Some(file) = self.files.swap_remove(name) {
            return Ok(Some(file));
        }
        let path = format!("{name}.class");
        let is_below = !name.starts_with('/') && !name.contains('.');
        let stored = || {
            self.folders
                .iter()
                .filter(|_| is_below)
                .find_map(|folder| std::fs::read(folder.join(&path)).ok())
        };
        let bytes = self.archived.get(&path).cloned().or_else(stored);
        bytes
            .map(|bytes| ClassFile::parse(&bytes).ok_or_else(|| format!("`{path}` is damaged")))
            .transpose()
    }

    /// Gives the main class that the archive names, if it does.
    fn unpack(&mut self, archive: &Source) -> Result<Option<String>, Diagnostic> {
        let refuse = |why: &dyn std::fmt::Display| {
            Diagnostic::about(archive.name(), format!("cannot read the archive: {why}"))
        };
        let (mut zip, mut room) = (
            zip::ZipArchive::new(Cursor::new(archive.bytes())).map_err(|why| refuse(&why))?,
            LARGEST_ARCHIVE,
        );
        let mut main = None;
        for position in 0..zip.len() {
            let entry = zip.by_index(position).map_err(|why| refuse(&why))?;
            let (name, mut bytes) = (entry.name().to_owned(), Vec::new());
            if name.ends_with(".class") || name == "META-INF/MANIFEST.MF" {
                room -=
                    entry.take(room).read_to_end(&mut bytes).map_err(|why| refuse(&why))? as u64;
            }
            if room == 0 {
                return Err(refuse(&format!("its classes take over {LARGEST_ARCHIVE} bytes")));
            } else if name.ends_with(".MF") {
                let text = String::from_utf8_lossy(&bytes).replace('\r', "").replace("\n ", "");
                main = text
                    .lines()
                    .find_map(|line| Some(line.strip_prefix("Main-Class:")?.trim().to_owned()));
            }
            self.archived.entry(name).or_insert(bytes);
        }
        Ok(main)
    }

    /// Adds the models, and the classes of `sources`, which may use those of `class_path`.
    fn compile(&mut self, sources: &[&Source], class_path: &[PathBuf]) -> Result<(), String> {
        let mut units = Vec::new();
        for source in sources {
            let stem = Path::new(source.name()).file_stem().unwrap_or_default().to_string_lossy();
            let text = Source::clone(source).into_text().text().unwrap_or_default().to_owned();
            units.push(Unit { shown: source.name(), file: format!("{stem}.java"), text });
        }
        let own = if units.is_empty() { Vec::new() } else { javac::compile(&units, class_path)? };
        for bytes in own.into_iter().chain(javac::models()?) {
            let file = ClassFile::parse(&bytes)
                .ok_or("javac has written a class file that cannot be read")?;
            self.files.insert(file.name.clone(), file);
        }
        self.sources.extend(units.into_iter().map(|unit| (unit.file, unit.text)));
        Ok(())
    }

    /// The class with a `main`: the only one, or else the one that the first source is named after.
    fn main(&self) -> Result<String, String> {
        let mut all: Vec<&String> =
            self.files.values().filter(|file| file.has_main()).map(|file| &file.name).collect();
        all.sort();
        let first = self.sources.first().and_then(|(name, _)| name.strip_suffix(".java"));
        match (&all[..], all.iter().find(|name| name.rsplit('/').next() == first)) {
            (_, Some(name)) | ([name], _) => Ok(name.to_string()),
            ([], _) => {
                Err("no class has a `public static void main(String[])`; name one with --entry"
                    .into())
            }
            ([one, other, ..], _) => {
                Err(format!("`{one}` and `{other}` both have a `main`; name one with --entry"))
            }
        }
    }
}

impl Program {
    /// Reads one program from Java sources, class files and archives.
    pub fn read(inputs: &[Source], options: Options<'_>) -> Result<Self, Diagnostic> {
        let refuse = |why: String| Diagnostic::about(inputs[0].name(), why);
        let (mut classes, mut sources, mut main) =
            (Classes::default(), Vec::new(), options.entry.map(String::from));
        let mut class_path = options.class_path.to_vec();
        for input in inputs {
            let path = Path::new(".").join(input.name());
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if extension == "class" {
                let file = ClassFile::parse(input.bytes());
                let file = file.ok_or_else(|| {
                    Diagnostic::about(input.name(), "this is not a whole class file")
                })?;
                let path = path.canonicalize().unwrap_or(path);
                class_path
                    .extend(path.ancestors().nth(file.name.split('/').count()).map(Path::to_owned));
                classes.files.insert(file.name.clone(), file);
            } else if extension == "jar" {
                main = classes.unpack(input).map(|named| main.or(named))?;
                class_path.push(path);
            } else {
                class_path.extend(path.parent().map(Path::to_owned));
                sources.push(input);
            }
        }
        for archive in options.class_path.iter().filter(|path| path.is_file()) {
            classes.unpack(&Source::read(archive)?)?;
        }
        classes.compile(&sources, &class_path).map_err(refuse)?;
        classes.folders = class_path;
        let main = main
            .map_or_else(|| classes.main(), |name| Ok(name.replace('.', "/")))
            .map_err(refuse)?;
        crate::link::link(classes, &main).map_err(refuse)
    }
}
