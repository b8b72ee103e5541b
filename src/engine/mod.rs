//! The one decision, the ledger that it keeps, and the supervisor that carries out its steps.
//!
//! A driver tells the [`supervisor`] what happened: some facts, and a [`turn::Trigger`]. [`decide::decide`]
//! then answers with one [`verdict::Step`] at a time, until it has a verdict. All but `supervisor`, `verify`,
//! `owner` and `clock` is pure.

mod clock;
pub mod contract;
pub mod decide;
pub mod event;
pub mod evidence;
pub mod ledger;
pub mod owner;
pub mod parking;
pub mod report;
pub mod run;
pub mod session;
pub mod status;
pub mod supervisor;
pub mod turn;
pub mod verdict;
pub mod verify;
