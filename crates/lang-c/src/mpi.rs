//! `<mpi.h>`, made from the functions and constants that have a model.

use quod_mpi::interface::{Parameter, SPECIAL_POINTERS, Sort, constants, functions};

const TYPES: &str = "#pragma once
typedef int MPI_Comm, MPI_Group, MPI_Datatype, MPI_Op, MPI_Request, MPI_Info;
typedef int MPI_Errhandler, MPI_File, MPI_Message, MPI_Win, MPI_Fint;
typedef long MPI_Aint;
typedef long long MPI_Count, MPI_Offset;
typedef struct { int MPI_SOURCE, MPI_TAG, MPI_ERROR, __size; } MPI_Status;
typedef void MPI_User_function(void *, void *, int *, MPI_Datatype *);
#define MPI_Aint_add(base, distance) ((base) + (distance))
#define MPI_Aint_diff(one, other) ((one) - (other))
";

/// How many arguments of `function` only C has. They come first.
pub(crate) fn extra_arguments(function: &str) -> usize {
    if matches!(function, "MPI_Init" | "MPI_Init_thread") { 2 } else { 0 }
}

pub(crate) fn header() -> String {
    let of_type = |parameter: &Parameter| match parameter.sort {
        _ if parameter.is_reference => "void *",
        Sort::Address => "MPI_Aint",
        _ => "int",
    };
    let mut text = TYPES.to_owned();
    text.extend(
        constants().into_iter().map(|(name, _, value)| format!("#define {name} ({value})\n")),
    );
    text.extend(
        SPECIAL_POINTERS.map(|(name, value)| format!("#define {name} ((void *){value})\n")),
    );
    for function in functions() {
        let extra = std::iter::repeat_n("void *", extra_arguments(&function.name));
        let types: Vec<&str> = extra.chain(function.parameters.iter().map(of_type)).collect();
        let result = if function.gives_time { "double" } else { "int" };
        text += &format!("{result} {}({});\n", function.name, types.join(", "));
    }
    text
}
