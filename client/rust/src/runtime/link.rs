//! One thread's use of a connection, which takes no lock to see what is armed.

use std::cell::{Ref, RefCell};

use stillframe_core::{Arming, Mirror, Settings};

use super::{Connection, Locked};
use crate::Target;

pub(super) struct Link {
    connection: Connection,
    news: RefCell<News>,
}

/// What the mirror said at the arming's revision.
pub(super) struct News {
    pub arming: Arming,
    pub epoch: u64,
    pub is_open: bool,
}

impl Link {
    /// Returns once the program may start.
    pub fn open(target: Option<Target>, settings: Settings) -> Self {
        let connection = Connection::open(target, settings, None, Default::default());
        connection.wait(None, |mirror| (mirror.has_joined() && mirror.may_start()).then_some(()));
        let news = RefCell::new(News::of(&connection.lock()));
        Self { connection, news }
    }

    /// Let go of it before the interpreter is called.
    #[inline]
    pub fn news(&self) -> Ref<'_, News> {
        if self.news.borrow().arming.revision != self.connection.revision() {
            self.refresh();
        }
        self.news.borrow()
    }

    /// Let go of it before the interpreter is called, or any of its values is dropped.
    #[inline]
    pub fn lock(&self) -> Locked<'_> {
        self.connection.lock()
    }

    pub fn close(&self, exit_code: i32, cause: String) {
        self.connection.close(exit_code, cause);
    }

    #[cold]
    fn refresh(&self) {
        self.news.replace(News::of(&self.lock()));
    }
}

impl News {
    fn of(mirror: &Mirror) -> Self {
        Self { arming: mirror.arming().clone(), epoch: mirror.epoch(), is_open: mirror.is_open() }
    }
}
