//! The `quod` command.

mod cli;

/// It also stands in for `malloc`, so Z3 and CaDiCaL gain from its speed and its huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    // Freed memory goes back at once. Held on to, it would count against `--memory`.
    // SAFETY: takes no pointers, and no other thread exists yet.
    unsafe { mimalloc::sys::mi_option_set(mimalloc::sys::mi_option_purge_delay, 0) };
    cli::main()
}
