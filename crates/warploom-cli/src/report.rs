//! What a subcommand has to say, both for people and as JSON, and its exit status.

use std::fmt::{Display, Write as _};
use std::io::{ErrorKind, Write as _};
use std::time::Duration;

use serde_json::{Map, Value};

#[derive(Default)]
pub struct Report {
    text: String,
    json: Map<String, Value>,
    failure: Option<String>,
}

impl Report {
    pub fn of_error(error: &anyhow::Error) -> Self {
        Self { failure: Some(format!("{error:#}")), ..Self::default() }
    }

    /// Adds a line for people.
    pub fn line(&mut self, line: impl Display) {
        writeln!(self.text, "{}", line.to_string().trim_end()).expect("a string takes any text");
    }

    /// Adds a labelled line for people.
    pub fn fact(&mut self, label: &str, fact: impl Display) {
        self.line(format_args!("{label:<10} {fact}"));
    }

    /// Adds a field for programs.
    pub fn field(&mut self, name: &str, value: impl Into<Value>) {
        self.json.insert(name.into(), value.into());
    }

    /// Makes the exit status 1. The rest is still printed.
    pub fn fail(&mut self, cause: String) {
        self.failure = Some(cause);
    }

    /// Prints it, and returns the exit status.
    pub fn print(mut self, as_json: bool) -> u8 {
        if let Some(cause) = &self.failure {
            self.json.insert("error".into(), cause.as_str().into());
        }
        let text = if as_json { format!("{}\n", Value::Object(self.json)) } else { self.text };
        let mut output = std::io::stdout().lock();
        // A reader that has seen enough and gone is not a failure.
        let unwritten = output.write_all(text.as_bytes()).and_then(|()| output.flush()).err();
        let unwritten = unwritten.filter(|error| error.kind() != ErrorKind::BrokenPipe);
        let Some(cause) = self.failure.or(unwritten.map(|error| format!("standard output: {error}"))) else { return 0 };
        let _ = writeln!(std::io::stderr(), "error: {cause}");
        1
    }
}

/// A time with three or four digits and its unit.
pub fn readable_time(time: Duration) -> String {
    let (value, unit) = match time.as_secs_f64() {
        seconds @ 1.0.. => (seconds, "s"),
        seconds @ 1e-3.. => (seconds * 1e3, "ms"),
        seconds => (seconds * 1e6, "µs"),
    };
    format!("{value:.*} {unit}", if value < 10.0 { 2 } else { 1 })
}
