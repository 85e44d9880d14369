//! CSP scripts, and occam programs against them.

use crate::common::{Run, Scratch, example, letters};

fn verdicts(text: &str) -> String {
    letters(text, quod::Format::Csp)
}

/// Asserts that the two processes of each pair are the same in the finest model.
fn assert_equal(definitions: &str, pairs: &[(&str, &str)]) {
    for (left, right) in pairs {
        assert_eq!(
            verdicts(&format!(
                "{definitions}\nassert {left} [RD= {right}\nassert {right} [RD= {left}"
            )),
            "hh",
            "{left} = {right}"
        );
    }
}

fn check(script: &str, flags: &[&str]) -> Run {
    Scratch::with(&[("a.csp", script)]).quod(&[&["check", "a.csp"], flags].concat())
}

#[test]
fn a_deadlock_is_shown_by_component_and_its_witness_is_checked() {
    let (scratch, script) = (Scratch::with(&[]), example("philosophers.csp"));
    let run = scratch.quod(&["check", &script, "--witness", "w.json"]);
    assert!(run.status == 1 && run.out.matches(": holds").count() == 2, "{run:?}");
    assert!(run.out.contains("PHIL(2, 2, 0) performs take.2.2, and offers {take.2.0}"), "{run:?}");
    assert_eq!(scratch.quod(&["validate", &script, "w.json"]).status, 0);
    std::fs::write(scratch.path("w.json"), scratch.read("w.json").replace("take.1.1", "take.1.2"))
        .unwrap();
    assert_eq!(scratch.quod(&["validate", &script, "w.json"]).status, 1);
    assert_eq!(
        scratch
            .quod(&[
                "check",
                &script,
                "--property",
                "assert2",
                "--property",
                "TABLE(MIXED) :[deterministic]"
            ])
            .status,
        0
    );
}

#[test]
fn the_functional_language_computes() {
    let definitions = "datatype Shape = Dot | Box.{0..1}.Bool  nametype Pair = {0,1}.{2}
        datatype Tree = Leaf | Fork.Seq(Tree)  channel c : Shape.Pair
        reverse(<>) = <>  reverse(s^<x>) = <x>^reverse(s)
        twice(f)(x) = f(f(x))  first(x, _) = x  side(Box.n._) = n  side(Dot) = -1
        (p, {q}) = (1, {p2})  p2 = 2  size :: (Tree) -> Int
        size(Leaf) = 1  size(Fork.ts) = 1 + #ts  {- a {- nested -} comment -}";
    let facts = [
        "reverse(<1..3>) == <3, 2, 1>",
        "twice(\\ x @ x * x)(3) == 81",
        "first(1, head(<>)) == 1",
        "{side(s) | s <- Shape} == { -1, 0, 1}",
        "p + q == 3",
        "card({|c.Box|}) == 8",
        "<x | x <- <1..5>, x > 3>==<4, 5>",
        "-7 / 2 == -4 and -7 % 2 == 1",
        "member(Fork.<Leaf>, Tree)",
        "size(Fork.<Leaf, Leaf>) == 3",
        "{1} < {1, 2} and not {1} <= {2} and <1> <= <1, 2>",
        "card(Set({1, 2, 3})) == 8",
        "let even(0) = true even(n) = odd(n - 1) odd(n) = n != 0 and even(n - 1) within even(20000)",
        "seq({3, 1, 2}) == <1..3>",
        "head(tail(<4..>)) == 5",
        "extensions(c.Dot) == Pair",
        "Inter({{1, 2}, {2, 3}}) == {2}",
        "#\"ab\" == 2",
    ];
    assert_facts(definitions, &facts);
}

