use stillframe_proto as pb;

use crate::{
    journal::{Bound, Folder, Head, Loss, Void},
    resident::Record,
};

pub const DROPPED_WHOLE: &str = "all of it was dropped to keep within --max-disk-bytes";

pub const TAINTED: &str = "a secret could not be erased from it";

/// One that cannot be read.
pub fn unknown_session(record: &Record, folder: &Folder) -> pb::Session {
    let (id, name, ephemeral, head) = (record.handle.clone(), record.name.clone(), !folder.is_stored(), folder.head());
    let stored_bytes = if ephemeral { 0 } else { head.ledger.stored_bytes };
    pb::Session {
        id,
        name,
        ephemeral,
        created_ms: head.created_ms,
        kept: head.is_kept,
        stored_bytes,
        parent: head.parent,
        program: head.program,
        ..Default::default()
    }
}

/// `phase` is `None` for one that is asleep, which no runtime can have.
pub fn session(record: &Record, folder: &Folder, phase: Option<pb::Phase>) -> pb::Session {
    let (known, Head { ledger, run, .. }) = (unknown_session(record, folder), folder.head());
    let known = pb::Session { asleep: phase.is_none(), oldest_revision: ledger.oldest_revision, ..known };
    let Some(outline) = ledger.outline else {
        return pb::Session { lost: ledger.loss.map_or(HEADLESS.into(), |loss| lost(loss, None)), ..known };
    };
    let (profile, settings) = (outline.profile, outline.settings);
    let ended = phase.map_or(outline.is_mirror || outline.has_had_runtime, |phase| phase == pb::Phase::Ended);
    let exit = run.as_ref().and_then(|run| run.exit.as_ref()).filter(|_| ended);
    let state = match (phase, exit) {
        (Some(pb::Phase::Running), _) => pb::SessionState::Running,
        (Some(pb::Phase::Stopped), _) => pb::SessionState::Stopped,
        (_, Some(exit)) if exit.code == 0 => pb::SessionState::Ended,
        (_, Some(_)) => pb::SessionState::Crashed,
        _ if outline.has_had_runtime => pb::SessionState::Lost,
        _ if ended => pb::SessionState::Ended,
        _ => pb::SessionState::Idle,
    };
    let unfinished = (ended && outline.is_unfinished).then(|| UNFINISHED.into());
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
        revision: outline.revision,
        symbols: outline.symbols as u64,
        frames: outline.frames as u64,
        objects: outline.objects as u64,
        bytes: outline.bytes,
        mirrored: outline.is_mirror,
        gaps: ledger.gaps,
        ended,
        state: state.into(),
        exit_code: exit.map(|exit| exit.code),
        cause: exit.map(|exit| exit.cause.clone()).unwrap_or_default(),
        recorded: run.as_ref().is_some_and(|run| run.is_recorded),
        language: run.map(|run| run.language).unwrap_or_default(),
        dropped: match (ledger.void, ledger.dropped) {
            (Some(Void::Dropped), _) => DROPPED_WHOLE.into(),
            (_, bound) => bound.map(|bound| dropped(bound, ledger.oldest_revision)).unwrap_or_default(),
        },
        lost: (ledger.is_tainted.then(|| TAINTED.into()))
            .or(ledger.loss.map(|loss| lost(loss, Some(outline.revision))))
            .or(folder.damage())
            .or(unfinished)
            .unwrap_or_default(),
        ..known
    }
}

const HEADLESS: &str = "the file that says how far it had come is damaged";
const UNFINISHED: &str =
    "its recording stops before its program said that it had ended, so later values may be missing";

fn dropped(bound: Bound, oldest: u64) -> String {
    format!("its history before revision {oldest} was dropped to keep within {}", bound.flag())
}

/// `had` is the revision that it had come to, if that is known.
pub fn lost(loss: Loss, had: Option<u64>) -> String {
    match (loss, had) {
        (Loss::PowerCut { reached, had }, _) => {
            format!("it had come to revision {had} when the machine went down, and is back at {reached}")
        }
        (Loss::Damage { reached }, Some(had)) => {
            format!("it had come to revision {had}, but is damaged after {reached}")
        }
        (Loss::Rejoined { reached }, _) => {
            format!("it was damaged after revision {reached}, and its program has not sent what followed")
        }
        (Loss::Damage { reached }, None) => format!("{HEADLESS}, and it may have gone on after revision {reached}"),
    }
}
