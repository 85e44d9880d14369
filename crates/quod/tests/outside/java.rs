//! Java programs, which need `javac`, and their results against those of `java`.

use crate::common::{Scratch, example};
use fastrand::Rng;

const SEE: &str =
    "static void see(Object value) { System.out.println((\"\" + value).hashCode()); }";

/// Runs the program on the JVM, and has quod prove that each `see` gets the same value.
fn agrees(class: &str, text: &str) {
    let file = format!("{class}.java");
    let run = Scratch::with(&[(&file, text)]).run("java", &["-Dfile.encoding=UTF-8", &file]);
    assert_eq!(run.status, 0, "{}", run.err);
    let (expected, count) = (run.out.trim().replace('\n', ", "), run.out.lines().count());
    let see = format!(
        "static int seen; static int[] expected = {{{expected}}}; static void see(Object value) {{ \
         assert (\"\" + value).hashCode() == expected[seen++] : seen + \": \" + value; assert seen < {count} : \"all agree\"; }}"
    );
    let run = Scratch::with(&[(&file, &text.replace(SEE, &see))]).quod(&[
        "check",
        &file,
        "--property",
        "assertions",
    ]);
    assert!(count > 40 && run.out.ends_with("the assertion fails: all agree\n"), "{run:?}");
}

#[test]
fn the_models_compute_what_the_jdk_does() {
    agrees("Library", include_str!("java/Library.java"));
}

const TYPES: [&str; 7] = ["byte", "short", "char", "int", "long", "float", "double"];

fn place(random: &mut Rng) -> String {
    let of = TYPES[random.usize(..TYPES.len())];
    [
        format!("{of}Local"),
        format!("{of}Static"),
        format!("it.{of}Field"),
        format!("{of}Array[intLocal & 3]"),
    ][random.usize(..4)]
    .clone()
}

fn expression(depth: usize, random: &mut Rng) -> String {
    let literals = [
        "0",
        "1",
        "-1",
        "31",
        "64",
        "200",
        "Integer.MIN_VALUE",
        "Long.MAX_VALUE",
        "-7L",
        "0.5f",
        "-1e30f",
        "3e9",
        "0.1",
        "-0.0",
        "'z'",
    ];
    if depth == 0 {
        return if random.bool() {
            place(random)
        } else {
            literals[random.usize(..literals.len())].into()
        };
    }
    let (left, right, integer) =
        (expression(depth - 1, random), expression(depth - 1, random), TYPES[random.usize(..5)]);
    match random.usize(..8) {
        0..3 => format!("({left} {} {right})", ["+", "-", "*", "/", "%"][random.usize(..5)]),
        3 => format!(
            "(({integer}) {left} {} ({integer}) {right})",
            ["&", "|", "^", "<<", ">>", ">>>"][random.usize(..6)]
        ),
        4 => format!("(({}) - {left})", TYPES[random.usize(..TYPES.len())]),
        5 => format!(
            "({left} {} {right} ? {} : {})",
            ["<", "<=", "==", "!=", ">", ">="][random.usize(..6)],
            place(random),
            place(random)
        ),
        6 => format!("({} {}= {right})", place(random), ["+", "*", "-"][random.usize(..3)]),
        _ => format!("it.mix((long) {left}, {right}, {}++)", place(random)),
    }
}

fn statement(depth: usize, random: &mut Rng) -> String {
    let value = expression(random.usize(1..4), random);
    if depth == 0 {
        return format!("{} += {value};", place(random));
    }
    let (one, other) = (statement(depth - 1, random), statement(depth - 1, random));
    match random.usize(..6) {
        0 => format!("if ({value} > 0) {{ {one} }} else {{ {other} }}"),
        1 => format!(
            "for (int turn{depth} = 0; turn{depth} < 3; turn{depth}++) {{ {one} if ({value} == 1) break; {other} }}"
        ),
        2 => format!(
            "switch ((int) {value} % 4) {{ case -1: case 0: {one} case {}: {other} break; default: intLocal++; }}",
            [1, 900][random.usize(..2)]
        ),
        3 => format!(
            "try {{ {one} intArray[(int) {value} % 5]--; }} catch (RuntimeException thrown{depth}) {{ longLocal--; }} finally {{ {other} }}"
        ),
        _ => format!("{one} {other}"),
    }
}

