//! Seeded property tests of the engine, against naive models and against itself.

mod batches;
mod counts;
mod crowds;
mod direct;
mod meanings;
mod moves;
mod parts;
mod plans;
mod resolution;
mod stored;
mod support;
mod suspensions;
mod unread;
