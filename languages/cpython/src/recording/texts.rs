//! Strings, which are stored again and again. A short one is sent once in each batch. A long one is sent once, and
//! often only extends another.

use std::collections::VecDeque;

use stillframe_client::proto::{ObjectKind, value::Kind};
use stillframe_core::Packed;

use super::{Body, Part, Scribe};
use crate::interpreter::{Obj, Owned};

pub(super) const LONG: usize = 256;
/// Four bytes a character still fit in a message. Of a longer string, only the start is kept.
pub(super) const LONGEST: usize = 12 << 20;
const MOST_RECENT: usize = 4;
const MOST_SHORT: usize = 4096;

/// The short ones that were last stored, by their addresses.
pub(super) struct Short(Box<[Option<Seen>]>);

/// A string that has come twice has its packed form.
type Seen = (Owned, Option<Packed>);

impl Default for Short {
    fn default() -> Self {
        Self((0..MOST_SHORT).map(|_| None).collect())
    }
}

impl Short {
    /// `None` unless it is a short string, and can be sent whole.
    #[inline]
    pub fn pack(&mut self, value: Obj) -> Option<Packed> {
        let slot = &mut self.0[(value.address() >> 4 ^ value.address() >> 16) % MOST_SHORT];
        let text = || value.short_text(LONG);
        match slot {
            Some((known, Some(packed))) if known.is(value) => Some(packed.clone()),
            Some((known, packed)) if known.is(value) => Some(packed.insert(Packed::repeated(text()?)).clone()),
            _ => text().inspect(|_| *slot = Some((value.keep(), None))).map(Packed::Text),
        }
    }
}

/// The last few that were sent, whose lists outlast them, since the next may only extend one.
#[derive(Default)]
pub(super) struct Recent(VecDeque<Sent>);

struct Sent {
    list: u64,
    text: String,
    has_died: bool,
}

impl Recent {
    /// Hears that a text has died, and says whether its list is still needed.
    pub fn keeps(&mut self, list: u64) -> bool {
        self.0.iter_mut().find(|it| it.list == list).map(|it| it.has_died = true).is_some()
    }
}

impl Scribe<'_, '_> {
    /// `None` unless it is a long string or long bytes, and can be sent whole.
    pub(super) fn pack_long_text(&mut self, value: Obj) -> Option<(Part, Packed)> {
        let length =
            value.characters().or(value.bytes().map(<[u8]>::len)).filter(|it| (LONG..=LONGEST).contains(it))?;
        let text = value.text(length).transpose().ok()?;
        let list = self.batch().create(ObjectKind::List, 0);
        let handle = self.heap.enter(value, list, Body::Text);
        let item = match text {
            Some(text) => self.extend(Sent { list, text, has_died: false }),
            None => Packed::Whole(Box::new(Kind::Binary(value.bytes()?.into()).into())),
        };
        self.batch().splice_packed(list, 0, 0, [item].into_iter());
        self.breathe();
        Some((Part::Followed(handle), Packed::Kept(list)))
    }

    fn extend(&mut self, new: Sent) -> Packed {
        let recent = &mut self.heap.texts.0;
        let start = recent.iter().position(|old| new.text.starts_with(&old.text));
        let packed = match start.map(|index| &recent[index]) {
            Some(old) => Packed::Extended(old.list, new.text[old.text.len()..].into()),
            None => Packed::Text(new.text.clone()),
        };
        let displaced =
            start.or((recent.len() == MOST_RECENT).then_some(MOST_RECENT - 1)).and_then(|it| recent.remove(it));
        recent.push_front(new);
        self.heap.gone.extend(displaced.filter(|it| it.has_died).map(|it| it.list));
        packed
    }
}
