//! The command under `mpirun`.

use serde_json::Value;
use warploom::c64;

use crate::workspace::{DEFINITE, Workspace};

/// Checks the exit status, and gives standard output and error.
fn run(workspace: &Workspace, ranks: usize, line: &str, expected: i32) -> [String; 2] {
    let mut command = warploom_testkit::mpirun(ranks);
    command.arg(env!("CARGO_BIN_EXE_warploom")).args(line.split_whitespace()).current_dir(workspace.path("."));
    let output = command.output().unwrap();
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(expected), "{line} on {ranks} ranks: {texts:#?}");
    texts
}

/// Two objects would not parse.
fn json(workspace: &Workspace, ranks: usize, line: &str, expected: i32) -> Value {
    serde_json::from_str(&run(workspace, ranks, &format!("{line} --json"), expected)[0]).unwrap()
}

fn assert_same_solution(workspace: &Workspace, line: &str, counts: &[usize]) {
    let solution = |name| workspace.read(name).to_vector::<c64>().unwrap();
    let alone = workspace.json(&format!("{line} --tol 1e-12 -o alone.mtx"), 0);
    for &ranks in counts {
        let name = format!("{ranks}.mtx");
        let report = json(workspace, ranks, &format!("{line} --tol 1e-12 -o {name}"), 0);
        assert_eq!((&report["ranks"], &report["method"]), (&ranks.into(), &alone["method"]));
        let (found, expected) = (workspace.read(&name).to_vector::<c64>().unwrap(), solution("alone.mtx"));
        assert!(found.len() == expected.len() && found.iter().zip(expected).all(|(x, y)| (x - y).norm() < 1e-7));
    }
}

#[test]
fn ranks_solve_as_one_process_does() {
    let workspace = Workspace::with(&[("a.mtx", DEFINITE), ("b.mtx", "array complex general\n3 1\n1 2\n3 4\n5 6\n")]);
    assert_same_solution(&workspace, "solve a.mtx --rhs b.mtx --guess b.mtx", &[4]);
    assert_same_solution(&workspace, "solve --size 3 --block 2x2", &[3]);
}

#[test]
fn bcsstk16_is_solved_on_one_to_four_ranks() {
    let (workspace, Some(path)) = (Workspace::with(&[]), warploom_testkit::matrix("bcsstk16.mtx.gz")) else { return };
    std::fs::copy(path, workspace.path("a.mtx.gz")).unwrap();
    assert_same_solution(&workspace, "solve a.mtx.gz", &[1, 2, 3, 4]);
}

#[test]
fn a_failure_is_told_once_and_writes_nothing() {
    let workspace = Workspace::with(&[
        ("a.mtx", DEFINITE),
        ("cut.mtx", "coordinate real general\n3 3 2\n1 1 4\n"),
        ("nan.mtx", "coordinate real general\n3 3 3\n1 1 4\n2 2 1\n3 3 NaN\n"),
        ("short.mtx", "array real general\n2 1\n1\n2\n"),
    ]);
    for (line, cause) in [
        ("cut.mtx", "cut.mtx, line 2: the size line declares 2 entries"),
        ("nan.mtx", "row 2 of the matrix"),
        ("a.mtx --rhs short.mtx", "2 values, but the matrix has 3 rows"),
        ("a.mtx --max-iterations 0", "no convergence"),
    ] {
        let [output, errors] = run(&workspace, 3, &format!("solve {line} -o x.mtx --json"), 1);
        assert!(serde_json::from_str::<Value>(&output).unwrap()["error"].as_str().unwrap().contains(cause), "{output}");
        assert_eq!((errors.matches(cause).count(), workspace.file_count()), (1, 4), "{errors}");
    }
    assert_eq!(run(&workspace, 3, "solve --tol none", 2)[1].matches("error:").count(), 1);
}

#[test]
fn other_commands_run_once() {
    let workspace = Workspace::with(&[("x.mtx", "array real general\n1 1\n1.5\n")]);
    json(&workspace, 3, "scale x.mtx --by 2 -o x.mtx", 0);
    assert_eq!(workspace.read("x.mtx").to_vector::<f64>().unwrap(), [3.0]);
}
