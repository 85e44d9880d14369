//! quod proves that a model cannot go wrong, or shows the run in which it does. Every answer is
//! checked against the model before it is given.
//!
//! ```
//! use quod::{Format, Options, Source, Task, Verdict};
//!
//! // A latch that starts false and flips, and the claim that it is never true.
//! let source = Source::new("flip.aag", "aag 1 0 1 0 0 1\n2 3\n2\n");
//! let mut task = Task::load(source, Format::Aiger, &[])?;
//! let answers = task.check(&Options::default(), &mut ())?;
//! assert_eq!(answers[0].verdict, Verdict::Violated);
//! # Ok::<(), quod::Diagnostic>(())
//! ```

mod answer;
mod breach;
mod c;
mod charts;
mod claims;
mod convert;
mod csp;
mod equivalence;
mod format;
mod fortran;
mod goal;
mod groups;
mod horn;
mod infinite;
mod java;
mod mpi;
mod nets;
mod occam;
mod options;
mod plc;
mod portfolio;
mod program;
mod reading;
mod refines;
pub mod render;
mod routes;
mod rust;
mod select;
mod session;
mod smv;
mod subject;
mod task;
mod witness;

pub use answer::{Answer, Verdict, Witness};
pub use c::TaskDefinition;
pub use convert::Target;
pub use equivalence::Comparison;
pub use format::Format;
pub use goal::Goal;
pub use options::{Isolation, Observer, Options};
pub use portfolio::{Portfolio, Schedule, Share, Stage, resident_bytes};
pub use quod_base::{Budget, Diagnostic, Source, Stopped};
pub use quod_story as story;
pub use reading::{DataModel, Reading, Semantics};
pub use task::Task;
pub use witness::Validation;
pub use {quod_check as check, quod_code as code, quod_engine as engine, quod_model as model};
pub use {quod_sat as sat, quod_smt as smt, quod_term as term, quod_transform as transform};
