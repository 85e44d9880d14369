//! Fortran against gfortran. `QUOD_FORTRAN_PROGRAMS` sets how many random programs are compared.

use crate::common::{Run, Scratch, example};
use fastrand::Rng;

/// Compiles `file` and runs it.
fn execute(scratch: &Scratch, file: &str) -> Run {
    let flags =
        ["-w", "-fcheck=bounds", "-fno-backtrace", "-fno-range-check", "-ffree-line-length-none"];
    let built = scratch.run("gfortran", &[&flags[..], &["-o", "program", file]].concat());
    assert_eq!(built.status, 0, "{}", built.err);
    scratch.run("sh", &["-c", "touch input; ./program < input"])
}

#[test]
fn gfortran_agrees_with_the_checks_on_the_language() {
    for file in [
        ("p.f90", include_str!("../fortran/modern.f90")),
        ("p.f", include_str!("../fortran/legacy.f")),
    ] {
        assert_eq!(execute(&Scratch::with(&[file]), file.0).err.trim(), "ERROR STOP the end");
    }
}

#[test]
fn a_witness_is_an_input_that_repeats_the_fault() {
    let program = "integer :: a(10), n; real :: x; logical :: go\nread *, n, x\nread (*, *) go
        if (go .and. n > 0 .and. n < 11 .and. x > 2 .and. x < 2.5) a(n + int(x)) = 1\nend";
    let scratch = Scratch::with(&[("p.f90", program)]);
    assert_eq!(scratch.quod(&["check", "p.f90", "--witness", "input"]).status, 1);
    assert!(execute(&scratch, "p.f90").err.contains("above upper bound"));
}

#[test]
fn the_input_that_refutes_a_port_differs_under_both_compilers() {
    let (scratch, [port, original]) =
        (Scratch::with(&[]), ["equiv/port.rs", "equiv/original.f90"].map(example));
    let run = scratch.quod(&[
        "equiv",
        &format!("{port}:nint_even"),
        &format!("{original}:my_nint"),
        "--witness",
        "input",
    ]);
    assert_eq!(run.status, 1);
    let input = scratch.read("input");
    let x = input.strip_prefix("x = ").unwrap().split(' ').next().unwrap();
    let main = format!(
        "#[path = {port:?}] mod port; fn main() {{ print!(\"{{}}\", port::nint_even({x})) }}"
    );
    std::fs::write(scratch.path("main.rs"), main).unwrap();
    std::fs::write(
        scratch.path("p.f90"),
        format!("include 'original.f90'\nuse original; print *, my_nint({x}); end"),
    )
    .unwrap();
    std::fs::copy(original, scratch.path("original.f90")).unwrap();
    let ported = scratch.run("sh", &["-c", "rustc -Awarnings main.rs && ./main"]);
    let [ported, original] =
        [ported, execute(&scratch, "p.f90")].map(|run| run.out.trim().parse::<i32>().unwrap());
    assert_eq!(ported.abs_diff(original), 1, "{input}");
}

