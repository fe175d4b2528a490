//! `warploom scale`, `reblock` and `inspect`.

use warploom::c64;
use warploom_formats::{Field, Symmetry};

use crate::workspace::{DEFINITE, Workspace};

#[test]
fn scaling_keeps_the_kind_of_file_while_that_is_true() {
    let workspace = Workspace::with(&[
        ("a.mtx", DEFINITE),
        ("v.mtx", "array integer general\n2 1\n1\n-3\n"),
        ("h.mtx", "coordinate complex hermitian\n2 2 1\n2 1 1 2\n"),
    ]);
    workspace.run("scale a.mtx --by -2.5e-1 -o a.mtx", 0);
    let a = workspace.read("a.mtx");
    assert_eq!((a.symmetry(), a.values()), (Symmetry::Symmetric, &vec![-1.0, -0.25, -0.75, -0.5].into()));

    workspace.run("scale v.mtx --by 2 -o v.mtx.gz", 0);
    assert_eq!(workspace.read("v.mtx.gz").values(), &vec![2i64, -6].into());

    workspace.run("scale h.mtx --by 2i -o g.mtx", 0);
    assert_eq!(workspace.read("g.mtx").to_csr::<c64>().unwrap().values, [c64::new(4.0, 2.0), c64::new(-4.0, 2.0)]);
}

#[test]
fn reblocking_keeps_blocks_in_an_npz_and_the_true_shape_in_text() {
    let workspace =
        Workspace::with(&[("a.mtx", DEFINITE), ("i.mtx", "coordinate integer general\n1 1 1\n1 1 9007199254740993\n")]);
    for layout in ["row", "column"] {
        assert_eq!(workspace.json(&format!("reblock a.mtx --to 3x2 --layout {layout} -o b.npz"), 0)["to"]["blocks"], 2);
        let b = workspace.read("b.npz").to_blocks::<f64>().unwrap();
        assert_eq!((b.block_shape, b.row_offsets, b.columns), ([3, 2], vec![0, 2], vec![0, 1]));
        assert_eq!(b.values, [4.0, 1.0, 1.0, 3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0]);
    }
    assert_eq!(workspace.json("reblock b.npz --to 1x1 -o c.mtx", 0)["from"]["block"], "3x2");
    assert_eq!((workspace.read("c.mtx").shape(), workspace.read("c.mtx").values().len()), ([3, 3], 9));
    assert_eq!(workspace.json("reblock a.mtx --from 1x3 --to 1x1 -o c.mtx", 0)["to"]["blocks"], 9);

    workspace.run("reblock i.mtx --to 2x2 -o j.mtx", 0);
    let j = workspace.read("j.mtx");
    assert_eq!((j.field(), j.to_vector::<i64>().unwrap()), (Field::Integer, vec![9007199254740993]));
}

#[test]
fn inspection_counts_blocks_and_draws_the_pattern() {
    let workspace = Workspace::with(&[("a.mtx", DEFINITE), ("empty.mtx", "coordinate real general\n0 4 0\n")]);
    let report = workspace.json("inspect a.mtx --plot a.png", 0);
    assert!(report["entries"] == 5 && report["hermitian"] == true, "{report}");
    let pairs = report["block_shapes"].as_array().unwrap().iter().find(|shape| shape["block"] == "2x2").unwrap();
    assert!(pairs["blocks"] == 2 && pairs["fill"] == 1.6, "{pairs}");

    let file = std::io::Cursor::new(std::fs::read(workspace.path("a.png")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let cell = reader.next_frame(&mut pixels).unwrap().width as usize / 3;
    let is_dark = |place: usize| pixels[place / 3 * cell * 3 * cell + place % 3 * cell] < 128;
    assert_eq!((0..9).filter(|&place| is_dark(place)).collect::<Vec<_>>(), [0, 1, 3, 4, 8]);

    assert!(workspace.run("inspect empty.mtx --plot empty.png", 0)[0].contains("best"));
    assert!(workspace.run("inspect a.mtx --plot a.mtx", 1)[1].contains(".png"));
}
