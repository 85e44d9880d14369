//! Running the user's `javac`, on their sources and on the models.

use crate::classfile::{Bytes, ClassFile};
use std::hash::BuildHasher;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

const MODELS: [(&str, &str); 6] = [
    ("Model.java", include_str!("library/Model.java")),
    ("Language.java", include_str!("library/Language.java")),
    ("Text.java", include_str!("library/Text.java")),
    ("Threads.java", include_str!("library/Threads.java")),
    ("Containers.java", include_str!("library/Containers.java")),
    ("Concurrent.java", include_str!("library/Concurrent.java")),
];
/// These make `javac` start sooner, and keep it from running code that it finds on the class path.
const FLAGS: &str = "-J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -J-XX:-UsePerfData -proc:none -nowarn -g -encoding UTF-8";

/// A source file.
pub(crate) struct Unit<'a> {
    /// What messages call it.
    pub shown: &'a str,
    pub file: String,
    pub text: String,
}

/// The class files that `units` give. `javac` reads copies, which are UTF-8 without a byte-order mark.
pub(crate) fn compile(units: &[Unit<'_>], class_path: &[PathBuf]) -> Result<Vec<Vec<u8>>, String> {
    let in_scratch = |why: std::io::Error| format!("cannot use a scratch folder: {why}");
    let scratch = tempfile::tempdir().map_err(in_scratch)?;
    let (output, mut paths) = (scratch.path().join("classes"), Vec::new());
    for (position, unit) in units.iter().enumerate() {
        let folder = scratch.path().join(position.to_string());
        std::fs::create_dir(&folder)
            .and_then(|()| std::fs::write(folder.join(&unit.file), &unit.text))
            .map_err(in_scratch)?;
        paths.push(folder.join(&unit.file));
    }
    let class_path = std::env::join_paths([&output].into_iter().chain(class_path))
        .map_err(|why| why.to_string())?;
    let mut javac = Command::new("javac");
    javac
        .args(FLAGS.split(' '))
        .arg("-Xprefer:source")
        .arg("-d")
        .arg(&output)
        .arg("-cp")
        .arg(class_path)
        .args(&paths);
    let run = javac
        .output()
        .map_err(|why| format!("Java needs `javac` on the PATH, which cannot be run: {why}"))?;
    if !run.status.success() {
        let said = String::from_utf8_lossy(&run.stderr).into_owned();
        let said = paths
            .iter()
            .zip(units)
            .fold(said, |said, (path, unit)| said.replace(&*path.to_string_lossy(), unit.shown));
        return Err(format!(
            "javac refuses it\n{}",
            said.replace(|own: char| own.is_control() && own != '\n', " ").trim_end()
        ));
    }
    let (mut pending, mut files) = (Vec::from_iter(output.is_dir().then_some(output)), Vec::new());
    while let Some(path) = pending.pop() {
        match std::fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.flatten().map(|entry| entry.path())),
            Err(_) => files.push(std::fs::read(&path).map_err(in_scratch)?),
        }
    }
    Ok(files)
}

/// The class files of the models. Compiling them takes longer than most checks, so the user's cache
/// keeps them if it can: their number, and then each after its length.
pub(crate) fn models() -> Result<Vec<Vec<u8>>, String> {
    let name = format!("java-models-{:016x}", quod_base::Hasher.hash_one(MODELS));
    let path = quod_base::cache_folder().map(|folder| folder.join(name));
    let unpack = |mut bytes: Bytes<'_>| -> Option<Vec<Vec<u8>>> {
        let count = bytes.u32().filter(|&count| count > 0)?;
        let file = |_| {
            bytes
                .u32()
                .and_then(|length| bytes.take(length as usize))
                .filter(|own| ClassFile::parse(own).is_some())
        };
        (0..count).map(file).map(|own| own.map(Vec::from)).collect()
    };
    if let Some(files) = path.as_ref().and_then(|path| unpack(Bytes(&std::fs::read(path).ok()?))) {
        return Ok(files);
    }
    let files = compile(
        &MODELS.map(|(name, text)| Unit { shown: name, file: name.into(), text: text.into() }),
        &[],
    )?;
    let keep = |path: PathBuf| -> Option<()> {
        std::fs::create_dir_all(path.parent()?).ok()?;
        let mut draft = tempfile::NamedTempFile::new_in(path.parent()?).ok()?;
        draft.write_all(&(files.len() as u32).to_be_bytes()).ok()?;
        files
            .iter()
            .try_for_each(|file| {
                draft.write_all(&[&(file.len() as u32).to_be_bytes(), &file[..]].concat())
            })
            .ok()?;
        draft.persist(path).ok().map(drop)
    };
    path.and_then(keep);
    Ok(files)
}
