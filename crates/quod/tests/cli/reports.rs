//! SARIF and JUnit. The page is tested in a browser, in the second tier.

use crate::common::processes::COUNTER;
use crate::common::{Scratch, example};
use serde_json::{Value, json};

fn sarif(scratch: &Scratch, arguments: &[&str]) -> Value {
    let run = scratch.quod(&[&["check", "--sarif=out.sarif"], arguments].concat());
    assert_eq!(run.err, "");
    serde_json::from_str::<Value>(&scratch.read("out.sarif")).unwrap()["runs"][0].take()
}

fn place(location: &Value) -> (&str, u64) {
    let own = &location["physicalLocation"];
    (own["artifactLocation"]["uri"].as_str().unwrap(), own["region"]["startLine"].as_u64().unwrap())
}

#[test]
fn sarif_blames_the_line_in_its_own_file_and_gives_the_way_there() {
    let program =
        "#include \"half.h\"\nint main(void) {\n  int parts = 0;\n  return share(6, parts);\n}\n";
    let header = "static int share(int all, int parts) {\n  return all / parts;\n}\n";
    let scratch = Scratch::with(&[("my src/p.c", program), ("my src/half.h", header)]);
    let run = sarif(&scratch, &[scratch.path("my src/p.c").to_str().unwrap()]);
    let [result] = &run["results"].as_array().unwrap()[..] else { panic!("{run}") };
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!(
        [&result["level"], &result["ruleId"], &rule["id"]],
        ["error", "no-division-by-zero", "no-division-by-zero"]
    );
    assert!(result["message"]["text"].as_str().unwrap().contains("the divisor is zero"));
    assert_eq!(place(&result["locations"][0]), ("my%20src/half.h", 2));
    let steps = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    let places = Vec::from_iter(steps.iter().map(|step| place(&step["location"])));
    assert_eq!(places, [("my%20src/p.c", 3), ("my%20src/p.c", 4), ("my%20src/half.h", 2)]);
}

#[test]
fn sarif_has_a_flow_for_each_process_and_warns_of_what_is_open() {
    let scratch = Scratch::with(&[("m.btor2", COUNTER)]);
    let run = sarif(&scratch, &[&example("occam/race.occ"), "--property=deadlock-free"]);
    let flows = run["results"][0]["codeFlows"][0]["threadFlows"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(flows.iter().map(|flow| &flow["id"])),
        ["sensor", "logger", "watchdog"]
    );
    let run = sarif(&scratch, &["m.btor2", "--engine=bmc", "--bound=3"]);
    assert_eq!(
        [&run["results"][0]["level"], &run["results"][1]["level"]],
        [&json!("warning"), &json!("error")]
    );
}

#[test]
fn junit_has_a_case_for_each_property_and_keeps_names_as_text() {
    let name = "a<b>&\"]]>\u{1}.btor2";
    let scratch = Scratch::with(&[(name, &COUNTER.replace("3 state 2", "3 state 2 x<&]]>y"))]);
    let arguments = [
        "check",
        name,
        &example("arbiter.btor2"),
        "--engine=kind",
        "--bound=9",
        "--junit=out.xml",
        "--json",
    ];
    assert_eq!(scratch.quod(&arguments).status, 1);
    let text = scratch.read("out.xml");
    let document = roxmltree::Document::parse(&text).unwrap();
    let root = document.root_element();
    assert_eq!(
        ["tests", "failures", "errors"].map(|count| root.attribute(count).unwrap()),
        ["4", "2", "1"]
    );
    let cases = root.descendants().filter(|node| node.has_tag_name("testcase"));
    let contents = Vec::from_iter(cases.map(|case| case.first_element_child().unwrap()));
    let kinds = Vec::from_iter(contents.iter().map(|own| own.tag_name().name()));
    assert_eq!(kinds, ["error", "failure", "system-out", "failure"]);
    assert!(contents[1].text().unwrap().contains("step 1: x<&]]>y = 0x1"));
    assert_eq!(
        root.first_element_child().unwrap().attribute("name"),
        Some("a<b>&\"]]>\u{fffd}.btor2")
    );
}
