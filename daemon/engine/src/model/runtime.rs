/// What is remembered of a session's latest runtime, for whoever looks after it has gone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Runtime {
    pub language: String,
    pub receiver_name: String,
    /// It reports every statement and every store.
    pub records: bool,
    pub exit: Option<Exit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exit {
    pub code: i32,
    pub cause: String,
}

/// An exception that a recorded program raised.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exception {
    pub frame: super::FrameId,
    pub course: Course,
    pub type_name: String,
    /// A string, unless it is withheld.
    pub message: super::Value,
}

/// What was known of an exception when it was reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Course {
    Raised,
    RaisedUncaught,
    /// It was reported when it was raised, too.
    ProvedUncaught,
    /// So were these. It has come out of a library to the person's own code, or it leaves that for a library.
    Arriving,
    Escaping,
    /// It has ended a frame that ran statements after it was raised.
    Passing,
}

impl Course {
    pub fn is_uncaught(self) -> bool {
        matches!(self, Self::RaisedUncaught | Self::ProvedUncaught)
    }

    /// It has not been reported before.
    pub fn is_new(self) -> bool {
        matches!(self, Self::Raised | Self::RaisedUncaught)
    }

    /// A test fails by one that escapes, though its runner catches that.
    pub fn may_be_failure(self) -> bool {
        self.is_uncaught() || self == Self::Escaping
    }
}

impl Runtime {
    pub(crate) fn weight(&self) -> usize {
        let cause = self.exit.as_ref().map_or(0, |exit| exit.cause.len());
        size_of::<Self>() + self.language.len() + self.receiver_name.len() + cause
    }
}
