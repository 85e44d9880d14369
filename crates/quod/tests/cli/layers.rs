//! Each crate may use only the crates that ARCHITECTURE.md puts before it.

use std::fs;

/// The crates of quod that the crate called `name` may depend on; `None` for all.
fn allowed(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "base" => &[],
        "term" | "sat" | "dd" | "story" => &["base"],
        "smt" => &["base", "term", "sat"],
        "model" => &["base", "term", "sat", "smt"],
        "code" => &["base", "term", "model"],
        "lower" => &["base", "term", "code"],
        "mpi" => &["base", "term", "model", "code"],
        "execute" => &["base", "term", "smt", "model", "code"],
        "check" => &["base", "term", "smt", "model", "code"],
        "transform" => &["base", "term", "sat", "smt", "model"],
        "engine" => &["base", "term", "sat", "smt", "dd", "model", "transform"],
        "switches" => &["base", "sat"],
        "petri" => &["base", "term", "smt", "dd", "model"],
        // Only for the bit-blaster, which writes witness circuits.
        "lang-aiger" => &["base", "term", "sat", "smt", "model"],
        "quod" => return None,
        _ if name.starts_with("lang-") => {
            &["base", "term", "model", "story", "code", "lower", "mpi"]
        }
        _ => panic!("`{name}` has no place in the layers"),
    })
}

#[test]
fn crates_depend_only_on_lower_layers() {
    for entry in
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap().map(Result::unwrap)
    {
        let name = entry.file_name().into_string().unwrap();
        let manifest: toml::Table =
            fs::read_to_string(entry.path().join("Cargo.toml")).unwrap().parse().unwrap();
        for used in manifest["dependencies"]
            .as_table()
            .unwrap()
            .keys()
            .filter_map(|key| key.strip_prefix("quod-"))
        {
            assert!(
                allowed(&name).is_none_or(|allowed| allowed.contains(&used)),
                "`{name}` must not use `{used}`"
            );
        }
    }
}
