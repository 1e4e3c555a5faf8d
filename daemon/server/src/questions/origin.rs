//! Where a value came from.

use std::time::Instant;

use stillframe_engine::{
    FrameId, Origin, Route,
    questions::{Lead, Link, OriginEnd as End, RESULT, Trail},
};
use stillframe_proto::{self as pb, OriginEnd, Reason, place};

use super::{Question, Recording, page::DUE, spots::Spots};
use crate::{
    decode, encode,
    failure::{Failure, Result},
    history::changed_between,
    vocabulary::passage,
};

impl Question for pb::FindOriginRequest {
    type Answer = pb::FindOriginResponse;

    fn answer(self, recording @ Recording { past, .. }: Recording) -> Result<Self::Answer> {
        let (began, place) = (Instant::now(), self.place.unwrap_or_default());
        let at =
            self.at.map_or_else(|| past.failure().map(|it| encode::position(it.spot.position)), |at| Ok(Some(at)))?;
        let (cursor, name) = (recording.cursor(at)?, place.expression.trim().to_owned());
        let here = past.spot(cursor.clone())?;
        let frame =
            if let Some(place::Origin::Frame(frame)) = place.origin { Some(FrameId(frame)) } else { here.frame };
        if let Some(absent) = frame.filter(|it| here.state.frame(*it).is_err()) {
            let message = format!("frame {absent} is not there at that position; give the position that came with it");
            return Err(Failure::new(Reason::FrameNotFound, message));
        }
        let route = (name != RESULT).then(|| decode::route(&here.state, Some(place))).transpose()?.map(|route| {
            // A name that the running frame lacks may still be a module's.
            let own = frame.filter(|_| route.origin == Origin::Debugger);
            let own = own.map(|frame| Route { origin: Origin::Frame(frame), ..route.clone() });
            own.filter(|own| here.state.read(own).is_ok() || here.state.read(&route).is_err()).unwrap_or(route)
        });
        let named = route.as_ref().map(|route| (route, name.as_str()));
        let Trail { links, end, leads } = past.origin(cursor, frame, named, || began.elapsed() > DUE)?;

        let mut spots = Spots::default();
        let notice = notice(&end, links.last().map_or(&name, |last| &last.name), !leads.is_empty());
        let step = |Link { spot, name, value, state, passage: how }| pb::OriginStep {
            spot: spots.encode(&spot),
            name,
            value: Some(encode::preview(&state, &value)),
            passage: passage(how).into(),
        };
        let steps = links.into_iter().map(step).collect();
        let lead = |Lead { spot, name, expression, value }| pb::Lead {
            spot: spots.encode(&spot),
            name,
            value: Some(encode::preview(&spot.state, &value)),
            expression,
        };
        let end = match end {
            End::Made | End::Default => OriginEnd::Made,
            End::More => OriginEnd::More,
            _ => OriginEnd::Unknown,
        };
        let leads = leads.into_iter().map(lead).collect();
        Ok(pb::FindOriginResponse { steps, end: end.into(), notice, leads, ..Default::default() })
    }
}

/// `name` is where the value was last known to be.
fn notice(end: &End, name: &str, has_leads: bool) -> String {
    match end {
        End::Made if has_leads => {
            "That statement made the value from what it read, or had it from code that is not recorded.".into()
        }
        End::Made => "That statement made the value, or had it from code that is not recorded.".into(),
        End::Default => format!("The call gave no argument for {name}, so it took its default."),
        End::More => "The value goes back further. Ask again from where this ends.".into(),
        End::NoReads => format!("That is where {name} last changed. The runtime does not say what the statement read."),
        End::Unexplained => "The recording cannot tell where that statement had the value from.".into(),
        End::Ambiguous => {
            "That statement read the same value in more than one way, and the recording cannot tell which it took."
                .into()
        }
        End::MaybeRepeated(line) => format!(
            "That is where {name} last changed. Line {line} ran later, and the recording cannot tell whether it \
             assigned the same value again."
        ),
        End::NotCaptured => "The value was not captured there, so the recording cannot follow it.".into(),
        End::FirstSight => format!(
            "The recording first saw {name} there, and it was already so. Code that is not recorded, or a debugger, \
             had put the value there."
        ),
        End::Late(late) => changed_between(name, late),
        End::HistoryBegins => "The value was already there where history begins, so its origin is not known.".into(),
    }
}
