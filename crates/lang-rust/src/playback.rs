//! A test that gives a harness the inputs of a run.

use crate::Input;
use quod_base::Source;

const RUNTIME: &str = concat!(include_str!("stub/playback.rs"), include_str!("stub/arbitrary.rs"));

/// `text` without the attributes that only a model checker knows.
fn plain(text: &str) -> Result<String, String> {
    if text.lines().any(|line| line.contains("derive(") && line.contains("Arbitrary")) {
        return Err("a test cannot derive `Arbitrary`; implement it by hand".into());
    }
    let mut text = text.replace("#[cfg(kani)]", "#[cfg(test)]");
    for start in ["#[kani::", "#[quod::", "#[cfg_attr(kani,", "#[cfg_attr(quod,"] {
        while let Some((from, length)) =
            text.find(start).and_then(|from| Some((from, text[from..].find(']')? + 1)))
        {
            text.replace_range(from..from + length, "");
        }
    }
    Ok(text)
}

/// The text of the function called `name`.
fn function<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (text, mut depth) = (&text[text.find(&format!("fn {name}("))?..], 0);
    let end = text.find(|mark| {
        depth += i32::from(mark == '{') - i32::from(mark == '}');
        mark == '}' && depth == 0
    })?;
    Some(&text[..=end])
}

/// For a file, a copy of it with the test. For a package, a module to put beside the harness, which
/// `source` holds. Each input is its bits and a comment.
pub fn test(
    source: &Source,
    input: Input,
    path: &str,
    inputs: &[(u128, String)],
) -> Result<String, String> {
    let (text, name) = (
        source.text().map_err(|error| error.to_string())?,
        path.rsplit("::").next().unwrap_or(path),
    );
    let values: String =
        inputs.iter().map(|(bits, comment)| format!("    {bits:#x}, // {comment}\n")).collect();
    let runtime = format!("const INPUTS: &[u128] = &[\n{values}];\n\n{RUNTIME}");
    let (own, test) = (
        function(text, name).ok_or("the harness is made by a macro")?,
        format!("\n#[test]\nfn reproduces_{name}() {{\n    {name}();\n}}\n"),
    );
    match input {
        Input::File => {
            let copy = plain(&text.replacen(own, &format!("{own}\n{test}"), 1))?;
            Ok(format!(
                "{copy}\nextern crate self as kani;\npub use quod_playback::*;\n\n#[allow(dead_code, unused_macros)]\nmod quod_playback {{\n{runtime}}}\n"
            ))
        }
        Input::Package => {
            let runtime = runtime
                .replace("#[macro_export]\n", "")
                .replace("::kani::", "kani::")
                .replace("macro_rules! cover", "macro_rules! covers");
            let kani = format!(
                "#[allow(dead_code, unused)]\nmod kani {{\nextern crate std;\n{runtime}\npub(crate) use covers as cover;\n}}"
            );
            Ok(format!(
                "#[cfg(test)]\nmod reproduces_{name} {{\nuse super::*;\n\n{}\n{test}\n{kani}\n}}\n",
                plain(own)?
            ))
        }
        Input::Module => Err("a test needs the Rust source".into()),
    }
}
