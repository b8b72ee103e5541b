//! What ralph decides and why. Nothing here reads a clock, a file, the environment or a process.

pub mod agent;
pub mod excerpt;
pub mod fingerprint;
pub mod integrity;
pub mod money;
pub mod price;
pub mod prose;
pub mod request;
pub mod rules;
pub mod signal;
pub mod tasks;
pub mod text;