#[test]
fn only_what_is_needed_is_evaluated() {
    let definitions = "from(n) = <n>^from(n + 1)  ones = <1>^ones  spin(n) = spin(n + 1)
        split(n) = (split(2 * n), split(n + 1))  first(x, _) = x  fst((x, _)) = x
        take(0, _) = <>  take(n, <x>^xs) = <x>^take(n - 1, xs)
        map(f, <x>^xs) = <f(x)>^map(f, xs)  nats = <0>^map(\\ n @ n + 1, nats)
        add(<x>^xs, <y>^ys) = <x + y>^add(xs, ys)  fibs = <0, 1>^add(fibs, tail(fibs))
        sieve(<p>^xs) = <p>^sieve(<x | x <- xs, x % p != 0>)
        (evens, odds) = (<0>^odds, <1>^evens)
        upto(n) = if n == 0 then <> else upto(n - 1)^<n>
        down(n) = if n == 0 then <> else <n>^down(n - 1)";
    assert_facts(
        definitions,
        &[
            "first(1, spin(0)) == 1 and fst((2, spin(0))) == 2 and first(3, split(1)) == 3",
            "#<spin(0), head(<>)> == 2",
            "take(3, from(5)) == <5, 6, 7> and take(2, ones) == <1, 1>",
            "elem(1200, from(0)) and elem(50, nats) and nats != <> and not null(ones)",
            "take(8, fibs) == <0, 1, 1, 2, 3, 5, 8, 13>",
            "take(6, sieve(<2..>)) == <2, 3, 5, 7, 11, 13>",
            "take(3, evens) == <0, 1, 0>",
            "take(4, concat(<<n, -n> | n <- <1..>>)) == <1, -1, 2, -2>",
            "take(3, <(x, y) | x <- nats, y <- <0..x>>) == <(0, 0), (1, 0), (1, 1)>",
            "head(<x | x <- <1, 0>, 1 / x == 1>) == 1 and head(<7..4000000000>) == 7",
            "set(down(700)) == {1..700} and {upto(700)} == {<1..700>}",
        ],
    );
    let processes = "channel c : {0..9}  cycle = <0, 1>^cycle  Say(<x>^xs) = c!x -> Say(xs)  Both = c.0 -> c.1 -> Both
        sum(n) = if n == 0 then 0 else 1 + sum(n - 1)  Count(n) = c!n -> Count((sum(900) + n + 1) % 2)";
    assert_equal(processes, &[("Say(cycle)", "Both"), ("Count(0)", "Both")]);
    assert_eq!(verdicts("x = x + 1  xs = <head(xs)>  assert x == 1  assert xs == <1>"), "??");
}

#[test]
fn maps_and_modules_compute() {
    let definitions = "m = (| 2 => true, 1 => false |)  N = 5  instance Three = Ring(3, N)
        module Ring(size, offset) step = 1 exports channel at : {0..size - 1}  datatype Side = Left | Right
            next(i) = (i + step) % size  shifted = offset + N  Go(i) = at!i -> Go(next(i)) endmodule
        module Outer N = 1 exports module Inner exports twice = 2 * N endmodule  more = Inner::twice + 1 endmodule
        instance Two = Ring(2, Outer::more)  is(Two::Left) = true  is(_) = false  N::Int";
    assert_facts(
        definitions,
        &[
            "mapLookup(m, 2) and not mapMember(m, 3) and mapToList(m) == <(1, false), (2, true)>",
            "mapUpdate(mapDelete(m, 1), 2, false) == mapFromList(<(2, false)>) and (| |) == emptyMap",
            "mapUpdateMultiple((||), <(1, false), (2, true)>) == m",
            "card(Map({1, 2}, Bool)) == 9 and member(m, Map(Int, Bool))",
            "Three::next(2) == 0 and Two::next(1) == 0 and Three::shifted == 10 and Two::shifted == 8",
            "Outer::Inner::twice == 2 and is(Two::Left) and not is(Two::Right)",
            "card({|Two::at, Three::at|}) == 5",
        ],
    );
    assert_equal(definitions, &[("Two::Go(0)", "let P = Two::at.0 -> Two::at.1 -> P within P")]);
}

fn assert_facts(definitions: &str, facts: &[&str]) {
    let assertions: String =
        facts.iter().map(|fact| format!("\nassert {fact}\nassert not ({fact})")).collect();
    let found = verdicts(&format!("{definitions}{assertions}"));
    assert_eq!(found.len(), 2 * facts.len());
    facts
        .iter()
        .zip(found.as_bytes().chunks(2))
        .for_each(|(fact, own)| assert_eq!(own, b"hv", "{fact}"));
}

