//! When a session was last used and when its program ended, which decide when it expires.

use std::time::Duration;

use super::{Retention, now_ms, since};
use crate::journal::{self, Times};

/// How far the stored time of use runs ahead: a sixteenth of the time that a session is kept, within these bounds.
const LEAST_AHEAD: Duration = Duration::from_secs(1);
const MOST_AHEAD: Duration = Duration::from_secs(3600);

pub struct Usage {
    /// Its time of use is in the future while a stream that a restart cut may come back.
    times: Times,
    /// Its time of use runs ahead, so that it is seldom written and never too early.
    stored: Times,
    has_streams: bool,
    /// When it was last known to be in use. Its time of use may be later, so that it never expires early.
    seen_ms: u64,
}

impl Usage {
    /// `rejoin` is how long the client of a stream tries to come back.
    pub fn new(stored: Times, rejoin: Duration) -> Self {
        let used_ms = match stored.used_ms {
            Times::IN_USE => now_ms() + rejoin.as_millis() as u64,
            used_ms => used_ms.min(now_ms()),
        };
        Self { times: Times { used_ms, ..stored }, stored, has_streams: false, seen_ms: used_ms.min(now_ms()) }
    }

    pub fn note_use(&mut self) {
        self.seen_ms = now_ms();
        self.times.used_ms = self.times.used_ms.max(self.seen_ms);
    }

    pub fn note_streams(&mut self, has_streams: bool) {
        if has_streams {
            self.seen_ms = now_ms();
        }
        // One that has just closed was open for some of the time since the last look.
        if std::mem::replace(&mut self.has_streams, has_streams) || has_streams {
            self.times.used_ms = now_ms();
        }
    }

    /// A runtime that was lost may join again.
    pub fn note_ended(&mut self, has_ended: bool) {
        self.times.ended_ms = has_ended.then(|| self.times.ended_ms.unwrap_or_else(now_ms));
    }

    pub fn idle(&self) -> Duration {
        since(self.times.used_ms)
    }

    /// Whether its program still runs, and when it was last used. The least gives way first.
    pub fn seniority(&self) -> (bool, u64) {
        (!self.is_over(), self.seen_ms)
    }

    /// Its program has ended, and is not awaited.
    pub fn is_over(&self) -> bool {
        self.times.ended_ms.is_some() && self.times.used_ms <= now_ms()
    }

    /// The flag whose time has run out, if any has.
    pub fn expiry(&self, retention: Retention) -> Option<&'static str> {
        let Times { ended_ms, used_ms } = self.times;
        let has_passed = |start_ms: u64, time| start_ms <= now_ms() && since(start_ms) >= time;
        if ended_ms.is_some_and(|ended_ms| has_passed(ended_ms.max(used_ms), retention.ended)) {
            return Some("--keep-ended-secs");
        }
        has_passed(used_ms, retention.unused).then_some("--keep-unused-secs")
    }

    /// Writes the times, unless those that are stored will do for a daemon that restarts.
    pub fn save(
        &mut self,
        retention: Retention,
        write: impl FnOnce(Times) -> journal::Result<()>,
    ) -> journal::Result<()> {
        let ahead = (retention.ended.min(retention.unused) / 16).clamp(LEAST_AHEAD, MOST_AHEAD);
        let (earliest, latest) = match self.times.used_ms {
            used_ms if self.has_streams || used_ms > now_ms() => (Times::IN_USE, Times::IN_USE),
            used_ms => (used_ms, used_ms + ahead.as_millis() as u64),
        };
        let times = Times { used_ms: latest, ..self.times };
        if self.stored.ended_ms != times.ended_ms || !(earliest..=latest).contains(&self.stored.used_ms) {
            write(times)?;
            self.stored = times;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_that_is_found_closed_does_not_put_its_session_behind_those_used_since() {
        let used_at = |used_ms| Usage::new(Times { used_ms, ended_ms: Some(used_ms) }, Duration::ZERO);
        let mut streamed = Usage { has_streams: true, ..used_at(1) };
        streamed.note_streams(false);
        assert!(streamed.seniority() < used_at(2).seniority());
        assert!(streamed.idle() < used_at(2).idle());
    }
}
