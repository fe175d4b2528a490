//! Files that lie or are damaged: each is refused by its cause within 1 GB, and an existing output stays as it was.

use std::process::Command;

use crate::fixtures::{Npz, gzip, integers, market_text, reals};
use crate::workspace::{DEFINITE, Workspace};

fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let workspace = Workspace::with(&[("out.mtx", "precious")]);
    std::fs::write(workspace.path(name), bytes).unwrap();
    for line in ["reblock --to 2x2 -o out.mtx", "scale --by 2 -o out.mtx", "solve -o out.mtx", "inspect"] {
        // The limit on CPU time ends a run that does not give up. Each thread reserves addresses, so they are few.
        let script = format!("ulimit -v 1000000 && ulimit -t 5 && exec \"$0\" {line} {name} --device cpu");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_warploom")]).env("RAYON_NUM_THREADS", "4");
        let output = shell.current_dir(workspace.path(".")).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && message.contains(name) && message.contains(cause),
            "{line}: {message}"
        );
        assert_eq!(std::fs::read_to_string(workspace.path("out.mtx")).unwrap(), market_text("precious"));
        assert_eq!(workspace.file_count(), 2);
    }
}

fn identity() -> Npz {
    Npz::sparse("csr", &[2, 2], reals("(2,)", &[1.0, 1.0])).compressed(&[0, 1, 2], &[0, 1])
}

#[test]
fn a_header_that_claims_a_trillion_entries() {
    let text = market_text("coordinate real general\n2 2 1000000000000\n1 1 5\n");
    assert_refused("a.mtx", &text, "declares 1000000000000 entries");
    assert_refused("a.mtx.gz", gzip(&text), "declares 1000000000000 entries");
    assert_refused("a.mtx", market_text("array real general\n1000000 1000000\n5\n"), "declares 1000000000000 entries");
    assert_refused("a.npz", identity().with("data", reals("(1000000000000,)", &[1.0])).bytes(), "past the limit");
}

#[test]
fn a_truncated_gzip_or_npz() {
    for (name, whole) in [("a.mtx.gz", gzip(market_text(DEFINITE))), ("a.npz", identity().bytes())] {
        assert_refused(name, &whole[..whole.len() / 2], "is truncated");
    }
}

#[test]
fn falling_offsets() {
    assert_refused("a.npz", identity().with("indptr", integers(&[0, 3, 2])).bytes(), "offsets fall from 3 to 2");
}

#[test]
fn a_column_out_of_range() {
    assert_refused("a.npz", identity().with("indices", integers(&[0, 7])).bytes(), "column index 7");
    assert_refused("a.mtx", market_text("coordinate real general\n2 2 1\n1 7 5\n"), "column index 7");
}

#[test]
fn a_zero_block_size() {
    let blocks = Npz::sparse("bsr", &[2, 2], reals("(1, 0, 2)", &[])).compressed(&[0, 1], &[0]);
    assert_refused("a.npz", blocks.bytes(), "the block shape is 0 x 2");
}
