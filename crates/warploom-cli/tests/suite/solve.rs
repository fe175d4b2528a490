//! `warploom solve`.

use warploom::c64;

use crate::workspace::{DEFINITE, Workspace};

#[test]
fn the_built_in_problem_gives_ones() {
    let workspace = Workspace::with(&[]);
    let report = workspace.json("solve --size 5 --tol 1e-10 -o x.npy", 0);
    assert!(report["converged"] == true && report["method"] == "CG", "{report}");
    assert!(report["residual"].as_f64().unwrap() <= 1e-10 && report["iterations"].as_u64().unwrap() > 1, "{report}");
    let x = workspace.read("x.npy").to_vector::<f64>().unwrap();
    assert!(x.len() == 375 && x.iter().all(|x| (x - 1.0).abs() < 1e-8));

    assert_eq!(workspace.json("solve --size 5 --guess x.npy", 0)["iterations"], 0);
    let [text, _] = workspace.run("solve --size 2", 0);
    assert!(["assemble", "iterate CG", "GB/s", "true residual"].iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn a_complex_right_hand_side_makes_a_real_system_complex() {
    let workspace =
        Workspace::with(&[("a\"é.mtx", DEFINITE), ("b.mtx", "array complex general\n1 3\n4 2\n1 6\n-2 0\n")]);
    for options in ["", "--method gmres --restart 2 --preconditioner block-jacobi --block 2x2", "--method bicgstab"] {
        assert_eq!(workspace.json(&format!("solve a\"é.mtx --rhs b.mtx -o x.mtx {options}"), 0)["input"], "a\"é.mtx");
        let expected = [c64::new(1.0, 0.0), c64::new(0.0, 2.0), c64::new(-1.0, 0.0)];
        let x = workspace.read("x.mtx").to_vector::<c64>().unwrap();
        assert!(x.iter().zip(expected).all(|(x, expected)| (x - expected).norm() < 1e-7), "{options}: {x:?}");
    }
}

#[test]
fn a_matrix_with_no_rows_is_solved_at_once() {
    let report = Workspace::with(&[("a.mtx", "coordinate real general\n0 0 0\n")]).json("solve a.mtx", 0);
    assert!(report["converged"] == true && report["iterations"] == 0, "{report}");
}
