//! Who is calling, and for how long the daemon will work for them.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use hyper::HeaderMap;
use stillframe_expr::Patience;
use stillframe_proto::Reason;
use tokio::{
    sync::{Semaphore, oneshot},
    task::block_in_place,
};
use tokio_util::sync::CancellationToken;

use crate::failure::{Failure, Result, isolated};

/// Each long read takes a thread. Tokio has 512, and needs some to keep its workers going.
static LONG_READS: Semaphore = Semaphore::const_new(64);

#[derive(Clone, Copy)]
pub struct Call {
    /// It has the read-only token.
    pub is_onlooker: bool,
    /// From its `grpc-timeout`.
    pub deadline: Option<Instant>,
    pub most_work: Duration,
}

impl Call {
    /// A daemon's own work has no deadline.
    pub const UNBOUNDED: Self = Self { is_onlooker: false, deadline: None, most_work: Duration::MAX };

    /// It lasts until the deadline, or for as long as one call may work.
    pub fn patience(self) -> Patience {
        self.patience_until(CancellationToken::new())
    }

    fn patience_until(self, gone: CancellationToken) -> Patience {
        let end = self.deadline.into_iter().chain(Instant::now().checked_add(self.most_work)).min();
        Patience::new(move |_| !gone.is_cancelled() && end.is_none_or(|end| Instant::now() < end))
    }

    /// Runs work in a task of its own, and so notices a caller that hangs up meanwhile.
    pub async fn apart<T: Send + 'static, F>(self, work: impl FnOnce(Patience) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let gone = CancellationToken::new();
        let _waiting = gone.clone().drop_guard();
        let (work, (sender, outcome)) = (work(self.patience_until(gone)), oneshot::channel());
        // Boxed, so that tokio's task is compiled once, and not for each RPC.
        tokio::spawn(async move { _ = sender.send(isolated(work).await) }.boxed());
        outcome.await.unwrap_or_else(|_| Err(out_of_time()))
    }

    /// The same for work that only computes, which takes a thread that no other call needs.
    pub async fn at_length<T: Send + 'static>(
        self,
        work: impl FnOnce(Patience) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = LONG_READS.acquire().await;
        self.apart(|patience| async move { block_in_place(|| work(patience)).inspect(|_| drop(turn)) }).await
    }

    /// Nearly every read is over sooner than a task can start. So it is tried here, and again elsewhere if it is not.
    pub async fn read<T: Send + 'static>(self, work: impl Fn(Patience) -> Result<T> + Send + 'static) -> Result<T> {
        match work(briefly()) {
            Err(failure) if failure.reason == Reason::OutOfTime => self.at_length(work).await,
            outcome => outcome,
        }
    }
}

/// Gives up on an expression that shows itself to be costly, and on nothing else.
pub fn briefly() -> Patience {
    let goes_on = AtomicBool::new(true);
    Patience::new(move |steps| goes_on.fetch_and(steps == 0, Relaxed) && steps == 0)
}

pub fn out_of_time() -> Failure {
    Failure::new(Reason::OutOfTime, "the call's deadline passed, or it worked for as long as --max-work-ms allows")
}

/// A `grpc-timeout` is up to eight digits and a unit.
pub fn deadline(headers: &HeaderMap) -> Option<Instant> {
    let timeout = headers.get("grpc-timeout")?.to_str().ok()?;
    let (count, unit) = timeout.split_at_checked(timeout.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    Instant::now().checked_add(unit.checked_mul(count.parse().ok()?)?)
}
