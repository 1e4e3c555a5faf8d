//! The requests that concern sessions as wholes.

use std::{sync::Arc, time::UNIX_EPOCH};

use stillframe_engine::Settings;
use stillframe_proto as pb;

use crate::{debug::Control, decode, failure::Result, hosted::Hosted, paging::Window, registry::Registry};

pub fn create(registry: &Registry, request: pb::CreateSessionRequest) -> Result<pb::CreateSessionResponse> {
    let (_, session) = create_with(registry, request, |hosted| Ok(describe(hosted)))?;
    Ok(pb::CreateSessionResponse { session: Some(session) })
}

/// No one else can find the session until `prepare` has run.
pub fn create_with<T>(
    registry: &Registry,
    request: pb::CreateSessionRequest,
    prepare: impl FnOnce(&Hosted) -> Result<T>,
) -> Result<(Arc<Hosted>, T)> {
    let rules = (decode::profile(request.profile)?, decode::settings(request.settings, Settings::default()));
    let (hosted, prepared) = registry.create(request.name, request.take_name, rules, prepare)?;
    tracing::info!(id = %hosted.id, name = ?hosted.name, "created a session");
    Ok((hosted, prepared))
}

pub fn get(registry: &Registry, request: pb::GetSessionRequest) -> Result<pb::GetSessionResponse> {
    Ok(pb::GetSessionResponse { session: Some(describe(&*registry.find(&request.session)?)) })
}

pub fn list(registry: &Registry, request: pb::ListSessionsRequest) -> Result<pb::ListSessionsResponse> {
    let window = Window::from(request.page);
    let first = if window.start == 0 { u64::MAX } else { window.start };
    let sessions = registry.list(first, window.limit + 1);
    let (sessions, next) = window.fill(sessions.iter().map(|hosted| (hosted.serial, describe(hosted))));
    Ok(pb::ListSessionsResponse { sessions, next })
}

pub fn close(registry: &Registry, request: pb::CloseSessionRequest) -> Result<pb::CloseSessionResponse> {
    let hosted = registry.find(&request.session)?;
    registry.remove(&hosted);
    // Ends the streams of its runtime and debuggers.
    hosted.lock().control = Control::default();
    tracing::info!(id = %hosted.id, "closed a session");
    Ok(pb::CloseSessionResponse {})
}

pub fn grant_writer(registry: &Registry, request: pb::GrantWriterRequest) -> Result<pb::GrantWriterResponse> {
    let (writer, receipt) = registry.find(&request.session)?.lock().grant_writer(request.mirror)?;
    let (first_id, last_id) = writer.ids().into_inner();
    Ok(pb::GrantWriterResponse { receipt: Some(receipt), writer: writer.0, first_id, last_id })
}

fn describe(hosted: &Hosted) -> pb::Session {
    let session = &hosted.lock().session;
    let state = session.state();
    let (profile, settings) = (state.profile(), state.settings());
    let preset = if profile.declared_variables { pb::Preset::Vba } else { pb::Preset::Dynamic };
    pb::Session {
        id: hosted.id.to_string(),
        name: hosted.name.clone(),
        profile: Some(pb::Profile {
            preset: preset.into(),
            ignore_case: Some(profile.ignore_case),
            declared_variables: Some(profile.declared_variables),
            reference_counts: Some(profile.reference_counts),
            tiered_lookup: Some(profile.tiered_lookup),
        }),
        settings: Some(pb::Settings { defaults: Some(settings.defaults), lifecycle: Some(settings.lifecycle) }),
        revision: state.revision(),
        created_ms: hosted.created.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64,
        symbols: state.symbol_count() as u64,
        frames: state.frame_count() as u64,
        objects: state.object_count() as u64,
        bytes: state.bytes(),
        mirrored: state.mirror().is_some(),
        oldest_revision: session.oldest_revision(),
        gaps: session.history().gaps().collect(),
    }
}
