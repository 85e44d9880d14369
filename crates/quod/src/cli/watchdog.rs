//! Ends quod on time even if a reader, a transformation or a solver ignores its budget.

use super::console::Board;
use quod::{Budget, Stopped, resident_bytes};
use std::sync::OnceLock;
use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(50);
/// How long the main thread has to finish by itself once the budget is spent.
const GRACE: Duration = Duration::from_millis(200);

static BUDGET: OnceLock<Budget> = OnceLock::new();

extern "C" fn interrupt(_: libc::c_int) {
    if let Some(budget) = BUDGET.get() {
        budget.interrupt();
    }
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
                std::thread::sleep(GRACE);
                board.finish(&stopped);
            }
            if memory.is_some_and(|limit| resident_bytes("self") > limit) {
                board.finish(&Stopped::Memory);
            }
        }
    });
}
