//! The calls of a procedure, or a tree of calls.

use stillframe_engine::{
    FrameId,
    questions::{Call, CallEnd, Calls},
};
use stillframe_proto::{self as pb, Reason};

use super::{
    Question, Recording,
    page::Page,
    spots::{Spots, named},
};
use crate::{
    decode, encode,
    failure::{Failure, Result},
    history::thrown,
};

impl Question for pb::ListCallsRequest {
    type Answer = pb::ListCallsResponse;

    fn answer(self, recording @ Recording { past, .. }: Recording) -> Result<Self::Answer> {
        let mut spots = Spots::default();
        let mut page = Page::new(self.page, |call| invocation(call, &mut spots));
        let which = match self.procedure.trim().trim_end_matches("()") {
            "" => Calls::Tree { root: root(&self, recording)?, levels: self.levels.unwrap_or(u32::MAX) },
            names => Calls::Of(names.into(), self.at.map(decode::position)),
        };
        let is_whole_list = page.start().or(which.after()).is_none();
        let next = past.calls(&which, page.start(), &mut page)?;
        let (calls, next) = page.end(next);
        let notice = match which {
            _ if !is_whole_list || next != 0 || !calls.is_empty() => recording.lost_start(),
            Calls::Of(names, _) => format!(
                "No call of `{names}` was recorded. Give the last names of its path, such as `post` or `Ledger.post`, \
                 or leave it out for the tree of all calls."
            ),
            Calls::Tree { root: None, .. } => "No call was recorded.".into(),
            Calls::Tree { root: Some(frame), .. } => {
                return Err(Failure::new(Reason::FrameNotFound, format!("history has no call with the frame {frame}")));
            }
        };
        Ok(pb::ListCallsResponse { calls, notice, next, ..Default::default() })
    }
}

fn root(request: &pb::ListCallsRequest, recording: Recording) -> Result<Option<FrameId>> {
    Ok(match (request.frame, request.at) {
        (0, None) => None,
        (0, at) => recording.past.spot(recording.cursor(at)?)?.frame,
        (frame, _) => Some(FrameId(frame)),
    })
}

fn invocation(call: Call, spots: &mut Spots) -> pb::Invocation {
    let Call { spot, level, arguments, more_arguments, time, end, end_time } = call;
    let begun = pb::Invocation {
        spot: spots.encode(&spot),
        level,
        arguments: arguments.iter().flatten().map(|(name, value)| named(&spot.state, name, value)).collect(),
        more_arguments: more_arguments as u32,
        began_earlier: arguments.is_none(),
        time,
        end_time,
        ..Default::default()
    };
    match end {
        CallEnd::Open => pb::Invocation { end: pb::CallEnd::Open.into(), ..begun },
        CallEnd::Unread => pb::Invocation { end: pb::CallEnd::Unread.into(), ..begun },
        CallEnd::Ended(last, result) => pb::Invocation {
            end: pb::CallEnd::Ended.into(),
            result: result.map(|result| encode::preview(&last.state, &result)),
            end_position: encode::position(last.position),
            ..begun
        },
        CallEnd::Raised(last, exception) => pb::Invocation {
            end: pb::CallEnd::Raised.into(),
            exception: Some(pb::Thrown { trace: String::new(), ..thrown(exception, &last.state) }),
            end_position: encode::position(last.position),
            ..begun
        },
    }
}
