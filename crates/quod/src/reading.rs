//! How inputs are read.

use std::path::PathBuf;

/// The choices that decide what model and properties a set of files stands for. A language ignores
/// those that it has no use for.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Reading {
    /// Check only this property; may be repeated
    #[arg(long = "property", value_name = "P")]
    pub properties: Vec<String>,
    /// Look for included files in this folder; may be repeated
    #[arg(short = 'I', value_name = "DIR")]
    pub includes: Vec<PathBuf>,
    /// Define a preprocessor name; may be repeated
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// The function, process or block where runs start
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// The widths of C's types [default: LP64]
    #[arg(long, value_name = "MODEL", ignore_case = true)]
    pub data_model: Option<DataModel>,
    /// How many processes run an MPI program [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub ranks: Option<u16>,
    /// A statechart gets no events from its environment
    #[arg(long)]
    pub closed: bool,
    /// The time of each scan cycle of a PLC, such as 100ms [default: any time]
    #[arg(long, value_name = "TIME")]
    pub cycle_time: Option<String>,
    /// Whether it is enough to read the syntax, where a file may need others to have a meaning.
    #[arg(skip)]
    pub syntax_only: bool,
    /// Two functions to compare, in place of a program to check.
    #[arg(skip)]
    pub comparison: Option<crate::Comparison>,
    /// Check that an occam program refines a process of a CSP script
    #[arg(long, value_name = "FILE:PROCESS", conflicts_with = "properties")]
    pub refines: Option<String>,
    /// What --refines compares [default: failures-divergences]
    #[arg(long, value_name = "MODEL", requires = "refines")]
    pub model: Option<Semantics>,
}

/// A semantic model of CSP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Semantics {
    /// What can happen
    Traces,
    /// Also what can be refused
    Failures,
    /// Also whether internal steps can go on for ever
    FailuresDivergences,
    /// Failures, with one event that is accepted meanwhile
    Revivals,
    /// What can be refused before each event
    RefusalTesting,
}

/// The widths of `int`, `long` and pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[value(rename_all = "UPPER")]
#[serde(rename_all = "UPPERCASE")]
pub enum DataModel {
    /// 32 bits each
    Ilp32,
    /// 64 bits for long and pointers
    Lp64,
}
