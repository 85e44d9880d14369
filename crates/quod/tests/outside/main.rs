//! The second tier: tests that run outside programs, which `.ci/run` installs.

mod solvers;
