//! An example as people really save it.

use super::{Scratch, example};

/// Each property with its verdict.
fn results(name: &str, content: &[u8]) -> String {
    let scratch = Scratch::with(&[]);
    std::fs::create_dir_all(scratch.path(name).parent().unwrap()).unwrap();
    std::fs::write(scratch.path(name), content).unwrap();
    let run = scratch.quod(&["check", name, "--json", "--timeout", "60"]);
    let json: serde_json::Value =
        serde_json::from_str(&run.out).unwrap_or_else(|_| panic!("{name}: {run:?}"));
    let result = |own: &serde_json::Value| format!("{} {}\n", own["property"], own["verdict"]);
    json["results"].as_array().unwrap().iter().map(result).collect()
}

/// Asserts that the example `name` has the same results in every variant. `comment` is one of its
/// language, with `?` for its text if that need not be UTF-8, and a tab stands for `tab` blanks.
pub fn check(name: &str, text: Option<&str>, comment: &str, tab: usize) {
    let text = text.map_or_else(|| std::fs::read_to_string(example(name)).unwrap(), String::from);
    let name = name.rsplit('/').next().unwrap();
    let (stem, extension) = name.split_once('.').unwrap();
    let expected = results(name, text.as_bytes());
    assert!(!expected.is_empty() && !expected.contains("unknown"), "{name}: {expected}");

    let indented = |line: &str| {
        let tabs = (line.len() - line.trim_start_matches(' ').len()) / tab;
        "\t".repeat(tabs) + &line[tabs * tab..] + "\n"
    };
    let parts = Vec::from_iter(comment.split('?').map(str::as_bytes));
    let latin_1 = [text.as_bytes(), &parts.join(&b"Gr\xf6\xdfe in \xb0C"[..]), b"\n"].concat();
    let variants = [
        (
            "CRLF and a byte-order mark",
            name.to_owned(),
            format!("\u{feff}{text}").replace('\n', "\r\n").into(),
        ),
        ("Latin-1", name.to_owned(), latin_1),
        (
            "tabs, and no final newline",
            name.to_owned(),
            text.lines().map(indented).collect::<String>().trim_end().into(),
        ),
        (
            "capitals and spaces in the path",
            format!("My Models/{stem}.{}", extension.to_uppercase()),
            text.clone().into(),
        ),
    ];
    for (variant, path, content) in variants {
        assert_eq!(results(&path, &content), expected, "{name} with {variant}");
    }
}
