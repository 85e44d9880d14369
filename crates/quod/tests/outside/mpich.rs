//! The semantics of MPI against MPICH, on this machine alone.

use crate::common::Scratch;
use crate::mpi_programs::{CORRECT, NEED_BUFFERS, program};

/// The status with which three ranks end, which is 124 if they have not within `seconds`.
fn status(body: &str, is_synchronous: bool, seconds: &str) -> i32 {
    let scratch = Scratch::with(&[("p.c", &program(body))]);
    let mode = if is_synchronous { "-DMPI_Send=MPI_Ssend" } else { "-w" };
    let built = scratch.run("mpicc.mpich", &["-w", mode, "p.c", "-o", "p"]);
    assert_eq!(built.status, 0, "{}", built.err);
    let start = [
        "mpiexec.hydra",
        "-launcher",
        "fork",
        "-hosts",
        "127.0.0.1",
        "-iface",
        "lo",
        "-n",
        "3",
        "./p",
    ];
    scratch.run("env", &[&["UCX_TLS=self,sm", "timeout", seconds][..], &start].concat()).status
}

#[test]
fn programs_that_quod_proves_pass_their_assertions() {
    let blocks: Vec<String> = CORRECT
        .iter()
        .map(|body| format!("{{ x = rank; flag = 0; {body} MPI_Barrier(W); }}\n"))
        .collect();
    for is_synchronous in [false, true] {
        assert_eq!(status(&blocks.concat(), is_synchronous, "300"), 0);
    }
}

#[test]
fn deadlocks_that_come_from_buffering_hang_once_sends_are_synchronous() {
    // MPICH does not buffer what a rank sends to itself.
    for body in NEED_BUFFERS {
        assert!(body.starts_with("SEND(rank)") || status(body, false, "300") == 0, "{body}");
        assert_eq!(status(body, true, "2"), 124, "{body}");
    }
}
