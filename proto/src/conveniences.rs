//! Conversions that only the crate which owns the messages can offer.

mod definitions;
mod places;
mod values;

use crate::*;

macro_rules! into_operation {
    ($($variant:ident($request:ident, $response:ident),)*) => {$(
        impl From<$request> for Operation {
            fn from(request: $request) -> Self {
                Self { kind: Some(operation::Kind::$variant(request.into())) }
            }
        }
    )*};
}
operations!(into_operation);

impl From<&str> for SymbolRef {
    fn from(path: &str) -> Self {
        path.to_owned().into()
    }
}

impl From<String> for SymbolRef {
    fn from(path: String) -> Self {
        Self { by: Some(symbol_ref::By::Path(path)) }
    }
}

impl From<u64> for SymbolRef {
    fn from(id: u64) -> Self {
        Self { by: Some(symbol_ref::By::Id(id)) }
    }
}

impl From<value::Kind> for Value {
    fn from(kind: value::Kind) -> Self {
        Self { kind: Some(kind), partial: false, shown: None }
    }
}

impl From<Marker> for Value {
    fn from(marker: Marker) -> Self {
        value::Kind::Marker(marker.into()).into()
    }
}

impl From<StreamBatch> for RunRequest {
    fn from(batch: StreamBatch) -> Self {
        Self { batch: Some(batch), kind: None }
    }
}

impl From<run_request::Kind> for RunRequest {
    fn from(kind: run_request::Kind) -> Self {
        Self { batch: None, kind: Some(kind) }
    }
}

impl Symbol {
    /// The path of its source, if it is a module or a class that has one.
    pub fn file(&self) -> Option<&str> {
        Some(self.module.as_ref()?.source.as_ref()?.path.as_str()).filter(|path| !path.is_empty())
    }
}

impl Reason {
    /// The name that `ErrorInfo` carries, such as `TYPE_MISMATCH`.
    pub fn name(self) -> &'static str {
        self.as_str_name().trim_start_matches("REASON_")
    }

    /// The reason that an `ErrorInfo` names.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::from_str_name(&format!("REASON_{name}"))
    }
}

/// A whole line.
impl From<u32> for Range {
    fn from(line: u32) -> Self {
        Self { line, ..Default::default() }
    }
}

/// Just after a revision.
impl From<u64> for Position {
    fn from(revision: u64) -> Self {
        Self { revision, step: None }
    }
}
