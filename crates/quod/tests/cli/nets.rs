//! Petri nets, as users check them.

use crate::common::{Scratch, example};

/// The verdict or value of each result.
fn results(scratch: &Scratch, file: &str, properties: &[&str], flags: &[&str]) -> String {
    let properties = properties.iter().flat_map(|&property| ["--property", property]);
    let run = scratch.quod(&Vec::from_iter(
        ["check", "--json", file].into_iter().chain(properties).chain(flags.iter().copied()),
    ));
    assert_eq!(run.err, "");
    let json: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    let word = |result: &serde_json::Value| {
        result.get("value").unwrap_or(&result["verdict"]).as_str().unwrap().to_owned()
    };
    json["results"].as_array().unwrap().iter().map(word).collect::<Vec<_>>().join(",")
}

fn pnml(content: &str) -> String {
    format!("<pnml><net id='n'>\n<page id='g'>{content}</page></net></pnml>")
}

fn place(id: &str, tokens: u64) -> String {
    format!("<place id='{id}'><initialMarking><text>{tokens}</text></initialMarking></place>")
}

fn arc(source: &str, target: &str, weight: u64) -> String {
    format!(
        "<arc source='{source}' target='{target}'><inscription><text>{weight}</text></inscription></arc>"
    )
}

#[test]
fn the_example_deadlocks_and_its_witness_is_checked() {
    let (scratch, net) = (Scratch::with(&[]), example("warehouse.pnml"));
    let run = scratch.quod(&["check", &net, "--witness", "run.json"]);
    assert_eq!(run.status, 1);
    assert!(run.out.starts_with("deadlock-free: violated (checked, "), "{}", run.out);
    assert!(
        run.out.contains("step 1: fire loader_takes_lift\n") && run.out.contains("dead marking: ")
    );
    assert_eq!(scratch.quod(&["validate", &net, "run.json"]).status, 0);
    std::fs::write(
        scratch.path("run.json"),
        scratch.read("run.json").replace("\"load\"", "\"pick\""),
    )
    .unwrap();
    let run = scratch.quod(&["validate", &net, "run.json"]);
    assert_eq!(
        (run.status, &run.out[..]),
        (1, "deadlock-free: witness rejected: firing 3 is not possible\n")
    );
}

#[test]
fn every_kind_of_property_is_answered() {
    let (scratch, net) = (Scratch::with(&[]), example("warehouse.pnml"));
    let cases = [
        ("one-safe", "violated"),
        ("quasi-live", "holds"),
        ("live", "violated"),
        ("stable-marking", "violated"),
        ("states", "231"),
        ("bound(stock + 4 * loading)", "40"),
        ("AG loading + picking <= 1", "holds"),
        ("EF (stock = 39 && fireable(pick))", "holds"),
        ("AG EF lift", "violated"),
        ("A[!stock U loading]", "holds"),
        ("G(loading -> X stock >= 4)", "holds"),
        ("G F picking", "violated"),
        ("F G deadlock || G F picking", "holds"),
    ];
    let (properties, expected): (Vec<&str>, Vec<&str>) = cases.into_iter().unzip();
    for flags in [&[][..], &["--transform", "unreduced"], &["--jobs", "3"]] {
        assert_eq!(results(&scratch, &net, &properties, flags), expected.join(","));
    }
}

#[test]
fn engines_for_systems_work_on_nets() {
    let (scratch, net) = (Scratch::with(&[]), example("warehouse.pnml"));
    let properties = ["deadlock-free", "EF stock > 4", "AG loading + picking <= 1"];
    assert_eq!(results(&scratch, &net, &properties, &["--engine", "gsat"]), "violated,holds,holds");
    assert_eq!(results(&scratch, &net, &["G F picking"], &["--engine", "bmc"]), "violated");
    assert_eq!(scratch.quod(&["check", &net, "--property", "states", "--engine", "bmc"]).status, 2);
    assert_eq!(scratch.quod(&["convert", &net, "--to", "chc", "-o", "n.smt2"]).status, 0);
    assert_eq!(scratch.verdicts(&["n.smt2"]), "violated");
    assert!(
        scratch
            .quod(&["convert", &net, "--to", "dot"])
            .out
            .contains("p2 -> t0 [dir=forward, label=4]")
    );
}