/// Each `%` and a letter is a random piece of that class.
const GRAMMAR: &[(char, &[&str], &[&str])] = &[
    // Integers within a few thousand, so that no product of two overflows.
    (
        'i',
        &["%v", "%v", "%n", "a(%6)", "m(%2, %3)", "p%count", "int(w)"],
        &[
            "mod(%i * %i, 1009)",
            "modulo(%i - %i, -997)",
            "((%i + %i) / 2)",
            "(%i / (1 + abs(%i)))",
            "max(%i, %i, %n)",
            "sign(%i, %i)",
            "(dim(%i, %i) / 2)",
            "iand(%i, %i)",
            "ieor(%i, %i)",
            "mod(ishft(%i, mod(%i, 33)), 1013)",
            "ibits(%i, %6, %3)",
            "ishftc(iand(%i, 255), %3, 8)",
            "(mod(%i, 4)**%3)",
            "nint(%r)",
            "floor(%r)",
            "ceiling(%r)",
            "int(%r)",
            "merge(%i, %i, %l)",
            "(sum(%a) / 6)",
            "maxval(%a)",
            "minloc(%a, 1)",
            "count(%a > %i)",
            "size(a(%6:%6:%3))",
            "mod(dot_product(%a, %a), 1021)",
            "len_trim(%t)",
            "index(%t, s(%2:%3))",
            "ichar(s(3:3))",
            "scan(%t, %t)",
            "mix(%i, by=%i)",
            "mix(%i)",
            "depth(mod(%i, 5))",
            "leadz(%i)",
            "int(mod(int(%i, 8) * 123456789_8, 1019_8))",
        ],
    ),
    ('v', &["i1", "i2", "i3", "shared"], &[]),
    ('n', &["0", "1", "2", "7", "(-3)", "100", "(-255)"], &[]),
    ('2', &["1", "2"], &["(1 + modulo(%i, 2))"]),
    ('3', &["1", "2", "3"], &["(1 + modulo(%i, 3))"]),
    ('6', &["1", "3", "4", "6"], &["(1 + modulo(%i, 6))"]),
    (
        'r',
        &["x", "y", "0.1", "2.5", "(-1.5)", "p%weight"],
        &[
            "((%r + %r) / 2)",
            "mod(%r * %r, 777.7)",
            "(%r / (1 + abs(%r)))",
            "sqrt(abs(%r))",
            "real(%d)",
            "(%i / 3.0)",
            "sign(%r, %r)",
            "anint(%r)",
            "modulo(%r, -3.3)",
            "(mod(%r, 3.0)**%3)",
            "(dim(%r, %r) / 2)",
            "merge(%r, %r, %l)",
            "(sum(%a * 0.1) / 2)",
        ],
    ),
    ('d', &["d", "0.1d0"], &["(%r / 3d0)", "((%d - %r) / 2)", "mod(%d * %d, 555.5d0)", "dble(%i)"]),
    (
        'l',
        &["flag", "(%v > %v)"],
        &[
            "(%i <= %i)",
            "(%r < %r)",
            "(%l .and. %l)",
            "(%l .neqv. %l)",
            "(.not. %l)",
            "(%t < %t)",
            "any(%a == %i)",
            "btest(%i, %6)",
            "(%d >= %r)",
        ],
    ),
    (
        'a',
        &["a", "b", "a(6:1:-1)", "b(order)", "p%values", "reshape(m, [6])"],
        &[
            "((%a + %a) / 2)",
            "mod(%a * %i, 1009)",
            "cshift(%a, %i)",
            "eoshift(%a, %3)",
            "abs(%a)",
            "[%i, a(2:4), b(:2)]",
            "[(mod(k * %i, 1009), k = 1, 6)]",
            "merge(%a, %a, %a > %i)",
            "mix(%a, %i)",
            "[m(%2, :), m(%2, 3:1:-1)]",
            "[maxval(m, 1), minval(m, 2), %i]",
            "reversed(%a)",
        ],
    ),
    (
        't',
        &["s", "'ab c'", "s(%3:%6)"],
        &["(%t // %t)", "trim(%t)", "adjustl(%t)", "achar(97 + modulo(%i, 4))", "repeat(%t, %2)"],
    ),
    (
        's',
        &[
            "%v = %i",
            "%v = %i",
            "x = %r",
            "y = %d",
            "d = %d",
            "w = %i",
            "flag = %l",
            "a = %a",
            "b = %a",
            "a(%6) = %i",
            "m(%2, %3) = %r",
            "a(2:) = a(:5)",
            "a(order) = %a",
            "m(%2, :) = b(::2)",
            "s = %t",
            "s(%3:%6) = %t",
            "p%values = %a",
            "p = parcel(%i, %r, %a)",
            "where (%a > %i) a = %a",
            "forall (k = 1:6) b(k) = b(7 - k) - mod(k, 2)",
            "call swap(%v, a(%6))",
            "call bump(a(%2::2), %i)",
            "call shift(m(%2, :), 3)",
            "call shift(b(%3), 4)",
            "grown = [grown(:min(4, size(grown))), %i]",
        ],
        &[
            "if (%l) then\n%s\n%s\nelse if (%l) then\n%s\nelse\n%s\nend if",
            "block\ninteger :: j\ndo j = %6, %6, merge(2, -1, %l)\n%s\nif (%l) cycle\n%s\nif (%l) exit\nend do\ni3 = j\nend block",
            "select case (%i)\ncase (:-1)\n%s\ncase (0, 2:7)\n%s\ncase default\n%s\nend select",
            "where (%a < %i)\nb = %a\nelsewhere (%a > 0)\na = %a\nend where",
            "%s\n%s",
            "%s\n%s\n%s",
        ],
    ),
];

