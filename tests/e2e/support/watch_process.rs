//! A running `watch --json`, and its event stream.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use super::project::TestProject;

/// Only a failing test waits this long.
const EVENT_TIMEOUT: Duration = Duration::from_secs(60);

pub struct WatchProcess<'a> {
    project: &'a TestProject,
    pub child: Child,
    receiver: Receiver<Value>,
    /// The events consumed since the `watching` event.
    pub received_events: Vec<Value>,
}

impl<'a> WatchProcess<'a> {
    pub fn start(project: &'a TestProject, args: &str) -> Self {
        Self::spawn(project, &mut project.create_command(&format!("watch --json {args}")))
    }

    /// Returns after the initial build.
    pub fn spawn(project: &'a TestProject, command: &mut Command) -> Self {
        Self::spawn_with_stderr(project, command, Stdio::null())
    }

    pub fn spawn_with_stderr(project: &'a TestProject, command: &mut Command, stderr: Stdio) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(stderr).spawn().unwrap();
        let (sender, receiver) = mpsc::channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || {
            for line in stdout.lines().map_while(Result::ok) {
                if sender.send(serde_json::from_str(&line).unwrap()).is_err() {
                    break;
                }
            }
        });
        let mut watch = Self { project, child, receiver, received_events: Vec::new() };
        watch.wait_for_event("watching");
        watch.received_events.clear();
        watch
    }

    #[track_caller]
    pub fn wait_for_event(&mut self, kind: &str) -> Value {
        loop {
            let Ok(event) = self.receiver.recv_timeout(EVENT_TIMEOUT) else {
                panic!("no `{kind}` event after {:#?}", self.received_events)
            };
            self.received_events.push(event.clone());
            if event["event"] == kind {
                return event;
            }
        }
    }

    /// Adds a marker file and waits until it is packed. Events are ordered, so every earlier change is too.
    #[track_caller]
    pub fn wait_until_idle(&mut self) {
        let name = format!("marker{}.txt", fastrand::u64(..));
        self.project.write_file(&name, "");
        self.project.rename_path(&name, &format!("content/{name}"));
        loop {
            let report = self.wait_for_event("built");
            if report["changes"]["added"].as_array().is_some_and(|added| added.contains(&json!(name))) {
                return;
            }
        }
    }

    #[track_caller]
    pub fn assert_rebuilds_after(&mut self, change: impl FnOnce(&TestProject)) {
        change(self.project);
        self.wait_until_idle();
        // `--check` waits for the lock, and so for the deletion of the replaced files after the event.
        self.project.expect_success("--check");
        self.project.assert_equals_clean_build();
        // Changes that follow every build at once are a feedback loop.
        std::thread::sleep(Duration::from_millis(160));
    }

    pub fn count_events(&self, kind: &str) -> usize {
        self.received_events.iter().filter(|event| event["event"] == kind).count()
    }

    /// Waits for the lock first, so that the process is not killed within a transaction.
    pub fn stop(self) {
        self.project.expect_success("--check");
    }
}

impl Drop for WatchProcess<'_> {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