#[test]
fn operators_equal_their_expansions() {
    let definitions = "channel a, b, e  channel c, d : {0, 1}  datatype T = N | V.{0, 1}  channel t : T.Bool
        Loop = (a -> Loop) \\ {a}  Fix = Step(Fix)  Step(P) = a -> P  Count(n) = a -> Count(n + 1) [] n > 0 & b -> Count(n - 1)";
    assert_equal(
        definitions,
        &[
            ("c?x -> d!1-x -> STOP", "c.0 -> d.1 -> STOP [] c.1 -> d.0 -> STOP"),
            ("c$x -> STOP", "c.0 -> STOP |~| c.1 -> STOP"),
            ("t?V.x!x==1 -> STOP", "t.V.0.false -> STOP [] t.V.1.true -> STOP"),
            ("t?x:{N}?_ -> STOP", "[] x : {|t.N|} @ x -> STOP"),
            ("(a -> b -> STOP) /\\ e -> SKIP", "e -> SKIP [] a -> (e -> SKIP [] b -> e -> SKIP)"),
            ("(a -> b -> a -> STOP) [| {b} |> e -> STOP", "a -> b -> e -> STOP"),
            ("(c?x -> d!x -> STOP) [d <-> c] (c?x -> d!x -> STOP)", "c?x -> (STOP [> d!x -> STOP)"),
            ("; x : <a, b> @ x -> SKIP", "a -> b -> SKIP"),
            ("|| x : {a, b} @ [{x, e}] x -> e -> SKIP", "(a -> SKIP ||| b -> SKIP); e -> SKIP"),
            ("(c?_ -> STOP) [[ c <- d, c.0 <- a ]]", "d?_ -> STOP [] a -> STOP"),
            ("(e -> a -> STOP) [+ {e} +] (e -> b -> STOP)", "e -> (a -> STOP [] b -> STOP)"),
            ("Loop", "DIV"),
            ("Fix", "RUN({a})"),
            ("Count(0) [| {a, b} |] a -> b -> b -> STOP", "a -> b -> STOP"),
            (
                "prioritise(a -> STOP [] b -> STOP [] e -> STOP, <{}, {a}, {b}>)",
                "a -> STOP [] e -> STOP",
            ),
            ("chase(a -> STOP [> b -> STOP)", "b -> STOP"),
        ],
    );
}

#[test]
fn each_model_tells_apart_what_the_one_before_cannot() {
    let pairs = [
        ("a -> STOP", "STOP", "hvvvv"),
        ("STOP", "DIV", "hhvhh"),
        ("a -> STOP [> STOP", "a -> STOP |~| STOP", "hhhvv"),
        ("(a -> STOP) |~| (a -> b -> STOP [> STOP)", "a -> b -> STOP", "hhhhv"),
    ];
    for (specification, process, expected) in pairs {
        let assertions = ["T", "F", "FD", "V", "R"]
            .map(|model| format!("assert {specification} [{model}= {process}\n"));
        assert_eq!(
            verdicts(&format!("channel a, b\n{}", assertions.concat())),
            expected,
            "{specification} against {process}"
        );
    }
    let timed = "channel tock, a, b  P = (b -> a -> STOP [] tock -> STOP) \\ {b}";
    assert_eq!(
        verdicts(&format!(
            "{timed} assert a -> STOP [T= P  assert a -> STOP [T= P :[tau priority]: {{tock}}"
        )),
        "vh"
    );
}

