//! A runtime's request, as the gate weighs it before anything is decoded.

use std::sync::LazyLock;

use clap::Parser;
use fastrand::Rng;
use prost::Message;
use stillframe_proto::{self as pb, value};
use stillframe_server::fuzzing::{CONTRACT, Limits, Quota, Weigher};

use crate::{MutateBytes, Seeds, Target, scripts::grown_batches};

pub const TARGET: Target = Target { name: "requests", check, seeds, mutate };

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    limits: Limits,
}

static DEFAULT: LazyLock<Limits> = LazyLock::new(|| Flags::parse_from(["serve"]).limits);

fn seeds() -> Seeds {
    Box::new(grown_batches().take(100).map(request))
}

fn request(batch: pb::StreamBatch) -> Vec<u8> {
    pb::RunRequest::from(batch).encode_to_vec()
}

fn batch(request: &[u8]) -> Option<pb::StreamBatch> {
    pb::RunRequest::decode(request).ok()?.batch
}

/// The input is taken as a stream, and as one message's content.
fn check(input: &[u8]) {
    let tight = Limits { max_message_bytes: 4096, max_batch_items: 1000, max_memory_bytes: 0, ..*DEFAULT };
    for stream in [input, &[framed(input), framed(&[])].concat()] {
        for limits in [*DEFAULT, tight] {
            let verdicts = [usize::MAX, 7, 1].map(|size| accepts(stream.chunks(size), limits));
            assert_eq!(verdicts, [verdicts[0]; 3], "the verdict depends on how the bytes arrive");
        }
    }

    // Encoded again, it has no groups, which protobuf has given up and the gate refuses.
    let Ok(valid) = pb::RunRequest::decode(input).map(|request| request.encode_to_vec()) else { return };
    let (length, stream) = (valid.len() as u32, framed(&valid).repeat(2));
    let fits = |max_message_bytes, max_batch_items| {
        accepts([&stream[..]], Limits { max_message_bytes, max_batch_items, ..*DEFAULT })
    };
    assert!(fits(length, length / 2), "a valid request is refused");
    assert!(length.checked_sub(1).is_none_or(|fewer| !fits(fewer, length)), "a byte too many is let in");
    let items = batch(input).map_or(0, |it| it.operations.len() + it.values.len() + it.names.len() + it.texts.len());
    assert!(items.checked_sub(1).is_none_or(|fewer| !fits(length, fewer as u32)), "an item too many is let in");
}

fn framed(content: &[u8]) -> Vec<u8> {
    [&[0][..], &(content.len() as u32).to_be_bytes(), content].concat()
}

fn accepts<'a>(pieces: impl IntoIterator<Item = &'a [u8]>, limits: Limits) -> bool {
    let (method, memory) = ("/stillframe.v1.DebugService/Run", Quota::new(limits.max_memory_bytes, "bytes"));
    let mut weigher = Weigher::new(CONTRACT.methods[method].request, &limits, memory.record(0));
    pieces.into_iter().all(|piece| weigher.take(piece).is_ok())
}

/// Changed bytes seldom make a request long or deep, as each length around them must change too.
fn mutate(input: &[u8], rng: &mut Rng, mutate_bytes: MutateBytes) -> Vec<u8> {
    let Some(mut batch) = batch(input).filter(|_| rng.u8(..4) == 0) else { return mutate_bytes(input) };
    let value = batch.values.pop().unwrap_or_default();
    let nest = |inner, _| value::Kind::Array(pb::Array { elements: vec![inner], ..Default::default() }).into();
    match rng.bool() {
        true => batch.values.push((0..rng.u8(..50)).fold(value, nest)),
        false => batch.values.extend(vec![value; rng.usize(..300)]),
    }
    request(batch)
}
