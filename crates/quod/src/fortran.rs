//! Fortran programs.

use crate::c::properties::{DEFAULTS, KNOWN};
use crate::format::Parsed;
use crate::mpi::Mpi;
use crate::program::{Claim, Evidence, Program, tell};
use crate::session::Session;
use crate::subject::Subject;
use crate::{Answer, Reading, Target, Validation, Witness};
use quod_base::{Diagnostic, Source};
use quod_code::Code;
use quod_lang_fortran::Settings;
use quod_model::{Context, Outcome};
use quod_story::Story;
use quod_term::Terms;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// The properties of C that have a meaning in Fortran, beside the default ones.
const OTHERS: [&str; 6] =
    ["assert", "valid-deref", "valid-free", "valid-memtrack", "valid-memcleanup", "termination"];

/// How long a proof in which `SIN` and its kin give any value is looked for, if there is no time limit.
const LOOSE_TIME: Duration = Duration::from_secs(30);

pub(crate) struct Fortran {
    program: Program,
    /// The code in which `SIN` and its kin give any value, if they matter. It serves only for proofs.
    loose: Option<Arc<Code>>,
    has_openmp: bool,
}

impl Fortran {
    pub fn read(sources: &[Source], reading: &Reading) -> Result<Parsed, Diagnostic> {
        let settings = Settings {
            includes: reading.includes.clone(),
            defines: reading.defines.clone(),
            entry: reading.entry.clone(),
        };
        let code = match reading.syntax_only {
            true => quod_lang_fortran::parse(sources, &settings).map(|()| Code::default())?,
            false => quod_lang_fortran::read(sources, &settings)?,
        };
        if Mpi::suits(&code, reading) {
            return Mpi::new(code, reading, true, &sources[0]).map(Parsed::subject);
        }
        let is_directive = |text: &[u8]| text.eq_ignore_ascii_case(b"$omp");
        let has_openmp = sources.iter().any(|source| source.bytes().windows(4).any(is_directive));
        let code = Arc::new(code);
        let (code, loose) = match quod_lang_fortran::without_inexact(&code) {
            Some(exact) => (Arc::new(exact), Some(code)),
            None => (code, None),
        };
        let names = [&DEFAULTS[..], &OTHERS].concat();
        let claim = |name: &str| {
            let known = KNOWN.iter().find(|known| known.0 == name && names.contains(&name));
            let why =
                || format!("a Fortran program has no such property; try {}", names.join(", "));
            let faults = known.ok_or_else(|| Diagnostic::about(name, why()))?.1.into();
            Ok(Claim { name: name.into(), code: code.clone(), faults, wants_violation: false })
        };
        let claims: Result<_, Diagnostic> = match &reading.properties[..] {
            [] => DEFAULTS.into_iter().map(claim).collect(),
            wanted => wanted.iter().map(String::as_str).map(claim).collect(),
        };
        Ok(Parsed::subject(Self { program: Program { claims: claims? }, loose, has_openmp }))
    }
}

impl Subject for Fortran {
    fn open_answers(&self) -> Vec<Answer> {
        self.program.open_answers()
    }

    fn check(&self, session: &mut Session<'_>) -> Result<(), String> {
        for (member, claim) in self.program.claims.iter().enumerate() {
            let Some(code) = self.loose.clone() else { break };
            let whole = &session.options.budget;
            let share = whole.remaining().map(|left| left / (1 + self.program.claims.len() as u32));
            session.task.context.budget = whole.within(share.unwrap_or(LOOSE_TIME));
            let alone = Program { claims: vec![Claim { code: code.clone(), ..claim.clone() }] };
            if let Ok(solved) = session.solve(&alone.question(&[0], true))?
                && let Outcome::Holds(proof) = &solved.outcome
            {
                session.settle(
                    member,
                    &solved,
                    Some(Witness::native(Evidence::Proof(code, proof.clone()))),
                );
            }
        }
        self.program.check(session)
    }

    fn evidence(&self, answer: &Answer, terms: &Terms) -> Story {
        self.program.evidence(answer, terms)
    }

    /// The numbers that the run reads, as input for list-directed `READ` statements.
    fn witness(&self, answers: &[Answer], _: &Path, _: &mut Context) -> Result<Vec<u8>, String> {
        let told = answers.iter().find_map(|answer| match answer.native() {
            Some(Evidence::Run(question, run)) => Some(tell(question, run)),
            _ => None,
        });
        let line = |input: &crate::program::Input| match (input.kind, &*input.name) {
            (quod_code::Kind::BOOL, "READ") => {
                Ok(if input.bits == 0 { "F\n" } else { "T\n" }.into())
            }
            (quod_code::Kind::BYTE, "READ") => Err("the run reads characters".to_owned()),
            (_, "READ") => Ok(format!("{}\n", input.shown.split(' ').next().unwrap_or_default())),
            (_, name) => {
                Err(format!("the run needs a value from {name}, which no input file gives"))
            }
        };
        let inputs = told.ok_or("an input file needs a violated property")?.inputs;
        inputs.iter().map(line).collect::<Result<String, String>>().map(String::into_bytes)
    }

    fn validate(&self, witness: Source, _: &mut Context) -> Result<Vec<Validation>, Diagnostic> {
        let why = "a witness for Fortran is an input file: give it to the compiled program";
        Err(Diagnostic::about(witness.name(), why))
    }

    fn convert(&self, target: Target, context: &mut Context) -> Result<Vec<u8>, String> {
        self.program.convert(target, context)
    }

    fn warnings(&self) -> Vec<String> {
        let text = "OpenMP's directives are taken for comments, so this checks the program with one thread";
        Vec::from_iter(self.has_openmp.then(|| text.into()))
    }
}
