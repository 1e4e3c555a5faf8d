//! Going through history in either direction, and passing over the segments that are of no interest.

use std::sync::Arc;

use super::{
    Commit, Past, Segment, Summary,
    commit::{Mark, Stride},
};
use crate::Result;

const STRIDES_BETWEEN_CHECKS: usize = 256;

/// It fails once its caller has given up.
pub(super) struct Walk<'a> {
    past: Past<'a>,
    /// Where it has come to.
    pub mark: Mark,
    backwards: bool,
    segment: Segment,
    commit: Option<Arc<Commit>>,
    strides: usize,
}

impl<'a> Past<'a> {
    pub(super) fn later(self, mark: Mark) -> Walk<'a> {
        Walk { past: self, mark, backwards: false, segment: Segment::new(), commit: None, strides: 0 }
    }

    pub(super) fn earlier(self, mark: Mark) -> Walk<'a> {
        Walk { backwards: true, ..self.later(mark) }
    }

    /// The commits after a revision, but for those of the segments that are not wanted.
    pub fn commits_after(
        self,
        revision: u64,
        is_wanted: impl Fn(&Summary) -> bool,
    ) -> impl Iterator<Item = Result<Arc<Commit>>> {
        self.later(Mark::after(revision)).commits(is_wanted)
    }

    /// The same for all of history, newest first.
    pub fn commits_back(self, is_wanted: impl Fn(&Summary) -> bool) -> impl Iterator<Item = Result<Arc<Commit>>> {
        self.earlier(Mark::after(self.present.revision)).commits(is_wanted)
    }
}

impl Walk<'_> {
    pub fn next(&mut self) -> Result<Option<Stride<'_>>> {
        self.take_stride(None)
    }

    /// The next stride, unless the summary of its segment is not wanted. It then goes on with the next segment.
    pub fn next_where(&mut self, is_wanted: impl Fn(&Summary) -> bool) -> Result<Option<Stride<'_>>> {
        self.take_stride(Some(&is_wanted))
    }

    /// The first stride that gives an answer.
    pub fn find<T>(
        &mut self,
        is_wanted: impl Fn(&Summary) -> bool,
        answer: impl Fn(Stride) -> Option<T>,
    ) -> Result<Option<T>> {
        while let Some(stride) = self.next_where(&is_wanted)? {
            if let Some(found) = answer(stride) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn commits(mut self, is_wanted: impl Fn(&Summary) -> bool) -> impl Iterator<Item = Result<Arc<Commit>>> {
        std::iter::from_fn(move || match self.next_where(&is_wanted) {
            Ok(None) => None,
            Err(error) => Some(Err(error)),
            Ok(Some(_)) => {
                let commit = self.commit.take()?;
                self.mark = Mark::after(commit.revision - u64::from(self.backwards));
                Some(Ok(commit))
            }
        })
    }

    fn take_stride(&mut self, is_wanted: Option<&dyn Fn(&Summary) -> bool>) -> Result<Option<Stride<'_>>> {
        self.strides += 1;
        if self.strides.is_multiple_of(STRIDES_BETWEEN_CHECKS) {
            self.past.patience.check(0)?;
        }
        if self.commit.as_ref().is_none_or(|commit| commit.revision != self.next_revision()) {
            self.commit = self.next_commit(is_wanted)?;
        }
        let Some(commit) = &self.commit else { return Ok(None) };
        let stride = commit.stride(match (self.backwards, self.mark.step) {
            (false, step) => step,
            (true, 0) => commit.stride_count() - 1,
            (true, step) => step - 1,
        });
        self.mark = if self.backwards { stride.from } else { stride.to };
        Ok(Some(stride))
    }

    fn next_revision(&self) -> u64 {
        if self.backwards { self.mark.position().revision } else { self.mark.revision }
    }

    fn next_commit(&mut self, is_wanted: Option<&dyn Fn(&Summary) -> bool>) -> Result<Option<Arc<Commit>>> {
        let past = self.past;
        loop {
            let revision = self.next_revision();
            if revision <= past.history.oldest || revision > past.present.revision {
                return Ok(None);
            }
            if let Some(commit) = commit_in(&self.segment, revision).or(commit_in(&past.history.open, revision)) {
                return Ok(Some(commit.clone()));
            }
            past.patience.check(0)?;
            let journal = past.journal()?;
            if is_wanted.map_or(Ok(true), |is_wanted| journal.summary(revision, self.past).map(|it| is_wanted(&it)))? {
                self.segment = journal.segment(revision, past)?;
                return Ok(commit_in(&self.segment, revision).cloned());
            }
            let passed = journal.revisions(revision)?;
            self.mark = Mark::after(if self.backwards { passed.start() - 1 } else { *passed.end() });
        }
    }
}

fn commit_in(segment: &Segment, revision: u64) -> Option<&Arc<Commit>> {
    segment.get(revision.checked_sub(segment.front()?.revision)?.try_into().ok()?)
}
