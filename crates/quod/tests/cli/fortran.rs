//! Fortran programs.

use crate::common::{Scratch, example};
use serde_json::Value;

fn results(scratch: &Scratch, arguments: &[&str]) -> Vec<Value> {
    let run = scratch.quod(&[&["check", "--json", "--timeout", "120"], arguments].concat());
    assert_eq!(run.err, "");
    serde_json::from_str::<Value>(&run.out).unwrap()["results"].as_array().unwrap().clone()
}

/// The result for a main program whose last statements are `body`.
fn result(body: &str, arguments: &[&str]) -> Value {
    let scratch = Scratch::with(&[("p.f90", &format!("{body}\nend\n"))]);
    results(&scratch, &[&["p.f90"], arguments].concat()).remove(0)
}

fn refusal(name: &str, text: &str) -> String {
    let run = Scratch::with(&[(name, text)]).quod(&["check", name]);
    assert_eq!(run.status, 2, "{}", run.out);
    run.err
}

#[test]
fn every_engine_runs_the_language_as_gfortran_does() {
    for (name, text) in [
        ("p.f90", include_str!("../fortran/modern.f90")),
        ("p.f", include_str!("../fortran/legacy.f")),
    ] {
        let last = text.lines().position(|line| line.contains("'the end'")).unwrap() + 1;
        for engine in ["sim", "paths", "bmc"] {
            let only: &[&str] = if engine == "sim" { &["--property", "assertions"] } else { &[] };
            let found = results(
                &Scratch::with(&[(name, text)]),
                &[&[name, "--engine", engine], only].concat(),
            );
            assert_eq!(found[0]["line"], last, "{name} {engine} {found:?}");
            assert!(
                found[1..].iter().all(|own| own["verdict"] == "holds"),
                "{name} {engine} {found:?}"
            );
        }
    }
}

#[test]
fn clocks_never_go_back_and_constants_of_the_surroundings_stay() {
    let start =
        "call system_clock(i, m); call cpu_time(s); call system_clock(j, n); call cpu_time(t)";
    for (claim, verdict) in [
        ("i <= j .and. m == n .and. s <= t .and. iargc() == command_argument_count()", "holds"),
        ("i == j", "violated"),
        ("iargc() /= 3", "violated"),
    ] {
        let found =
            result(&format!("{start}\ncall assert({claim})"), &["--property", "assertions"]);
        assert_eq!(found["verdict"], verdict, "{claim}");
    }
}

#[test]
fn each_fault_is_named_at_its_line() {
    let list = "integer, allocatable :: a(:); integer, pointer :: p, q";
    for (property, body) in [
        ("assertions", "read *, i\nif (i > 0 .and. i < 99 .and. mod(i, 37) == 36) stop 3"),
        ("assertions", "call random_number(x)\ncall assert(x < 0.999)"),
        ("no-overflow", "read *, i\nprint *, abs(i)"),
        ("no-overflow", "integer(1) :: i\ndo i = 120, 127; end do"),
        ("no-overflow", "read *, i; call assume(i > 0 .and. i < 21)\nj = 3**i"),
        ("no-division-by-zero", "read *, i\nj = modulo(5, ieor(i, 70001))"),
        ("valid-deref", "real :: m(3, 3); i = 4\nm(i, 1) = 0"),
        ("valid-deref", "real :: a(3) = 0; i = 4\nif (i <= 3 .and. a(i) > 0) stop"),
        ("valid-deref", "real :: a(5), b(5); n = 4\na(:n) = b"),
        ("valid-deref", "real :: a(5); n = 7\nprint *, a(1:n:3)"),
        ("valid-deref", "real :: a(5)\na([1, 6]) = 0"),
        ("valid-deref", "character(4) :: s; n = 5\ns(2:n) = ''"),
        ("valid-deref", "real :: a(2); call f(a); end; subroutine f(a); real a(3)\na(3) = 0"),
        ("valid-deref", "call f(1); end; subroutine f(i)\ni = 2"),
        ("valid-deref", "call f(); contains; subroutine f(i); optional i\nj = i; end subroutine"),
        ("valid-deref", &format!("{list}\na(1) = 0")),
        ("valid-deref", &format!("{list}; a = [1]\nallocate (a(2))")),
        ("valid-deref", &format!("{list}; allocate (p); q => p; deallocate (p)\nq = 1")),
        ("valid-free", &format!("{list}\ndeallocate (a)")),
        ("valid-memtrack", &format!("{list}\nallocate (p)\nnullify (p)")),
        ("termination", "read *, i\n10 if (i == 77) go to 10"),
    ] {
        let found = result(body, &["--property", property]);
        assert!(found["verdict"] == "violated" && found["line"] == 2, "{body}: {found}");
    }
}

