//! Runs the binary and checks its exit code and output.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::project::{RACY_WINDOW, TestProject};

/// Only a failing test waits this long.
const PROCESS_TIMEOUT: Duration = Duration::from_secs(30);

impl TestProject {
    /// Splits `args` at whitespace.
    pub fn create_command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vpkbuild"));
        command.args(args.split_whitespace()).current_dir(&self.root).env("NO_COLOR", "1");
        command.env("XDG_CACHE_HOME", self.resolve_path("../user-cache"));
        command.env("VPKBUILD_RACY_WINDOW_NS", RACY_WINDOW.as_nanos().to_string());
        command
    }

    pub fn run_command(&self, args: &str) -> CommandOutput {
        run_process(&mut self.create_command(args))
    }

    #[track_caller]
    pub fn expect_success(&self, args: &str) -> CommandOutput {
        self.run_command(args).assert_exit_code(0)
    }

    #[track_caller]
    pub fn expect_failure(&self, args: &str) -> CommandOutput {
        self.run_command(args).assert_exit_code(1)
    }

    /// Adds `--json`, and expects an error of `kind` with its exit code.
    #[track_caller]
    pub fn expect_error(&self, args: &str, kind: &str) -> CommandOutput {
        self.run_command(&format!("{args} --json")).assert_error_kind(kind)
    }

    /// Builds every pack, and returns the JSON report of the first.
    #[track_caller]
    pub fn run_build(&self) -> Value {
        self.expect_success("build --json").parse_json()["packs"][0].take()
    }
}

pub fn run_process(command: &mut Command) -> CommandOutput {
    command.output().unwrap().into()
}

/// Like [`run_process`], but kills the process and panics if it hangs.
#[track_caller]
pub fn run_with_timeout(command: &mut Command) -> CommandOutput {
    // Files, unlike pipes, never block the process while this thread polls.
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    let mut child =
        command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap()).spawn().unwrap();
    let deadline = Instant::now() + PROCESS_TIMEOUT;
    while child.try_wait().unwrap().is_none() {
        if Instant::now() > deadline {
            child.kill().unwrap();
            child.wait().unwrap();
            panic!("{command:?} did not exit within {PROCESS_TIMEOUT:?}");
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let read_stream = |mut file: File| {
        let mut bytes = Vec::new();
        file.rewind().unwrap();
        file.read_to_end(&mut bytes).unwrap();
        bytes
    };
    Output { status: child.wait().unwrap(), stdout: read_stream(stdout), stderr: read_stream(stderr) }.into()
}

#[track_caller]
pub fn count_items(array: &Value) -> usize {
    array.as_array().expect("a JSON array").len()
}

/// A JSON path, with `/` as the separator.
#[track_caller]
pub fn parse_path(path: &Value) -> String {
    path.as_str().expect("a JSON string").replace('\\', "/")
}

/// A JSON array of paths, sorted.
#[track_caller]
pub fn parse_paths(array: &Value) -> Vec<String> {
    let mut paths: Vec<_> = array.as_array().expect("a JSON array").iter().map(parse_path).collect();
    paths.sort();
    paths
}

#[derive(Debug)]
pub struct CommandOutput {
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    #[track_caller]
    pub fn assert_exit_code(self, expected: i32) -> Self {
        assert_eq!(self.exit_code, Some(expected), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// The command must have had `--json`.
    #[track_caller]
    pub fn assert_error_kind(self, kind: &str) -> Self {
        let output = self.assert_exit_code(if kind == "usage" { 2 } else { 1 });
        assert_eq!(output.parse_json()["errors"][0]["kind"], kind, "\n{}", output.stdout);
        output
    }

    /// Searches both streams. A `/` in `text` also matches a Windows separator, plain or JSON-escaped.
    #[track_caller]
    pub fn assert_output_contains(self, text: &str) -> Self {
        let output = format!("{}{}", self.stdout, self.stderr);
        let normalized = output.replace(r"\\", "/").replace('\\', "/");
        assert!(output.contains(text) || normalized.contains(text), "expected `{text}` in:\n{output}");
        self
    }

    #[track_caller]
    pub fn assert_output_lacks(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "found `{text}` in:\n{self:#?}");
        self
    }

    #[track_caller]
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl From<Output> for CommandOutput {
    fn from(output: Output) -> Self {
        Self {
            exit_code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}
