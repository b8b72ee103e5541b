//! Other programs' formats, read and written without touching the outside world.

pub mod markdown;
pub mod plan;
pub mod spec_table;
pub mod typed;
