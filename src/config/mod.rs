//! Layers of settings in, resolved rules out, each value with its source.
//!
//! `files` gathers the files and variables, `layers` turns them and the flags into assignments, and `resolve`
//! applies those to a `Config`. Each setting is one row of the table in `keys`, from which the parsing, the
//! schema and `ralph config` all follow.

mod client;
mod field;
pub mod files;
mod foreign;
mod keys;
mod layers;
pub mod model;
mod records;
mod resolve;
pub mod rules;
mod schema;
pub mod subproject;
mod syntax;
#[cfg(test)]
mod tests;
mod values;

pub use self::layers::{Flag, SourceFile, Sources, SubprojectFiles};
pub use self::model::*;
pub use self::resolve::{ResolvedKey, resolve};
pub use self::schema::schema;

/// The paths of a project's settings files start at its root.
pub const PROJECT_FILE: &str = "ralph.toml";
pub const SETTINGS_FILE: &str = ".ralph/settings.json";
pub const LOCAL_SETTINGS_FILE: &str = ".ralph/settings.local.json";
