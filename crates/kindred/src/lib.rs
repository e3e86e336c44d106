//! Verify and test every variant of a configurable system at once.
