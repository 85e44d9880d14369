//! MPI programs in C.

use crate::common::{Scratch, example};
use crate::mpi_programs::{CORRECT, NEED_BUFFERS, program};

/// What quod prints for three ranks.
fn check(text: &str, properties: &[&str]) -> String {
    let scratch = Scratch::with(&[("p.c", text)]);
    let run =
        scratch.quod(&[&["check", "p.c", "--ranks", "3", "--timeout", "120"], properties].concat());
    assert_eq!(run.err, "", "{text}");
    run.out
}

#[test]
fn correct_programs_hold_and_compute_what_they_assert() {
    let bulk = [
        "static double big[10000000]; for (long i = 0; i < 2000000000; i++) big[i % 10000000] = i; MPI_Bcast(big, 10000000, MPI_DOUBLE, 0, W);",
        "static int big[50000]; for (int i = 0; i < 50000; i++) big[i] = i % 3; MPI_Bcast(&x, 1, MPI_INT, big[40001], W); assert(x == 2);",
        "double sin(double), wave = sin(rank); MPI_Allreduce(MPI_IN_PLACE, &wave, 1, MPI_DOUBLE, MPI_SUM, W);",
        "if (MPI_Wtime() > 5) x = 1; if (rand() % 2) MPI_Barrier(W); else MPI_Barrier(W);",
        "if (!rank) MPI_Irecv(&y, 1, MPI_INT, 1, 0, W, r); MPI_Barrier(W); if (rank == 1) MPI_Rsend(&x, 1, MPI_INT, 0, 0, W); if (!rank) MPI_Wait(r, IGNORE);",
    ];
    for body in CORRECT.into_iter().chain(bulk) {
        let out = check(&program(body), &[]);
        assert!(
            out.starts_with("mpi: holds") && out.contains("assertions: holds"),
            "{body}\n{out}"
        );
    }
}