#[test]
fn what_cannot_be_checked_leaves_the_other_assertions_alone() {
    let script = "channel a, b  channel c : {0..1}  channel n : Int\nUp(k) = a -> Up(k + 1)\nBad = a -> c!2 -> STOP\nKnot = Knot [] a -> STOP
        assert Up(0) :[deadlock free]  assert Bad :[deadlock free]  assert Knot [T= STOP  assert n?x -> STOP [T= STOP
        assert STOP :[has trace]: <a>  assert Up(0) [T= a -> a -> STOP  assert RUN({b}) [T= Up(0)";
    let run = check(script, &["--memory", "200M", "--timeout", "60"]);
    let expected = [
        "out of memory",
        "a.csp:3: `c.2` is outside the type of `c`",
        "not guarded",
        "infinite",
        "does not check `has trace`",
        ": holds",
        ": violated",
    ];
    let lines = run.out.lines().filter(|line| line.starts_with("assert"));
    assert!(
        lines.zip(expected).filter(|(line, part)| line.contains(part)).count() == expected.len(),
        "{run:?}"
    );
}

#[test]
fn mistakes_are_refused_at_their_line() {
    for (line, cause) in [
        ("P = a -> Q", "`Q` is not defined"),
        ("P = STOP P = SKIP", "defined twice"),
        ("f(x + 1) = x", "pattern"),
        ("P = a?x", "needs `->`"),
        ("P = (a -> STOP", "expected `)`"),
        ("include \"none.csp\"", "cannot read"),
        ("include \"a.csp\"", "include one another"),
        ("module M(n) x = n", "expected `endmodule`"),
        ("module M x = 1 exports endmodule y = M::x", "`M::x` is not exported"),
        ("module M(n) exports instance I = M(n) endmodule instance J = M(1)", "instances"),
        ("module M(n) exports endmodule instance I = M(1, 2)", "takes 1 arguments"),
        (&format!("P = {}", "(".repeat(5000)), "nested"),
    ] {
        let run = check(&format!("channel a assert STOP [T= STOP\n{line}"), &[]);
        assert!(
            run.status == 2 && run.err.starts_with("a.csp:2:") && run.err.contains(cause),
            "{line}: {run:?}"
        );
    }
}

#[test]
fn an_occam_program_is_blamed_at_its_line() {
    let (scratch, specification) = (Scratch::with(&[]), example("occam/buffer.csp") + ":BUFFER");
    let faulty = example("occam/buffer.occ");
    let run = scratch.quod(&[
        "check",
        &faulty,
        "--refines",
        &specification,
        "--model",
        "failures",
        "--json",
        "--witness",
        "w.json",
    ]);
    assert!(run.status == 1 && run.out.contains(r#""line":20"#), "{run:?}");
    assert_eq!(
        scratch.quod(&["validate", &faulty, "w.json", "--refines", &specification]).status,
        0
    );
    let run = scratch.quod(&["check", &faulty, "--refines", &specification]);
    assert!(
        run.out.contains("middle ! old") && run.out.contains("trace: <in.1, out.0>"),
        "{run:?}"
    );
    assert_eq!(
        scratch
            .quod(&["check", &example("occam/buffer_fixed.occ"), "--refines", &specification])
            .status,
        0
    );
}

#[test]
fn occam_events_are_spelled_as_in_csp() {
    let program = "PROTOCOL ORDER\n  CASE\n    set.to; BYTE\n    quit\n:
PROC main (CHAN OF ORDER in.box, CHAN OF BOOL is.a)\n  BYTE b:\n  in.box ? CASE\n    set.to; b\n      is.a ! b = 'a'\n    quit\n      SKIP\n:\n";
    let script =
        "datatype Order = set_to.{97, 98} | quit  channel in_box : Order  channel is_a : Bool
        Exact = in_box.quit -> SKIP [] in_box.set_to?b -> is_a!b==97 -> SKIP
        Endless = in_box?_ -> CHAOS({|is_a|})  Eager = Exact [] is_a.true -> STOP";
    let scratch = Scratch::with(&[
        ("a.occ", program),
        ("a.csp", script),
        ("b.csp", "channel in_box"),
        ("c.csp", ""),
    ]);
    let status = |process: &str, model: &str| {
        scratch.quod(&["check", "a.occ", "--refines", process, "--model", model]).status
    };
    assert_eq!(
        [status("a.csp:Exact", "failures-divergences"), status("a.csp:Endless", "traces")],
        [0, 1]
    );
    assert_eq!([status("a.csp:Eager", "traces"), status("a.csp:Eager", "failures")], [0, 1]);
    assert_eq!(
        [
            status("b.csp:STOP", "traces"),
            status("c.csp:STOP", "traces"),
            status("a.csp:None", "traces")
        ],
        [3, 2, 2]
    );
}
