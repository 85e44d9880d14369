//! Watching and signalling the processes that a test has started.

use super::Scratch;
use std::time::Duration;

/// The first property fails only after 2^64 steps, and the second after one.
pub const COUNTER: &str = "1 sort bitvec 1\n2 sort bitvec 64\n3 state 2\n4 zero 2\n5 init 2 3 4\n6 inc 2 3\n\
                       7 next 2 3 6\n8 redand 1 3\n9 bad 8\n10 redor 1 3\n11 bad 10\n";

pub fn wait_until<T>(mut found: impl FnMut() -> Option<T>) -> T {
    loop {
        match found() {
            Some(value) => return value,
            None => std::thread::sleep(Duration::from_millis(5)),
        }
    }
}

pub fn signal(process: u32, signal: libc::c_int) {
    // SAFETY: takes no pointers.
    assert_eq!(unsafe { libc::kill(process as libc::pid_t, signal) }, 0);
}

pub fn is_dead(process: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{process}/stat"))
        .map_or(true, |stat| stat.contains(") Z "))
}

impl Scratch {
    /// The live processes that work in this folder and have `word` among their arguments.
    pub fn processes(&self, word: &str) -> Vec<u32> {
        let here = self.path("").canonicalize().unwrap();
        let fits = |entry: std::fs::DirEntry| {
            let arguments = std::fs::read(entry.path().join("cmdline")).ok()?;
            let has_word = arguments.split(|&byte| byte == 0).any(|own| own == word.as_bytes());
            let is_here = entry.path().join("cwd").read_link().ok()? == here;
            entry.file_name().to_str()?.parse().ok().filter(|_| has_word && is_here)
        };
        std::fs::read_dir("/proc").unwrap().flatten().filter_map(fits).collect()
    }
}
