//! Starts the ranks of a test.

use std::process::Command;

/// Keeps Open MPI on this machine, and lets more ranks than cores take turns.
const FLAGS: &str = "--allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1 \
                     --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 --bind-to none";

/// `mpirun`, ready for a program and its arguments. A job that hangs ends after two minutes, with status 124.
pub fn mpirun(ranks: usize) -> Command {
    let mut command = Command::new("timeout");
    command.args(["-k", "5", "120", "mpirun", "-n", &ranks.to_string()]).args(FLAGS.split_whitespace());
    command.env_remove("RAYON_NUM_THREADS");
    command
}
