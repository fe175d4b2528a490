//! One suite for every device.

mod launches;
mod parameters;
mod reductions;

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
