//! The `warploom` command.

fn main() -> std::process::ExitCode {
    warploom_cli::run(std::env::args_os()).into()
}
