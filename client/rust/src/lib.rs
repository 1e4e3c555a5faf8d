//! The Rust client of Stillframe.
