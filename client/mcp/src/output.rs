//! A recording's output, with each long write in parts.

use serde_json::{Value, json};
use stillframe_client::{
    Session,
    proto::ListOutputRequest,
    questions::{self, Extent, Piece},
};

use crate::{
    arguments::Rest,
    reply::{Result, WHOLE},
};

/// Of a write that is one among many.
const LONGEST_LISTED: usize = 2000;

pub async fn list(session: &Session, extent: Extent) -> Result<Value> {
    let questions::Output { output, rest } = questions::output(session, ListOutputRequest::default(), extent).await?;
    let mut answer = json!(rest);
    answer["output"] = output.into_iter().map(|piece| part(piece, 0, LONGEST_LISTED)).collect();
    Ok(answer)
}

pub async fn read_on(session: &Session, Rest { at, offset }: Rest) -> Result<Value> {
    let before = Some(at.0.revision.saturating_sub(1).into());
    let request = ListOutputRequest { session: session.key().into(), at: before, page: None };
    let mut pieces = session.client().items(request);
    while let Some(piece) = pieces.next().await?.map(Piece::from).filter(|it| it.spot.at.0.revision <= at.0.revision) {
        if piece.spot.at.0 == at.0 {
            return Ok(json!({ "output": [part(piece, offset, WHOLE)] }));
        }
    }
    Err("Nothing was written there. Give a piece's `rest` as it came.".into())
}

/// So many of its characters, from an offset on, and where the rest of them start.
fn part(piece: Piece, offset: usize, length: usize) -> Value {
    let mut characters = piece.text.chars().skip(offset);
    let (text, left_out) = (characters.by_ref().take(length).collect(), characters.count());
    let at = piece.spot.at;
    let mut part = json!(Piece { text, ..piece });
    if left_out > 0 {
        part["characters_left_out"] = left_out.into();
        part["rest"] = json!({ "at": at, "offset": offset + length });
    }
    part
}
