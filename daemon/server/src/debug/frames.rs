//! Frames, with what a live stop shows around them.

use stillframe_proto as pb;

use crate::{call::Call, failure::Result, queries::Query, registry::Registry};

pub async fn get_frame(registry: &Registry, call: Call, request: pb::GetFrameRequest) -> Result<pb::GetFrameResponse> {
    let (session, at) = (request.session.clone(), request.at);
    let (revision, response) = read(registry, call, &session, at, request, |it| it.frame.as_mut_slice()).await?;
    Ok(pb::GetFrameResponse { revision, ..response })
}

pub async fn list_frames(
    registry: &Registry,
    call: Call,
    request: pb::ListFramesRequest,
) -> Result<pb::ListFramesResponse> {
    let (session, at) = (request.session.clone(), request.at);
    let (revision, response) = read(registry, call, &session, at, request, |it| &mut it.frames).await?;
    Ok(pb::ListFramesResponse { revision, ..response })
}

/// Also gives the revision that was read.
async fn read<Q: Query<Response: Send> + Clone + Send + Sync + 'static>(
    registry: &Registry,
    call: Call,
    session: &str,
    at: Option<pb::Position>,
    request: Q,
    frames: fn(&mut Q::Response) -> &mut [pb::Frame],
) -> Result<(u64, Q::Response)> {
    let resident = registry.find_free(session).await?;
    let state = resident.view_for(call, at)?;
    let revision = state.revision();
    let mut response = call.read(move |patience| request.clone().answer(&state.clone().within(patience))).await?;
    // A runtime's own words can hold any secret.
    if at.is_none() && !call.is_onlooker {
        resident.lock().control.surround(revision, frames(&mut response));
    }
    Ok((revision, response))
}