#[test]
fn random_sequential_programs_compute_what_the_jvm_does() {
    let count: u64 = std::env::var("QUOD_FUZZ_SYSTEMS").map_or(150, |count| count.parse().unwrap());
    let each = |pattern: &str| TYPES.map(|of| pattern.replace('@', of)).concat();
    let mut text =
        format!("public class Random {{ {SEE}\n{}\n", each("static @ @Static; @ @Field = 3;"));
    text += "long mix(long left, double right, double more) { return left * 31 + (long) right ^ (int) more; }\n";
    for seed in 0..count {
        let body = statement(3, &mut Rng::with_seed(seed));
        text += &format!(
            "static void test{seed}() {{ Random it = new Random(); {}{}\ntry {{ {body} }} catch (ArithmeticException thrown) {{ intLocal = 99; }}\nsee(\"\"{}); }}\n",
            each("@ @Local = 5; @[] @Array = {1, 2, 100, 0};"),
            each("@Static = 7;"),
            each(
                " + bits(@Local) + bits(@Static) + bits(it.@Field) + bits(@Array[1]) + bits(@Array[0])"
            )
        );
    }
    text += "static long bits(long value) { return value; } static long bits(double value) { return Double.doubleToLongBits(value); }\n";
    let calls: String = (0..count).map(|seed| format!("test{seed}();")).collect();
    agrees(
        "Random",
        &format!("{text}public static void main(String[] arguments) {{ {calls} }} }}"),
    );
}

fn verdicts(scratch: &Scratch, file: &str) -> String {
    let run = scratch.quod(&["check", file, "--timeout", "100"]);
    let verdicts = run
        .out
        .lines()
        .filter(|line| !line.starts_with(' '))
        .map(|line| line.split(' ').nth(1).unwrap());
    verdicts.collect::<Vec<_>>().join(" ") + &run.err
}

/// The verdicts are for `assertions`, `deadlock-free` and `no-data-race`.
#[test]
fn threads_are_checked_under_every_schedule() {
    let cases = [
        ("both(() -> n++); assert n == 2;", "violated holds violated"),
        ("both(() -> v++); assert v == 2;", "violated holds holds"),
        ("both(() -> { synchronized (A.class) { n++; } }); assert n == 2;", "holds holds holds"),
        (
            "go(() -> { synchronized (o) { n = 1; } n = 2; }); synchronized (o) { assert n != 1; }",
            "violated holds violated",
        ),
        (
            "Thread t = go(() -> go(() -> n = 1)); t.join(); assert n == 0;",
            "violated holds violated",
        ),
        (
            "Semaphore s = new Semaphore(0); go(() -> { v = 1; s.release(); }); assert v == 0 || s.tryAcquire();",
            "violated holds holds",
        ),
        (
            "int[] a = new int[2]; Thread t = go(() -> a[0]++); a[1]++; t.join(); assert a[0] == a[1];",
            "holds holds holds",
        ),
        (
            "go(() -> { n = 1; v = 1; }); while (v == 0) Thread.yield(); assert n == 1;",
            "holds holds holds",
        ),
        (
            "go(() -> { synchronized (o) { o.notify(); } }); synchronized (o) { o.wait(); }",
            "holds violated holds",
        ),
        (
            "go(() -> { synchronized (o) { o.notify(); } }); synchronized (o) { o.wait(5); }",
            "holds holds holds",
        ),
        (
            "Thread t = go(() -> { try { synchronized (o) { o.wait(); } } catch (InterruptedException e) { n = 1; } }); t.interrupt(); t.join(); assert n == 1;",
            "holds holds holds",
        ),
        (
            "Lock l = new ReentrantLock(); go(() -> { l.lock(); l.unlock(); }); assert l.tryLock();",
            "violated violated holds",
        ),
        (
            "Thread t = new Thread(() -> new Semaphore(0).acquireUninterruptibly()); t.setDaemon(true); t.start();",
            "holds holds holds",
        ),
        (
            "List<Integer> l = new ArrayList<>(); both(() -> l.add(1)); assert l.size() == 2;",
            "violated holds violated",
        ),
        (
            "Map<Integer, Integer> m = new ConcurrentHashMap<>(); both(() -> m.merge(1, 1, Integer::sum)); assert m.get(1) == 2;",
            "holds holds holds",
        ),
        (
            "BlockingQueue<int[]> q = new ArrayBlockingQueue<>(1); go(() -> { for (;;) q.put(new int[] {4}); }); for (;;) assert q.take()[0] == 4;",
            "holds holds holds",
        ),
        (
            "CyclicBarrier b = new CyclicBarrier(2, () -> n++); both(() -> { b.await(); assert n == 1; });",
            "holds holds holds",
        ),
        (
            "ReadWriteLock l = new ReentrantReadWriteLock(); both(() -> { l.readLock().lock(); n++; l.readLock().unlock(); });",
            "holds holds violated",
        ),
        (
            "ExecutorService e = Executors.newFixedThreadPool(2); for (int i = 0; i < 3; i++) e.execute(() -> v++);",
            "holds violated holds",
        ),
        (
            "class Leak { int x; Leak() { go(() -> { assert x == 1; }); x = 1; } } new Leak();",
            "violated holds violated",
        ),
        (
            "for (int i = 0; i < 60; i++) go(() -> { v = 1; w = 1; }); go(() -> { assert v <= w; }); System.exit(n = 1 / w);",
            "violated",
        ),
        ("n = (int) System.nanoTime();", "unknown unknown unknown"),
    ];
    let frame = "import java.util.*; import java.util.concurrent.*; import java.util.concurrent.locks.*;
        class A { static int n; static volatile int v, w; static final Object o = new Object(); interface Job { void run() throws Exception; }
        static Thread go(Job job) { Thread t = new Thread(() -> { try { job.run(); } catch (Exception e) { throw new Error(e); } }); t.start(); return t; }
        static void both(Job job) throws Exception { Thread t = go(job); job.run(); t.join(); } }\n";
    let class = |(number, (body, _)): (usize, &(&str, &str))| {
        format!(
            "class Case{number} extends A {{ public static void main(String[] arguments) throws Exception {{ {body} }} }}\n"
        )
    };
    let scratch = Scratch::with(&[(
        "All.java",
        &(frame.to_owned() + &cases.iter().enumerate().map(class).collect::<String>()),
    )]);
    assert_eq!(scratch.run("javac", &["All.java"]).err, "");
    for (number, (body, expected)) in cases.into_iter().enumerate() {
        let file = format!("Case{number}.class");
        match expected {
            "violated" => {
                assert_eq!(scratch.quod(&["check", &file, "--property", "assertions"]).status, 1)
            }
            _ => assert_eq!(verdicts(&scratch, &file), expected, "{body}"),
        }
    }
}

