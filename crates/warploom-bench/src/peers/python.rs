//! Starts the Python that `WARPLOOM_PYTHON` names, or else `python3`.

use std::process::Command;

/// A command that runs a script. The script may import `receive_matrix`, though it has no folder to find it in.
pub fn command(script: &str) -> Command {
    let script = script.replace("from scipy_receive import receive_matrix", include_str!("scipy_receive.py"));
    let mut command = Command::new(std::env::var_os("WARPLOOM_PYTHON").unwrap_or_else(|| "python3".into()));
    command.args(["-c", &script]);
    command
}