const PRELUDE: &str = "module tools
  implicit none
  integer :: shared = 5
  type parcel
    integer :: count
    real :: weight
    integer :: values(6)
  end type
contains
  elemental integer function mix(n, by)
    integer, intent(in) :: n
    integer, intent(in), optional :: by
    mix = mod(3 * n + 1, 1009)
    if (present(by)) mix = mod(mix * by, 1009)
  end function
  pure recursive integer function depth(n) result(total)
    integer, intent(in) :: n
    total = 1
    if (n > 0) total = depth(n - 1) + n * depth(n - 2)
  end function
  pure function reversed(v)
    integer, intent(in) :: v(:)
    integer :: reversed(size(v))
    reversed = v(size(v):1:-1)
  end function
  subroutine swap(i, j)
    integer :: i, j, k
    k = i; i = j; j = k
  end subroutine
  subroutine bump(v, by)
    integer :: v(0:)
    integer, value :: by
    v(1:) = (v(1:) + by) / 2
  end subroutine
  subroutine shift(v, n)
    integer :: n, v(n)
    v = cshift(v, 1)
  end subroutine
end module
program random
use tools
implicit none
integer :: i1 = 3, i2, i3, k, a(6) = [4, -8, 15, 16, -23, 42], b(6), m(2, 3), order(6) = [3, 1, 6, 2, 5, 4]
integer, allocatable :: grown(:)
integer(2) :: w
real :: x, y
double precision :: d
logical :: flag
character(7) :: s
type(parcel) :: p
i2 = -11; i3 = 500; b = 2 * a; m = 9; w = 77; x = 1.7; y = -0.3; d = 1d0 / 3; flag = .true.; s = ' ba c'
p = parcel(1, 2.0, b); grown = [1]
";
const STATE: &str = "[i1, i2, i3, shared, a, b, m, int(w), transfer([x, y, p%weight], [0]), transfer(d, [0]), \
    merge(1, 0, flag), [(ichar(s(k:k)), k = 1, 7)], p%count, p%values, grown]";

fn expand(pattern: &str, depth: usize, random: &mut Rng) -> String {
    let (mut text, mut rest) = (String::new(), pattern);
    while let Some((before, after)) = rest.split_once('%') {
        (text, rest) = (text + before, &after[1..]);
        let class = GRAMMAR.iter().find(|class| after.starts_with(class.0));
        match class.filter(|_| !rest.starts_with(char::is_alphabetic)) {
            None => text += &format!("%{}", &after[..1]),
            Some(&(_, leaves, others)) => {
                let is_leaf = depth == 0 || others.is_empty() || random.u8(..4) == 0;
                let choice = random.choice(if is_leaf { leaves } else { others }).unwrap();
                let is_statement = after.starts_with('s') && is_leaf;
                text +=
                    &expand(choice, if is_statement { 3 } else { depth.saturating_sub(1) }, random);
            }
        }
    }
    text + rest
}

#[test]
fn random_fortran_programs_compute_what_gfortran_does() {
    let count = std::env::var("QUOD_FORTRAN_PROGRAMS").map_or(12, |count| count.parse().unwrap());
    let scratch = Scratch::with(&[]);
    for seed in 0..count {
        let body = expand(&"%s\n".repeat(6), 2, &mut Rng::with_seed(seed));
        let write = |last: String| {
            std::fs::write(scratch.path("p.f90"), format!("{PRELUDE}{body}{last}\nend program\n"))
                .unwrap()
        };
        write(format!("print '(*(i0, :, \",\"))', {STATE}"));
        let expected = execute(&scratch, "p.f90");
        assert_eq!(expected.status, 0, "seed {seed}: {}", expected.err);
        let expected = expected.out.trim().replace("-2147483648", "-huge(1) - 1");
        write(format!("if (all({STATE} == [{expected}])) error stop"));
        let engine = ["sim", "paths", "bmc"][seed as usize % 3];
        let found =
            scratch.quod(&["check", "p.f90", "--property", "assertions", "--engine", engine]);
        assert!(
            found.status == 1,
            "seed {seed}, {engine}: {}{}\n{}",
            found.out,
            found.err,
            scratch.read("p.f90")
        );
    }
}
