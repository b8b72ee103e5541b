//! Layers of settings in, resolved rules out, each value with its source.

mod client;
mod field;
pub mod files;
mod keys;
mod layers;
mod model;
mod records;
mod resolve;
pub mod rules;
mod schema;
mod syntax;
#[cfg(test)]
mod tests;
mod values;

pub use self::layers::{Flag, SourceFile, Sources};
pub use self::model::*;
pub use self::resolve::{Entry, resolve};
pub use self::schema::schema;

/// Relative to the project's root, like the two below.
pub const PROJECT_FILE: &str = "ralph.toml";
pub const SETTINGS_FILE: &str = ".ralph/settings.json";
pub const LOCAL_SETTINGS_FILE: &str = ".ralph/settings.local.json";
