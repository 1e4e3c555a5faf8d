//! Protobuf for the generated stubs. Other tasks do not have to wait while a large message is encoded or decoded.

use std::marker::PhantomData;

use prost::{
    Message,
    bytes::{Buf, BufMut, Bytes},
};
use tokio::{
    runtime::{Handle, RuntimeFlavor},
    task::block_in_place,
};
use tonic::{
    Status,
    codec::{self, DecodeBuf, EncodeBuf},
};

/// About half a millisecond of work.
const LARGE_BYTES: usize = 128 << 10;

/// Sends `T` and receives `U`.
pub struct Codec<T, U>(PhantomData<fn(T) -> U>);

impl<T, U> Default for Codec<T, U> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T: Message + 'static, U: Message + Default + 'static> codec::Codec for Codec<T, U> {
    type Encode = T;
    type Decode = U;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self::default()
    }

    fn decoder(&mut self) -> Self {
        Self::default()
    }
}

impl<T: Message, U> codec::Encoder for Codec<T, U> {
    type Item = T;
    type Error = Status;

    fn encode(&mut self, message: T, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        Encoded.encode(encode(message), buffer)
    }
}

impl<T, U: Message + Default> codec::Decoder for Codec<T, U> {
    type Item = U;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<U>, Status> {
        decode(&buffer.copy_to_bytes(buffer.remaining())).map(Some)
    }
}

/// Sends and receives messages that are encoded already.
pub struct Encoded;

impl codec::Codec for Encoded {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl codec::Encoder for Encoded {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put_slice(&message);
        Ok(())
    }
}

impl codec::Decoder for Encoded {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}

/// Protobuf is read and written byte by byte, which is far quicker in plain memory than in tonic's buffers.
pub fn encode(message: impl Message) -> Bytes {
    let length = message.encoded_len();
    work_on(length, move || {
        let mut bytes = Vec::with_capacity(length);
        message.encode_raw(&mut bytes);
        bytes.into()
    })
}

pub fn decode<M: Message + Default>(bytes: &[u8]) -> Result<M, Status> {
    // gRPC gives this code to a message that cannot be parsed.
    work_on(bytes.len(), || M::decode(bytes)).map_err(|cause| Status::internal(cause.to_string()))
}

fn work_on<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    // This part is compiled once, and not for each message.
    fn run(bytes: usize, work: &mut dyn FnMut()) {
        let has_threads = || Handle::try_current().is_ok_and(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread);
        if bytes > LARGE_BYTES && has_threads() { block_in_place(work) } else { work() }
    }
    let (mut work, mut outcome) = (Some(work), None);
    run(bytes, &mut || outcome = work.take().map(|work| work()));
    outcome.expect("it has run once")
}
