//! A C file that gives a program the inputs of a run.

use super::C;
use crate::program::{Input, tell};
use quod_code::{Kind, Question, Run};
use quod_lang_c::DataModel;

/// The body of the function that gives these inputs in turn.
fn giver(result: &str, inputs: &[&Input]) -> String {
    let is_float = inputs.first().is_some_and(|input| matches!(input.kind, Kind::Float(_)));
    let literal = |input: &&Input| match input.kind.extend(input.bits) {
        _ if is_float => format!("{:#x}", input.bits),
        number if i32::try_from(number).is_ok() => number.to_string(),
        number if input.kind.bits() <= 64 => format!("{:#x}ULL", number as u64),
        _ => format!(
            "(unsigned __int128){:#x}ULL << 64 | {:#x}ULL",
            input.bits >> 64,
            input.bits as u64
        ),
    };
    let lines: Vec<String> = inputs
        .chunks(8)
        .map(|chunk| format!("    {},\n", chunk.iter().map(literal).collect::<Vec<_>>().join(", ")))
        .collect();
    let element = match inputs.first().map_or(64, |input| input.kind.bits()) {
        32 if is_float => "unsigned",
        ..=64 => "unsigned long long",
        _ => "unsigned __int128",
    };
    let given = match inputs.first().map(|input| input.kind.bits()) {
        Some(bits) if is_float => format!(
            "(union {{ {element} bits; {} number; }}){{value}}.number",
            if bits == 32 { "float" } else { "double" }
        ),
        _ if result.ends_with('*') => "(void *)(unsigned long)value".into(),
        _ => "value".into(),
    };
    let (table, count) = (lines.concat(), inputs.len());
    format!(
        "\n  static const {element} values[] = {{\n{table}    0}};\n  static unsigned long next;\n  {element} value = values[next < {count} ? next++ : next];\n  return {given};\n"
    )
}

pub(super) fn write(c: &C, question: &Question, run: &Run) -> Result<String, String> {
    let inputs = tell(question, run).inputs;
    let is_given = |input: &Input| {
        c.hooks.iter().any(|hook| hook.0 == input.name)
            && !matches!(input.kind, Kind::Float(format) if format.width() > 64)
    };
    if let Some(input) = inputs.iter().find(|input| !is_given(input)) {
        return Err(format!("a harness cannot give the input `{}`", input.name));
    } else if question.termination {
        return Err("a harness cannot show a run without end".into());
    }
    let model =
        if c.settings.data_model == DataModel::Ilp32 { " -m32 -msse2 -mfpmath=sse" } else { "" };
    let checks = if question.wanted.contains(quod_code::Fault::ErrorCall) {
        "-fwrapv"
    } else {
        "-fsanitize=address,undefined"
    };
    let mut text = format!(
        "/* The inputs of a failing run. Compile this with the program: gcc{model} {checks} PROGRAM HARNESS -lm */\n"
    );
    text += "#include <stdio.h>\n#include <stdlib.h>\n\n";
    text += "static void fail(const char *what) {\n  fprintf(stderr, \"%s\\n\", what);\n  abort();\n}\n";
    for (name, result) in &c.hooks {
        let own: Vec<&Input> = inputs.iter().filter(|input| input.name == *name).collect();
        text += &match name.as_str() {
            _ if name.contains("nondet_")
                || matches!(name.as_str(), "rand" | "random" | "getchar") =>
            {
                format!("\n{result} ({name})(void) {{{}}}\n", giver(result, &own))
            }
            _ if name.ends_with("assume") => {
                format!("\nvoid {name}(int holds) {{\n  if (!holds) exit(0);\n}}\n")
            }
            _ if name.ends_with("assert") => format!(
                "\nvoid {name}(int holds) {{\n  if (!holds) fail(\"the assertion fails\");\n}}\n"
            ),
            _ => format!(
                "\nvoid stub_{name}(void) __asm__(\"{name}\");\nvoid stub_{name}(void) {{\n  fail(\"{name} is called\");\n}}\n"
            ),
        };
    }
    if c.settings.entry != "main" {
        text += &format!(
            "\n/* Runs before any `main`. */\n__attribute__((constructor)) static void enter(void) {{\n  extern void {0}();\n  {0}();\n  exit(0);\n}}\n",
            c.settings.entry
        );
        text += "\n__attribute__((weak)) int main(void) { return 0; }\n";
    }
    Ok(text)
}
