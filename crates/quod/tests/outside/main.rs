//! The second tier: tests that run outside programs, which `.ci/run` installs.

#[path = "../common/mod.rs"]
mod common;

mod browser;
mod cpp;
mod gcc;
mod gfortran;
mod java;
#[path = "../common/mpi.rs"]
mod mpi_programs;
mod mpich;
mod slurm;
mod solvers;
mod spin;
mod yosys;
