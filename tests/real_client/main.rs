//! Drives the real clients against a scripted model on loopback.
//!
//!     RALPH_CLIENTS=$(.ci/clients) cargo test --test real_client
//!
//! Each client gets an empty environment, a throwaway home and a dummy key.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod codex_hook;
mod harness;
mod hook;
mod limits;
mod looping;
mod model;
mod other_hosts;
mod plugin;
mod review;
mod sessions;
#[path = "../cli/support.rs"]
pub mod support;
