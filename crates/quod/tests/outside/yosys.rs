//! The recipes of docs/circuits.md, from Verilog to a waveform.

use crate::common::{Scratch, example};

/// Runs the documented Yosys command that writes `model`, and gives the waveform of its bug.
fn waveform(model: &str) -> String {
    let scratch =
        Scratch::with(&[("fifo.sv", &std::fs::read_to_string(example("fifo.sv")).unwrap())]);
    let manual = std::fs::read_to_string(example("../docs/circuits.md")).unwrap();
    let mut scripts =
        manual.split("yosys -q -p '").skip(1).map(|rest| rest.split('\'').next().unwrap());
    let script = scripts.find(|script| script.ends_with(model)).unwrap().replace('\n', " ");
    let run = scratch.run("yosys", &["-q", "-p", &script]);
    assert_eq!(run.status, 0, "{run:?}");
    let verdicts = scratch.verdicts(&[model, "--witness", "fifo.vcd"]);
    assert!(verdicts == "holds,violated" || verdicts == "violated,holds", "{verdicts}");
    scratch.read("fifo.vcd")
}

#[test]
fn verilog_gives_a_waveform_with_its_own_names() {
    for model in ["fifo.aig", "fifo.btor2"] {
        let text = waveform(model);
        let declared = |width: &str, name: &str| {
            let mut declarations =
                text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
            let found = declarations.find(|words| {
                words.len() > 4 && words[0] == "$var" && words[2] == width && words[4] == name
            });
            found.unwrap_or_else(|| panic!("{model} lacks {name}:\n{text}"))[3].to_owned()
        };
        declared("1", "push");
        declared("8", "data_in");
        assert!(text.contains(&format!("b101 {}\n", declared("3", "count"))), "{text}");
    }
}
