//! The bytes that `schema` is written in: varints, with a count before each sequence and a tag before each variant.

use std::{
    any::Any,
    rc::Rc,
    sync::{Arc, LazyLock},
};

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use prost::encoding::decode_varint;
use stillframe_engine::{Limits, Profile, State, Symbol, Value, WriterId};

use super::Error;

/// Every field that is read may give one, and an [`Error`] is too large for that.
#[derive(Debug)]
pub enum Fault {
    Malformed,
    NoMemory,
}

pub type Decoded<T> = Result<T, Fault>;

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Malformed => Self::Damaged("a block does not follow the format"),
            Fault::NoMemory => Self::NoRoom("--max-memory-bytes"),
        }
    }
}

/// The state around bytes that refer to nothing outside themselves.
pub static NOTHING: LazyLock<State> = LazyLock::new(|| State::at_revision(Profile::DYNAMIC, 0));

pub type Unseal<'a> = &'a dyn Fn(&[u8]) -> Option<Value>;

pub trait Stored: Sized {
    fn write(&self, encoder: &mut Encoder);
    fn read(decoder: &mut Decoder) -> Decoded<Self>;
}

/// Writes one block.
pub struct Encoder<'a> {
    pub bytes: Vec<u8>,
    /// If it only measures, how many bytes it has let go of.
    measured: Option<u64>,
    /// The state after the block.
    state: &'a State,
    /// It is in an effect that puts a symbol in place.
    pub is_defining: bool,
    /// The number of each shared thing that the block holds already, by its address.
    shared: HashMap<usize, u64>,
    /// The addresses of the symbols that the reader is known to have.
    present: HashSet<usize>,
    last_ids: LastIds,
}

/// Reads one block, which may have come from anywhere.
pub struct Decoder<'a> {
    pub bytes: &'a [u8],
    /// The state before the block.
    pub state: &'a State,
    /// Gives the secrets of withheld values from their sealed form.
    pub unseal: Unseal<'a>,
    shared: Vec<Rc<dyn Any>>,
    depth: usize,
    /// How much more memory it may fill. A few compressed bytes can stand for any amount.
    room: u64,
    format: u32,
    last_ids: LastIds,
}

/// The kinds of id. Each is stored as its distance from the last of its kind, which is short and repeats.
#[derive(Clone, Copy)]
pub enum IdKind {
    Symbol,
    Frame,
    Stack,
    Object,
}

/// For each kind, that of the daemon's and that of any other writer's, as the two lie far apart.
type LastIds = [[u64; 2]; 4];

impl<'a> Encoder<'a> {
    pub fn new(state: &'a State) -> Self {
        let (bytes, is_defining, shared, present, last_ids) = Default::default();
        Self { bytes, measured: None, state, is_defining, shared, present, last_ids }
    }

    /// How many bytes some work would write. It holds few of them at a time.
    pub fn measure(state: &'a State, write: impl FnOnce(&mut Self)) -> u64 {
        let mut encoder = Self { measured: Some(0), ..Self::new(state) };
        write(&mut encoder);
        encoder.measured.unwrap_or(0) + encoder.bytes.len() as u64
    }

    pub fn sequence<T>(&mut self, items: impl ExactSizeIterator<Item = T>, write: impl Fn(T, &mut Self)) {
        items.len().write(self);
        self.each(items, write);
    }

    /// The same with no count.
    #[inline]
    pub fn each<T>(&mut self, items: impl Iterator<Item = T>, write: impl Fn(T, &mut Self)) {
        for item in items {
            write(item, self);
            if let Some(measured) = &mut self.measured {
                *measured += self.bytes.drain(..).len() as u64;
            }
        }
    }

    /// Zero says that the id follows in full.
    #[inline(always)]
    pub fn id(&mut self, kind: IdKind, id: u64) {
        let side = usize::from(id > *WriterId::DAEMON.ids().end());
        match zigzag(id.wrapping_sub(std::mem::replace(&mut self.last_ids[kind as usize][side], id)) as i64) {
            distance if distance < 1 << 62 => (1 + (distance << 1 | side as u64)).write(self),
            _ => (0_u64, id).write(self),
        }
    }

    /// Whether the reader has this version of a symbol before it reads the block.
    pub fn is_present(&mut self, symbol: &Arc<Symbol>) -> bool {
        let address = Arc::as_ptr(symbol).addr();
        let is_in_state = || self.state.symbol(symbol.id).is_ok_and(|present| Arc::ptr_eq(present, symbol));
        !self.is_defining
            && (self.present.contains(&address)
                || !self.shared.contains_key(&address) && is_in_state() && self.present.insert(address))
    }

