//! The input formats, and the front end of each.

use crate::horn::Clauses;
use crate::rust::Rust;
use crate::subject::Subject;
use crate::{Options, Reading};
use clap::ValueEnum;
use quod_base::{Diagnostic, Source};
use quod_lang_btor2::Btor2;
use quod_lang_rust::Input;
use quod_lang_theta::Automaton;
use quod_model::{Claim, Design, Property};
use quod_term::Terms;
use std::path::Path;
use std::rc::Rc;

/// A language that quod reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// AIGER 1.9, binary or ASCII
    Aiger,
    /// BTOR2
    Btor2,
    /// W3C SCXML statecharts
    Scxml,
    /// State machines in SysML v2
    Sysml,
    /// Petri nets in PNML
    Pnml,
    /// Theta's symbolic transition systems
    Sts,
    /// Theta's control-flow automata
    Cfa,
    /// Theta's extended symbolic transition systems
    Xsts,
    /// Constrained Horn clauses in SMT-LIB
    Chc,
    /// SMV, as NuSMV reads it
    Smv,
    /// Machine-readable CSP, as FDR reads it
    Csp,
    /// Structured Text of IEC 61131-3, and Siemens SCL
    St,
    /// C, as written or preprocessed
    C,
    /// Rust, with harnesses as Kani has them
    Rust,
    /// The Cargo.toml of a Rust package
    Cargo,
    /// The text of an LLVM module
    Llvm,
    /// A task definition of SV-COMP
    SvComp,
    /// occam 2.5
    Occam,
    /// Java sources, class files and archives
    Java,
    /// Fortran, in fixed or free form
    Fortran,
}

/// What a front end made of a file.
pub(crate) enum Parsed {
    Aiger(Design),
    Btor2(Btor2),
    Sts(Design),
    Plc(Box<crate::plc::Plc>),
    Smv(Box<quod_lang_smv::Smv>),
    Clauses(Box<Clauses>),
    Automaton(Box<Automaton>),
    /// The design is empty.
    Subject(Rc<dyn Subject>, Design),
}

