//! `quod equiv`.

use crate::common::{Scratch, example};
use serde_json::Value;

/// The first letter of each verdict.
fn letters(scratch: &Scratch, arguments: &[&str]) -> String {
    let run = scratch.quod(&[&["equiv", "--json", "--timeout", "120"], arguments].concat());
    assert_eq!(run.err, "");
    let json: Value = serde_json::from_str(&run.out).unwrap();
    json["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| &own["verdict"].as_str().unwrap()[..1])
        .collect()
}

fn ported(port: &str, original: &str, more: &[&str]) -> String {
    let [port, original] =
        [format!("equiv/port.rs:{port}"), format!("equiv/original.f90:{original}")]
            .map(|own| example(&own));
    letters(&Scratch::with(&[]), &[&[&*port, &*original], more].concat())
}

#[test]
fn the_ports_of_the_intrinsics_and_the_limiter_are_proved() {
    assert_eq!(ported("nint", "my_nint", &["--assume", "x.abs() < 2e9"]), "hhh");
    assert_eq!(ported("floor", "my_floor", &["--assume", "abs(x) < 2e9"]), "hhh");
    assert_eq!(ported("sign", "my_sign", &[]), "hhh");
    let limited = ["--assume", "limit > 0.0", "--assume", ".not. any(isnan(change))"];
    assert_eq!(ported("limit_step", "original::limit_step", &limited), "hhh");
}

#[test]
fn a_difference_and_a_failure_are_told_apart() {
    assert_eq!(ported("nint_even", "my_nint", &["--assume", "abs(x) < 2e9"]), "vhh");
    assert_eq!(ported("nint", "my_nint", &[]), "hvh");
}

const FILES: [(&str, &str); 4] = [
    ("p.rs", "//! A port.\nmod inner;\ntype Real = f64;
        fn halve(x: Real) -> Real { x * 0.5 }
        fn plus_zero(x: f64) -> f64 { x + 0.0 }
        fn sorted([a, b]: [i32; 2]) -> [i32; 2] { [a.min(b), a.max(b)] }
        fn split(n: i64) -> (i64, bool) { (n / 2, n % 2 != 0) }
        fn mask(all: &[u8]) -> u8 { all.iter().fold(0, |bits, one| bits | one) }"),
    ("inner.rs", "pub fn same(x: f64) -> f64 { x }"),
    ("p.c", "#include <stdlib.h>\nstatic const double two[] = {2};
        double halve(double x) { return x / two[0]; }
        double quits(double x) { if (x == 3) exit(0); return x; }
        double spins(double x) { while (x == 3) {} return x; }
        void sort(int a[2]) { if (a[0] > a[1]) { int old = a[0]; a[0] = a[1]; a[1] = old; } }
        unsigned char mask(const unsigned char *all) { return all[0] | all[1] | all[2]; }"),
    ("p.f90", "function sorted(a); integer, intent(in) :: a(2); integer :: sorted(2); sorted = [minval(a), maxval(a)]; end
        subroutine sort(a); integer :: a(2); if (a(1) > a(2)) a = a(2:1:-1); end
        subroutine spoils(a); integer :: a(2); a(2) = max(a(1), a(2)); end
        subroutine split(n, half, odd); integer(8), intent(in) :: n; integer(8), intent(out) :: half
          logical, intent(out) :: odd; half = n / 2; odd = btest(n, 0); end
        integer(1) function mask(all); integer(1) :: all(3); mask = ior(all(3), ior(all(1), all(2))); end"),
];

#[test]
fn any_two_languages_can_be_compared() {
    let scratch = Scratch::with(&FILES);
    for (first, second, expected) in [
        ("p.rs:halve", "p.c:halve", "hhh"),
        ("p.rs:inner::same", "p.rs:plus_zero", "vhh"),
        ("p.rs:inner::same", "p.c:quits", "hvh"),
        ("p.c:spins", "p.rs:inner::same", "hhv"),
        ("p.rs:sorted", "p.f90:sorted", "hhh"),
        ("p.f90:split", "p.rs:split", "hhh"),
        ("p.rs:mask", "p.f90:mask", "hhh"),
        ("p.c:mask", "p.f90:mask", "hhh"),
        ("p.c:sort", "p.f90:SORT", "hhh"),
        ("p.c:sort", "p.f90:spoils", "vhh"),
    ] {
        assert_eq!(letters(&scratch, &[first, second]), expected, "{first} {second}");
    }
    assert_eq!(letters(&scratch, &["p.c:sort", "p.f90:spoils", "--assume", "a[0] <= a[1]"]), "hhh");
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let scratch = Scratch::with(&FILES);
    for (arguments, expected) in [
        (&["p.c:halve"][..], "expected two functions"),
        (&["p.c:halve", "p.f90"], "expected two functions"),
        (&["p.c:halve", "p.f90:absent"], "there is no procedure `absent`"),
        (&["p.c:halve", "p.f90:mask"], "is a float of 64 bits, but"),
        (&["p.c:halve", "p.f90:sort"], "it has 1 parameters and 1 results"),
        (&["p.c:mask", "p.rs:mask"], "needs a fixed size"),
        (&["p.c:halve", "p.c:quits", "--assume", "y > 0"], "no condition on the parameters"),
    ] {
        let run = scratch.quod(&[&["equiv"], arguments].concat());
        assert!(run.status == 2 && run.err.contains(expected), "{arguments:?}: {}", run.err);
    }
    let run = scratch.quod(&["equiv", "p.c:halve", "p.c:quits", "--assume", "x > 1 && x < 0"]);
    assert!(run.err.contains("the assumptions allow no input"), "{}", run.err);
}

#[test]
fn an_inexact_result_shows_no_difference() {
    let scratch =
        Scratch::with(&[("w.f90", "real function wave(x)\nreal, value :: x\nwave = sin(x)\nend")]);
    assert_eq!(letters(&scratch, &["w.f90:wave", "w.f90:wave"]), "uhh");
}
