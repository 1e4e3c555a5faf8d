//! The bytes that `schema` is written in: varints, with a count before each sequence and a tag before each variant.

use std::{
    any::Any,
    rc::Rc,
    sync::{Arc, LazyLock},
};

use arcstr::ArcStr;
use foldhash::HashMap;
use prost::encoding::decode_varint;
use stillframe_engine::{Effect, Limits, Profile, State, Symbol, Value};

use super::{Error, Result};

pub const MALFORMED: Error = Error::Damaged("a block does not follow the format");

/// The state around bytes that refer to nothing outside themselves.
pub static NOTHING: LazyLock<State> = LazyLock::new(|| State::at_revision(Profile::DYNAMIC, 0));

pub type Unseal<'a> = &'a dyn Fn(&[u8]) -> Option<Value>;

pub trait Stored: Sized {
    fn write(&self, writer: &mut Writer);
    fn read(reader: &mut Reader) -> Result<Self>;
}

/// Writes one block.
pub struct Writer<'a> {
    pub bytes: Vec<u8>,
    /// The state after the block.
    state: &'a State,
    is_defining: bool,
    /// The number of each shared thing that the block holds already, by its address.
    shared: HashMap<usize, u64>,
}

/// Reads one block, which may have come from anywhere.
pub struct Reader<'a> {
    pub bytes: &'a [u8],
    /// The state before the block.
    pub state: &'a State,
    /// Gives the secrets of withheld values from their sealed form.
    pub unseal: Unseal<'a>,
    shared: Vec<Rc<dyn Any>>,
    depth: usize,
}

impl<'a> Writer<'a> {
    pub fn new(state: &'a State) -> Self {
        Self { bytes: Vec::new(), state, is_defining: false, shared: HashMap::default() }
    }

    pub fn sequence<T>(&mut self, items: impl ExactSizeIterator<Item = T>, write: impl Fn(T, &mut Self)) {
        items.len().write(self);
        items.for_each(|item| write(item, self));
    }

    pub fn effect(&mut self, effect: &Effect) {
        self.is_defining = matches!(effect, Effect::Symbol(..));
        effect.write(self);
    }

    /// Whether the reader has this version of a symbol before it reads the block.
    pub fn is_present(&self, symbol: &Arc<Symbol>) -> bool {
        !self.is_defining
            && !self.shared.contains_key(&Arc::as_ptr(symbol).addr())
            && self.state.symbol(symbol.id).is_ok_and(|present| Arc::ptr_eq(present, symbol))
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

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], state: &'a State) -> Self {
        Self { bytes, state, unseal: &|_| None, shared: Vec::new(), depth: 0 }
    }

    pub fn unsealing(self, unseal: Unseal<'a>) -> Self {
        Self { unseal, ..self }
    }

    pub fn read<T: Stored>(&mut self) -> Result<T> {
        T::read(self)
    }

    /// Each item takes at least a byte, so a count cannot ask for more memory than its block could fill.
    pub fn count(&mut self) -> Result<usize> {
        Some(self.read()?).filter(|count| *count <= self.bytes.len()).ok_or(MALFORMED)
    }

    pub fn once<T: Stored + 'static>(&mut self) -> Result<Arc<T>> {
        if let Some(index) = self.read::<usize>()?.checked_sub(1) {
            return self.shared.get(index).and_then(|shared| shared.downcast_ref()).cloned().ok_or(MALFORMED);
        }
        let shared = Arc::new(self.nested(T::read)?);
        self.shared.push(Rc::new(Arc::clone(&shared)));
        Ok(shared)
    }

    /// Everything that can contain itself is read through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let value = if self.depth <= 2 * Limits::NESTING { read(self) } else { Err(MALFORMED) };
        self.depth -= 1;
        value
    }

    pub fn slice(&mut self) -> Result<&'a [u8]> {
        let count = self.count()?;
        self.bytes.split_off(..count).ok_or(MALFORMED)
    }
}

/// A type that is stored as another.
macro_rules! stored_as {
    ($($type:ty as $form:ty: $to:expr, $from:expr;)*) => {$(
        impl Stored for $type {
            fn write(&self, writer: &mut Writer) {
                let to: fn(&Self) -> $form = $to;
                to(self).write(writer);
            }

            fn read(reader: &mut Reader) -> Result<Self> {
                let from: fn($form) -> Option<Self> = $from;
                from(reader.read()?).ok_or(MALFORMED)
            }
        }
    )*};
}

