//! An output is written whole or not at all, and respects what is already there.

use std::fs;

use warploom_formats::{Matrix, check_output, read, write};

use crate::fixtures::*;

fn vector() -> Matrix {
    Matrix::vector(vec![1.0, 2.0]).unwrap()
}

#[test]
fn a_failure_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.npy");
    fs::write(&path, "old").unwrap();
    check_output(&path).unwrap();
    assert_refused(write(&path, &market("coordinate real general\n2 2 0")), "a.npy: an .npy file holds a dense");
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    write(&path, &vector()).unwrap();
    assert_eq!(read(&path).unwrap(), vector());
}

#[test]
fn bad_paths_are_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("d.mtx")).unwrap();
    for (name, cause) in [("a.csv", "must end in .mtx"), ("d.mtx", "a folder"), ("no/a.mtx", "cannot create a file in")]
    {
        assert_refused(check_output(folder.path().join(name)), cause);
        assert_refused(write(folder.path().join(name), &vector()), cause);
    }
}

#[cfg(unix)]
#[test]
fn permissions_are_the_usual_ones_or_kept() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let [path, plain] = ["a.mtx", "plain"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    write(&path, &vector()).unwrap();
    assert_eq!(mode(&path), mode(&plain));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    write(&path, &vector()).unwrap();
    assert_eq!(mode(&path), 0o640);
}

#[cfg(unix)]
#[test]
fn links_are_followed_even_when_they_dangle() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    let [link, target, cycle] = ["link.mtx", "target", "cycle.mtx"].map(|name| folder.path().join(name));
    symlink("target", &link).unwrap();
    for matrix in [vector(), Matrix::vector(vec![3.0]).unwrap()] {
        write(&link, &matrix).unwrap();
        assert!(link.is_symlink());
        assert_eq!(read(&target).unwrap(), matrix);
    }
    symlink("cycle.mtx", &cycle).unwrap();
    assert!(write(&cycle, &vector()).unwrap_err().io_kind().is_some());
}
