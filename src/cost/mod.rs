//! Money, prices, and what a run has spent.

pub mod money;
pub mod price;
pub mod spend;