/// Structs, as their fields in this order. A field that the engine gains will not compile until it is listed.
macro_rules! records {
    ($($type:ident { $($field:ident),* $(,)? })*) => {$(
        impl Stored for $type {
            fn write(&self, writer: &mut Writer) {
                let $type { $($field),* } = self;
                $($field.write(writer);)*
            }

            fn read(reader: &mut Reader) -> Result<Self> {
                Ok($type { $($field: reader.read()?),* })
            }
        }
    )*};
}

/// Enums, as a tag and then the variant's fields. After a semicolon comes one that is stored as another.
macro_rules! variants {
    ($($type:ident { $($tag:literal $variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* $(,)? $(; $unstored:ident(_) as $other:ident)? })*) => {$(
        impl Stored for $type {
            fn write(&self, writer: &mut Writer) {
                match self {$(
                    Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        writer.bytes.push($tag);
                        $($($item.write(writer);)*)?
                        $($($field.write(writer);)*)?
                    }
                )* $(Self::$unstored(_) => Self::$other.write(writer),)?}
            }

            fn read(reader: &mut Reader) -> Result<Self> {
                match reader.read::<u8>()? {
                    $($tag => {
                        $($(let $item = reader.read()?;)*)?
                        $($(let $field = reader.read()?;)*)?
                        Ok(Self::$variant $(($($item),*))? $({ $($field),* })?)
                    })*
                    _ => Err(MALFORMED),
                }
            }
        }
    )*};
}

pub(super) use {records, stored_as, variants};

impl Stored for u64 {
    #[inline]
    fn write(&self, writer: &mut Writer) {
        let mut rest = *self;
        while rest >= 0x80 {
            writer.bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        writer.bytes.push(rest as u8);
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        decode_varint(&mut reader.bytes).map_err(|_| MALFORMED)
    }
}

impl Stored for u8 {
    fn write(&self, writer: &mut Writer) {
        writer.bytes.push(*self);
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        reader.bytes.split_off_first().copied().ok_or(MALFORMED)
    }
}

stored_as! {
    bool as u8: |truth| (*truth).into(), |byte| (byte < 2).then_some(byte == 1);
    u16 as u64: |number| (*number).into(), |number| number.try_into().ok();
    u32 as u64: |number| (*number).into(), |number| number.try_into().ok();
    usize as u64: |number| *number as u64, |number| number.try_into().ok();
    i64 as u64: |number| (number << 1 ^ number >> 63) as u64, |zigzag| Some((zigzag >> 1) as i64 ^ -(zigzag as i64 & 1));
    i16 as i64: |number| (*number).into(), |number| number.try_into().ok();
    i32 as i64: |number| (*number).into(), |number| number.try_into().ok();
    f32 as u32: |number| number.to_bits(), |bits| Some(f32::from_bits(bits));
    f64 as u64: |number| number.to_bits(), |bits| Some(f64::from_bits(bits));
}

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            fn write(&self, writer: &mut Writer) {
                self.len().write(writer);
                writer.bytes.extend_from_slice(self.as_bytes());
            }

            fn read(reader: &mut Reader) -> Result<Self> {
                str::from_utf8(reader.slice()?).map(Self::from).map_err(|_| MALFORMED)
            }
        }
    )*};
}
texts!(String, ArcStr);

macro_rules! sequences {
    ($($type:ty),*) => {$(
        impl<T: Stored> Stored for $type {
            fn write(&self, writer: &mut Writer) {
                writer.sequence(self.iter(), T::write);
            }

            fn read(reader: &mut Reader) -> Result<Self> {
                (0..reader.count()?).map(|_| reader.read()).collect()
            }
        }
    )*};
}
sequences!(Vec<T>, Box<[T]>, thin_vec::ThinVec<T>);

impl<T: Stored> Stored for Option<T> {
    fn write(&self, writer: &mut Writer) {
        self.is_some().write(writer);
        self.iter().for_each(|value| value.write(writer));
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        reader.read::<bool>()?.then(|| reader.read()).transpose()
    }
}

impl<T: Stored> Stored for Box<T> {
    fn write(&self, writer: &mut Writer) {
        T::write(self, writer);
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        reader.read().map(Self::new)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn write(&self, writer: &mut Writer) {
        self.0.write(writer);
        self.1.write(writer);
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        Ok((reader.read()?, reader.read()?))
    }
}
