//! What every test imports.

mod program;
mod runtime;
mod vocabulary;

use std::fmt::{Debug, Display};

pub use stillframe_client::{
    Client, Error, Literal, Session, Target,
    proto::{Definition as Def, *},
};
pub use stillframe_integration_tests::{Daemon, Monitor, Output, Rude, Sandbox, in_repository};

pub use self::{program::Program, runtime::Runtime, vocabulary::*};

/// What a test returns, so that it can use `?`.
pub type Test<T = ()> = Result<T, Failed>;

/// Never made: `?` panics instead, and so names its own line.
#[derive(Debug)]
pub enum Failed {}

impl<E: Display> From<E> for Failed {
    #[track_caller]
    fn from(error: E) -> Self {
        panic!("{error}")
    }
}

pub trait Refusal {
    /// Asserts that the daemon refused the request for this reason.
    fn refused(self, reason: Reason) -> Error;
}

impl<T: Debug> Refusal for Result<T, Error> {
    #[track_caller]
    fn refused(self, reason: Reason) -> Error {
        let error = self.expect_err("the request should be refused");
        assert_eq!(error.reason(), Some(reason), "{error}");
        error
    }
}

#[track_caller]
pub fn assert_mentions(text: impl Display, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