#[test]
fn large_counts_pages_references_and_inhibitors() {
    let content = place("vault", 9_000_000_000_000)
        + "<place id='paid'/><page id='inner'><referencePlace id='r' ref='paid'/><transition id='t'/></page>"
        + &arc("vault", "t", 3)
        + &arc("t", "r", 1)
        + "<arc source='r' target='t'><type value='inhibitor'/><inscription><text>5000000000</text></inscription></arc>";
    let scratch = Scratch::with(&[("n.pnml", &pnml(&content))]);
    let run = scratch.quod(&["check", "n.pnml"]);
    assert!(
        run.out.contains(
            "fire t, 5000000000 times\n  dead marking: vault = 8985000000000, paid = 5000000000"
        ),
        "{}",
        run.out
    );
}

#[test]
fn an_unbounded_net_has_no_count_and_no_bound() {
    let content = place("p", 1)
        + &place("q", 0)
        + "<transition id='t'/>"
        + &arc("p", "t", 1)
        + &arc("t", "p", 1)
        + &arc("t", "q", 1);
    let scratch = Scratch::with(&[("n.pnml", &pnml(&content))]);
    let run = scratch.quod(&["check", "n.pnml", "--property", "states", "--property", "bound(q)"]);
    assert_eq!(
        run.out,
        "states: unknown (there are infinitely many markings)\nbound(q): unknown (there is no bound)\n"
    );
}

#[test]
fn the_memory_limit_gives_unknown() {
    let content = place("p", 1 << 40)
        + &place("q", 0)
        + "<transition id='t'/>"
        + &arc("p", "t", 2)
        + &arc("t", "q", 1);
    let scratch = Scratch::with(&[("n.pnml", &pnml(&content))]);
    let run = scratch.quod(&["check", "n.pnml", "--property", "states", "--memory", "100M"]);
    assert_eq!((run.status, &run.out[..]), (3, "states: unknown (out of memory)\n"));
}

fn operator(name: &str, operands: &[&str]) -> String {
    format!(
        "<{name}>{}</{name}>",
        operands.iter().map(|one| format!("<subterm>{one}</subterm>")).collect::<String>()
    )
}

/// Each station of a ring of three may pass its token to the next; the pair is then logged, once.
fn ring() -> String {
    let label = |name: &str, term: &str| format!("<{name}><structure>{term}</structure></{name}>");
    let arc = |source: &str, target: &str, term: &str| {
        format!("<arc source='{source}' target='{target}'>{}</arc>", label("hlinscription", term))
    };
    let (station, pair) = ("<usersort declaration='S'/>", "<usersort declaration='P'/>");
    let (x, y, all) = (
        "<variable refvariable='x'/>",
        "<variable refvariable='y'/>",
        format!("<all>{station}</all>"),
    );
    let first = "<useroperator declaration='s0'/>";
    let declarations = format!(
        "<declarations><namedsort id='P'><productsort>{station}{station}</productsort></namedsort>
         <variabledecl id='x' name='x'>{station}</variabledecl><variabledecl id='y' name='y'>{station}</variabledecl>
         <namedsort id='S'><cyclicenumeration><feconstant id='s0' name='a'/><feconstant id='s1' name='b'/><feconstant id='s2' name='c'/></cyclicenumeration></namedsort></declarations>"
    );
    let unused = operator(
        "subtract",
        &[&operator("tuple", &[&all, &all]), &operator("tuple", &[first, first])],
    );
    pnml(
        &[
            format!(
                "<place id='token'>{}{}</place>",
                label("type", station),
                label(
                    "hlinitialMarking",
                    &operator("numberof", &["<numberconstant value='1'/>", first])
                )
            ),
            format!(
                "<place id='unused'>{}{}</place>",
                label("type", pair),
                label("hlinitialMarking", &unused)
            ),
            format!(
                "<transition id='pass'>{}</transition>",
                label("condition", &operator("equality", &[y, &operator("successor", &[x])]))
            ),
            arc("token", "pass", x),
            arc("unused", "pass", &operator("tuple", &[x, y])),
            arc("pass", "token", y),
            label("declaration", &declarations),
        ]
        .concat(),
    )
}

