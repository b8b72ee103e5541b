//! What ralph decides and why. Nothing here reads a clock, a file, the environment or a process.

pub mod agent;
pub mod integrity;
pub mod money;
pub mod price;
pub mod rules;
pub mod tasks;
pub mod text;
