//! Having the user's `rustc` or `cargo` make LLVM modules of a crate and all that it uses.

use crate::literals::{Constants, Literals};
use quod_base::Source;
use serde_json::Value;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::process::Command;

const MACROS: &str = include_str!("stub/macros.rs");
const KANI: &str = concat!(include_str!("stub/kani.rs"), include_str!("stub/arbitrary.rs"));

/// LLVM only puts variables in registers.
/// `debug_assert!` is on, while the standard library's checks of its own callers are off.
const FLAGS: [&str; 11] = [
    "-Cno-prepopulate-passes",
    "-Cpasses=sroa",
    "-Cpanic=abort",
    "-Coverflow-checks=on",
    "-Cdebuginfo=2",
    "-Cdebug-assertions=off",
    "-Ccodegen-units=1",
    "--cfg=debug_assertions",
    "--cfg=kani",
    "--cfg=quod",
    "--cap-lints=allow",
];

/// What a command prints, or else its complaint.
fn run(command: &mut Command) -> Result<String, String> {
    let name = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run `{name}`: {error}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => {
            Err(format!("`{name}` failed:\n{}", String::from_utf8_lossy(&output.stderr).trim_end()))
        }
    }
}

/// The flags that give a crate `kani` and `quod`. These two are built once for each compiler, which
/// is the one that `folder` selects.
fn stub_flags(folder: &Path) -> Result<Vec<String>, String> {
    let rustc = || {
        let mut command = Command::new("rustc");
        command.current_dir(folder);
        command
    };
    let cache = quod_base::cache_folder()
        .ok_or("there is no home folder for the crate `kani`; set XDG_CACHE_HOME")?;
    let home = cache.join(format!(
        "kani-{:x}",
        quod_base::Hasher.hash_one((run(rustc().arg("-vV"))?, MACROS, KANI, FLAGS))
    ));
    let externs = |home: &Path| {
        vec![
            format!("--extern=quod={}", home.join("libquod.so").display()),
            format!("-L{}", home.display()),
        ]
    };
    if !home.exists() {
        let failed =
            |error: std::io::Error| format!("cannot write to {}: {error}", cache.display());
        let fresh = std::fs::create_dir_all(&cache)
            .and_then(|()| tempfile::tempdir_in(&cache))
            .map_err(failed)?;
        for (name, text, kind) in [("quod", MACROS, "proc-macro"), ("kani", KANI, "rlib")] {
            let file = fresh.path().join(format!("{name}.rs"));
            std::fs::write(&file, text).map_err(failed)?;
            let mut command = rustc();
            command
                .arg(file)
                .args(["--edition=2021", "--crate-type", kind, "--out-dir"])
                .arg(fresh.path());
            run(if name == "kani" {
                command.args(FLAGS).arg(level(false)).args(externs(fresh.path()))
            } else {
                &mut command
            })?;
        }
        // Another process may have been first.
        std::fs::rename(fresh.path(), &home)
            .or_else(|error| if home.exists() { Ok(()) } else { Err(failed(error)) })?;
    }
    Ok([externs(&home), vec![format!("--extern=kani={}", home.join("libkani.rlib").display())]]
        .concat())
}

/// For `exact` constants, the compiler must not carry them into the functions that they are passed to.
/// Otherwise its inlining helps, and it then instantiates all generics itself and does not refer to
/// the instances that the standard library happens to have.
fn level(exact: bool) -> &'static str {
    if exact { "-Copt-level=0" } else { "-Copt-level=2" }
}

fn read(path: &Path) -> Result<String, String> {
    let bytes =
        std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// What the compiler makes of a crate and all that it uses.
pub(crate) struct Compiled {
    /// LLVM's text.
    pub module: String,
    /// Only if exact constants were asked for.
    pub constants: Option<Constants>,
}

/// What the compiler is to write. Exact constants need the MIR, and the list of the files that it read.
fn outputs(exact: bool) -> &'static str {
    if exact { "--emit=llvm-ir,mir,dep-info" } else { "--emit=llvm-ir" }
}

/// Reads what was written beside `modules`. Paths in that start from `folder` or one above it.
fn constants(modules: &[PathBuf], folder: &Path) -> Result<Constants, String> {
    let (mut literals, mut mir) = (Literals::default(), String::new());
    for module in modules {
        mir += &read(&module.with_extension("mir"))?;
        let rules = read(&module.with_extension("d"))?;
        let names = rules
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.strip_suffix(':'));
        for name in names.map(|name| name.replace("\\ ", " ")) {
            let path = folder.ancestors().map(|base| base.join(&name)).find(|path| path.exists());
            literals.add(&read(&path.unwrap_or(name.into()))?);
        }
    }
    Ok(Constants { literals, folded: crate::folding::functions(&mir) })
}

