//! Records commands and their output as text, for comparison with a snapshot.

use std::path::Path;

use snapbox::data::DataFormat;
use snapbox::{Assert, Data};

use super::command::run_with_timeout;
use super::project::TestProject;

#[derive(Default)]
pub struct Transcript {
    text: String,
    variables: Vec<(&'static str, &'static str)>,
}

impl Transcript {
    /// Sets an environment variable for the commands that follow.
    #[cfg(feature = "fault-injection")]
    pub fn set_variable(&mut self, name: &'static str, value: &'static str) {
        self.variables.push((name, value));
    }

    /// Runs each of `commands` in `project`, under the heading `title`.
    pub fn record(&mut self, title: &str, project: &TestProject, commands: &[&str]) {
        self.text += &format!("# {}\n\n", title.trim_end());
        for args in commands {
            let output = run_with_timeout(project.create_command(args).envs(self.variables.iter().copied()));
            self.text += &format!("$ vpkbuild {args}\nexit code {}\n", output.exit_code.unwrap());
            let mut streams = vec![("stdout", output.stdout), ("stderr", output.stderr)];
            if args.contains("--json") {
                // Standard error repeats the diagnostics, which the other snapshots pin.
                streams = vec![("stdout", format_json(&streams[0].1))];
            }
            for (name, text) in streams {
                if !text.is_empty() {
                    self.text += &format!("--- {name}\n");
                }
                for line in text.trim_end().lines() {
                    self.text += &normalize_line(line, &project.root);
                    self.text.push('\n');
                }
            }
            self.text.push('\n');
        }
    }

    /// Snapshots are generated on Unix, where a backslash in them is never a path separator.
    #[track_caller]
    pub fn assert_matches_snapshot(self, name: &str) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/e2e/snapshots/{name}.txt"));
        let actual = format!("{}\n", self.text.trim_end());
        if cfg!(windows) {
            let replace_backslashes = |text: &str| text.replace(r"\\", "/").replace('\\', "/");
            let expected = replace_backslashes(&std::fs::read_to_string(path).unwrap());
            Assert::new().eq(replace_backslashes(&actual), Data::text(expected).raw());
        } else {
            Assert::new()
                .action_env("SNAPSHOTS")
                .eq(actual, Data::read_from(&path, Some(DataFormat::Text)).raw());
        }
    }
}

fn format_json(text: &str) -> String {
    format!("{:#}", serde_json::from_str::<serde_json::Value>(text).unwrap())
}

/// Replaces what differs between runs or platforms: `root`, key fingerprints, durations and OS error texts.
fn normalize_line(line: &str, root: &Path) -> String {
    let root = root.to_str().unwrap();
    let mut line = line.trim_end().replace(root, "[ROOT]").replace(&root.replace('\\', r"\\"), "[ROOT]");
    line = line.replace("vpkbuild.exe", "vpkbuild");
    // Generated keys are random. Only a fingerprint has 16 hex digits.
    for word in line.clone().split(|character: char| !character.is_ascii_alphanumeric()) {
        if word.len() == 16 && hex::decode(word).is_ok() {
            line = line.replace(word, "[FINGERPRINT]");
        }
    }
    if let Some(code_start) = line.find("(os error ") {
        let start = line[..code_start].rfind(": ").map_or(0, |index| index + 2);
        let end = code_start + line[code_start..].find(')').unwrap();
        line.replace_range(start..=end, "[OS ERROR]");
    }
    if let Some((indent, value)) = line.split_once("\"seconds\": ") {
        return format!("{indent}\"seconds\": \"[TIME]\"{}", if value.ends_with(',') { "," } else { "" });
    }
    if let Some((summary, duration)) = line.rsplit_once("  ")
        && let Some((number, "ms" | "s")) = duration.split_once(' ')
        && number.parse::<f64>().is_ok()
    {
        return format!("{summary}  [TIME]");
    }
    line
}
