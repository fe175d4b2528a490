//! A list of commands that owns its arguments, which is the emulated device's graph.

use crate::{Command, Launch, Result};

/// Each command, with its launch's arguments taken out and kept beside it.
pub(crate) struct Script(Vec<(Command<'static>, Box<[u8]>)>);

fn with_arguments<'a>(command: &Command<'_>, arguments: &'a [u8]) -> Command<'a> {
    match *command {
        Command::Launch(launch) => Command::Launch(Launch { arguments, ..launch }),
        Command::Copy { to, from, bytes } => Command::Copy { to, from, bytes },
        Command::Fill { to, value, bytes } => Command::Fill { to, value, bytes },
    }
}

impl Script {
    pub(crate) fn new(commands: &[Command<'_>]) -> Self {
        let arguments = |command: &Command<'_>| match command {
            Command::Launch(launch) => launch.arguments.into(),
            _ => Box::default(),
        };
        Self(commands.iter().map(|command| (with_arguments(command, &[]), arguments(command))).collect())
    }

    pub(crate) fn replay(&self, mut submit: impl FnMut(&Command<'_>) -> Result<()>) -> Result<()> {
        self.0.iter().try_for_each(|(command, arguments)| submit(&with_arguments(command, arguments)))
    }
}
