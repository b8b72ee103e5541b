//! The checks that a claim of completion must pass.

pub mod integrity;
pub mod result;
