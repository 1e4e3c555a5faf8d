//! Telling debuggers of a program's children, and holding each child until one of its own is ready.

use std::{iter, sync::Arc, time::Duration};

use stillframe_proto as pb;
use tokio::time::timeout;

use crate::{registry::Registry, resident::Resident};

/// An editor that was asked to attach may never do so.
const PATIENCE: Duration = Duration::from_secs(30);
const MOST_GENERATIONS: usize = 100;

/// A child counts as running for as long as the result is kept.
pub fn introduce(registry: &Registry, child: &Arc<Resident>) -> Option<Arc<pb::Child>> {
    let parent = Some(child.describe().parent).filter(|parent| !parent.is_empty())?;
    let news = Arc::new(pb::Child { session: child.record.handle.clone(), name: child.record.name.clone() });
    child.lock().control.hold();
    // A program that makes itself a daemon leaves a parent that has ended, with no debugger.
    let ancestors = iter::successors(registry.find(&parent).ok(), |it| registry.find(&it.describe().parent).ok());
    let guardian = ancestors.take(MOST_GENERATIONS).find(|it| it.lock().control.can_adopt());
    let Some(mut is_followed) = guardian.map(|it| it.lock().control.adopt(&news)).filter(|it| *it.borrow()) else {
        child.lock().control.release();
        return Some(news);
    };
    let child = Arc::downgrade(child);
    tokio::spawn(async move {
        _ = timeout(PATIENCE, is_followed.wait_for(|it| !it)).await;
        child.upgrade().into_iter().for_each(|child| child.lock().control.release_unless_attached());
    });
    Some(news)
}
