//! Opens the files that results come in. Each is read once from start to end, so it may be a pipe.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BUFFER_BYTES: usize = 64 << 10;

/// The file's bytes, unpacked if it is gzipped.
pub fn open(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let mut file = File::open(path)?;
    // On macOS, /dev/stdin opens where the last reader left it. A pipe cannot be rewound, and has only one.
    file.rewind().ok();
    let mut magic = Vec::new();
    file.by_ref()
        .take(GZIP_MAGIC.len() as u64)
        .read_to_end(&mut magic)?;
    let is_gzipped = magic == GZIP_MAGIC;
    let bytes = buffered(Cursor::new(magic).chain(file));
    Ok(if is_gzipped {
        Box::new(buffered(MultiGzDecoder::new(bytes)))
    } else {
        Box::new(bytes)
    })
}

/// The file's text as UTF-8. Bytes that are not valid pass through, so that a reader can say where they are.
pub fn open_text(path: &Path) -> io::Result<Box<dyn BufRead>> {
    Ok(Box::new(buffered(
        DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(open(path)?),
    )))
}

fn buffered<R: Read>(reader: R) -> BufReader<R> {
    BufReader::with_capacity(BUFFER_BYTES, reader)
}
