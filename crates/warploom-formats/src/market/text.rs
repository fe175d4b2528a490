//! Tells text from other things that people give in place of a Matrix Market file.

use crate::Result;
use crate::error::fail;

/// Drops a UTF-8 byte-order mark from the first chunk of a file, and says what the file is if it is not text.
pub(super) fn check_start(chunk: &mut Vec<u8>) -> Result<()> {
    let (kind, cure) = match chunk.as_slice() {
        [0xef, 0xbb, 0xbf, ..] => {
            chunk.drain(..3);
            return Ok(());
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'%', 0, ..] | [0, b'%', ..] => {
            ("UTF-16 or UTF-32 text", "save it as UTF-8")
        }
        [0x1f, 0x8b, ..] => ("compressed twice", "unpack it first"),
        [b'B', b'Z', b'h', ..] => ("compressed with bzip2", "unpack it first"),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => ("compressed with xz", "unpack it first"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("compressed with zstd", "unpack it first"),
        start if start.get(257..262) == Some(b"ustar") => ("a tar archive", "extract the .mtx file from it"),
        _ => return Ok(()),
    };
    fail!("the file is {kind}; {cure}")
}
