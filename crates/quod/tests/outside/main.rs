//! The second tier: tests that run outside programs, which `.ci/run` installs.

#[path = "../common/mod.rs"]
mod common;

mod browser;
mod cpp;
mod gcc;
mod gfortran;
mod java;
mod slurm;
#[path = "../common/mpi.rs"]
mod mpi_programs;
mod mpich;
mod solvers;
mod spin;
mod yosys;
