//! One suite for every device.

mod allocations;
mod arrays;
mod atomics;
mod boxes;
mod caching;
mod examples;
mod faults;
mod generated;
mod graphs;
mod launches;
#[cfg(feature = "ndarray")]
mod ndarray_views;
mod offsets;
mod parameters;
mod policies;
mod proofs;
mod random;
mod reducers;
mod reductions;
mod replay;
mod scans;
mod selection;
mod sorting;
mod streams;
mod teams;
mod tiles;

/// The message of an error that must occur.
#[track_caller]
fn refusal<T>(result: warploom::Result<T>) -> String {
    result.err().expect("the call fails").to_string()
}

/// Asserts that a call fails with a message that has all the given parts.
#[track_caller]
fn assert_fails<T>(result: warploom::Result<T>, parts: &[&str]) {
    let message = refusal(result);
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

/// Runs the current test again in a process of its own, where it does `work`, and gives that process's standard
/// output and error. In that process it gives nothing.
fn output_of(work: impl FnOnce() -> warploom::Result<()>) -> Option<(String, String)> {
    const CHILD: &str = "WARPLOOM_TEST_CHILD";
    if std::env::var_os(CHILD).is_some() {
        work().expect("the work succeeds");
        return None;
    }
    let mut command = std::process::Command::new(std::env::current_exe().expect("the test has a path"));
    command.args([std::thread::current().name().expect("a test's thread has its name"), "--exact", "--nocapture"]);
    let output = command.env(CHILD, "1").output().expect("the test starts again");
    let (printed, complaints) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{printed}{complaints}");
    Some((printed.into_owned(), complaints.into_owned()))
}