#[test]
fn a_coloured_net_is_shown_in_its_colours() {
    let scratch = Scratch::with(&[("n.pnml", &ring())]);
    let properties = ["states", "one-safe", "AG token = 1", "bound(-unused)", "EF unused = 4"];
    assert_eq!(results(&scratch, "n.pnml", &properties, &[]), "4,violated,holds,-5,violated");
    let out = scratch.quod(&["check", "n.pnml"]).out;
    assert!(
        out.contains("step 3: fire pass(x=c, y=a)\n  dead marking: token(a) = 1, unused(a,c) = 1,"),
        "{out}"
    );
}

fn property_set(formulas: &[(&str, &str)]) -> String {
    let property = |(id, formula): &(&str, &str)| {
        format!("\n<property><id>{id}</id><formula>{formula}</formula></property>")
    };
    format!("<property-set>{}</property-set>", formulas.iter().map(property).collect::<String>())
}

#[test]
fn the_contests_formulas_treat_a_dead_marking_as_it_does() {
    let net = pnml(&(place("p", 2) + "<transition id='t'/>" + &arc("p", "t", 3)));
    let fireable = "<is-fireable><transition>t</transition></is-fireable>";
    let next = format!("<all-paths><next>{fireable}</next></all-paths>");
    let few = "<integer-le><tokens-count><place>p</place></tokens-count><integer-constant>2</integer-constant></integer-le>";
    let formulas = property_set(&[
        ("n-CTLFireability-0", &next),
        ("n-LTLFireability-0", &next),
        ("n-CTLCardinality-0", &format!("<exists-path><globally>{few}</globally></exists-path>")),
        (
            "n-CTLFireability-1",
            &format!(
                "<all-paths><until><before>{few}</before><reach>{fireable}</reach></until></all-paths>"
            ),
        ),
        ("n-UpperBounds-0", "<place-bound><place>p</place></place-bound>"),
    ]);
    let scratch = Scratch::with(&[("n.pnml", &net), ("f.xml", &formulas)]);
    assert_eq!(results(&scratch, "n.pnml", &["f.xml"], &[]), "holds,violated,holds,violated,2");
}

#[test]
fn faults_are_refused_by_name_and_line() {
    let refusal = |content: &str, property: &str| {
        let formulas = property_set(&[("f", "<place-bound><place>q</place></place-bound>")]);
        let scratch = Scratch::with(&[("n.pnml", content), ("f.xml", &formulas)]);
        let run = scratch.quod(&["check", "n.pnml", "--property", property]);
        assert_eq!(run.status, 2, "{run:?}");
        run.err.lines().next().unwrap().to_owned()
    };
    let (net, deep) = (pnml(&place("p", 1)), "!".repeat(100_000) + "p");
    let cases = [
        (
            pnml("<place id='p'/>\n<arc source='p' target='t'/>"),
            "states",
            "n.pnml:3:1: error: there is no place or transition `t`",
        ),
        (pnml("<place id='p'>"), "states", "n.pnml:2:28: error: malformed XML"),
        (
            pnml("<place id='p'><capacity>1</capacity></place>"),
            "states",
            "<capacity> is not supported",
        ),
        (pnml("<place id='p'/><transition id='p'/>"), "states", "the id `p` is used twice"),
        (
            pnml("<place id='p'/><transition id='t'/><arc source='p' target='t' type='reset'/>"),
            "states",
            "`reset` arcs",
        ),
        (pnml(&place("p", u64::MAX)), "states", "at most 10^18"),
        (
            format!("<!DOCTYPE pnml [<!ENTITY a 'b'>]>{net}"),
            "states",
            "entities may not be declared",
        ),
        (
            ring().replace("refvariable='y'", "refvariable='z'"),
            "states",
            "there is no variable `z`",
        ),
        (net.clone(), "f.xml", "f.xml:2:43: error: the net has no place `q`"),
        (net.clone(), "EF q > 1", "--property:1:4: error: the net has no place `q`"),
        (net.clone(), "E G F p", "neither CTL nor LTL"),
        (net.clone(), "dead-free", "there is no property `dead-free`"),
        (net, &deep, "nested more than 256 deep"),
    ];
    for (content, property, expected) in cases {
        let found = refusal(&content, property);
        assert!(found.contains(expected), "{found}");
    }
}
