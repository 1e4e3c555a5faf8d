//! Turning one of the daemon's callbacks into requests, and their answers into its reply.

use stillframe_proto::{AssignCallback, Callback, CaptureCallback, Place, Reply, callback::Kind as Question, step};

use super::{
    listing::Listing,
    showing::{GONE, Session, Showing},
};
use crate::{Answer, Request, Slot, Sources, text::LONGEST_COPY};

const MOST_COMPLETIONS: usize = 1000;

/// A callback that has yet to be replied to.
pub(super) struct Inquiry {
    callback: Callback,
    listing: Option<Listing>,
}

impl Inquiry {
    pub fn new(callback: Callback) -> Self {
        let listing = if let Some(Question::List(it)) = &callback.kind { Some(Listing::new(it.clone())) } else { None };
        Self { callback, listing }
    }

    pub fn id(&self) -> u64 {
        self.callback.id
    }

    pub fn request(&self, showing: &Showing, sources: &Sources) -> Result<Request, &'static str> {
        if let Some(listing) = &self.listing {
            return Ok(listing.request(showing.subject(listing.place(), sources)?));
        }
        let frame = (self.callback.frame != 0).then(|| showing.activation(self.callback.frame)).transpose()?;
        Ok(match self.callback.kind.clone() {
            Some(Question::Capture(CaptureCallback { place, named, start, count })) => {
                Request::Parts { of: showing.subject(place.as_ref(), sources)?, named, start, count: count.into() }
            }
            Some(Question::Evaluate(it)) => {
                Request::Evaluate { frame, purpose: it.purpose(), expression: it.expression }
            }
            Some(Question::Assign(AssignCallback { place, value })) => {
                Request::Assign { frame, slot: slot(place.unwrap_or_default(), showing, sources)?, value }
            }
            Some(Question::Complete(it)) => Request::Complete { frame, text: it.text },
            Some(Question::Edit(it)) => Request::Edit {
                source: sources.with_symbol(it.module).ok_or("the program does not run that module.")?,
                text: it.text,
            },
            Some(Question::List(_)) | None => return Err("this runtime does not know that question."),
        })
    }

    /// `None` if there is more to ask first.
    pub fn reply(&mut self, answer: Answer, showing: &mut Showing, session: &mut Session) -> Option<Reply> {
        let mut reply = Reply { id: self.id(), ..Default::default() };
        match (answer, &mut self.listing, &self.callback.kind) {
            (Answer::Parts(parts), Some(listing), _) => reply.listing = Some(listing.add(parts, showing, session)?),
            (Answer::Parts(parts), _, Some(Question::Capture(it))) => {
                showing.capture(it.place.clone().unwrap_or_default(), it.start, parts, session);
            }
            (Answer::Value(value), ..) => reply.value = value.map(|it| showing.value(it, LONGEST_COPY, session)),
            (Answer::Names(mut names), ..) => {
                names.sort();
                names.dedup();
                names.truncate(MOST_COMPLETIONS);
                reply.completions = names;
            }
            (Answer::Report(report), ..) => reply.report = report,
            _ => return Some(self.failure("the runtime gave the wrong kind of answer.".into())),
        }
        Some(reply)
    }

    pub fn failure(&self, why: String) -> Reply {
        // An empty error would mean success.
        let error = if why.is_empty() { "it failed.".into() } else { why };
        Reply { id: self.id(), error, ..Default::default() }
    }
}

fn slot(place: Place, showing: &Showing, sources: &Sources) -> Result<Slot, &'static str> {
    let owner = showing.subject(Some(&place), sources);
    Ok(match place.path.into_iter().next().map(|step| step.into) {
        None => Slot::Expression(place.expression),
        Some(Some(step::Into::Member(name))) => Slot::Member(owner?, name),
        Some(Some(step::Into::Key(key))) => Slot::Entry(owner?, *key),
        Some(Some(step::Into::Index(it))) => {
            Slot::Item(owner?, it.indices.first().and_then(|&index| index.try_into().ok()).ok_or(GONE)?)
        }
        Some(Some(step::Into::Symbol(_)) | None) => return Err(GONE),
    })
}
