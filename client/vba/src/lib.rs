//! Reads VBA source into a Stillframe session.