    /// Writes something once, and then its number. The caller keeps it alive until the block is done.
    pub fn once<T: Stored>(&mut self, shared: &Arc<T>) {
        let address = Arc::as_ptr(shared).addr();
        let number = self.shared.get(&address).copied();
        number.unwrap_or(0).write(self);
        if number.is_none() {
            T::write(shared, self);
            self.shared.insert(address, self.shared.len() as u64 + 1);
        }
    }
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8], state: &'a State, format: u32) -> Self {
        Self {
            bytes,
            state,
            unseal: &|_| None,
            shared: Vec::new(),
            depth: 0,
            room: u64::MAX,
            format,
            last_ids: LastIds::default(),
        }
    }

    pub fn unsealing(self, unseal: Unseal<'a>) -> Self {
        Self { unseal, ..self }
    }

    pub fn within(self, room: u64) -> Self {
        Self { room, ..self }
    }

    /// Takes the room for so many things.
    #[inline]
    pub fn make_room<T>(&mut self, count: usize) -> Decoded<()> {
        let left = self.room.checked_sub(count.saturating_mul(size_of::<T>()) as u64);
        left.map(|left| self.room = left).ok_or(Fault::NoMemory)
    }

    #[inline(always)]
    pub fn read<T: Stored>(&mut self) -> Decoded<T> {
        T::read(self)
    }

    #[inline]
    pub fn id(&mut self, kind: IdKind) -> Decoded<u64> {
        let (code, lasts) = (self.read::<u64>()?, self.last_ids[kind as usize]);
        let id = match code.checked_sub(1) {
            _ if self.format == 1 => code,
            Some(code) => lasts[code as usize & 1].wrapping_add_signed(unzigzag(code >> 1)),
            None => self.read()?,
        };
        self.last_ids[kind as usize][usize::from(id > *WriterId::DAEMON.ids().end())] = id;
        Ok(id)
    }

    /// Each item takes at least a byte, so a count cannot ask for more memory than its block could fill.
    pub fn count(&mut self) -> Decoded<usize> {
        Some(self.read()?).filter(|count| *count <= self.bytes.len()).ok_or(Fault::Malformed)
    }

    pub fn once<T: Stored + 'static>(&mut self) -> Decoded<Arc<T>> {
        if let Some(index) = self.read::<usize>()?.checked_sub(1) {
            return self.shared.get(index).and_then(|shared| shared.downcast_ref()).cloned().ok_or(Fault::Malformed);
        }
        let shared = Arc::new(self.nested(T::read)?);
        self.shared.push(Rc::new(Arc::clone(&shared)));
        Ok(shared)
    }

    /// Everything that can contain itself is read through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Decoded<T>) -> Decoded<T> {
        self.make_room::<T>(1)?;
        self.depth += 1;
        let value = if self.depth <= 2 * Limits::NESTING { read(self) } else { Err(Fault::Malformed) };
        self.depth -= 1;
        value
    }

    pub fn slice(&mut self) -> Decoded<&'a [u8]> {
        let count = self.count()?;
        self.bytes.split_off(..count).ok_or(Fault::Malformed)
    }
}

/// A type that is stored as another.
macro_rules! stored_as {
    ($($type:ty as $form:ty: $to:expr, $from:expr;)*) => {$(
        impl Stored for $type {
            #[inline]
            fn write(&self, encoder: &mut Encoder) {
                let to: fn(&Self) -> $form = $to;
                to(self).write(encoder);
            }

            #[inline]
            fn read(decoder: &mut Decoder) -> Decoded<Self> {
                let from: fn($form) -> Option<Self> = $from;
                from(decoder.read()?).ok_or(Fault::Malformed)
            }
        }
    )*};
}

/// Structs, as their fields in this order. A field that the engine gains will not compile until it is listed.
macro_rules! records {
    ($($type:ident { $($field:ident),* $(,)? })*) => {$(
        impl Stored for $type {
            #[inline]
            fn write(&self, encoder: &mut Encoder) {
                let $type { $($field),* } = self;
                $($field.write(encoder);)*
            }

            #[inline]
            fn read(decoder: &mut Decoder) -> Decoded<Self> {
                Ok($type { $($field: decoder.read()?),* })
            }
        }
    )*};
}

