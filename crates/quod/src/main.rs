//! The `quod` command.

mod cli;

/// It also stands in for `malloc`, so Z3 and CaDiCaL gain from its speed and its huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    cli::main()
}
