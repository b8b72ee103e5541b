//! Other programs' formats, read and written without touching the outside world.

pub mod detect;
pub mod excerpt;
pub mod fingerprint;
pub mod test_output;
