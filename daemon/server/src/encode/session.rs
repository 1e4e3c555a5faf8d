use stillframe_engine::Session;
use stillframe_proto as pb;

use crate::journal::Record;

/// Of a session that cannot be read, only the record is known.
pub fn session(record: &Record, session: Option<&Session>) -> pb::Session {
    let (id, name) = (record.handle.clone(), record.name.clone());
    let named = pb::Session { id, name, created_ms: record.created_ms, ..Default::default() };
    let Some(session) = session else { return named };
    let state = session.state();
    let (profile, settings) = (state.profile(), state.settings());
    let preset = if profile.declared_variables { pb::Preset::Vba } else { pb::Preset::Dynamic };
    pb::Session {
        profile: Some(pb::Profile {
            preset: preset.into(),
            ignore_case: Some(profile.ignore_case),
            declared_variables: Some(profile.declared_variables),
            reference_counts: Some(profile.reference_counts),
            tiered_lookup: Some(profile.tiered_lookup),
            binds_methods: Some(profile.binds_methods),
            seals_classes: Some(profile.seals_classes),
        }),
        settings: Some(pb::Settings { defaults: Some(settings.defaults), lifecycle: Some(settings.lifecycle) }),
        revision: state.revision(),
        symbols: state.symbol_count() as u64,
        frames: state.frame_count() as u64,
        objects: state.object_count() as u64,
        bytes: state.bytes(),
        mirrored: state.mirror().is_some(),
        oldest_revision: session.oldest_revision(),
        gaps: session.history().gaps().collect(),
        ..named
    }
}
