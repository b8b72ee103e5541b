//! What the runners of one ecosystem have in common, and the readers that are too long for a runner's file.

pub mod go_output;
pub mod javascript;
pub mod jest_report;
pub mod jvm;
pub mod jvm_engines;
pub mod libtest;
pub mod python;
