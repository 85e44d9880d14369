//! The `quod` command.

mod cli;

/// It also stands in for `malloc`, so Z3 and CaDiCaL gain from its speed and its huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PURGE_MILLISECONDS: std::ffi::c_long = 50;

fn main() {
    // Freed memory goes back soon, or it would count against `--memory`. Given back at once, its
    // huge pages would have to be cleared again and again.
    // SAFETY: takes no pointers, and no other thread exists yet.
    unsafe {
        mimalloc::sys::mi_option_set(mimalloc::sys::mi_option_purge_delay, PURGE_MILLISECONDS)
    };
    cli::main()
}