#[test]
fn each_deadlock_and_misuse_is_named() {
    let faults = [
        ("if (!rank) RECV(1)", "rank 0 waits in MPI_Recv for a message from rank 1 with tag 0"),
        ("if (!rank) { RECV(ANY) RECV(2) } else SEND(0)", "rank 0 gets 1 MPI_INT from rank 2"),
        (
            "if (rank == 1) { SEND(0) SEND(2) } if (rank == 2) { RECV(1) SEND(0) } if (!rank) { RECV(ANY) RECV(2) }",
            "MPI_Send returns without waiting",
        ),
        (
            "if (rank == 1) SEND(0) if (!rank) RECV(ANY) MPI_Bcast(row, 1, MPI_INT, 2, W); if (rank == 2) SEND(0) if (!rank) RECV(2)",
            "MPI_Bcast returns without waiting",
        ),
        (
            "if (!rank) while (!flag) { MPI_Status own; MPI_Iprobe(1, 0, W, &flag, &own); }",
            "rank 0 polls in MPI_Iprobe",
        ),
        (
            "if (rank == 1) SEND(0) if (!rank) { MPI_Iprobe(1, 0, W, &flag, IGNORE); if (flag) RECV(1) }",
            "MPI_Iprobe finds nothing yet",
        ),
        (
            "if (rank) MPI_Barrier(W); else MPI_Bcast(&x, 1, MPI_INT, 0, W);",
            "rank 0 calls MPI_Bcast at line 12 instead",
        ),
        ("MPI_Bcast(&x, 1, MPI_INT, rank / 2, W);", "with root 0, not 1"),
        (
            "MPI_Allreduce(&x, &y, 1, MPI_INT, rank ? MPI_MAX : MPI_MIN, W);",
            "with another operation",
        ),
        ("MPI_Allreduce(row, all, 1, MPI_FLOAT, MPI_BXOR, W);", "MPI_BXOR does not apply"),
        ("MPI_Allreduce(row, row, 1, MPI_INT, MPI_SUM, W);", "`recvbuf` overlaps"),
        (
            "MPI_Gather(row, 1 + rank / 2, MPI_INT, all, 1, MPI_INT, 0, W);",
            "rank 2 sends 2 MPI_INT where rank 0 receives 1 MPI_INT",
        ),
        (
            "if (rank == 1) MPI_Send(row, 1, MPI_FLOAT, 0, 0, W); if (!rank) RECV(1)",
            "sends 1 MPI_FLOAT at line 12, but this receives 1 MPI_INT",
        ),
        (
            "if (rank == 1) MPI_Send(row, 2, MPI_INT, 0, 0, W); if (!rank) RECV(1)",
            "sends 2 MPI_INT",
        ),
        ("MPI_Bcast(row, 13, MPI_INT, 0, W);", "52 bytes are used where it has 48"),
        ("SEND(3)", "`dest` is 3"),
        (
            "MPI_Isend(&x, 1, MPI_INT, rank, 0, W, r); x++; RECV(rank) MPI_Wait(r, IGNORE);",
            "writes the buffer of the MPI_Isend",
        ),
        (
            "MPI_Irecv(&y, 1, MPI_INT, rank, 0, W, r); SEND(rank) row[0] = y; MPI_Wait(r, IGNORE);",
            "reads the buffer of the MPI_Irecv",
        ),
        ("{ int own; MPI_Irecv(&own, 1, MPI_INT, rank, 0, W, r); }", "ends the life of the buffer"),
        (
            "MPI_Isend(&x, 1, MPI_INT, rank, 0, W, r); RECV(rank)",
            "nothing has waited for the MPI_Isend",
        ),
        (
            "MPI_Isend(&x, 1, MPI_INT, rank, 0, W, r); MPI_Request_free(r);",
            "never receives this message",
        ),
        ("MPI_Wait(r, IGNORE);", "`request` has not been given a value"),
        (
            "MPI_Type_contiguous(2, MPI_INT, &type); MPI_Bcast(row, 1, type, 0, W);",
            "has not been committed",
        ),
        (
            "MPI_Comm_dup(W, &comm); MPI_Comm copy = comm; MPI_Comm_free(&comm); MPI_Barrier(copy);",
            "`comm` has been freed",
        ),
        (
            "if (rank == 1) MPI_Rsend(&x, 1, MPI_INT, 0, 0, W); if (!rank) RECV(1)",
            "has not yet posted the receive",
        ),
        (
            "MPI_Buffer_attach(row, 4); if (rank == 1) for (int i = 0; i < 2; i++) MPI_Bsend(&x, 1, MPI_INT, 0, 0, W); if (!rank) { RECV(1) RECV(1) }",
            "need 8 bytes",
        ),
        ("if (rank) return 0;", "ends without MPI_Finalize"),
        ("MPI_Finalize();", "MPI_Finalize has been called"),
        ("if (rand() == 3 && rank) MPI_Barrier(W);", "every input is 3"),
    ];
    for (body, words) in
        faults.into_iter().chain(NEED_BUFFERS.map(|body| (body, "need not be buffered")))
    {
        let out = check(&program(body), &["--property", "mpi"]);
        assert!(out.starts_with("mpi: violated (checked") && out.contains(words), "{body}\n{out}");
    }
}

#[test]
fn what_has_no_model_is_unknown_and_a_race_of_wildcards_can_fail_an_assertion() {
    let out = check(&program("MPI_Win window; MPI_Win_fence(0, window);"), &["--property", "mpi"]);
    assert!(
        out.starts_with("mpi: unknown (p.c:12: a run reaches the function `MPI_Win_fence`"),
        "{out}"
    );
    let out = check(
        &program("double sin(double); if (sin(rank) > 2) MPI_Barrier(W);"),
        &["--property", "mpi"],
    );
    assert!(out.starts_with("mpi: unknown"), "{out}");
    let out =
        check(&program("if (rank) SEND(0) else { RECV(ANY) assert(y == 1); RECV(ANY) }"), &[]);
    assert!(out.starts_with("mpi: holds") && out.contains("assertions: violated"), "{out}");
}

#[test]
fn a_witness_replays() {
    let (scratch, file) = (Scratch::with(&[]), example("mpi/exchange.c"));
    assert_eq!(scratch.quod(&["check", &file, "--witness", "w.json"]).status, 1);
    assert_eq!(scratch.quod(&["validate", &file, "w.json"]).status, 0);
}
