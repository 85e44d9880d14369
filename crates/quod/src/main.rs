//! The `quod` command.

mod cli;

fn main() {
    cli::main()
}
