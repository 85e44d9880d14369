//! The command line, as users run it.

#[path = "../common/mod.rs"]
mod common;

mod batch;
mod c;
mod charts;
mod circuits;
mod convert;
mod csp;
mod equiv;
mod fortran;
mod horn;
mod layers;
mod liveness;
mod manual;
mod mpi;
#[path = "../common/mpi.rs"]
mod mpi_programs;
mod nets;
mod occam;
mod outputs;
mod plc;
mod portfolio;
mod readers;
mod reports;
mod rust;
mod smv;
mod solvers;
mod switches;
mod theta;
mod threads;
mod witnesses;
