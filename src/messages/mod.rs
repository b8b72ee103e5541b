//! All that ralph says to the user and to the agent.

pub mod agent;
pub mod events;
pub mod jobs;
pub mod loop_prompt;
pub mod morning;
pub mod own_words;
pub mod review;
pub mod user;
