//! An export, or module files end to end. Whatever is let in must then bear any read and any write.

use fastrand::Rng;
use stillframe_engine::{Session, StackId, State, SymbolId, Terms};
use stillframe_proto::{self as pb, place::Origin, push_frame_request::Frame};
use stillframe_server::fuzzing::archive;

use crate::{
    MutateBytes, Seeds, Target, pick,
    reads::{self, request},
    scripts::grown_sessions,
    sessions::{self, LIMITS, SPECIMENS},
};

pub const TARGET: Target = Target { name: "imports", check, seeds, mutate };

const SIGNATURE: &[u8] = b"Stillframe";
const MODULE_SIGNATURE: &[u8] = b"Stillframe:M";
/// A whole signature, and the format.
const START_BYTES: usize = 16;

fn seeds() -> Seeds {
    Box::new(SPECIMENS.iter().cloned().chain(grown_sessions().take(12)).flat_map(|session| {
        let snapshot = sessions::export(&sessions::without_history(&session));
        [sessions::export(&session), snapshot, sessions::module_files(session.state()).concat()]
    }))
}

fn check(input: &[u8]) {
    let Some(mut session) = import(input) else { return };
    // The daemon stores it in these two forms, and must be able to read them after a restart.
    sessions::copy(&session);
    sessions::copy(&sessions::without_history(&session));
    sessions::module_files(session.state());
    reads::everything(session.state());
    reads::history(&session);
    for operation in writes(session.state()) {
        _ = sessions::apply(&mut session, Terms { dry_run: true, ..Terms::default() }, operation);
    }
}

fn import(input: &[u8]) -> Option<Session> {
    if !input.starts_with(MODULE_SIGNATURE) {
        return archive::read(&mut &*input, LIMITS).ok().map(|(_, session)| session);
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

/// A part of a file.
#[derive(Clone)]
enum Piece {
    /// A frame's contents, without its length and checksum.
    Block(Vec<u8>),
    Other(Vec<u8>),
}

/// Lengths and checksums are put right, so that the change reaches the decoder.
fn mutate(input: &[u8], rng: &mut Rng, mutate_bytes: MutateBytes) -> Vec<u8> {
    let mut pieces = pieces(input);
    // By a byte, so that a long block has its share.
    let mut offset = rng.usize(..=input.len());
    let is_reached = |piece: &Piece| offset.checked_sub(piece.bytes().len()).map(|rest| offset = rest).is_none();
    let Some(at) = pieces.iter().position(is_reached) else { return mutate_bytes(input) };
    match (rng.u8(..32), &mut pieces[at]) {
        (0, _) => return mutate_bytes(input),
        (1, _) => _ = pieces.remove(at),
        (2, _) => pieces.insert(at, pick(rng, &pieces)),
        (3..20, Piece::Block(block)) if offset < block.len() => {
            // Most bytes are ids, tags, counts or flags.
            let (old, largest) = (block[offset], [&[0xff; 9][..], &[1]].concat());
            let small = [0, 1, 2, rng.u8(..64), old.wrapping_add(1), old.wrapping_sub(1)];
            let new = if rng.u8(..8) == 0 {
                pick(rng, &[&largest[..], &[0xff, 0xff, 0xff, 0xff, 0x0f]])
            } else {
                &[pick(rng, &small)]
            };
            block.splice(offset..=offset, new.iter().copied());
        }
        (_, Piece::Block(bytes) | Piece::Other(bytes)) => *bytes = mutate_bytes(bytes),
    }
    pieces.iter().flat_map(Piece::bytes).collect()
}

fn pieces(mut input: &[u8]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while !input.is_empty() {
        let framed = || usize::try_from(u64::from_le_bytes(*input.first_chunk()?)).ok()?.checked_add(8);
        let length = if input.starts_with(SIGNATURE) { Some(START_BYTES) } else { framed() };
        let (bytes, rest) = length.and_then(|length| input.split_at_checked(length)).unwrap_or((input, &[]));
        let block = bytes.get(8..bytes.len().saturating_sub(4)).map(|contents| Piece::Block(contents.into()));
        pieces.push(block.filter(|block| block.bytes() == bytes).unwrap_or_else(|| Piece::Other(bytes.into())));
        input = rest;
    }
    pieces
}

impl Piece {
    fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Other(bytes) => bytes.clone(),
            Self::Block(contents) => {
                let (length, checksum) = (contents.len() as u64 + 4, crc32fast::hash(contents));
                [&length.to_le_bytes()[..], contents, &checksum.to_le_bytes()].concat()
            }
        }
    }
}
