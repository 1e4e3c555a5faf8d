//! What the fuzz targets need to run requests against a session of their own, with no daemon around it.

pub use crate::{
    debug::packed::Program,
    decode::{route, site},
    encode::receipt,
    failure::{Failure, Result},
    gate::{contract::CONTRACT, weigher::Weigher},
    journal::archive,
    limits::Limits,
    module_files::{Import, Layout},
    queries::Query,
    quota::Quota,
};
