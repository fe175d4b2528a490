//! Reads what comes before the entries: the banner, comments and the size line.

use super::chunks::Chunks;
use super::cursor::Cursor;
use crate::error::{fail, quoted};
use crate::{Error, Field, Result, Symmetry, limits};

pub(super) const BANNER_EXAMPLE: &str = "`%%MatrixMarket matrix coordinate real general`";

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What line 1 declares.
#[derive(Clone, Copy)]
pub(super) struct Banner {
    pub(super) is_dense: bool,
    pub(super) field: Field,
    pub(super) symmetry: Symmetry,
}

pub(super) struct Header {
    pub(super) banner: Banner,
    /// Whether the file has no banner, so that the one here was inferred from the numbers on its lines.
    pub(super) is_inferred: bool,
    pub(super) shape: [usize; 2],
    /// The entries that should follow. Nothing is allocated on its word.
    pub(super) count: u64,
    pub(super) size_line: u64,
}

/// Reads the header. Also returns the rest of the last chunk read, which starts on the size line's end.
pub(super) fn read(chunks: &mut Chunks<'_>) -> Result<(Header, Vec<u8>)> {
    let (mut chunk, mut banner, mut line) = (Vec::new(), None, 1);
    chunks.fill(&mut chunk)?;
    if chunk.starts_with(BYTE_ORDER_MARK) {
        chunk.drain(..BYTE_ORDER_MARK.len());
    }
    while !chunk.is_empty() {
        let mut cursor = Cursor::new(&chunk, line)?;
        while !cursor.rest().is_empty() {
            let here = move |error: Error| error.at_line(cursor.line);
            if banner.is_none()
                && let Some(found) = parse_banner(cursor.rest_of_line()).map_err(here)?
            {
                banner = Some(found);
            } else if cursor.has_word() {
                return Ok((parse_size(&mut cursor, banner).map_err(here)?, cursor.rest().to_vec()));
            }
            cursor.next_line();
        }
        line = cursor.line;
        chunks.fill(&mut chunk)?;
    }
    fail!("the file ends before its size line")
}

/// Reads `line` as a banner, if it starts like one. As in other readers, words after the symmetry are a remark.
fn parse_banner(line: &[u8]) -> Result<Option<Banner>> {
    let start = line.iter().take_while(|byte| b"% \t".contains(byte)).count();
    let Some((name, keywords)) = line[start..].split_at_checked("MatrixMarket".len()) else { return Ok(None) };
    if !name.eq_ignore_ascii_case(b"MatrixMarket") {
        return Ok(None);
    }
    let mut words = Cursor::new(keywords, 1)?;
    keyword(&mut words, "object", &[("matrix", ())])?;
    let is_dense = keyword(&mut words, "format", &[("coordinate", false), ("array", true)])?;
    let fields = [
        ("real", Field::Real),
        ("double", Field::Real),
        ("integer", Field::Integer),
        ("unsigned-integer", Field::Integer),
        ("complex", Field::Complex),
        ("pattern", Field::Pattern),
    ];
    let field = keyword(&mut words, "field", &fields)?;
    let symmetries = [
        ("general", Symmetry::General),
        ("symmetric", Symmetry::Symmetric),
        ("skew-symmetric", Symmetry::SkewSymmetric),
        ("hermitian", Symmetry::Hermitian),
    ];
    let symmetry = keyword(&mut words, "symmetry", &symmetries)?;
    if is_dense && field == Field::Pattern {
        fail!("an `array` file has values, so its field cannot be `pattern`");
    }
    Ok(Some(Banner { is_dense, field, symmetry }))
}

fn keyword<T: Copy>(words: &mut Cursor<'_>, what: &str, choices: &[(&str, T)]) -> Result<T> {
    let Some(word) = words.word() else { fail!("the banner has no {what}; a whole one is {BANNER_EXAMPLE}") };
    match choices.iter().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes())) {
        Some(&(_, choice)) => Ok(choice),
        None => {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            fail!("the banner's {what} is {}; expected {}", quoted(word), names.join(", "))
        }
    }
}

fn count_words(mut cursor: Cursor<'_>) -> usize {
    std::iter::from_fn(|| cursor.word()).count()
}

/// Works out a missing banner from how many numbers the size line and the first entry have.
fn infer_banner(size_line: Cursor<'_>) -> Result<Banner> {
    let mut entry = size_line;
    entry.next_line();
    entry.find_word();
    let starts_with_number = { size_line }.integer("size").is_ok();
    let (is_dense, field) = match (starts_with_number, count_words(size_line), count_words(entry)) {
        (true, 2, 1) => (true, Field::Real),
        (true, 2, 2) => (true, Field::Complex),
        (true, 3, 2) => (false, Field::Pattern),
        (true, 3, 0 | 3) => (false, Field::Real),
        (true, 3, 4) => (false, Field::Complex),
        _ => match str::from_utf8(size_line.rest_of_line()) {
            Ok(line) if !line.contains('\0') => {
                fail!("expected a banner such as {BANNER_EXAMPLE}, but found {}", quoted(line.as_bytes()))
            }
            _ => fail!("this is not UTF-8 text; save it as UTF-8 or, if it is an archive, extract the .mtx file"),
        },
    };
    Ok(Banner { is_dense, field, symmetry: Symmetry::General })
}

fn parse_size(cursor: &mut Cursor<'_>, declared: Option<Banner>) -> Result<Header> {
    let banner = declared.map_or_else(|| infer_banner(*cursor), Ok)?;
    let (words, form) = if banner.is_dense { (2, "rows columns") } else { (3, "rows columns entries") };
    if count_words(*cursor) != words {
        fail!("expected the size line, `{form}`, but found {}", quoted(cursor.rest_of_line()));
    }
    let mut size = |what| {
        let size = cursor.integer(what)?;
        u64::try_from(size).map_err(|_| Error::new(format!("the {what} {size} is negative")))
    };
    let declared_shape = [size("number of rows")?, size("number of columns")?];
    let shape = limits::indexable(declared_shape)?;
    banner.symmetry.check_shape(shape)?;
    let count = if banner.is_dense { banner.symmetry.dense_count(shape) } else { size("number of entries")? };
    limits::declared_shape(declared_shape, count)?;
    Ok(Header { banner, is_inferred: declared.is_none(), shape, count, size_line: cursor.line })
}
