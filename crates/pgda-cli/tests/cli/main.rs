//! The binary, run as a user would, on the bundled graph. Models are downloaded on first use.

mod ablate;
mod bad_input;
#[cfg(unix)]
mod faults;
mod folders;
mod forms;
#[cfg(target_os = "linux")]
mod limits;
mod offline;
mod pipeline;
mod server;
#[cfg(target_os = "linux")]
mod streams;
mod tiny;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const PGDA: &str = env!("CARGO_BIN_EXE_pgda");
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

    fn path(&self, name: &str) -> PathBuf {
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
        let mut command = self.program(PGDA);
        command.args(words.split_whitespace()).args(more);
        command
    }

    /// A line for the shell, in which `$PGDA` is the binary.
    #[cfg(unix)]
    fn shell(&self, line: &str) -> Command {
        let mut command = self.program("sh");
        command.env("PGDA", PGDA).args(["-c", line]);
        command
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env("NO_PROXY", "127.0.0.1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The content of every file under a folder, by its path there.
    fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for entry in std::fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_dir() {
                let inner = self.files(&format!("{folder}/{name}"));
                files.extend(inner.into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
            } else {
                files.insert(name, std::fs::read(entry.path()).unwrap());
            }
        }
        files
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

    /// The stages that it reports as done, and that it took from an earlier build or not.
    fn stages(&self, are_kept: bool) -> Vec<&str> {
        let lines = self.stderr.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        let is_wanted =
            |words: &Vec<&str>| if are_kept { words.get(1) == Some(&"kept") } else { words.get(2) == Some(&"s") };
        lines.filter(is_wanted).map(|words| words[0]).collect()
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
