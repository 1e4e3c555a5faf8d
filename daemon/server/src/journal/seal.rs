//! Storing what a recording withholds, so that a later daemon can go on with it while its program lives.
//!
//! Only the program and its daemon have the key, in memory. Once both are gone, no one can read what was sealed.

use aes_gcm_siv::{
    Aes256GcmSiv, Nonce,
    aead::{Aead, KeyInit},
};

use super::codec::{Decoder, Encoder, NOTHING, Stored};

/// Padding to a multiple of this hides the length of a password.
const PADDING: usize = 64;

#[derive(Clone, Copy)]
pub struct Key(pub [u8; 32]);

/// Something that the daemon has found out about a program's secrets.
pub enum Lesson {
    Secret(String),
    /// A field by this name was given the next alias.
    Alias(String),
    /// The program has met this value of its environment.
    Met(String),
    /// It is going through its whole environment.
    Walked,
}

impl Key {
    /// Equal things seal alike, so a recording still knows when a withheld value changes. This cipher shows no more
    /// than that when its nonce repeats.
    pub fn seal(self, thing: &impl Stored) -> Vec<u8> {
        let mut encoder = Encoder::new(&NOTHING);
        thing.write(&mut encoder);
        encoder.bytes.resize(encoder.bytes.len().next_multiple_of(PADDING), 0);
        self.cipher().encrypt(&Nonce::default(), &*encoder.bytes).expect("nothing in a session nears 64 GiB")
    }

    /// `None` if another key sealed it.
    pub fn open<T: Stored>(self, sealed: &[u8]) -> Option<T> {
        let bytes = self.cipher().decrypt(&Nonce::default(), sealed).ok()?;
        Decoder::new(&bytes, &NOTHING, super::FORMAT).read().ok()
    }

    fn cipher(self) -> Aes256GcmSiv {
        Aes256GcmSiv::new(&self.0.into())
    }
}
