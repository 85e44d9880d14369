//! Statecharts, as users check them.

use crate::common::{Scratch, example};

fn scxml(content: &str) -> String {
    format!("<scxml xmlns='http://www.w3.org/2005/07/scxml' version='1.0'>\n{content}</scxml>")
}

/// The verdicts of `properties`, or of the usual ones, on a file.
fn verdicts(name: &str, content: &str, properties: &[&str], flags: &[&str]) -> String {
    let properties = properties.iter().flat_map(|&property| ["--property", property]);
    let arguments = Vec::from_iter(
        ["check", "--json", name].into_iter().chain(properties).chain(flags.iter().copied()),
    );
    let run = Scratch::with(&[(name, content)]).quod(&arguments);
    assert_eq!(run.err, "");
    let json: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    let words = json["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["verdict"].as_str().unwrap());
    words.collect::<Vec<_>>().join(",")
}

fn expect(name: &str, content: &str, cases: &[(&str, &str)]) {
    let (properties, expected): (Vec<&str>, Vec<&str>) = cases.iter().copied().unzip();
    assert_eq!(verdicts(name, content, &properties, &[]), expected.join(","));
}

#[test]
fn the_examples_show_their_faults() {
    let (scratch, washer) = (Scratch::with(&[]), example("washer.scxml"));
    let run = scratch.quod(&["check", &washer, "--witness", "w.json"]);
    assert_eq!((run.status, run.out.matches(": holds (checked").count()), (1, 3));
    assert!(
        run.out.contains(
            "the environment sends stop: paused -> idle (line 60)\n      in locked, idle\n"
        ),
        "{}",
        run.out
    );
    assert_eq!(
        scratch.quod(&["validate", &washer, "w.json"]).out,
        "deadlock-free: witness accepted: violated\n"
    );
    assert_eq!(
        scratch
            .quod(&[
                "convert",
                &washer,
                "--property",
                "rinses < 2",
                "--to",
                "btor2",
                "-o",
                "w.btor2"
            ])
            .status,
        0
    );
    assert_eq!(scratch.verdicts(&["w.btor2"]), "violated");
    let run = scratch.quod(&["check", &example("airlock.sysml")]);
    assert!(
        run.out.starts_with("oneDoorIsShut: violated (checked") && run.out.contains("after 30 s, "),
        "{}",
        run.out
    );
}

#[test]
fn invariants_ltl_and_ctl() {
    let washer = std::fs::read_to_string(example("washer.scxml")).unwrap();
    let cases = [
        ("rinses <= 2", "holds"),
        ("stable && In('running') -> In(locked)", "holds"),
        ("In(running) -> In(locked)", "violated"),
        ("EF (In(paused) && rinses * 100 == 200)", "holds"),
        ("G(In(draining) -> F In(idle))", "holds"),
        ("AG(In(draining) -> AF In(idle))", "holds"),
        ("G(In(washing) -> F In(draining))", "violated"),
        ("AG(In(running) -> EF In(open))", "holds"),
        ("AG EF In(open)", "violated"),
    ];
    expect("a.scxml", &washer, &cases);
    assert_eq!(verdicts("a.scxml", &washer, &["In(open)"], &["--closed"]), "holds");
}

#[test]
fn the_usual_checks_name_their_lines() {
    let chart = scxml(
        "<state id='a'><transition event='go' target='b'/>\n<transition event='go.fast' target='c'/></state>
         <state id='b'><transition target='b'/></state>\n<state id='c'/>",
    );
    assert_eq!(verdicts("a.scxml", &chart, &[], &[]), "violated,violated,holds,violated");
    let out = Scratch::with(&[("a.scxml", &chart)]).quod(&["check", "a.scxml"]).out;
    assert!(
        out.contains("line 5: state c is never active")
            && out.contains("line 3: transition a -> c is never taken"),
        "{out}"
    );
}

/// Each action adds its digit to `log`.
#[test]
fn a_microstep_has_the_standards_order() {
    let log = |digit: u8| format!("<assign location='log' expr='log * 10 + {digit}'/>");
    let chart = scxml(&format!(
        "<datamodel><data id='log' expr='0'/></datamodel>
         <parallel id='p'><onentry><raise event='e'/></onentry><onexit>{}</onexit>
           <transition event='e' target='wrong'/><transition event='f' target='y'>{}</transition>
           <state id='l'><onexit>{}</onexit></state>
           <state id='r'><onexit>{}</onexit>
             <state id='r1'><transition event='e' target='r2'><raise event='f'/>{}</transition></state><state id='r2'/></state>
         </parallel>
         <state id='q'><onentry>{}</onentry><state id='x'/><state id='y'><onentry>{}</onentry></state></state><final id='wrong'/>",
        log(4), log(5), log(3), log(2), log(1), log(6), log(7)
    ));
    expect(
        "a.scxml",
        &chart,
        &[("AF (In(y) && log == 1234567)", "holds"), ("!In(wrong)", "holds")],
    );
}

#[test]
fn history_restores_as_deep_as_it_is() {
    let chart = |kind: &str| {
        scxml(&format!(
            "<state id='on'><history id='h' type='{kind}'><transition target='a'/></history><transition event='off' target='off'/>
               <state id='a'><transition event='next' target='b2'/></state>
               <state id='b'><state id='b1'/><state id='b2'/></state></state>
             <state id='off'><transition event='on' target='h'/></state>"
        ))
    };
    expect(
        "a.scxml",
        &chart("deep"),
        &[("EF In(b1)", "violated"), ("G(In(b) -> G !In(a))", "holds")],
    );
    expect("a.scxml", &chart("shallow"), &[("EF In(b1)", "holds")]);
}

#[test]
fn delayed_events_come_in_order_of_due_time() {
    let chart = |start: &str| {
        scxml(&format!(
            "<state id='s'><onentry><send event='slow' delay='3s'/></onentry>
               <transition event='slow' target='late'/><transition event='fast' target='early'/>
               <state id='a'><transition {start} target='b'><send event='fast' delay='2000ms'/></transition></state><state id='b'/>
             </state><final id='early'/><final id='late'/>"
        ))
    };
    expect("a.scxml", &chart(""), &[("F In(early)", "holds")]);
    expect(
        "a.scxml",
        &chart("event='go'"),
        &[("EF In(early)", "holds"), ("AG(In(b) -> AF In(early))", "violated")],
    );
}

#[test]
fn errors_end_their_block_and_values_are_converted() {
    let chart = scxml(
        "<datamodel><data id='u'/><data id='n' expr='-7'/><data id='s' expr=\"'a' + 1\"/></datamodel>
         <state id='a'><onentry><log expr=\"'n is ' + n\"/><assign location='n' expr='missing'/><assign location='u' expr='1'/></onentry>
           <transition event='error.execution' target='b' cond=\"typeof u == 'undefined' &amp;&amp; _event.type == 'platform'\"/></state>
         <state id='b'><transition target='c' cond=\"n % 3 == -1 &amp;&amp; Math.floor(n / 2) == -4 &amp;&amp; s === 'a1' &amp;&amp; !(u + 1) &amp;&amp; n == '-7' &amp;&amp; n !== '-7'\"/></state>
         <final id='c'/>",
    );
    expect("a.scxml", &chart, &[("F In(c)", "holds")]);
}

#[test]
fn the_environment_chooses_data_and_counters_have_no_bound() {
    let chart = scxml(
        "<datamodel><data id='total' expr='0'/></datamodel>
         <state id='a'><transition event='add' cond='_event.data.amount > total'><assign location='total' expr='_event.data.amount'/></transition>
           <transition event='set' cond=\"_event.data.mode == 'off' &amp;&amp; total == 5000000000\" target='b'/></state>
         <state id='b'><transition event='add' cond='_event.data.amount == total' target='c'/></state><final id='c'/>",
    );
    expect("a.scxml", &chart, &[("total >= 0", "holds"), ("EF In(c)", "holds")]);
    let counter = scxml(
        "<datamodel><data id='n' expr='0'/></datamodel><state id='a'><transition event='e'><assign location='n' expr='n + 2'/></transition></state>",
    );
    expect("a.scxml", &counter, &[("n >= 0", "holds"), ("n * n != 100 * 16", "violated")]);
    let lock = scxml(
        "<state id='a'><transition event='e' cond='_event.data.key == 7' target='b'/></state><state id='b'><transition event='e' cond='_event.data.key &lt; _event.data.key' target='a'/></state>",
    );
    let out = Scratch::with(&[("a.scxml", &lock)])
        .quod(&["check", "a.scxml", "--property", "deadlock-free"])
        .out;
    assert!(out.contains("violated") && out.contains("e(key = 7): a -> b"), "{out}");
}

#[test]
fn a_queue_without_bound_gives_no_proof() {
    let chart = scxml(
        "<state id='a'><onentry><raise event='e'/></onentry><transition event='e'><raise event='e'/><raise event='e'/></transition></state><state id='b'/>",
    );
    assert_eq!(verdicts("a.scxml", &chart, &["!In(b)", "!In(a)"], &[]), "unknown,violated");
}

#[test]
fn sysml_machines_with_attributes_signals_and_choices() {
    let model = "package P { enum def Level { enum low; enum high; }
        item def Command { attribute level : Level; } item def Urgent :> Command;
        state def Pump { doc /* Runs while it is told to. */
            attribute starts : Natural := 0; attribute wet : Boolean; attribute tired = starts >= 2;
            entry; then off;
            state off; accept c : Command if c.level == Level::high and not tired do assign starts := starts + 1 then on;
            state on { entry; then 'spin up'; state 'spin up'; accept after 0.5 [s] then done; }
            transition first on then off;
            transition first on accept Urgent then left;
            transition first on accept Urgent then right;
            state left; accept when wet then off;
            state right;
        }
        state def Other { entry; then only; state only; } }";
    let properties = [
        "starts <= 2",
        "EF In(left) && EF In(right)",
        "G(In(on) -> F !In(on))",
        "AG(In(left) -> EF In(off))",
        "EF (In(off) && starts == 2 && wet)",
    ];
    assert_eq!(
        verdicts("p.sysml", model, &properties, &["--entry", "Pump"]),
        "holds,holds,holds,holds,holds"
    );
    assert_eq!(
        verdicts("p.sysml", model, &[], &[]),
        "holds,holds,violated,holds,holds,holds,violated,holds"
    );
}

