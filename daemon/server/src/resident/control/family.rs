//! A program's children, and a child's wait for a debugger.

use std::sync::{Arc, Weak};

use stillframe_proto::{self as pb, attach_response::Event};
use tokio::sync::watch;

use super::{Control, Debugger};

#[derive(Default)]
pub struct Family {
    /// Each lasts as long as its runtime.
    children: Vec<Weak<pb::Child>>,
    /// Some debugger has said that each new child will get one.
    is_followed: watch::Sender<bool>,
    /// The program is a child that has been held for a debugger.
    pub is_awaited: bool,
    /// It is a child that need wait for none.
    pub is_released: bool,
}

impl Family {
    pub(super) fn introduce_all(&self, debugger: &mut Debugger) {
        let running = self.children.iter().filter_map(Weak::upgrade);
        running.for_each(|child| debugger.tell(Event::Child((*child).clone())));
    }

    pub(super) fn note_followers<'a>(&self, mut debuggers: impl Iterator<Item = &'a Debugger>) {
        self.is_followed.send_replace(debuggers.any(|it| it.follows_children && it.configured));
    }
}

impl Control {
    pub fn can_adopt(&self) -> bool {
        !self.has_ended() || !self.is_alone()
    }

    /// Tells the debuggers of a new child, and gives whether one will come for it.
    pub fn adopt(&mut self, child: &Arc<pb::Child>) -> watch::Receiver<bool> {
        self.family.children.retain(|it| it.strong_count() > 0);
        self.family.children.push(Arc::downgrade(child));
        let ready = self.debuggers.values_mut().filter(|it| it.configured);
        ready.for_each(|debugger| debugger.tell(Event::Child((**child).clone())));
        self.family.is_followed.subscribe()
    }

    pub fn hold(&mut self) {
        self.family.is_awaited = true;
    }

    /// Lets a child start.
    pub fn release(&mut self) {
        self.family.is_released = true;
        self.rearm();
    }

    /// A debugger that has come releases it by being configured, or by leaving.
    pub fn release_unless_attached(&mut self) {
        if self.is_alone() {
            self.release();
        }
    }
}