#[test]
fn loops_and_recursion_are_proved_for_all_inputs() {
    for body in [
        "read *, n; if (n < 0 .or. n > 1000000) stop; k = 0
         do i = 1, n; k = k + 2; end do; if (k /= 2 * n) error stop",
        "real, allocatable :: a(:); read *, n; if (n > 1000000) stop
         allocate (a(n)); do i = 2, n; a(i) = a(i - 1); end do",
        "read *, n; if (n >= 0 .and. n < 1000000) call assert(size_of(n) == n); contains
         recursive integer function size_of(n) result(m); m = 0; if (n > 0) m = size_of(n - 1) + 1; end function",
    ] {
        let scratch = Scratch::with(&[("p.f90", &format!("{body}\nend\n"))]);
        let found = results(&scratch, &["p.f90"]);
        assert!(found.iter().all(|own| own["verdict"] == "holds"), "{body}: {found:?}");
    }
}

#[test]
fn what_has_no_model_is_named_only_if_it_matters() {
    for (body, named) in [
        ("read *, i\nif (i == 9) call elsewhere(i)", "`elsewhere`"),
        ("use netcdf\ni = nf90_close(1)", "`netcdf`"),
        ("read *, x\nif (sin(x) > 2) error stop", "`SIN`"),
        (
            "call srand(1); x = rand()\ncall srand(1); if (x /= rand()) error stop",
            "a second use of the seed",
        ),
        ("character(4) :: s\nwrite (s, '(i4)') 12; if (s /= '  12') error stop", "WRITE"),
        ("write (9, *) 1; rewind 9\nread (9, *) i; if (i /= 1) error stop", "may have written"),
        (
            "if (f() /= '1') stop 1; contains; character function f()\nwrite (f, '(i1)') 1; end function",
            "WRITE",
        ),
        ("x = 1\ncall f(x); end; subroutine f(i); print *, i", "another type"),
        ("read *, x\ni = x; if (i == 1) stop", "integer"),
    ] {
        let found = result(body, &["--property", "assertions"]);
        let reason = found["reason"].as_str().unwrap_or_default();
        assert!(reason.starts_with("p.f90:2: ") && reason.contains(named), "{body}: {found}");
    }
    let harmless = "character(9) :: name; read *, x; y = sin(x); print *, y; i = 0
        write (name, '(i4)') i; open (1, file=trim(name) // '.txt'); if (i > 0) call elsewhere";
    assert_eq!(result(harmless, &["--property", "assertions"])["verdict"], "holds");
    let data = "real :: a(9); read *, x; a = exp(x * [(i, i = 1, 9)]); print *, a";
    assert_eq!(result(data, &["--property", "valid-memsafety"])["verdict"], "holds");
    let shared = format!(
        "use mpi; {data}; call MPI_Init(i); call MPI_Bcast(a, 9, MPI_REAL, 0, MPI_COMM_WORLD, i)"
    );
    assert_eq!(result(&format!("{shared}; call MPI_Finalize(i)"), &[])["verdict"], "holds");
    assert_eq!(
        result(&format!("{shared}; if (a(1) /= 0) call MPI_Finalize(i)"), &[])["verdict"],
        "unknown"
    );
}

#[test]
fn files_are_linked_included_and_preprocessed() {
    let scratch = Scratch::with(&[
        (
            "main.F90",
            "use sizes\n#if WIDE\ncall fill(limit + 1)\n#else\ncall fill(limit)\n#endif\nend",
        ),
        ("sizes.f90", "module sizes\ninteger, parameter :: limit = 3\nend"),
        (
            "fill.f",
            "      SUBROUTINE FILL(N)\r\n      INCLUDE 'store.inc'\r\n      A(N) = 0\r\n      END\r\n",
        ),
        ("store.inc", "C     Stra\u{df}e\n      COMMON /STORE/ A(3)\n"),
    ]);
    let all = ["main.F90", "sizes.f90", "fill.f", "--property", "valid-deref"];
    assert_eq!(results(&scratch, &all)[0]["verdict"], "holds");
    assert_eq!(results(&scratch, &[&all[..], &["-DWIDE"]].concat())[0]["line"], 3);
    assert_eq!(
        results(&scratch, &["fill.f", "--entry", "FILL", "--property", "valid-deref"])[0]["line"],
        3
    );
}

#[test]
fn an_array_in_a_constructor_is_evaluated_once() {
    let nested = format!("{}f(){}", "[".repeat(200), "]".repeat(200));
    let body = format!(
        "n = 0; if (sum({nested}) /= 2) stop 1; contains
        function f(); integer :: f(2); n = n + 1; f = n; end function"
    );
    assert_eq!(result(&body, &["--property", "assertions"])["verdict"], "holds");
}

#[test]
fn bad_programs_are_refused_with_their_place() {
    let deep = format!("i = {}1{}\nend", "(".repeat(100_000), ")".repeat(100_000));
    for (name, text, expected) in [
        ("p.f90", "implicit none\ni = 1\nend", "p.f90:2:1: error: `i` has no type"),
        ("p.f90", "i = 1 2\nend", "p.f90:1:7: error: expected the end"),
        ("p.f90", "data i /[1, 2]/\nend", "has 1 dimensions, not 0"),
        (
            "p.f90",
            "type t; integer :: i = [1, 2]; end type; type(t) x; x%i = 1\nend",
            "has 1 dimensions, not 0",
        ),
        (
            "p.f90",
            "type t; integer i; end type; print *, t([1, 2])\nend",
            "has 1 dimensions, not 0",
        ),
        ("p.f90", "go to 5\nend", "there is no label 5"),
        ("p.f90", "real a(2)\na(1, 1) = 0\nend", "p.f90:2:1: error: this array has 1 dimensions"),
        ("p.f90", "if (.true.) then\nend", "expected `END IF`"),
        ("p.f90", "include 'p.f90'", "nest more than 50 deep"),
        ("p.f90", "", "there is no main program"),
        ("p.f", "program p\nend", "a file in free form ends in .f90"),
        ("p.f90", &deep, "nests more than 10000 levels"),
    ] {
        let complaint = refusal(name, text);
        assert!(complaint.contains(expected), "{complaint}");
    }
}

#[test]
fn the_example_is_told_in_its_source() {
    let run = Scratch::with(&[]).quod(&["check", &example("fortran/histogram.f90")]);
    assert_eq!(run.status, 1);
    assert!(
        run.out.contains("sector = 24")
            && run.out.contains("`bins(sector)` is above the upper bound"),
        "{}",
        run.out
    );
}

#[test]
fn each_binding_of_mpi_finds_the_deadlock_and_proves_its_repair() {
    let exchange = |first: &str, second: &str| {
        format!(
            "call MPI_Init(e); call MPI_Comm_rank(MPI_COMM_WORLD, me, e); out = me + 7
            call {first}; call {second}\nif (in /= 8 - me) error stop\ncall MPI_Finalize(e)"
        )
    };
    let (send, receive) = (
        "send(out, 1, MPI_INTEGER, 1 - me, 0, MPI_COMM_WORLD, ",
        "MPI_Recv(in, 1, MPI_INTEGER, 1 - me, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)",
    );
    for (head, request) in [
        ("include 'mpif.h'", "integer"),
        ("use mpi", "integer"),
        ("use mpi_f08", "type(MPI_Request)"),
    ] {
        let wait = format!("{receive}; call MPI_Wait(r, MPI_STATUS_IGNORE, e)");
        for (body, verdict) in [
            (exchange(&format!("MPI_{send}e)"), receive), "violated"),
            (exchange(&format!("MPI_I{send}r, e)"), &wait), "holds"),
        ] {
            let text = format!("{head}\ninteger :: e, me, out, in; {request} :: r\n{body}\nend");
            let found = results(&Scratch::with(&[("p.f90", &text)]), &["p.f90"]);
            assert!(
                found[0]["verdict"] == verdict && found[1]["verdict"] == "holds",
                "{text}: {found:?}"
            );
        }
    }
}

#[test]
fn mpi_has_what_only_fortran_has() {
    let text = "use mpi_f08; implicit none
        type(MPI_Status) :: status; type(MPI_Request) :: requests(2)
        integer :: me, m(2, 3), which, length; character(MPI_MAX_PROCESSOR_NAME) :: name
        call MPI_Init(); call MPI_Comm_rank(rank=me, comm=MPI_COMM_WORLD); m = me + 1
        call MPI_Sendrecv_replace(m(2, :), 3, MPI_INTEGER, 1 - me, 5, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, status)
        if (status%MPI_SOURCE /= 1 - me .or. status%MPI_TAG /= 5 .or. any(sum(m, 1) /= 3)) stop 1
        call MPI_Allreduce(MPI_IN_PLACE, m, 6, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
        requests = MPI_REQUEST_NULL; call MPI_Ibarrier(MPI_COMM_WORLD, requests(2))
        if (any(m /= 3) .or. requests(2) == MPI_REQUEST_NULL) stop 2
        call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE); call MPI_Get_processor_name(name, length)
        if (which /= 2 .or. any(requests /= MPI_REQUEST_NULL) .or. len_trim(name) /= length) stop 3
        print *, MPI_Wtime(); call MPI_Finalize()\nend";
    let found = results(&Scratch::with(&[("p.f90", text)]), &["p.f90"]);
    assert!(found.iter().all(|own| own["verdict"] == "holds"), "{found:?}");
    let unknown = result("use mpi\ncall MPI_Init(mpi_err); call MPI_Win_fence(0, 0, mpi_err)", &[]);
    assert!(unknown["reason"].as_str().unwrap().contains("mpi_win_fence"), "{unknown}");
}
