//! Devices, usage, and what bad input leaves behind.

use crate::workspace::{DEFINITE, Workspace};

#[test]
fn every_usable_device_passes_its_check() {
    let report = Workspace::with(&[]).json("devices --check", 0);
    let devices = report["devices"].as_array().unwrap();
    assert_eq!((devices[0]["name"].as_str(), devices[0]["status"].as_str()), (Some("cpu"), Some("usable")));
    for device in devices {
        match device["checks"].as_array() {
            Some(checks) => {
                assert!(checks.len() >= 9 && checks.iter().all(|check| check["passed"] == true), "{device}")
            }
            None => assert!(device["reason"].is_string(), "{device}"),
        }
    }
}

#[test]
fn a_missing_device_is_an_error_and_the_option_outranks_the_environment() {
    let workspace = Workspace::with(&[]);
    assert!(workspace.run("solve --device cuda:999", 1)[1].contains("cuda"));
    let run = |line| workspace.command(line).env("WARPLOOM_DEVICE", "abacus").output().unwrap();
    assert!(String::from_utf8(run("solve --size 2").stderr).unwrap().contains("WARPLOOM_DEVICE"));
    assert!(run("solve --size 2 --device cpu").status.success());
}

#[test]
fn bad_usage_has_status_two() {
    let cases = [
        ("", "Usage"),
        ("solve --device abacus", "abacus"),
        ("solve --tol -1", "positive"),
        ("solve a.mtx --size 3", "--size"),
        ("scale a.mtx --by 1,5 -o b.mtx", "1,5"),
        ("reblock a.mtx --to 0x2 -o b.npz", "0x2"),
        ("reblock a.mtx --to 2x2", "--output"),
    ];
    for (line, expected) in cases {
        assert!(Workspace::with(&[]).run(line, 2)[1].contains(expected), "{line}");
    }
    assert_eq!(warploom_cli::run(["python", "--version"]), 0);
}

#[test]
fn bad_input_is_named_and_leaves_the_output_untouched() {
    let workspace = Workspace::with(&[
        ("a.mtx", DEFINITE),
        ("out.mtx", "precious"),
        ("zero.mtx", "coordinate real general\n2 2 1\n0 1 5\n"),
        ("huge.mtx", "coordinate real general\n2 2 1000000000000\n1 1 5\n"),
        ("wide.mtx", "coordinate real general\n2 3 1\n1 1 5\n"),
        ("nan.mtx", "coordinate real general\n2 2 2\n1 1 5\n2 2 nan\n"),
        ("singular.mtx", "coordinate real general\n2 2 1\n1 1 5\n"),
        ("two.mtx", "array real general\n2 1\n1\n1\n"),
    ]);
    let cases = [
        ("scale missing.mtx --by 2", "missing.mtx"),
        ("scale zero.mtx --by 2", "zero.mtx, line 3"),
        ("reblock huge.mtx --to 2x2", "huge.mtx"),
        ("solve wide.mtx", "2 x 3"),
        ("solve nan.mtx", "row 1 of the matrix, counting from 0"),
        ("solve a.mtx --rhs two.mtx", "two.mtx: 2 values, but the matrix has 3 rows"),
        ("solve a.mtx --rhs wide.mtx", "wide.mtx: a vector"),
        ("solve singular.mtx --rhs two.mtx", "singular"),
        ("solve --size 4 --max-iterations 1", "--max-iterations"),
        ("solve --size 100000", "100000"),
    ];
    for (line, expected) in cases {
        let report = workspace.json(&format!("{line} -o out.mtx"), 1);
        assert!(
            report["error"].as_str().unwrap().contains(expected) && report["converged"] != true,
            "{line}: {report}"
        );
        assert!(std::fs::read_to_string(workspace.path("out.mtx")).unwrap().ends_with("precious"), "{line}");
    }
    assert!(workspace.run("solve a.mtx -o x.txt", 1)[1].contains(".mtx"));
    assert_eq!(workspace.file_count(), 8);
}
