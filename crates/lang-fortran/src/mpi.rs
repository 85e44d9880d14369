//! The modules of MPI, made from the constants that have a model.

use quod_mpi::interface::{SPECIAL_POINTERS, STATUS_SIZE, constants};

const HANDLES: [&str; 6] = ["Comm", "Group", "Datatype", "Op", "Request", "Info"];

/// `mpi`, which is also `mpif.h`, and `mpi_f08`.
pub(crate) fn modules() -> String {
    let (mut shared, mut old, mut new) = <(String, String, String)>::default();
    for (name, sort, value) in constants() {
        let integer = format!("integer, parameter :: {name} = {value}\n");
        match sort.handle() {
            None => shared += &integer,
            Some(handle) => {
                old += &integer;
                new +=
                    &format!("type(MPI_{handle}), parameter :: {name} = MPI_{handle}({value})\n");
            }
        }
    }
    for (name, _) in SPECIAL_POINTERS {
        let (is_status, is_list) = (name.contains("STATUS"), name.contains("STATUSES"));
        match (is_status, is_list) {
            (false, _) => shared += &format!("integer, target :: {name}\n"),
            (true, false) => new += &format!("type(MPI_Status), target :: {name}\n"),
            (true, true) => new += &format!("type(MPI_Status), target :: {name}(1)\n"),
        }
        old.extend(is_status.then(|| format!("integer, target :: {name}({STATUS_SIZE})\n")));
    }
    let mut comparisons = String::new();
    for (handle, (operator, name)) in
        HANDLES.iter().flat_map(|own| [("==", "same"), ("/=", "other")].map(|pair| (own, pair)))
    {
        new += &format!(
            "interface operator({operator})\nmodule procedure quod_{name}_{handle}\nend interface\n"
        );
        comparisons += &format!(
            "elemental logical function quod_{name}_{handle}(one, other) result(holds)
            type(MPI_{handle}), intent(in) :: one, other
            holds = one%MPI_VAL {operator} other%MPI_VAL\nend function\n"
        );
    }
    let types =
        HANDLES.map(|own| format!("type MPI_{own}\ninteger :: MPI_VAL\nend type\n")).concat();
    format!(
        "module quod_mpi_constants
        integer, parameter :: MPI_STATUS_SIZE = {STATUS_SIZE}, MPI_SOURCE = 1, MPI_TAG = 2, MPI_ERROR = 3
        integer, parameter :: MPI_ADDRESS_KIND = 8, MPI_OFFSET_KIND = 8, MPI_COUNT_KIND = 8, MPI_INTEGER_KIND = 4
        logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .false., MPI_ASYNC_PROTECTS_NONBLOCKING = .true.
        {shared}contains
        elemental integer(8) function MPI_Aint_add(base, disp)
        integer(8), intent(in) :: base, disp\nMPI_Aint_add = base + disp\nend function
        elemental integer(8) function MPI_Aint_diff(addr1, addr2)
        integer(8), intent(in) :: addr1, addr2\nMPI_Aint_diff = addr1 - addr2\nend function
        end module
        module mpi\nuse quod_mpi_constants\n{old}end module
        module mpi_f08\nuse quod_mpi_constants\n{types}type MPI_Status
        integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR, size\nend type
        {new}contains\n{comparisons}end module\n{}",
        include_str!("mpi.f90")
    )
}
