//! Runs the built programs as a user would. Needs git, sh and make, and no agent.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod doctor;
mod init;
mod install;
mod spec;
mod notify;
mod report;
mod support;
mod verify;
