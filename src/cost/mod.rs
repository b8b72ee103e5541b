//! Money, prices, and what a run has spent.
//!
//! `price` turns the tokens of a request into a `Charge`, and `spend` adds charges up and remembers how sure
//! each part is. Reading tokens from a client is the job of `agents`.

pub mod money;
pub mod price;
pub mod spend;
