//! Layers of settings in, resolved rules out, each value with its source.

mod client;
mod field;
mod keys;
mod layers;
mod model;
mod records;
mod resolve;
mod schema;
mod syntax;
#[cfg(test)]
mod tests;
mod values;

pub use layers::{Flag, SourceFile, Sources};
pub use model::*;
pub use resolve::{Entry, resolve};
pub use schema::schema;

/// Relative to the project's root, like the two below.
pub const PROJECT_FILE: &str = "ralph.toml";
pub const SETTINGS_FILE: &str = ".ralph/settings.json";
pub const LOCAL_SETTINGS_FILE: &str = ".ralph/settings.local.json";