/// Enums, as a tag and then the variant's fields. After a semicolon comes one that is stored as another.
macro_rules! variants {
    ($($type:ident { $($tag:literal $variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* $(,)? $(; $unstored:ident(_) as $other:ident)? })*) => {$(
        impl Stored for $type {
            #[inline]
            fn write(&self, encoder: &mut Encoder) {
                match self {$(
                    Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        encoder.bytes.push($tag);
                        $($($item.write(encoder);)*)?
                        $($($field.write(encoder);)*)?
                    }
                )* $(Self::$unstored(_) => Self::$other.write(encoder),)?}
            }

            #[inline]
            fn read(decoder: &mut Decoder) -> Decoded<Self> {
                match decoder.read::<u8>()? {
                    $($tag => {
                        $($(let $item = decoder.read()?;)*)?
                        $($(let $field = decoder.read()?;)*)?
                        Ok(Self::$variant $(($($item),*))? $({ $($field),* })?)
                    })*
                    _ => Err(Fault::Malformed),
                }
            }
        }
    )*};
}

pub(super) use {records, stored_as, variants};

impl Stored for u64 {
    #[inline]
    fn write(&self, encoder: &mut Encoder) {
        let mut rest = *self;
        while rest >= 0x80 {
            encoder.bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        encoder.bytes.push(rest as u8);
    }

    #[inline]
    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        match decoder.bytes.split_first() {
            Some((small @ ..0x80, rest)) => {
                decoder.bytes = rest;
                Ok((*small).into())
            }
            _ => decode_varint(&mut decoder.bytes).map_err(|_| Fault::Malformed),
        }
    }
}

impl Stored for u8 {
    #[inline]
    fn write(&self, encoder: &mut Encoder) {
        encoder.bytes.push(*self);
    }

    #[inline]
    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        decoder.bytes.split_off_first().copied().ok_or(Fault::Malformed)
    }
}

stored_as! {
    bool as u8: |truth| (*truth).into(), |byte| (byte < 2).then_some(byte == 1);
    u16 as u64: |number| (*number).into(), |number| number.try_into().ok();
    u32 as u64: |number| (*number).into(), |number| number.try_into().ok();
    usize as u64: |number| *number as u64, |number| number.try_into().ok();
    i64 as u64: |number| zigzag(*number), |code| Some(unzigzag(code));
    i16 as i64: |number| (*number).into(), |number| number.try_into().ok();
    i32 as i64: |number| (*number).into(), |number| number.try_into().ok();
    f32 as u32: |number| number.to_bits(), |bits| Some(f32::from_bits(bits));
    f64 as u64: |number| number.to_bits(), |bits| Some(f64::from_bits(bits));
}

/// Small numbers of either sign stay small.
fn zigzag(number: i64) -> u64 {
    (number << 1 ^ number >> 63) as u64
}

fn unzigzag(code: u64) -> i64 {
    (code >> 1) as i64 ^ -(code as i64 & 1)
}

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            #[inline]
            fn write(&self, encoder: &mut Encoder) {
                self.len().write(encoder);
                encoder.bytes.extend_from_slice(self.as_bytes());
            }

            #[inline]
            fn read(decoder: &mut Decoder) -> Decoded<Self> {
                str::from_utf8(decoder.slice()?).map(Self::from).map_err(|_| Fault::Malformed)
            }
        }
    )*};
}
texts!(String, ArcStr);

macro_rules! sequences {
    ($($type:ty),*) => {$(
        impl<T: Stored> Stored for $type {
            #[inline]
            fn write(&self, encoder: &mut Encoder) {
                encoder.sequence(self.iter(), T::write);
            }

            #[inline]
            fn read(decoder: &mut Decoder) -> Decoded<Self> {
                let count = decoder.count()?;
                decoder.make_room::<T>(count)?;
                let mut items = Vec::with_capacity(count.min(1024));
                for _ in 0..count {
                    items.push(decoder.read()?);
                }
                Ok(items.into())
            }
        }
    )*};
}
sequences!(Vec<T>, Box<[T]>, thin_vec::ThinVec<T>);

impl<T: Stored> Stored for Option<T> {
    #[inline]
    fn write(&self, encoder: &mut Encoder) {
        self.is_some().write(encoder);
        self.iter().for_each(|value| value.write(encoder));
    }

    #[inline]
    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        decoder.read::<bool>()?.then(|| decoder.read()).transpose()
    }
}

impl<T: Stored> Stored for Box<T> {
    #[inline]
    fn write(&self, encoder: &mut Encoder) {
        T::write(self, encoder);
    }

    #[inline]
    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        decoder.make_room::<T>(1)?;
        decoder.read().map(Self::new)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    #[inline]
    fn write(&self, encoder: &mut Encoder) {
        self.0.write(encoder);
        self.1.write(encoder);
    }

    #[inline]
    fn read(decoder: &mut Decoder) -> Decoded<Self> {
        Ok((decoder.read()?, decoder.read()?))
    }
}