#[test]
fn a_deadlock_is_told_and_its_witness_replayed() {
    let (scratch, file) = (Scratch::with(&[]), example("java/Transfer.java"));
    let run = scratch.quod(&["check", &file, "--property", "deadlock-free", "--witness", "w.json"]);
    assert!(
        run.out.contains(
            "line 11  synchronized (to) {    main waits to lock current, which standing order holds"
        ),
        "{run:?}"
    );
    assert_eq!(scratch.quod(&["validate", &file, "w.json"]).status, 0);
    assert_eq!(scratch.run("javac", &["-d", ".", &file]).status, 0);
    assert_eq!(
        scratch
            .run(
                "jar",
                &["cfe", "bank.jar", "Transfer", "Transfer.class", "Transfer$Account.class"]
            )
            .status,
        0
    );
    assert_eq!(verdicts(&scratch, "bank.jar"), "holds violated holds");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let scratch = Scratch::with(&[
        ("A.java", "\u{feff}class A {\r\n  int x = \"é\";\r\n}"),
        ("B.java", "class B {}"),
        ("C.class", "text"),
        ("D.jar", "text"),
        (
            "E.java",
            "class E { public static void main(String[] a) {\n new java.io.File(\"x\"); } }",
        ),
    ]);
    for (file, cause) in [
        ("A.java", "A.java:2: error"),
        ("B.java", "main"),
        ("C.class", "class file"),
        ("D.jar", "archive"),
    ] {
        let run = scratch.quod(&["check", file]);
        assert!(run.status == 2 && run.err.contains(cause), "{run:?}");
    }
    assert!(
        scratch
            .quod(&["check", "E.java"])
            .out
            .contains("no model of `new File`, which is used at line 2")
    );
}

#[test]
fn a_file_as_people_save_it_has_the_same_results() {
    crate::common::variants::check("java/Transfer.java", None, "// ?", 4);
}
