//! The drivers, which turn what an agent does into moments for the judge.

pub mod hook;
pub mod looping;
pub mod planner;

/// Set for an agent that a loop has started. The loop judges its turns, so the hook stands down.
pub const UNDER_LOOP: &str = "RALPH_UNDER_LOOP";
