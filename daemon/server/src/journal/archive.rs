//! An export file: a signature, the format, the session's name, its blocks, and an empty frame to end.
//!
//! The format is 4 bytes, and each frame's length 8, little-endian.

use std::io::{self, Read, Write};

use stillframe_engine::{Limits, Session};

use super::{Error, FORMAT, Restorer, Result, blocks_of};

const SIGNATURE: &[u8; 12] = b"Stillframe\r\n";

pub fn write(file: &mut impl Write, name: &str, session: &Session) -> Result<()> {
    file.write_all(SIGNATURE)?;
    file.write_all(&FORMAT.to_le_bytes())?;
    write_frame(file, name.as_bytes())?;
    blocks_of(session, true, |block| write_frame(file, &block.bytes))?;
    write_frame(file, &[])?;
    Ok(file.flush()?)
}

/// Returns the session, and the name that it was exported with.
pub fn read(file: &mut impl Read, limits: Limits) -> Result<(String, Session)> {
    read_start(file, SIGNATURE, "it does not start as an export of Stillframe does")?;
    let most = limits.session_bytes;
    let name = String::from_utf8_lossy(&read_frame(file, most)?).into_owned();
    let mut restorer = Restorer::new(limits);
    loop {
        match read_frame(file, most)? {
            end if end.is_empty() => return Ok((name, restorer.finish()?)),
            block => restorer.take(&block)?,
        }
        if restorer.bytes() > most {
            return Err(Error::TooLarge(most));
        }
    }
}

/// Reads the signature and the format. `foreign` is what to say of another signature.
pub(super) fn read_start(file: &mut impl Read, signature: &[u8; 12], foreign: &'static str) -> Result<()> {
    if !read_array(file).is_ok_and(|found| found == *signature) {
        return Err(Error::Foreign(foreign));
    }
    match u32::from_le_bytes(read_array(file)?) {
        FORMAT => Ok(()),
        newer @ FORMAT.. => Err(Error::Newer(newer)),
        _ => Err(Error::Damaged("it names no format")),
    }
}

fn write_frame(file: &mut impl Write, bytes: &[u8]) -> Result<()> {
    file.write_all(&(bytes.len() as u64).to_le_bytes())?;
    Ok(file.write_all(bytes)?)
}

/// Memory grows with what arrives, not with the length that the frame claims.
pub(super) fn read_frame(file: &mut impl Read, most: u64) -> Result<Vec<u8>> {
    let (length, mut bytes) = (u64::from_le_bytes(read_array(file)?), Vec::new());
    file.take(length.min(most)).read_to_end(&mut bytes)?;
    match bytes.len() as u64 {
        read if read == length => Ok(bytes),
        read if read == most => Err(Error::TooLarge(most)),
        _ => Err(CUT_SHORT),
    }
}

const CUT_SHORT: Error = Error::Damaged("it is cut short");

fn read_array<const N: usize>(file: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    match file.read_exact(&mut bytes) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(CUT_SHORT),
        outcome => Ok(outcome.map(|()| bytes)?),
    }
}
