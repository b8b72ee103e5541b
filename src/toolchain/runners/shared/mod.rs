//! What the runners of one ecosystem have in common.

pub mod javascript;
pub mod jvm;
pub mod python;
