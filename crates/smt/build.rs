//! Fetches Z3's shared library and writes the assembly text that embeds it.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

const REQUIREMENTS: &str = "z3-requirements.txt";
const EXTRACT: &str = "\
import pathlib, sys, zipfile
[wheel] = pathlib.Path(sys.argv[1]).glob('*.whl')
pathlib.Path(sys.argv[2]).write_bytes(zipfile.ZipFile(wheel).read('z3/lib/libz3.so'))
wheel.unlink()";

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed={REQUIREMENTS}");
    println!("cargo::rerun-if-env-changed=QUOD_Z3_LIB");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let library = folder.join("libz3.so");
    let mut content = String::new();
    if env::var_os("QUOD_Z3_LIB").is_none_or(|path| path.is_empty()) {
        if let Err(why) = fetch(&folder, &library) {
            eprintln!("cannot fetch Z3: {why}");
            eprintln!("Install python3 with pip, or set QUOD_Z3_LIB to the path of libz3.so 5.5.");
            return ExitCode::FAILURE;
        }
        let path = library.as_os_str().as_encoded_bytes();
        let escaped: String = path.iter().map(|byte| format!("\\{byte:03o}")).collect();
        content = format!(".incbin \"{escaped}\"");
    }
    let text = format!(
        ".pushsection .rodata.quod_z3,\"a\"\n.globl quod_z3_start, quod_z3_end\n\
         quod_z3_start:\n{content}\nquod_z3_end:\n.popsection\n"
    );
    fs::write(folder.join("z3.s"), text).expect("the build folder is writable");
    ExitCode::SUCCESS
}

fn fetch(folder: &Path, library: &Path) -> Result<(), String> {
    let target = env::var("TARGET").expect("cargo sets it");
    let platform = match target.as_str() {
        "x86_64-unknown-linux-gnu" => "manylinux_2_27_x86_64",
        "aarch64-unknown-linux-gnu" => "manylinux_2_38_aarch64",
        _ => return Err(format!("there is no Z3 wheel for {target}")),
    };
    run(Command::new("python3")
        .args(["-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"])
        .args(["--only-binary=:all:", "--platform", platform])
        .args(["--require-hashes", "--requirement", REQUIREMENTS, "--dest"])
        .arg(folder))?;
    run(Command::new("python3").args(["-c", EXTRACT]).args([folder, library]))
}

fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().map_err(|error| format!("cannot run python3: {error}"))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}
