//! Layers of settings in, resolved rules out, each value with its source.
