//! The help, the completions and the commands of the manual.

use crate::common::Scratch;

#[test]
fn the_help_fits_a_screen() {
    let scratch = Scratch::with(&[]);
    for (arguments, width, height) in [
        (&["--help"][..], 80, 24),
        (&["check", "--help"], 100, 56),
        (&["batch", "--help"], 100, 40),
    ] {
        let help = scratch.quod(arguments).out;
        assert!((10..=height).contains(&help.lines().count()), "{help}");
        assert!(help.lines().all(|line| line.chars().count() <= width), "{help}");
    }
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let scratch = Scratch::with(&[]);
    scratch.write("quod.bash", &scratch.quod(&["completions", "bash"]).out);
    for (line, wanted) in [
        ("quod ba", "batch"),
        ("quod check --sar", "--sarif"),
        ("quod batch --cluster s", "slurm"),
        ("quod wor", ""),
    ] {
        let script = format!(
            "source quod.bash; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _quod quod ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo -n ${{COMPREPLY[@]}}"
        );
        assert_eq!(scratch.run("bash", &["-c", &script]).out, wanted);
    }
    assert!(scratch.quod(&["completions", "zsh"]).out.starts_with("#compdef quod"));
    assert!(scratch.quod(&["completions", "fish"]).out.contains("-l sarif"));
}

#[test]
fn each_command_prints_what_its_page_shows() {
    crate::common::manual::check(false, &[]);
}
