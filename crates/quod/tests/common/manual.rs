//! The commands in the README and under `docs/`, and what the pages say that they print.
//!
//! A command is a line of a code block that starts with `$ ` or with one of [`PROGRAMS`]; lines that
//! are indented further continue it. Its output follows in the same block, or in the next one if that
//! starts with a verdict. There `...` stands for any text, and on a line of its own for any lines.
//! Fences that name a language other than `console` hold no commands.

use super::{QUOD, Run, Scratch};
use std::path::Path;

const PROGRAMS: [&str; 3] = ["quod ", "cd ", "yosys "];
/// A command with one of these words needs an outside program, and so does the rest of its block.
const OUTSIDE: [&str; 4] = ["yosys", "cvc5", ".java", "slurm"];
const VERDICTS: [&str; 4] = [": holds", ": violated", ": unknown", ": computed"];

struct Command {
    /// With the `cd` before it in its block.
    line: String,
    output: Vec<String>,
    is_outside: bool,
}

fn code_blocks(page: &str) -> Vec<Vec<&str>> {
    let (mut blocks, mut lines) = (Vec::new(), page.lines().peekable());
    while let Some(line) = lines.next() {
        if let Some(language) = line.strip_prefix("```") {
            let block = lines.by_ref().take_while(|line| *line != "```").collect();
            blocks.extend(["", "console"].contains(&language).then_some(block));
        } else if line.is_empty() {
            let indented = std::iter::from_fn(|| lines.next_if(|line| line.starts_with("    ")));
            blocks.push(indented.map(|line| &line[4..]).collect());
        }
    }
    blocks.retain(|block: &Vec<&str>| !block.is_empty());
    blocks
}

fn is_verdict(line: &str) -> bool {
    !line.starts_with(' ') && VERDICTS.iter().any(|verdict| line.contains(verdict))
}

fn commands(page: &str) -> Vec<Command> {
    let mut found = Vec::<Command>::new();
    for block in code_blocks(page) {
        if is_verdict(block[0]) {
            let command = found.last_mut().expect("a command before its output");
            command.output.extend(block.into_iter().map(String::from));
            continue;
        }
        let (start, mut folder) = (found.len(), String::new());
        let is_outside = block.iter().any(|line| OUTSIDE.iter().any(|word| line.contains(word)));
        for line in block {
            let named = PROGRAMS.iter().any(|program| line.starts_with(program)).then_some(line);
            match (line.strip_prefix("$ ").or(named), found[start..].last_mut()) {
                (Some(change), _) if change.starts_with("cd ") => folder = format!("{change} && "),
                (Some(line), _) => found.push(Command {
                    line: format!("{folder}{line}"),
                    output: Vec::new(),
                    is_outside,
                }),
                (None, Some(last)) if last.output.is_empty() && line.starts_with("  ") => {
                    last.line = format!("{} {line}", last.line.trim_end_matches('\\'))
                }
                (None, Some(last)) if !line.starts_with("cargo ") => last.output.push(line.into()),
                (None, _) => {}
            }
        }
    }
    found
}

/// Whether `items` are `pattern`, in which a gap stands for any number of them.
fn fits<P, T>(
    pattern: &[P],
    items: &[T],
    is_gap: fn(&P) -> bool,
    same: fn(&P, &T) -> bool,
) -> bool {
    match pattern.split_first() {
        None => items.is_empty(),
        Some((gap, rest)) if is_gap(gap) => {
            (0..=items.len()).any(|skip| fits(rest, &items[skip..], is_gap, same))
        }
        Some((first, rest)) => {
            items.first().is_some_and(|item| same(first, item))
                && fits(rest, &items[1..], is_gap, same)
        }
    }
}

/// The widths of columns do not count, nor does what a verdict says of its engine and time.
fn line_fits(shown: &&str, printed: &&str) -> bool {
    let letters = |line: &str| {
        let end = VERDICTS
            .iter()
            .filter_map(|verdict| line.find(verdict))
            .min()
            .filter(|_| is_verdict(line));
        let end = end.and_then(|end| Some(end + line[end..].find(" (")?)).unwrap_or(line.len());
        Vec::from_iter(line[..end].replace("...", "…").chars().filter(|letter| *letter != ' '))
    };
    fits(&letters(shown), &letters(printed), |letter| *letter == '…', char::eq)
}

/// What is wrong with `command`, if anything.
fn fault(shell: impl Fn(&str) -> Run, command: &Command) -> Option<String> {
    let shown = Vec::from_iter(command.output.iter().map(String::as_str));
    let compare = |run: &Run, shown: &[&str], is_wanted: fn(&&str) -> bool| {
        let printed = Vec::from_iter(run.out.lines().filter(is_wanted));
        let pattern =
            [Vec::from_iter(shown.iter().copied().filter(is_wanted)), vec!["..."]].concat();
        let pattern = [&["..."], &pattern[..]].concat();
        let is_right =
            run.status <= 1 && fits(&pattern, &printed, |line| line.trim() == "...", line_fits);
        (!is_right).then(|| {
            format!("{}\nexit status {}\n{}{}", command.line, run.status, run.out, run.err)
        })
    };
    // Stages race, and each finds a run of its own. So a run is compared with that of its engine.
    let has_run = |pair: &&[&str]| is_verdict(pair[0]) && pair[1].starts_with(' ');
    let engine = shown.windows(2).find(has_run).and_then(|pair| pair[0].rsplit(", ").nth(1));
    let run = shell(&command.line);
    match engine.filter(|_| !command.line.contains("--engine")) {
        None if shown.iter().all(|line| !line.starts_with(' ')) => {
            compare(&run, &shown, |line| !line.starts_with(' '))
        }
        None => compare(&run, &shown, |_| true),
        Some(engine) => compare(&run, &shown, |line| is_verdict(line)).or_else(|| {
            compare(&run, &shown, |_| true)?;
            compare(&shell(&format!("{} --engine {engine}", command.line)), &shown, |_| true)
        }),
    }
}

/// Runs the commands of one tier, each page's in a folder of its own with a copy of the examples.
pub fn check(is_outside: bool, environment: &[(&str, &Path)]) {
    let path = format!(
        "{}:{}",
        Path::new(QUOD).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let (mut faults, mut count) = (Vec::new(), 0);
    for page in
        pages.chain([root.join("README.md")]).filter(|page| page.extension() == Some("md".as_ref()))
    {
        let scratch = Scratch::with(&[]);
        assert_eq!(
            scratch.run("cp", &["-r", root.join("examples").to_str().unwrap(), "."]).status,
            0
        );
        let shell = |line: &str| {
            let mut command = scratch.command("sh", &["-c", line]);
            command.env("PATH", &path).envs(environment.iter().copied()).output().unwrap().into()
        };
        let all = commands(&std::fs::read_to_string(&page).unwrap());
        for command in all.iter().filter(|command| command.is_outside == is_outside) {
            count += 1;
            faults.extend(
                fault(shell, command)
                    .map(|why| format!("{}: {why}", page.file_name().unwrap().display())),
            );
        }
    }
    assert!(count > 0 && faults.is_empty(), "{}", faults.join("\n"));
}
