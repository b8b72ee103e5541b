//! The integrity gate.

pub mod analysis;
pub mod changes;
pub mod pinned_document;
pub mod settings;
pub mod settings_files;
