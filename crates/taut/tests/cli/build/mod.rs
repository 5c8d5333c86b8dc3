//! `taut build`, run as a user runs it. What the real rocBLAS makes of its output is tested in `conformance`.

mod abi;
mod among;
mod debug;
mod early;
#[cfg(unix)]
mod inputs;
#[cfg(target_os = "linux")]
mod jobs;
mod later;
mod library;
mod lite;
mod output;
mod refusals;
mod splits;
mod targets;
mod tensile;

use crate::TAUT;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// f16 with f32 sums, NN, for gfx1100: two matrix solutions that differ only in scheduling, and one that splits K.
const LOGIC: &str = include_str!("../../../../taut-logic/tests/list.yaml");

/// A working directory that starts with `logic.yaml` in it.
struct Sandbox(TempDir);

impl Sandbox {
    fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        sandbox.write("logic.yaml", LOGIC);
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        self.taut(&format!("build {arguments}"))
    }

    /// `line` starts with the name of a command.
    fn taut(&self, line: &str) -> Command {
        let mut command = Command::new(TAUT);
        command.current_dir(&self.0).args(shlex::split(line).unwrap());
        command
    }

    /// Builds, and returns standard output. Standard error is no terminal, so it must stay empty.
    #[track_caller]
    fn build(&self, arguments: &str) -> String {
        self.run(&format!("build {arguments}"))
    }

    /// The same for any command.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let output = self.taut(line).output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The JSON report's entry for each target.
    #[track_caller]
    fn targets(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str::<serde_json::Value>(&self.build(&format!("{arguments} --json"))).unwrap()["targets"]
            .take()
    }

    /// Expects status 2, a message with `cause` in it, and no change to any file or folder.
    #[track_caller]
    fn assert_refused(&self, arguments: &str, cause: &str) {
        self.assert_stops(&mut self.command(arguments), cause);
    }

    /// The same for any command.
    #[track_caller]
    fn assert_stops(&self, command: &mut Command, cause: &str) {
        let before = self.tree("");
        let output = command.output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(cause), "{}: {message}", output.status);
        assert!(output.stdout.is_empty() && self.tree("") == before, "{command:?} left a trace");
    }

    /// Everything below a folder, with each file's bytes.
    fn tree(&self, folder: &str) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let (root, mut tree, mut pending) = (self.path(folder), BTreeMap::new(), vec![PathBuf::new()]);
        while let Some(within) = pending.pop() {
            for name in names_in(&root.join(&within)).into_iter().map(|name| within.join(name)) {
                pending.extend(root.join(&name).is_dir().then(|| name.clone()));
                tree.insert(name.clone(), fs::read(root.join(name)).ok());
            }
        }
        tree
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}
