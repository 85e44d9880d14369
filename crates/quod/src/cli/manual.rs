//! What a package installs beside the binary: completions, the manual page and the licences.

use super::Arguments;
use clap::CommandFactory;
use clap_mangen::Man;
use std::io::{self, Write};

pub const LICENCES: &str = concat!(
    "quod is licensed under ",
    env!("CARGO_PKG_LICENSE"),
    ", at your choice.\n",
    include_str!("../../NOTICES")
);

pub fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let whole = Arguments::command();
    let visible = whole.get_subcommands().filter(|own| !own.is_hide_set()).cloned();
    let (mut shown, mut text) = (clap::Command::new("quod").subcommands(visible), Vec::new());
    shown = shown.version(env!("CARGO_PKG_VERSION"));
    clap_complete::generate(shell, &mut shown, "quod", &mut text);
    text
}

/// One page, with a section for each command.
pub fn page() -> Vec<u8> {
    let (mut whole, mut page) = (Arguments::command(), Vec::new());
    whole.build();
    let mut write = || -> io::Result<()> {
        let man = Man::new(whole.clone());
        man.render_title(&mut page)?;
        man.render_name_section(&mut page)?;
        writeln!(page, ".SH SYNOPSIS\n\\fBquod\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]")?;
        for command in whole.get_subcommands().filter(|own| !own.is_hide_set()) {
            let (man, mut parts) = (Man::new(command.clone()), Vec::new());
            man.render_description_section(&mut parts)?;
            man.render_synopsis_section(&mut parts)?;
            man.render_options_section(&mut parts)?;
            if command.get_after_help().is_some() {
                man.render_extra_section(&mut parts)?;
            }
            writeln!(page, ".SH QUOD {}", command.get_name().to_uppercase())?;
            for line in String::from_utf8_lossy(&parts).lines() {
                writeln!(page, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
            }
        }
        writeln!(page, ".SH NOTES\n{}", whole.get_after_help().unwrap_or_default())
    };
    write().expect("memory can be written");
    page
}
