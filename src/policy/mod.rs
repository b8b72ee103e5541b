//! What ralph decides and why. Nothing here reads a clock, a file, the environment or a process.

pub mod agent;
pub mod brief;
pub mod decide;
pub mod event;
pub mod excerpt;
pub mod fingerprint;
pub mod gate;
pub mod integrity;
pub mod ledger;
pub mod money;
pub mod price;
pub mod prose;
pub mod report;
pub mod request;
pub mod rules;
pub mod run;
pub mod safeguards;
pub mod session;
pub mod signal;
pub mod spend;
pub mod status;
pub mod summary;
pub mod tasks;
pub mod text;
pub mod turn;
pub mod verdict;
