//! C programs with threads.

use crate::common::{Scratch, example};

const PRELUDE: &str = "#include <assert.h>\n#include <pthread.h>\n#include <semaphore.h>\n#include <stdatomic.h>\n#include <stdlib.h>\n#include <threads.h>
#define THREAD(name) void *name(void *argument)
#define BOTH(one, other) pthread_t a, b; pthread_create(&a, 0, one, 0); pthread_create(&b, 0, other, 0); pthread_join(a, 0); pthread_join(b, 0);
pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER; pthread_cond_t c = PTHREAD_COND_INITIALIZER; int x, y;\n";

/// The first letter of the verdict for assertions, memory safety, races and deadlock.
fn letters(program: &str) -> String {
    let scratch = Scratch::with(&[("p.c", &format!("{PRELUDE}{program}"))]);
    let names = ["assertions", "valid-memsafety", "no-data-race", "deadlock-free"]
        .map(|name| ["--property", name]);
    let run = scratch
        .quod(&[&["check", "p.c", "--json", "--timeout", "120"], names.as_flattened()].concat());
    assert_eq!(run.err, "");
    let json: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    json["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| &own["verdict"].as_str().unwrap()[..1])
        .collect()
}

#[test]
fn the_library_of_threads_means_what_posix_says() {
    let signal = "THREAD(s) { pthread_mutex_lock(&m); x = 1; pthread_cond_signal(&c); pthread_mutex_unlock(&m); return 0; }";
    let waiter = |test: &str| {
        format!(
            "{signal} THREAD(w) {{ pthread_mutex_lock(&m); {test} pthread_cond_wait(&c, &m); assert(x); pthread_mutex_unlock(&m); return 0; }}"
        )
    };
    let twice = |before: &str, body: &str, after: &str| {
        format!("{before} THREAD(t) {{ {body} return 0; }} int main(void) {{ BOTH(t, t) {after} }}")
    };
    for (expected, program) in [
        ("vhvh", twice("", "x++;", "assert(x == 2);")),
        ("hhhh", twice("", "pthread_mutex_lock(&m); x++; pthread_mutex_unlock(&m);", "assert(x == 2);")),
        ("hhhv", twice("", "pthread_mutex_lock(&m);", "")),
        ("hhvh", twice("", "int busy = pthread_mutex_trylock(&m); x = 1; if (!busy) pthread_mutex_unlock(&m);", "")),
        ("hhhh", twice("atomic_int n; int *_Atomic p;", "n++; atomic_fetch_add(&n, 2); p = &x;", "assert(n == 6 && p == &x);")),
        ("vhhh", twice("atomic_int n;", "n = n + 1;", "assert(atomic_load(&n) == 2);")),
        ("hhhh", twice("atomic_int n;", "int old = n; while (!atomic_compare_exchange_weak(&n, &old, old + 1));", "assert(n == 2);")),
        ("vhhh", twice("atomic_int n;", "int old = 0; atomic_compare_exchange_weak(&n, &old, 1);", "assert(n == 1);")),
        ("hhhh", twice("atomic_flag f = ATOMIC_FLAG_INIT;", "while (atomic_flag_test_and_set(&f)); x++; atomic_flag_clear(&f);", "assert(x == 2);")),
        ("hhhh", twice("", "__sync_fetch_and_or(&x, 6); __sync_add_and_fetch(&y, 1);", "assert(__sync_and_and_fetch(&x, 3) == 2 && __sync_fetch_and_sub(&y, 1) == 2 && y == 1);")),
        ("hhhh", twice("_Thread_local int own = 3, row[2];", "own++; row[1]++; assert(own == 4 && row[1] == 1);", "assert(own == 3);")),
        ("hhhh", twice("pthread_rwlock_t l = PTHREAD_RWLOCK_INITIALIZER;", "pthread_rwlock_wrlock(&l); x++; pthread_rwlock_unlock(&l);", "")),
        ("hhvh", twice("pthread_rwlock_t l = PTHREAD_RWLOCK_INITIALIZER;", "pthread_rwlock_rdlock(&l); x++; pthread_rwlock_unlock(&l);", "")),
        ("hhhh", twice("pthread_once_t o = PTHREAD_ONCE_INIT; void f(void) { x++; }", "pthread_once(&o, f); assert(x == 1);", "")),
        ("hhhh", waiter("while (!x)") + "int main(void) { BOTH(s, w) }"),
        ("vhhh", waiter("if (!x)") + "int main(void) { BOTH(s, w) }"),
        ("vhhv", waiter("") + "int main(void) { BOTH(s, w) }"),
        ("hhhv", waiter("while (!x)") + "int main(void) { pthread_t t; pthread_create(&t, 0, w, 0); BOTH(s, w) pthread_join(t, 0); }"),
        ("hhhh", "sem_t s; THREAD(p) { x = 1; sem_post(&s); return 0; } THREAD(q) { sem_wait(&s); assert(x); return 0; } int main(void) { sem_init(&s, 0, 0); BOTH(p, q) }".into()),
        ("hhhh", "pthread_barrier_t g; THREAD(p) { x = 1; pthread_barrier_wait(&g); assert(y); pthread_barrier_wait(&g); return 0; } THREAD(q) { y = 1; pthread_barrier_wait(&g); pthread_barrier_wait(&g); y = 0; return 0; } int main(void) { pthread_barrier_init(&g, 0, 2); BOTH(p, q) }".into()),
        ("hhhh", "pthread_key_t k; THREAD(t) { pthread_setspecific(k, malloc(1)); pthread_exit(&x); } int main(void) { pthread_key_create(&k, free); pthread_t a; void *r; pthread_create(&a, 0, t, 0); pthread_join(a, &r); assert(r == &x); }".into()),
        ("hhhh", "mtx_t l; int t(void *a) { mtx_lock(&l); mtx_lock(&l); x++; mtx_unlock(&l); mtx_unlock(&l); return 7; } int main(void) { mtx_init(&l, mtx_recursive); thrd_t a; int r; thrd_create(&a, t, 0); t(0); thrd_join(a, &r); assert(x == 2 && r == 7); }".into()),
        ("hvvh", "THREAD(t) { *(int *)argument = 1; return 0; } int main(void) { int *p = malloc(4); pthread_t a; pthread_create(&a, 0, t, p); free(p); pthread_join(a, 0); }".into()),
        ("hhhv", "int main(void) { pthread_mutex_lock(&m); pthread_mutex_lock(&m); }".into()),
    ] {
        assert_eq!(letters(&program), expected, "{program}");
    }
}

#[test]
fn a_deadlock_says_who_waits_and_its_witness_replays() {
    let (scratch, file) = (Scratch::with(&[]), example("threads/transfer.c"));
    let run = scratch.quod(&["check", &file, "--witness", "w.json"]);
    assert_eq!(run.status, 1, "{}", run.err);
    for part in [
        "no-data-race: holds",
        "sequential consistency is assumed",
        "transfer.c:9:",
        "main waits in pthread_mutex_lock for &(bob), which thread 1 has locked",
    ] {
        assert!(run.out.contains(part), "{}", run.out);
    }
    assert_eq!(scratch.quod(&["validate", &file, "w.json"]).status, 0);
    let other = std::fs::read_to_string(&file)
        .unwrap()
        .replace("transfer(&bob, &alice)", "transfer(&alice, &bob)");
    std::fs::write(scratch.path("other.c"), other).unwrap();
    assert_eq!(scratch.quod(&["validate", "other.c", "w.json"]).status, 1);
}

#[test]
fn crowds_prove_a_program_with_any_number_of_threads() {
    let text = std::fs::read_to_string(example("threads/server.c")).unwrap();
    let counted = text.replace(
        "for (;;) {\n    pthread_t thread;",
        "pthread_t all[5000];\nfor (int i = 0; i < 5000; i++) {\n#define thread all[i]",
    );
    let faulty = text.replace("served++;", "assert(++served < 40);");
    let scratch =
        Scratch::with(&[("endless.c", &text), ("counted.c", &counted), ("faulty.c", &faulty)]);
    for (file, status) in [("endless.c", 0), ("counted.c", 0), ("faulty.c", 3)] {
        let run = scratch.quod(&[
            "check",
            file,
            "--property",
            "assertions",
            "--property",
            "no-data-race",
            "--engine",
            "paths",
            "--transform",
            "crowds",
        ]);
        assert_eq!(run.status, status, "{file}: {}", run.out);
    }
}
