//! Runs the current test on several ranks, over loopback and within a time limit.

use std::env;
use std::error::Error;

use warploom_mpi::{Setup, World};

pub type Outcome = Result<(), Box<dyn Error>>;

/// Set for the processes that a test starts.
const AS_RANK: &str = "WARPLOOM_TEST_AS_RANK";

/// Turns each `fn name(world)` into tests on a few ranks of the CPU, an emulated GPU and a real one.
macro_rules! on_ranks {
    ($($(#[$attribute:meta])* fn $name:ident($world:ident) $body:block)*) => {$(
        $(#[$attribute])*
        fn $name($world: &warploom_mpi::World) -> $crate::launch::Outcome {
            $body
            Ok(())
        }

        mod $name {
            on_ranks!(@tests $name: cpu [1, 2, 3, 4] emulated32 [1, 3, 4] gpu [2]);
        }
    )*};
    (@tests $name:ident: $($device:ident $counts:tt)*) => {$(
        #[test]
        fn $device() {
            $crate::launch::succeed(stringify!($device), &$counts, super::$name);
        }
    )*};
}

pub fn is_rank() -> bool {
    env::var_os(AS_RANK).is_some()
}

/// Gives the job's exit status, which is 124 if it hangs, and all that it printed.
pub fn launch(ranks: usize, variables: &[(&str, &str)]) -> (Option<i32>, String) {
    let mut command = warploom_testkit::mpirun(ranks);
    command.arg("env").args(variables.iter().map(|(name, value)| format!("{name}={value}")));
    command.arg(env::current_exe().unwrap()).args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    let output = command.env(AS_RANK, "1").output().expect("`timeout` can be run");
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

pub fn expect_success(ranks: usize, variables: &[(&str, &str)]) {
    let (status, printed) = launch(ranks, variables);
    assert!(status == Some(0) && printed.matches("1 passed").count() == ranks, "{ranks} ranks: {status:?}\n{printed}");
}

/// Runs `work` if this is a rank, and otherwise says whether the device is there to start ranks on.
fn is_to_start(device: &str, work: fn(&World) -> Outcome) -> bool {
    if is_rank() {
        Setup { device: (device != "gpu").then_some(device), ..Setup::default() }.run(|world| {
            assert_eq!(world.stream().device().is_cpu(), device == "cpu");
            work(world)
        });
    }
    !is_rank() && warploom_testkit::device(device).is_some()
}

pub fn succeed(device: &str, counts: &[usize], work: fn(&World) -> Outcome) {
    if is_to_start(device, work) {
        counts.iter().for_each(|&ranks| expect_success(ranks, &[]));
    }
}

/// Checks that no rank gets through, and gives what was printed.
pub fn fail(device: &str, ranks: usize, work: fn(&World) -> Outcome, message: &str) -> String {
    if !is_to_start(device, work) {
        return String::new();
    }
    let (status, printed) = launch(ranks, &[]);
    assert!(status == Some(1) && printed.contains(message) && !printed.contains("1 passed"), "{status:?}\n{printed}");
    printed
}