impl Format {
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Aiger => &["aig", "aag"],
            Self::Btor2 => &["btor2", "btor"],
            Self::Scxml => &["scxml"],
            Self::Sysml => &["sysml"],
            Self::Pnml => &["pnml"],
            Self::Sts => &["system"],
            Self::Cfa => &["cfa", "theta"],
            Self::Xsts => &["xsts"],
            Self::Csp => &["csp", "cspm", "fdr2"],
            Self::St => &["st", "scl"],
            Self::Smv => &["smv"],
            Self::C => &["c", "i"],
            Self::Rust => &["rs"],
            Self::Cargo => &["toml"],
            Self::Llvm => &["ll"],
            Self::SvComp => &["yml", "yaml"],
            Self::Occam => &["occ"],
            Self::Fortran => &["f", "for", "f77", "ftn", "f90", "f95", "f03", "f08", "f18"],
            Self::Java => &["java", "class", "jar"],
            Self::Chc => &["smt2", "chc"],
        }
    }

    /// The format that the file's extension stands for.
    pub fn of(path: &Path) -> Result<Self, Diagnostic> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut formats = Self::value_variants().iter().copied();
        formats.find(|format| format.extensions().contains(&extension.as_str())).ok_or_else(|| {
            let known: Vec<&str> = Self::value_variants()
                .iter()
                .flat_map(|format| format.extensions())
                .copied()
                .collect();
            let message = format!(
                "the extension names no known format (.{}); give one with --format",
                known.join(", .")
            );
            Diagnostic::about(path.display(), message)
        })
    }

    pub(crate) fn is_text(self) -> bool {
        !matches!(self, Self::Aiger | Self::Java)
    }

    /// Whether several files of this format make one model, as the files of a program do.
    pub fn joins_files(self) -> bool {
        matches!(self, Self::St | Self::C | Self::Java | Self::Fortran)
    }

    pub(crate) fn read(
        self,
        sources: &[Source],
        reading: &Reading,
        terms: &mut Terms,
    ) -> Result<Parsed, Diagnostic> {
        let source = &sources[0];
        match self {
            _ if let Some(comparison) = &reading.comparison => {
                crate::equivalence::Equivalence::read(sources, comparison, reading)
                    .map(Parsed::subject)
            }
            Self::Occam if let Some(wanted) = &reading.refines => {
                crate::refines::Refines::read(source, wanted, reading).map(Parsed::subject)
            }
            _ if reading.refines.is_some() => {
                Err(Diagnostic::about(source.name(), "--refines takes an occam program"))
            }
            Self::Aiger => quod_lang_aiger::read(source, terms).map(Parsed::Aiger),
            Self::Btor2 => quod_lang_btor2::read(source, terms).map(Parsed::Btor2),
            Self::Scxml | Self::Sysml => {
                crate::charts::Charts::read(source, self, reading).map(Parsed::subject)
            }
            Self::Pnml => crate::nets::Nets::read(source, &reading.properties).map(Parsed::subject),
            Self::Sts => quod_lang_theta::read_sts(source, terms).map(Parsed::Sts),
            Self::Smv => {
                crate::smv::read(source, &reading.properties, terms).map(Box::new).map(Parsed::Smv)
            }
            Self::C => crate::c::C::read(sources, reading),
            Self::Rust => Rust::read(source, Input::File, reading).map(Parsed::subject),
            Self::Cargo => Rust::read(source, Input::Package, reading).map(Parsed::subject),
            Self::Llvm => Rust::read(source, Input::Module, reading).map(Parsed::subject),
            Self::SvComp => crate::c::C::read_task(source, reading),
            Self::Java => crate::java::Java::read(sources, reading).map(Parsed::subject),
            Self::Fortran => crate::fortran::Fortran::read(sources, reading),
            Self::Occam => crate::occam::Occam::read(source, reading).map(Parsed::subject),
            Self::Csp => crate::csp::Csp::read(source, &reading.properties).map(Parsed::subject),
            Self::St => {
                crate::plc::Plc::read(sources, reading, terms).map(Box::new).map(Parsed::Plc)
            }
            Self::Chc => Clauses::read(source, terms).map(Box::new).map(Parsed::Clauses),
            Self::Cfa => {
                quod_lang_theta::read_cfa(source, terms).map(Box::new).map(Parsed::Automaton)
            }
            Self::Xsts => {
                quod_lang_theta::read_xsts(source, terms).map(Box::new).map(Parsed::Automaton)
            }
        }
    }
}

impl Parsed {
    pub(crate) fn subject(subject: impl Subject + 'static) -> Self {
        Self::Subject(Rc::new(subject), Design::default())
    }

    /// What the user should know of the input, whatever is checked.
    pub(crate) fn warnings(&self) -> Vec<String> {
        match self {
            Self::Subject(subject, _) => subject.warnings(),
            Self::Smv(model) => model.warnings.clone(),
            _ => Vec::new(),
        }
    }

    /// `options`, with the portfolio for PLC programs if they choose nothing else and that suits.
    pub(crate) fn options(&self, options: &Options) -> Options {
        let is_safety = |property: &Property| matches!(property.claim, Claim::Never(_));
        match self {
            Self::Plc(_) if self.design().properties.iter().all(is_safety) => {
                options.preferring("plc")
            }
            _ => options.clone(),
        }
    }

    pub(crate) fn design(&self) -> &Design {
        match self {
            Self::Aiger(design) | Self::Sts(design) | Self::Subject(_, design) => design,
            Self::Automaton(automaton) => &automaton.design,
            Self::Clauses(clauses) => &clauses.design,
            Self::Smv(model) => &model.design,
            Self::Plc(plc) => &plc.model.design,
            Self::Btor2(model) => &model.design,
        }
    }
}
