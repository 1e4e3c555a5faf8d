//! The texts that a file has had while the program ran.
//!
//! The session has the newest, as an editor does, whether or not the program has taken it. Each code object is of one
//! edition, and meets breakpoints by the lines that its own have become.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
};

use foldhash::HashSet;
use stillframe_core::SourceId;
use stillframe_expr::edits::successors;

const LOST_TEXT: &str = "# This call runs a text that its file no longer had when the debugger read it.\n";

#[derive(Default)]
pub struct Edition {
    /// The first is read when it is needed.
    pub text: OnceCell<String>,
    /// The lines that run when a function is called, once it has been analysed.
    pub bodies: OnceCell<HashSet<u32>>,
    /// The session's module for it, once it is not the newest and a frame has needed one.
    pub superseded: Cell<Option<SourceId>>,
    /// What each line is in the newest, or zero if it is gone. The newest has none.
    successors: RefCell<Option<Vec<u32>>>,
}

pub struct Editions {
    /// The first, and then those that anything still refers to.
    all: RefCell<Vec<Rc<Edition>>>,
    pub newest: RefCell<Rc<Edition>>,
    /// Those that its functions have, and that its top level was last run with.
    pub applied: RefCell<Rc<Edition>>,
    pub loaded: RefCell<Rc<Edition>>,
    /// How often the newest has changed, and had when the program last tried to take it.
    pub changes: Cell<u32>,
    pub tried: Cell<u32>,
}

impl Edition {
    pub fn of(text: String) -> Rc<Self> {
        Rc::new(Self { text: text.into(), ..Self::default() })
    }

    #[inline]
    pub fn is_newest(&self) -> bool {
        self.successors.borrow().is_none()
    }

    pub fn is_lost(&self) -> bool {
        self.text() == LOST_TEXT
    }

    /// Zero if the newest lacks it.
    #[inline]
    pub fn newest_line(&self, line: u32) -> u32 {
        self.successors.borrow().as_ref().map_or(line, |it| it.get(line as usize).copied().unwrap_or(0))
    }

    /// Whether it has a line of the newest.
    pub fn has(&self, line: u32) -> bool {
        self.successors.borrow().as_ref().is_none_or(|it| it.contains(&line))
    }

    pub fn text(&self) -> &str {
        self.text.get().map_or("", String::as_str)
    }
}

impl Default for Editions {
    fn default() -> Self {
        let first = Rc::<Edition>::default();
        let [newest, applied, loaded] = [(); 3].map(|()| RefCell::new(first.clone()));
        Self { all: vec![first].into(), newest, applied, loaded, changes: Cell::new(0), tried: Cell::new(0) }
    }
}

impl Editions {
    /// That of any code that has not been marked as of another.
    pub fn first(&self) -> Rc<Edition> {
        self.all.borrow()[0].clone()
    }

    pub fn newest(&self) -> Rc<Edition> {
        self.newest.borrow().clone()
    }

    pub fn applied(&self) -> Rc<Edition> {
        self.applied.borrow().clone()
    }

    /// Makes one the newest. If it only undoes what was never applied, the one that runs is that again.
    pub fn advance_to(&self, edition: Rc<Edition>) {
        let newest = Some(self.applied()).filter(|it| it.text == edition.text).unwrap_or(edition);
        self.newest.replace(newest.clone());
        self.changes.update(|it| it + 1);
        let (first, mut all) = (self.first(), self.all.borrow_mut());
        all.retain(|it| Rc::strong_count(it) > 1 && (Rc::ptr_eq(it, &first) || !Rc::ptr_eq(it, &newest)));
        all.extend(Some(newest.clone()).filter(|it| !Rc::ptr_eq(it, &first)));
        for edition in all.iter() {
            let is_older = !Rc::ptr_eq(edition, &newest);
            edition.successors.replace(is_older.then(|| successors(edition.text(), newest.text())));
        }
    }

    /// Hears that the text which runs had been written over before it could be read.
    pub fn lose_first(&self, saved: Rc<Edition>) {
        _ = self.first().text.set(LOST_TEXT.into());
        self.advance_to(saved);
        self.tried.set(self.changes.get());
    }

    /// Hears that the top level runs with the newest.
    pub fn load(&self) {
        self.applied.replace(self.newest());
        self.loaded.replace(self.newest());
    }

    pub fn has_source(&self, source: SourceId) -> bool {
        self.all.borrow().iter().any(|it| it.superseded.get() == Some(source))
    }

    pub fn forget_sources(&self) {
        self.all.borrow().iter().for_each(|it| it.superseded.set(None));
    }
}
