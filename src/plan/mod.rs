//! Tasks, and the files that list them.
//!
//! Each format has a pure reader, listed in `formats`. `pin` chooses the plan that the work must finish, and
//! follows it on disk.

pub mod checklist;
mod details;
pub mod documents;
mod formats;
pub mod markdown;
pub mod must_pass;
mod outline;
pub mod pin;
pub mod spec_names;
pub mod spec_table;
pub mod specs;
mod status;
pub mod succession;
mod table;
pub mod tasks;
pub mod users_edit;