#[test]
fn a_port_may_be_connected_to_one_inside_itself() {
    let system = "item def Go; port def Inner; port def Outer { port q : Inner; }
        part def S { port p : Outer; connect p to p.q;
        exhibit state m { entry; then a; state a; accept Go via p then b; state b; } }";
    assert_eq!(verdicts("a.sysml", system, &["states-reachable"], &[]), "holds");
}

#[test]
fn what_is_not_supported_is_refused_by_name_and_line() {
    let cases = [
        (
            "a.scxml",
            scxml("<state id='a'>\n<invoke/></state>"),
            "a.scxml:3:1: error: <invoke> is not supported",
        ),
        (
            "a.scxml",
            scxml("<state><onentry>\n<script/></onentry></state>"),
            "a.scxml:3:1: error: <script> is not supported",
        ),
        ("a.scxml", scxml("<state><transition target='b'/></state>"), "there is no state `b`"),
        ("a.scxml", scxml("<state><transition tagret='b'/></state>"), "the attribute `tagret`"),
        (
            "a.scxml",
            scxml("<state><transition cond='f(1)'/></state>"),
            "the function `f` is not supported",
        ),
        (
            "a.scxml",
            scxml("<state><transition cond='1 / 2'/></state>"),
            "a.scxml:2:8: error: division",
        ),
        (
            "a.scxml",
            scxml(&format!("<state><transition cond='{}1'/></state>", "!".repeat(9999))),
            "nested more than",
        ),
        (
            "a.scxml",
            scxml(
                "<datamodel><data id='s' expr=\"''\"/></datamodel><state><transition event='e'><assign location='s' expr=\"s + 'a'\"/></transition></state>",
            ),
            "ever new strings",
        ),
        (
            "a.sysml",
            "state def S { entry; then a;\nstate a; accept at noon then a; }".into(),
            "a.sysml:2:17: error: `accept at`",
        ),
        ("a.sysml", "state def S { entry; then b; state a; }".into(), "there is no state `b`"),
        (
            "a.sysml",
            "state def S { attribute t : Real; entry; then a; state a; accept when t > 1 then a; }"
                .into(),
            "`t` has no value",
        ),
        ("a.sysml", "state def S { state a : S; }".into(), "may be 64 deep"),
        ("a.sysml", "package P { part def A;".into(), "expected `}`"),
    ];
    for (name, content, message) in cases {
        let run = Scratch::with(&[(name, &content)]).quod(&["check", name, "--parse-only"]);
        assert!(run.status == 2 && run.err.contains(message), "{message}: {run:?}");
    }
}
