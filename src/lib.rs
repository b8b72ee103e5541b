//! ralph keeps a coding agent working until the job is verifiably done, and stops it when going on
//! is pointless or too costly.
//!
//! The product is the command line. This library holds only the entry points of the binaries.

mod agents;
mod cli;
mod config;
mod cost;
mod drive;
mod engine;
mod gates;
mod git;
mod messages;
mod os;
mod plan;
mod signals;
mod store;
mod text;
mod toolchain;
mod ui;

pub use cli::{ralph, ralph_planner};
