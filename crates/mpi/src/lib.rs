//! MPI for every language: the functions and constants that front ends bind to, and what the standard
//! allows them to do, as a state space.
//!
//! The specification is in four files. `request` says when an operation is over, `message` how sends
//! meet receives, `collective` who exchanges what, and `world` which steps there are to choose from.

mod call;
mod collective;
mod communicator;
mod datatype;
mod environment;
mod handles;
pub mod interface;
mod message;
mod rank;
mod reduction;
mod request;
mod space;
mod world;

pub use space::{Setting, Space, Told, Watch};
pub use world::{Event, Peer};
