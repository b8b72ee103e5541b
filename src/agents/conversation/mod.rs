//! What any client's record of a conversation with the model yields: messages, their cost, and the work done.
//!
//! The messages have the form of Anthropic's API, which streams and transcripts alike carry.

pub mod message;
pub mod meter;
pub mod usage;
pub mod work;
