//! Runs the built programs as a user would. Needs git, sh and make, and no agent.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod approve;
mod checks;
mod demo;
mod detection;
mod doctor;
mod doctor_clients;
mod hardening;
mod hook;
mod init;
mod install;
mod looping;
mod manual;
mod messages;
mod notify;
mod parallel;
mod picture;
mod planner;
mod proof;
mod report;
mod review;
mod safety;
mod spec;
mod support;
mod terminal;
mod undo;
mod verify;
mod watch;
