//! A scratch folder in which to run the command.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;
use warploom_formats::Matrix;

/// `[[4, 1, 0], [1, 3, 0], [0, 0, 2]]`.
pub const DEFINITE: &str = "coordinate real symmetric\n3 3 4\n1 1 4\n2 1 1\n2 2 3\n3 3 2\n";

pub struct Workspace(TempDir);

impl Workspace {
    /// Each file is Matrix Market, from the middle of its banner on.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let workspace = Self(TempDir::new().unwrap());
        for (name, text) in files {
            std::fs::write(workspace.path(name), format!("%%MatrixMarket matrix {text}")).unwrap();
        }
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Matrix {
        warploom_formats::read(self.path(name)).unwrap()
    }

    pub fn file_count(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warploom"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Checks the exit status, and gives standard output and error.
    pub fn run(&self, line: &str, expected: i32) -> [String; 2] {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let texts = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!((status.code(), texts[1].is_empty()), (Some(expected), expected == 0), "{line}: {texts:#?}");
        texts
    }

    pub fn json(&self, line: &str, expected: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), expected)[0]).unwrap()
    }
}