/// Compiles the crate whose root is `source`, with `more` after its last line.
pub(crate) fn file(source: &Source, more: &str, exact: bool) -> Result<Compiled, String> {
    let scratch = tempfile::Builder::new()
        .prefix("quod-rust")
        .tempdir()
        .map_err(|error| error.to_string())?;
    let (mut command, mut root, output) =
        (Command::new("rustc"), PathBuf::from(source.name()), scratch.path().join("checked.ll"));
    if !root.is_file() || !more.is_empty() {
        let (home, copy) = (root.parent().unwrap_or(Path::new("")), scratch.path().join("copy"));
        let (name, neighbours) =
            (root.file_name().unwrap_or_default(), Path::new(".").join(home).read_dir());
        std::fs::create_dir(&copy).map_err(|error| error.to_string())?;
        // The copy must find the crate's other modules.
        for own in neighbours.into_iter().flatten().flatten().filter(|own| own.file_name() != name)
        {
            std::path::absolute(own.path())
                .and_then(|path| std::os::unix::fs::symlink(path, copy.join(own.file_name())))
                .map_err(|error| error.to_string())?;
        }
        command.arg(format!("--remap-path-prefix={}={}", copy.display(), home.display()));
        root = copy.join(name);
        std::fs::write(&root, [source.bytes(), more.as_bytes()].concat())
            .map_err(|error| error.to_string())?;
    }
    command.args(FLAGS).arg(level(exact)).args(stub_flags(Path::new("."))?).args([
        "--edition=2021",
        "--crate-name=checked",
        "--crate-type=lib",
    ]);
    run(command.arg(outputs(exact)).arg("--out-dir").arg(scratch.path()).arg("--").arg(root))?;
    let module = read(&output)?;
    Ok(Compiled {
        module,
        constants: exact.then(|| constants(&[output], Path::new("."))).transpose()?,
    })
}

/// The module that was written for one of cargo's artifacts, unless that is for the host.
fn module_of(artifact: &Value, products: &Path) -> Option<PathBuf> {
    let files: Vec<&Path> =
        artifact["filenames"].as_array()?.iter().filter_map(Value::as_str).map(Path::new).collect();
    let own = files.iter().find(|file| {
        file.starts_with(products) && file.extension().is_some_and(|extension| extension == "rmeta")
    });
    if let Some(stem) = own.and_then(|file| file.file_stem()?.to_str()?.strip_prefix("lib")) {
        return Some(products.join(format!("deps/{stem}.ll")));
    }
    // The name of a program does not tell its hash.
    let name = artifact["target"]["name"]
        .as_str()
        .filter(|_| files.iter().any(|file| file.starts_with(products)))?
        .replace('-', "_");
    let is_own = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "ll")
            && path.file_stem().and_then(|stem| stem.to_str()?.split('-').next()) == Some(&name)
    };
    let all =
        std::fs::read_dir(products.join("deps")).ok()?.filter_map(|entry| Some(entry.ok()?.path()));
    all.filter(is_own).max_by_key(|path| path.metadata().and_then(|data| data.modified()).ok())
}

/// One module for the package with this manifest and for all that it depends on.
pub(crate) fn package(manifest: &Source, exact: bool) -> Result<Compiled, String> {
    let path = std::path::absolute(manifest.name()).map_err(|error| error.to_string())?;
    let folder = path.parent().expect("a file");
    let flags: Vec<String> = FLAGS
        .into_iter()
        .chain([level(exact), outputs(exact)])
        .map(String::from)
        .chain(stub_flags(folder)?)
        .collect();
    let (host, built) = (
        run(Command::new("rustc").current_dir(folder).args(["--print", "host-tuple"]))?,
        folder.join(if exact { "target/quod-reals" } else { "target/quod" }),
    );
    let mut command = Command::new("cargo");
    // With a target named, the flags do not reach build scripts and macros.
    command.current_dir(folder).args([
        "build",
        "--quiet",
        "--message-format=json-render-diagnostics",
        "--target",
        host.trim(),
    ]);
    command.arg("--target-dir").arg(&built).arg("--manifest-path").arg(&path);
    command
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env("CARGO_INCREMENTAL", "0")
        .env("QUOD_PACKAGE", "1")
        .env_remove("CARGO_PRIMARY_PACKAGE");
    let (messages, products) = (run(&mut command)?, built.join(host.trim()).join("debug"));
    let modules: Vec<PathBuf> = messages
        .lines()
        .filter_map(|line| module_of(&serde_json::from_str(line).ok()?, &products))
        .collect();
    let module =
        crate::llvm::link(&modules.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?);
    Ok(Compiled { module, constants: exact.then(|| constants(&modules, folder)).transpose()? })
}
