//! The Stillframe daemon's gRPC services.
