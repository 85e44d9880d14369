//! Ends quod on time even if a reader, a transformation or a solver ignores its budget.

use super::console::Board;
use quod::{Budget, Stopped, resident_bytes};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(50);
/// How long the main thread has to finish by itself once the budget is spent.
const GRACE: Duration = Duration::from_millis(200);

static BUDGET: OnceLock<Budget> = OnceLock::new();
static IS_READING: AtomicBool = AtomicBool::new(true);

extern "C" fn interrupt(_: libc::c_int) {
    if let Some(budget) = BUDGET.get() {
        budget.interrupt();
    }
}

/// Kills the compilers that a reader has started, and theirs.
fn kill_descendants(parent: u32) {
    let threads = std::fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let lists = threads.filter_map(|own| std::fs::read_to_string(own.path().join("children")).ok());
    for child in lists.collect::<String>().split_whitespace().filter_map(|own| own.parse().ok()) {
        // SAFETY: takes no pointers. A stopped process starts no more, and keeps its children.
        let signal = |signal| unsafe { libc::kill(child as libc::pid_t, signal) };
        signal(libc::SIGSTOP);
        kill_descendants(child);
        signal(libc::SIGKILL);
    }
}

/// From now on, the children of this process are workers, which end with it.
pub fn reading_is_over() {
    IS_READING.store(false, Ordering::Relaxed);
}

/// Makes Ctrl-C and `kill` end the budget, and watches it and this process's memory.
pub fn start(budget: &Budget, memory: Option<u64>, board: Board) {
    let budget = BUDGET.get_or_init(|| budget.clone());
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler only stores to an atomic flag.
        unsafe { libc::signal(signal, interrupt as *const () as libc::sighandler_t) };
    }
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(INTERVAL);
            if let Err(stopped) = budget.poll() {
                if IS_READING.load(Ordering::Relaxed) {
                    // The reader then fails, and removes its temporary files on the way out.
                    kill_descendants(std::process::id());
                }
                std::thread::sleep(GRACE);
                board.finish(&stopped);
            }
            if memory.is_some_and(|limit| resident_bytes("self") > limit) {
                board.finish(&Stopped::Memory);
            }
        }
    });
}
