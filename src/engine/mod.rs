//! What ralph decides and why. Nothing here reads a clock, a file, the environment or a process.

pub mod decide;
pub mod event;
pub mod ledger;
pub mod owner;
pub mod report;
pub mod run;
pub mod session;
pub mod status;
pub mod supervisor;
pub mod turn;
pub mod verdict;
pub mod verify;
