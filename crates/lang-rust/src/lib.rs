//! The Rust front end. The user's `rustc` expands macros, infers types and instantiates generics, and
//! what it makes of them, LLVM's text, is lowered here.

mod compile;
mod folding;
mod literals;
mod llvm;
mod playback;

pub use playback::test;

use llvm::{Module, Target};
use quod_base::{Diagnostic, Source};
use quod_code::{Code, Place};
use quod_lower::Callable;
use std::cell::OnceCell;
use std::path::Path;

/// What is given to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The root of a crate without dependencies.
    File,
    /// A `Cargo.toml`.
    Package,
    /// LLVM's text.
    Module,
}

/// A function to check, or one `cover` that it reaches.
pub struct Harness {
    /// Its shortest unique name.
    pub name: String,
    /// Its path within the crate.
    pub path: String,
    /// Whether a panic is the wanted outcome.
    pub should_panic: bool,
    /// Whether the question is a `cover`, which counts as met when the error function is called.
    pub is_cover: bool,
    /// A panic is a failed assertion here.
    pub code: Code,
}

/// Reads the crate whose root is `source`, and makes its function at `path` one that other code can call.
pub fn read_function(source: &Source, path: &str) -> Result<Callable, Diagnostic> {
    let refuse = |why: String| Diagnostic::about(source.name(), why);
    if !path
        .split("::")
        .all(|name| !name.is_empty() && name.chars().all(|own| own.is_alphanumeric() || own == '_'))
    {
        return Err(refuse(format!("`{path}` is not the path of a function")));
    }
    let compile =
        |more: &str| compile::file(source, more, false).map(|own| own.module).map_err(refuse);
    let probed = compile(&llvm::signature::probe(path))?;
    let (ports, line, caller) =
        Module::index(&probed, source, false, "".into()).interface(path).map_err(refuse)?;
    let (text, place) =
        (compile(&caller)?, Place { file: 0, line: line.parse().unwrap_or(1), column: 1 });
    let target = Target { entry: llvm::signature::CALLER, reals: None, cover: None };
    let code = llvm::lower(&Module::index(&text, source, false, "".into()), target).0;
    Ok(Callable { code, procedure: llvm::ENTERED, ports, place })
}

/// Reads the harnesses with the `wanted` names, or all. In a module without any, runs start in `entry`.
pub fn read(
    source: &Source,
    input: Input,
    wanted: &[String],
    entry: Option<&str>,
) -> Result<Vec<Harness>, Diagnostic> {
    let refuse = |why: String| Diagnostic::about(source.name(), why);
    let home = Path::new(source.name())
        .parent()
        .filter(|_| input == Input::Package)
        .unwrap_or(Path::new(""));
    let compile = |exact| match input {
        Input::File => compile::file(source, "", exact).map_err(refuse),
        Input::Package => compile::package(source, exact).map_err(refuse),
        Input::Module => {
            source.text().map(|text| compile::Compiled { module: text.into(), constants: None })
        }
    };
    let (text, exact_text, exact_module) =
        (compile(false)?.module, OnceCell::new(), OnceCell::new());
    let index = |text| Module::index(text, source, input == Input::Module, home.into());
    let module = index(&text);
    let marks: Vec<(&str, u32, &str, &str)> = (module.functions.keys())
        .filter_map(|&symbol| {
            let mut parts = symbol.strip_prefix("__quod:")?.splitn(3, ':');
            Some((
                parts.next()?,
                parts.next()?.parse().ok()?,
                parts.next()?.split_once("::")?.1,
                symbol,
            ))
        })
        .collect();
    let mut proofs: Vec<_> = marks
        .iter()
        .filter(|mark| mark.0 == "proof")
        .map(|&(_, line, path, symbol)| (module.file_name(symbol), line, path, symbol))
        .collect();
    proofs.sort_unstable();
    if proofs.is_empty() {
        let name = entry.unwrap_or("main");
        let is_entry = input == Input::Module && module.functions.contains_key(name);
        proofs.push(is_entry.then_some((None, 0, name, name)).ok_or_else(|| {
            refuse("there is no harness: mark a function with `#[kani::proof]`".into())
        })?);
    }
    let short = |path: &str| path.rsplit("::").next().unwrap_or(path).to_owned();
    let (mut harnesses, mut names) = (Vec::new(), Vec::new());
    for &(_, _, path, symbol) in &proofs {
        let name = if proofs.iter().filter(|other| short(other.2) == short(path)).count() > 1 {
            path.into()
        } else {
            short(path)
        };
        let is_asked = |own: &str| {
            wanted.is_empty()
                || wanted.iter().any(|asked| asked == own || own == name && asked == path)
        };
        names.extend([name.clone(), path.into()]);
        if !is_asked(&name) && !wanted.iter().any(|asked| asked.starts_with(&format!("{name}."))) {
            continue;
        }
        let is_marked =
            |meaning: &str| marks.iter().any(|mark| mark.0 == meaning && mark.2 == path);
        let (own, reals) = if is_marked("reals") {
            let exact = exact_text.get_or_init(|| compile(true)).as_ref().map_err(Clone::clone)?;
            let why =
                "exact reals need the Rust source, since LLVM's text has only rounded constants";
            let constants = exact.constants.as_ref().ok_or_else(|| refuse(why.into()))?;
            (exact_module.get_or_init(|| index(&exact.module)), Some(constants))
        } else {
            (&module, None)
        };
        let lower = |cover| llvm::lower(own, Target { entry: symbol, reals, cover });
        let (code, covers) = lower(None);
        harnesses.extend(is_asked(&name).then(|| Harness {
            name: name.clone(),
            path: path.into(),
            should_panic: is_marked("should_panic"),
            is_cover: false,
            code,
        }));
        for (cover, number) in covers.into_iter().zip(1..) {
            let name = format!("{name}.cover{number}");
            names.push(name.clone());
            harnesses.extend(is_asked(&name).then(|| Harness {
                name,
                path: path.into(),
                should_panic: false,
                is_cover: true,
                code: lower(Some(cover)).0,
            }));
        }
    }
    names.dedup();
    match wanted.iter().find(|asked| !names.contains(asked)) {
        Some(asked) => {
            Err(refuse(format!("there is no harness `{asked}`; there are {}", names.join(", "))))
        }
        None => Ok(harnesses),
    }
}
