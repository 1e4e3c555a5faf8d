//! Where memory comes from, and how it goes back.

use std::{hint::black_box, thread, time::Duration};

/// A load is mostly small allocations, and this serves them faster than the system does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// mimalloc returns freed memory to the system only while it is busy, or when a thread that has used it ends. This
/// ends one every second, so that a daemon that has fallen quiet shrinks too.
pub async fn keep_returning_memory() {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        _ = thread::Builder::new().spawn(|| black_box(Box::new(0)));
    }
}
