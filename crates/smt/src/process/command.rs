//! The command line of an outside solver.

use std::str::FromStr;

/// Solvers that may be given by name, with the arguments that make them read commands one by one.
const KNOWN: &[(&str, &str)] = &[
    ("cvc5", "cvc5 --lang=smt2 --incremental --arrays-exp --fp-exp"),
    ("mathsat", "mathsat"),
    ("bitwuzla", "bitwuzla"),
    ("yices", "yices-smt2 --incremental"),
    ("princess", "princess +stdin +incremental +quiet"),
    ("smtinterpol", "smtinterpol -q"),
];

/// A program that speaks SMT-LIB 2 on its standard input and output, with its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SolverCommand {
    pub(super) program: String,
    pub(super) arguments: Vec<String>,
}

/// A known name, or a path or command line. Quotes work as in a shell, but no shell runs.
impl FromStr for SolverCommand {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let line = match KNOWN.iter().find(|&&(name, _)| name == text) {
            Some(&(_, line)) => line,
            None if text.contains(['/', ' ']) => text,
            None => {
                let names: Vec<&str> = KNOWN.iter().map(|&(name, _)| name).collect();
                return Err(format!(
                    "unknown solver `{text}`; give auto, cadical, z3, {}, a path or a command line",
                    names.join(", ")
                ));
            }
        };
        let mut words = shlex::split(line).unwrap_or_default().into_iter();
        let program = words.next().ok_or_else(|| format!("`{text}` is not a command line"))?;
        Ok(Self { program, arguments: words.collect() })
    }
}
