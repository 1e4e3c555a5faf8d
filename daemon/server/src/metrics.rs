//! What Prometheus is told. No label holds a client's text.

use std::time::Duration;

use prometheus_client::{
    encoding::text,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::ConstGauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use tonic::Code;

type Label<Value> = (&'static str, Value);

pub struct Metrics {
    calls: Family<[Label<&'static str>; 2], Counter>,
    seconds: Family<[Label<&'static str>; 1], Histogram>,
}

/// A name, its meaning, and its present value.
pub type Reading = (&'static str, &'static str, u64);

impl Metrics {
    pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

    pub fn new() -> Self {
        let from_50_microseconds_to_13_seconds = || Histogram::new(exponential_buckets(0.000_05, 4.0, 10));
        Self { calls: Family::default(), seconds: Family::new_with_constructor(from_50_microseconds_to_13_seconds) }
    }

    pub fn count(&self, method: &'static str, code: Code, time: Duration) {
        self.calls.get_or_create(&[("method", method), ("code", CODES[code as usize])]).inc();
        self.seconds.get_or_create(&[("method", method)]).observe(time.as_secs_f64());
    }

    pub fn page(&self, readings: impl IntoIterator<Item = Reading>) -> String {
        let mut registry = Registry::with_prefix("stillframe");
        registry.register("calls", "Calls that were answered, and streams that were opened", self.calls.clone());
        registry.register("call_seconds", "The time until a call's answer began", self.seconds.clone());
        for (name, meaning, value) in readings {
            registry.register(name, meaning, ConstGauge::new(value as i64));
        }
        let mut page = String::new();
        // A string takes every write.
        _ = text::encode(&mut page, &registry);
        page
    }
}

/// gRPC's names, by number.
const CODES: [&str; 17] = [
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];
