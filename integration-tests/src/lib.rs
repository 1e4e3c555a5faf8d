//! Tests and benchmarks of the built binary.
