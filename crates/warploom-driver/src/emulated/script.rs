//! A list of commands that owns its arguments, which is the emulated device's graph.

use crate::{Command, Result};

/// Each command, with its launch's arguments taken out and kept beside it.
pub(crate) struct Script(Vec<(Command<'static>, Box<[u8]>)>);

impl Script {
    pub(crate) fn new(commands: &[Command<'_>]) -> Self {
        Self(commands.iter().map(|command| (command.with_arguments(&[]), command.arguments().into())).collect())
    }

    pub(crate) fn replay(&self, mut submit: impl FnMut(&Command<'_>) -> Result<()>) -> Result<()> {
        self.0.iter().try_for_each(|(command, arguments)| submit(&command.with_arguments(arguments)))
    }
}
