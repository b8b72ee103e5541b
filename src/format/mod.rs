//! Other programs' formats, read and written without touching the outside world.
