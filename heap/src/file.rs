//! Gets a dump's bytes from a file.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use memmap2::Mmap;

use crate::Error;
use crate::hprof::check_header;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const MAX_BYTES: u64 = 64 << 30;

/// The dump in a plain or a gzip file.
pub(crate) fn open(path: &Path) -> Result<Mmap, Error> {
    if !path.metadata()?.is_file() {
        return Err(Error::NotHprof);
    }
    let bytes = map(&File::open(path)?)?;
    if bytes.starts_with(GZIP_MAGIC) { map(&unpack(path)?) } else { Ok(bytes) }
}

#[allow(unsafe_code)]
fn map(file: &File) -> Result<Mmap, Error> {
    if file.metadata()?.len() > MAX_BYTES {
        return Err(Error::TooLarge { what: "GiB", limit: (MAX_BYTES >> 30) as usize });
    }
    // SAFETY: the map is only read, and every read is checked against its length. Nothing
    // rewrites a finished dump.
    Ok(unsafe { Mmap::map(file)? })
}

/// The file has no name, so the dump's secrets go when it is closed.
fn unpack(path: &Path) -> Result<File, Error> {
    let packed = File::open(path)?;
    let length = packed.metadata()?.len() as usize;
    let explain = |error: io::Error| match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::CutOff(length),
        _ => Error::Io(io::Error::new(error.kind(), format!("cannot unpack it: {error}"))),
    };
    let mut content = MultiGzDecoder::new(BufReader::new(packed)).take(MAX_BYTES + 1);
    let mut start = Vec::new();
    content.by_ref().take(32).read_to_end(&mut start).map_err(explain)?;
    check_header(&start)?;
    let mut unpacked = tempfile::tempfile()?;
    io::copy(&mut start.as_slice().chain(content), &mut unpacked).map_err(explain)?;
    Ok(unpacked)
}
