//! Broken Matrix Market files are refused with the file, the line and the cause.

use warploom_formats::limits::{FREE_UNPACKED_BYTES, MAX_LINE_BYTES};

use crate::fixtures::*;

#[track_caller]
fn assert_refused_at(rest: &str, line: u64, cause: &str) {
    let result = read_bytes("a.mtx", market_text(rest));
    let error = result.as_ref().expect_err(cause);
    assert!(error.line() == Some(line) && error.to_string().contains(&format!("a.mtx, line {line}: ")), "{error}");
    assert_refused(result, cause);
}

#[test]
fn bad_headers() {
    for (rest, line, cause) in [
        ("sparse real general", 1, "format is `sparse`; expected coordinate, array"),
        ("coordinate real\n1 1 0", 1, "no symmetry"),
        ("array pattern general", 1, "cannot be `pattern`"),
        ("coordinate real general\n%\n2 2", 3, "`rows columns entries`, but found `2 2`"),
        ("array real general\n2 2 4", 2, "`rows columns`, but found"),
        ("coordinate real general\n2 -2 0", 2, "number of columns -2 is negative"),
        ("coordinate real symmetric\n2 3 0", 2, "must be square"),
    ] {
        assert_refused_at(rest, line, cause);
    }
}

#[test]
fn bad_entries() {
    for (kind, body, line, cause) in [
        ("real general", "1 1 1\n0 1 1", 4, "row index is 0, but Matrix Market counts from 1"),
        ("real general", "1 3 1", 3, "column index 3 is out of range"),
        ("real general", "1.5 1 1", 3, "row index `1.5` is not an integer"),
        ("real general", "1 1 1", 2, "declares 2 entries, but the file ends after 1"),
        ("real general", "1 1 1\n1 1 1\n\n2 2 1", 6, "more entries than the 2 that line 2 declares"),
        ("real general", "1 1\n2 2 1", 3, "the value is missing"),
        ("real general", "1 1 1,5", 3, "`1,5` is not a number; use spaces"),
        ("real general", "1 1 1.5x", 3, "`1.5x` is not a number"),
        ("real general", "1 1 1.5e", 3, "`1.5e` is not a number"),
        ("real general", "1 1 1 2", 3, "`2` is left over"),
        ("complex general", "1 1 1", 3, "imaginary part is missing"),
        ("integer general", "1 1 0.5", 3, "not an integer"),
        ("integer general", "1 1 9223372036854775808", 3, "too large"),
        ("pattern general", "1 1 4.5", 3, "a `pattern` file has no values"),
        ("real symmetric", "2 1 1\n1 2 1", 4, "line 3 is below the diagonal and line 4 above it"),
        ("real skew-symmetric", "1 1 1", 3, "only zeros on its diagonal"),
        ("integer skew-symmetric", "2 1 -9223372036854775808", 3, "negation"),
        ("complex hermitian", "1 1 1 1", 3, "only real values on its diagonal"),
    ] {
        assert_refused_at(&format!("coordinate {kind}\n2 2 2\n{body}\n"), line, cause);
    }
}

#[test]
fn faults_in_later_chunks_have_their_own_line() {
    const LINES: u64 = 30_000;
    for end in ["\n", "\r\n", "\r"] {
        let body = format!("2 1 1.00000000000000000000{end}").repeat(LINES as usize);
        let file = |count, last| format!("coordinate real symmetric\n2 2 {count}\n{body}{last}");
        assert_refused_at(&file(LINES + 2, "2 1 x\n2 1 y"), LINES + 3, "`x` is not a number");
        assert_refused_at(&file(LINES + 1, "1 2 1"), LINES + 3, "line 3 is below the diagonal");
        assert_refused_at(&file(LINES - 5, "2 1 x"), LINES - 2, "more entries than");
    }
}

#[test]
fn claims_past_the_limits() {
    for (rest, cause) in [
        ("coordinate real general\n2 2 1000000000000\n1 1 1", "the file ends after 1"),
        ("array real general\n1000000 1000000\n1", "the file ends after 1"),
        ("coordinate real general\n1000000000000 1 1\n1 1 1", "past the limit of 4294967295 rows"),
        ("coordinate real general\n1 1000000000 1\n1 1 1", "past the limit of 16777232 rows"),
        ("array real general\n1000000000 0", "past the limit of 16777216 rows"),
    ] {
        assert_refused_at(rest, 2, cause);
    }
    let long_line = format!("array real general\n1 1\n{}\n", "1".repeat(MAX_LINE_BYTES + 1));
    assert_refused_at(&long_line, 3, "longer than the limit");
    let many = gzip(market_text("coordinate real general\n2 2 1000000000\n1 1 1"));
    assert_refused(read_bytes("a.mtx.gz", many), "for a gzip file of this size");
}

#[test]
#[cfg_attr(debug_assertions, ignore = "unpacks 170 MB; run with --release")]
fn a_gzip_bomb_is_stopped() {
    let megabyte = gzip(format!("%{}\n", "-".repeat(1022)).repeat(1024));
    let bomb = megabyte.repeat(40 * (FREE_UNPACKED_BYTES >> 20) as usize);
    assert_refused(read_bytes("a.mtx.gz", bomb), "more than their limit");
}

#[test]
fn damaged_gzip() {
    let whole = gzip(market_text("array real general\n2 1\n1\n2\n"));
    for len in [2, 12, whole.len() - 9, whole.len() - 1] {
        assert_refused(read_bytes("a.mtx.gz", &whole[..len]), "a.mtx.gz: the gzip data is truncated");
    }
    let mut nonsense = gzip(market_text(&format!("array real general\n1 1\nx\n{}", "%\n".repeat(MAX_LINE_BYTES))));
    *nonsense.iter_mut().nth_back(5).unwrap() ^= 1;
    assert_refused(read_bytes("a.mtx.gz", nonsense), "the gzip data is damaged");
}

#[test]
fn other_kinds_of_file_are_named() {
    let utf16: Vec<u8> = "\u{feff}%%MatrixMarket".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, cause) in [
        (vec![], "the file is empty"),
        (utf16, "not UTF-8 text; save it as UTF-8"),
        (b"%\0%\0\n\0 \0\n\0".to_vec(), "not UTF-8 text"),
        (gzip([&b"a/a.mtx"[..], &[0; 250], b"ustar"].concat()), "if it is an archive, extract"),
        (b"<html>".to_vec(), "expected a banner"),
        (b"%%MatrixMarket vector array real general".to_vec(), "object is `vector`"),
        (market_text("array real general\n% note").into(), "ends before its size line"),
    ] {
        assert_refused(read_bytes("a.mtx", bytes), cause);
    }
    let missing = warploom_formats::read("no-such-folder/a.mtx").unwrap_err();
    assert_eq!(missing.io_kind(), Some(std::io::ErrorKind::NotFound));
    assert!(missing.to_string().starts_with("no-such-folder/a.mtx: "));
}
