//! Opens the files that results come in.
//!
//! Each is read once from start to end, so it may be a pipe. Any of them may be gzipped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::error::Error;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BUFFER_BYTES: usize = 64 << 10;

/// Opens a file's bytes, unpacked if it is gzipped.
pub fn open(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let mut file = File::open(path)?;
    // On macOS, /dev/stdin opens where the last reader left it. A pipe cannot be rewound, and has only one reader.
    file.rewind().ok();
    let mut magic = Vec::new();
    file.by_ref()
        .take(GZIP_MAGIC.len() as u64)
        .read_to_end(&mut magic)?;
    let is_gzipped = magic == GZIP_MAGIC;
    let bytes = buffered(Cursor::new(magic).chain(file));
    if is_gzipped {
        return Ok(Box::new(buffered(MultiGzDecoder::new(bytes))));
    }
    Ok(Box::new(bytes))
}

/// Opens a file's text as UTF-8. Bytes that are not valid pass through, so that a reader can say where they are.
pub fn open_text(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(open(path)?);
    Ok(Box::new(buffered(text)))
}

/// The error for a file or directory of results that the system would not read.
pub fn cannot_read(path: &Path, error: &io::Error) -> Error {
    Error::io(format!("cannot read {}: {error}", path.display()))
}

fn buffered<R: Read>(reader: R) -> BufReader<R> {
    BufReader::with_capacity(BUFFER_BYTES, reader)
}
