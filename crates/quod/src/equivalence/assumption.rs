//! `--assume`: an expression becomes a function of the parameters, which a front end reads.

use super::driver::Slot;
use crate::{Format, Reading};
use quod_base::{Diagnostic, Source};
use quod_code::{Fault, Instruction, Kind, Origin};
use quod_lower::{Callable, Port};

pub(super) struct Assumption {
    pub callable: Callable,
    /// The slot of each of its parameters.
    pub slots: Vec<usize>,
}

/// A parameter: its name, what it is, and its size unless it is a scalar.
type Parameter<'a> = (String, &'a Port, Option<u64>);

fn in_rust(text: &str, parameters: &[Parameter<'_>]) -> Source {
    let declare = |(name, port, count): &Parameter<'_>| {
        let element = match port.kind {
            Kind::BOOL => "bool".into(),
            Kind::Float(_) => format!("f{}", port.kind.bits()),
            kind => format!("{}{}", if kind.is_signed() { "i" } else { "u" }, kind.bits()),
        };
        format!(
            "r#{name}: {}, ",
            count.map_or(element.clone(), |count| format!("&[{element}; {count}]"))
        )
    };
    let parameters: String = parameters.iter().map(declare).collect();
    Source::new("--assume.rs", format!("fn assumption({parameters}) -> bool {{\n{text}\n}}\n"))
}

fn in_fortran(text: &str, parameters: &[Parameter<'_>]) -> Source {
    let declare = |(name, port, count): &Parameter<'_>| {
        let base = match port.kind {
            Kind::BOOL => "logical",
            Kind::Float(_) => "real",
            _ => "integer",
        };
        let shape = count.map(|count| format!("({count})")).unwrap_or_default();
        format!("{base}({}), intent(in) :: {name}{shape}; ", port.size)
    };
    let names: Vec<&str> = parameters.iter().map(|own| &*own.0).collect();
    let (names, declarations) =
        (names.join(", "), parameters.iter().map(declare).collect::<String>());
    let head = format!("logical function assumption({names}); implicit none; {declarations}");
    Source::new("--assume.f90", format!("{head}assumption = &\n{text}\nend\n"))
}

fn in_c(text: &str, parameters: &[Parameter<'_>]) -> Source {
    let declare = |(name, port, count): &Parameter<'_>| {
        let element = match (port.kind, port.size) {
            (Kind::BOOL, _) => "_Bool".into(),
            (Kind::Float(_), 4) => "float".into(),
            (Kind::Float(_), 8) => "double".into(),
            (Kind::Float(_), _) => "__float128".into(),
            (kind, size) => {
                let base = ["char", "short", "int", "long", "__int128"][size.ilog2() as usize];
                format!("{} {base}", if kind.is_signed() { "signed" } else { "unsigned" })
            }
        };
        format!("{element} {}{name}", if count.is_some() { "*" } else { "" })
    };
    let parameters = parameters.iter().map(declare).collect::<Vec<_>>().join(", ");
    let headers =
        ["limits", "float", "math", "stdlib"].map(|name| format!("#include <{name}.h>\n")).concat();
    Source::new(
        "--assume.c",
        format!("{headers}_Bool assumption({parameters}) {{ return\n{text}\n; }}\n"),
    )
}

/// Reads `text` in the first language that can. C comes last, since it reads nearly anything.
pub(super) fn read(
    text: &str,
    formats: [Format; 2],
    slots: &[Slot],
) -> Result<Assumption, Diagnostic> {
    let mut complaints = Vec::new();
    for (format, write) in [
        (Format::Rust, in_rust as fn(&str, &[Parameter<'_>]) -> Source),
        (Format::Fortran, in_fortran),
        (Format::C, in_c),
    ] {
        let Some(own) = formats.iter().position(|&own| own == format) else { continue };
        let (mut parameters, mut used) = (Vec::<Parameter<'_>>::new(), Vec::new());
        // The names of the function in this language win, and the other's may be used too.
        for side in [own, 1 - own] {
            for (number, slot) in slots.iter().enumerate().filter(|own| own.1.is_input()) {
                let name = &slot.ports[side].name;
                let is_it = |word: &str| {
                    word == name || format == Format::Fortran && word.eq_ignore_ascii_case(name)
                };
                let mut words = text.split(|mark: char| !mark.is_alphanumeric() && mark != '_');
                if words.any(is_it) && !parameters.iter().any(|known| is_it(&known.0)) {
                    parameters.push((
                        name.clone(),
                        &slot.ports[own],
                        (slot.count != 1).then_some(slot.count),
                    ));
                    used.push(number);
                }
            }
        }
        match super::callable(&[write(text, &parameters)], "assumption", &Reading::default()) {
            // Fortran takes `a[0]` for a coarray.
            Ok(Callable { ref code, .. })
                if format == Format::Fortran
                    && let Some((site, _)) = code.instructions().find(|own| {
                        matches!(
                            own.1,
                            Instruction::Fail(Fault::Unmodelled)
                                | Instruction::Havoc { origin: Origin::Inexact, .. }
                        )
                    }) =>
            {
                complaints.push(format!(
                    "\nas Fortran: quod has no model of {}",
                    code.remark(site).unwrap_or("this")
                ))
            }
            Ok(mut callable) => {
                callable.code.procedures.iter_mut().for_each(|procedure| procedure.hidden = true);
                return Ok(Assumption { callable, slots: used });
            }
            Err(error) => complaints.push(format!("\nas {format:?}: {}", error.message())),
        }
    }
    Err(Diagnostic::about(
        format!("--assume '{text}'"),
        format!("this is no condition on the parameters{}", complaints.concat()),
    ))
}
