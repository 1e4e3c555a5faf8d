//! Seeded property tests of the engine, against naive models and against itself.

mod batches;
mod counts;
mod meanings;
mod resolution;
mod support;
