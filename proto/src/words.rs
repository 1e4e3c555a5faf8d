//! A batch's words, which in Rust stay as they are on the wire. Both ends would otherwise spend an eighth of their time
//! on converting them.

/// Appends a word to a batch's `words`.
#[inline(always)]
pub fn push(words: &mut Vec<u8>, word: i64) {
    let mut rest = (word << 1 ^ word >> 63).cast_unsigned();
    while rest >= 0x80 {
        words.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    words.push(rest as u8);
}

/// A batch's `words`.
pub fn pack(words: impl IntoIterator<Item = i64>) -> Vec<u8> {
    let mut packed = Vec::new();
    words.into_iter().for_each(|word| push(&mut packed, word));
    packed
}

/// `None` if one is cut short, or is too long.
pub fn unpack(packed: &[u8]) -> Option<Vec<i64>> {
    let (mut words, mut bytes) = (Vec::with_capacity(packed.len()), packed.iter());
    while let Some(&first) = bytes.next() {
        let (mut code, mut last, mut shift) = (u64::from(first & 0x7f), first, 0);
        while last >= 0x80 {
            (last, shift) = (*bytes.next()?, shift + 7);
            code |= u64::from(last & 0x7f).checked_shl(shift)?;
        }
        words.push((code >> 1).cast_signed() ^ -(code & 1).cast_signed());
    }
    Some(words)
}

/// What the generated code of a batch takes for prost. It reads `words` in each form that `repeated sint64` can have.
pub(crate) mod prost {
    pub use ::prost::*;

    pub mod encoding {
        pub use ::prost::encoding::*;

        pub mod bytes {
            pub use ::prost::encoding::bytes::{encode, encoded_len};
            use ::prost::{DecodeError, bytes::Buf};

            use super::{DecodeContext, WireType, decode_varint, encode_varint};

            pub fn merge(
                form: WireType,
                words: &mut Vec<u8>,
                input: &mut impl Buf,
                context: DecodeContext,
            ) -> Result<(), DecodeError> {
                if form == WireType::Varint {
                    return decode_varint(input).map(|code| encode_varint(code, words));
                }
                let mut more = Vec::new();
                ::prost::encoding::bytes::merge(form, &mut more, input, context).map(|()| words.append(&mut more))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ::prost::{Message, encoding::sint64};

    use super::*;
    use crate::StreamBatch;

    const WORDS: [i64; 9] = [0, -1, 63, 64, -65, 1 << 20, -1 << 40, i64::MAX, i64::MIN];

    #[test]
    fn they_are_sent_as_protobuf_has_it() {
        let mut expected = Vec::new();
        sint64::encode_packed(3, &WORDS, &mut expected);
        assert_eq!(StreamBatch { words: pack(WORDS), ..Default::default() }.encode_to_vec(), expected);
    }

    #[test]
    fn they_may_come_in_pieces_or_one_by_one() {
        let mut message = Vec::new();
        sint64::encode_packed(3, &WORDS[..3], &mut message);
        sint64::encode_repeated(3, &WORDS[3..8], &mut message);
        sint64::encode_packed(3, &WORDS[8..], &mut message);
        assert_eq!(unpack(&StreamBatch::decode(&*message).unwrap().words).unwrap(), WORDS);
    }

    #[test]
    fn one_that_does_not_end_is_refused() {
        assert_eq!([unpack(&[2, 0x80]), unpack(&[[0x80; 10], [0; 10]].concat())], [None, None]);
    }
}
