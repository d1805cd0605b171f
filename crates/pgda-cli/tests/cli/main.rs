//! The binary, run as a user would, on the bundled graph. Models are downloaded on first use.

mod ablate;
mod bad_input;
mod forms;
mod pipeline;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// Small enough to be the writer too.
const SMALL_MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// A folder to run in, which starts with a copy of the fixture.
struct Desk(TempDir);

struct Output {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        let (desk, fixtures) =
            (Self(TempDir::new().unwrap()), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures"));
        for name in ["world.ttl", "train.jsonl", "test.jsonl"] {
            std::fs::copy(fixtures.join(name), desk.path(name)).unwrap();
        }
        desk
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The command with these words, and then `more` as they are.
    fn command(&self, words: &str, more: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pgda"));
        command.current_dir(&self.0).args(words.split_whitespace()).args(more);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, words: &str, more: &[&str]) -> Output {
        Output::of(&mut self.command(words, more), "")
    }
}

impl Output {
    fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn success(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    fn json_lines(self) -> Vec<Value> {
        self.success().stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn fails_with(self, causes: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(1), ""), "{}", self.stderr);
        assert!(causes.iter().all(|cause| self.stderr.contains(cause)), "{}", self.stderr);
    }
}
