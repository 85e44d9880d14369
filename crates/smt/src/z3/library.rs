//! Opens Z3's shared library: the one that `QUOD_Z3_LIB` names, or else the embedded one.

use libloading::Library;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};

// The assembler copies the file. `include_bytes!` would send 30 MB through the compiler each time.
std::arch::global_asm!(include_str!(concat!(env!("OUT_DIR"), "/z3.s")), options(raw));

unsafe extern "C" {
    static quod_z3_start: u8;
    static quod_z3_end: u8;
}

/// The library, and what messages call it.
pub fn open() -> Result<(Library, String), String> {
    let given = [std::env::var_os("QUOD_Z3_LIB"), option_env!("QUOD_Z3_LIB").map(OsString::from)];
    let (library, name) = match given.into_iter().flatten().find(|path| !path.is_empty()) {
        Some(path) => (load(&path), format!("the Z3 that QUOD_Z3_LIB names ({})", path.display())),
        None => (load_embedded(), "the embedded Z3".into()),
    };
    match library {
        Ok(library) => Ok((library, name)),
        Err(error) => Err(format!("cannot load {name}: {error}")),
    }
}

fn load(path: &OsString) -> io::Result<Library> {
    // SAFETY: Z3's initialisers only set up its own globals.
    unsafe { Library::new(path) }.map_err(io::Error::other)
}

/// Goes through a file in memory, which needs no writable folder and leaves nothing behind.
fn load_embedded() -> io::Result<Library> {
    let (start, end) = (&raw const quod_z3_start, &raw const quod_z3_end);
    // SAFETY: the two labels enclose read-only bytes.
    let bytes = unsafe { std::slice::from_raw_parts(start, end.addr() - start.addr()) };
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"libz3.so".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(bytes)?;
    load(&format!("/proc/self/fd/{}", file.as_raw_fd()).into())
}
