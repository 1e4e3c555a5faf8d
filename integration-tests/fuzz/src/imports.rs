//! An export, or module files end to end. Whatever is let in must then bear any read and any write.

use stillframe_engine::{Session, StackId, State, SymbolId, Terms};
use stillframe_proto::{self as pb, place::Origin, push_frame_request::Frame};
use stillframe_server::fuzzing::Journaled;

use crate::{
    Seeds, Target, frames,
    reads::{self, request},
    scripts::grown_sessions,
    sessions::{self, LIMITS, SPECIMENS},
};

pub const TARGET: Target = Target { name: "imports", check, seeds, mutate: frames::mutate };

const MODULE_SIGNATURE: &[u8] = b"Stillframe:M";

fn seeds() -> Seeds {
    let current = SPECIMENS.iter().cloned().chain(grown_sessions().take(12)).flat_map(|session| {
        let snapshot = sessions::export(&sessions::without_history(&session));
        let export = sessions::export(&session);
        [
            frames::inflated(&export),
            frames::inflated(&snapshot),
            export,
            sessions::module_files(session.state()).concat(),
        ]
    });
    Box::new(current.chain(sessions::specimen_files()))
}

fn check(input: &[u8]) {
    let Some(mut session) = import(input) else { return };
    // The daemon stores it in these two forms, and must be able to read them after a restart.
    sessions::copy(&session);
    sessions::copy(&sessions::without_history(&session));
    sessions::module_files(session.state());
    reads::everything(session.state());
    reads::history(&session).unwrap();
    for operation in writes(session.state()) {
        _ = sessions::apply(&mut session, Terms { dry_run: true, ..Terms::default() }, operation);
    }
}

fn import(input: &[u8]) -> Option<Session> {
    if !input.starts_with(MODULE_SIGNATURE) {
        return Journaled::import(input, LIMITS).ok().map(|imported| imported.session);
    }
    let starts = (0..input.len()).filter(|start| input[*start..].starts_with(MODULE_SIGNATURE));
    let edges: Vec<_> = starts.chain([input.len()]).collect();
    let files: Vec<_> = edges.windows(2).map(|edges| &input[edges[0]..edges[1]]).collect();
    sessions::import_module_files(&files, LIMITS).ok()
}

/// Something to do to each thing in a session, since any of them may be the damaged one.
fn writes(state: &State) -> Vec<pb::Operation> {
    let mut writes: Vec<pb::Operation> = vec![
        pb::RescopeRequest::default().into(),
        pb::SweepHeapRequest::default().into(),
        pb::ResetSessionRequest::default().into(),
        // A new project has every meaning worked out again.
        request!(DefineRequest { definition: Some(pb::Definition::project("New")) }).into(),
    ];
    for it in state.symbols_from(SymbolId::MIN) {
        let (symbol, definition) = (|| Some(it.id.0.into()), Some(pb::Definition::variable("new")));
        writes.push(request!(UndefineRequest { symbol: symbol() }).into());
        if it.kind.is_module() {
            writes.push(request!(DefineRequest { parent: symbol(), definition }).into());
            writes.push(request!(ComposeClassRequest { symbol: symbol() }).into());
            writes.push(request!(CreateObjectRequest { symbol: symbol(), hold: true }).into());
        } else if it.kind.is_procedure() {
            writes.push(request!(PushFrameRequest { frame: Some(Frame::Call(pb::Call::to(it.id.0))) }).into());
        }
    }
    for (StackId(stack), _) in state.stacks(StackId::MIN) {
        writes.push(request!(DestroyStackRequest { stack }).into());
    }
    for root in reads::roots(state) {
        match root.origin {
            Some(Origin::Frame(frame)) => writes.push(request!(RestartFrameRequest { frame }).into()),
            Some(Origin::Object(object)) => writes.extend([
                request!(DestroyObjectRequest { object, force: true }).into(),
                request!(ConfirmRequest { object, failed: true }).into(),
            ]),
            _ => {}
        }
        let parts = reads::parts(state, &root);
        let inner: Vec<_> = parts.iter().flat_map(|part| reads::parts(state, part).into_iter().take(1)).collect();
        for place in parts.into_iter().chain(inner).map(Some) {
            writes.push(request!(SetValueRequest { place: place.clone(), to: Some(1.into()) }).into());
            writes.push(request!(DeleteValueRequest { place }).into());
        }
    }
    writes
}
