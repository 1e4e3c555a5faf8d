//! Where a program failed.

use super::{Reader, Spot};
use crate::{
    Result,
    history::{Past, Summary, commit::Mark},
    model::*,
};

#[derive(Debug)]
pub struct Failure {
    pub exception: Option<Exception>,
    /// Where that was raised, or else the last statement of a program that did not end well.
    pub spot: Spot,
}

impl Past<'_> {
    pub fn failure(self) -> Result<Failure> {
        let mut reader = Reader::new(self);
        if let Some((mark, exception)) = self.fatal_exception()? {
            let mark = self.first_raised(mark, &exception, &mut reader)?;
            return Ok(Failure { exception: Some(exception), spot: reader.spot(mark)? });
        }
        // Its frames may have gone since.
        let has_failed = self.exit().is_some_and(|exit| exit.code != 0) && reader.running_frame(self.end())?.is_none();
        let last = || self.earlier(self.end()).find(Summary::has_statement, |it| it.advance().map(|_| it.to));
        let mark = if has_failed || self.present.lapse.is_some() { last()? } else { None };
        Ok(Failure { exception: None, spot: reader.spot(mark.unwrap_or(self.end()))? })
    }

    pub fn exit(&self) -> Option<&Exit> {
        self.present.runtime()?.exit.as_ref()
    }

    /// The last that the program's exit names, or else the last that nothing caught, as in a thread. A runner of tests
    /// catches all, and only exits with a status.
    fn fatal_exception(self) -> Result<Option<(Mark, Exception)>> {
        let cause = self.exit().map_or("", |exit| &exit.cause);
        let named = cause.split(':').next().and_then(|path| path.rsplit('.').next()).unwrap_or_default();
        let last = |is_it: &dyn Fn(&Exception) -> bool| {
            let wanted = |it: &Summary| it.events.has_failure;
            self.earlier(self.end()).find(wanted, |it| Some((it.to, it.exception().filter(|it| is_it(it))?.clone())))
        };
        let is_named = |it: &Exception| it.course.may_be_failure() && it.type_name == named;
        match (!named.is_empty()).then(|| last(&is_named)).transpose()?.flatten() {
            None if self.exit().is_some_and(|exit| exit.code != 0 && exit.cause.is_empty()) => {
                last(&|it| it.course.may_be_failure())
            }
            None => last(&|it| it.course.is_uncaught()),
            found => Ok(found),
        }
    }

    /// Much may run between the raising of an exception and the news that nothing catches it.
    fn first_raised(self, reported: Mark, exception: &Exception, reader: &mut Reader) -> Result<Mark> {
        if exception.course.is_new() {
            return Ok(reported);
        }
        let mut statement = |mark, frame| {
            let frame = reader.state(mark)?.frame(frame).ok();
            Result::<_>::Ok(frame.map(|it| (it.procedure.id, it.location.line)))
        };
        let is_same = |it: &&Exception| {
            it.course.is_new()
                && it.type_name == exception.type_name
                && it.message.as_key() == exception.message.as_key()
        };
        let wanted = statement(reported, exception.frame)?;
        let mut walk = self.earlier(reported);
        // One that a handler passes on to its caller is raised again there.
        for _ in 0..Self::MOST_RAISINGS {
            let found = walk.find(|it| it.has_exception, |it| Some((it.to, it.exception().filter(is_same)?.frame)))?;
            match found {
                Some((mark, frame)) if statement(mark, frame)? == wanted => return Ok(mark),
                Some(_) if exception.course != Course::Escaping => {}
                _ => break,
            }
        }
        Ok(reported)
    }

    const MOST_RAISINGS: usize = 100;
}
