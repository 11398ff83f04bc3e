//! Detects a feedback loop: a source that changes because of each build, such as a log of its output.
//!
//! An exporter can also write throughout many builds. Only a feedback loop stops when the builds pause.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::cancel::Cancel;
use crate::error::{Error, ErrorKind, Result};
use crate::project::Project;

/// The number of consecutive rounds after which each one is probed.
const PROBE_THRESHOLD: usize = 10;
/// The number of consecutive probes that must all indicate a loop.
const PROBE_COUNT: usize = 3;
/// Longer than any debounce timeout, and shorter than the time between a person's saves.
const MAX_ROUND_GAP: Duration = Duration::from_millis(150);
const MIN_PAUSE: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub struct FeedbackDetector {
    last_round_time: Option<Instant>,
    consecutive_count: usize,
}

impl FeedbackDetector {
    /// Call it after each `round` that built a pack, or failed to. It blocks during a probe.
    pub fn check_round(
        &mut self,
        round: Range<Instant>,
        poll_interval: Duration,
        project: &Project,
        cancel: &Cancel,
    ) -> Result<()> {
        let max_gap = poll_interval + MAX_ROUND_GAP;
        if self.last_round_time.is_none_or(|time| round.start - time > max_gap) {
            self.consecutive_count = 0;
        }
        self.consecutive_count += 1;
        if self.consecutive_count > PROBE_THRESHOLD {
            // An exporter that writes during every round also writes during a pause of two rounds.
            match probe_sources(project, MIN_PAUSE.max(2 * (round.end - round.start)), cancel) {
                None => self.consecutive_count = 0,
                Some(file) if self.consecutive_count == PROBE_THRESHOLD + PROBE_COUNT => {
                    return Err(create_loop_error(&file));
                }
                Some(_) => {}
            }
        }
        self.last_round_time = Some(Instant::now());
        Ok(())
    }
}

/// Returns a source that changed during the last round, if none changes in the following `pause`.
fn probe_sources(project: &Project, pause: Duration, cancel: &Cancel) -> Option<String> {
    // Feedback can be delayed, as by a pipe or a background job.
    std::thread::sleep(MAX_ROUND_GAP);
    let after_round = project.scan_source_versions();
    let file = project.get_built_source_versions().find_difference(&after_round)?;
    let deadline = Instant::now() + pause;
    while Instant::now() < deadline {
        cancel.check().ok()?;
        std::thread::sleep(MAX_ROUND_GAP);
    }
    after_round.find_difference(&project.scan_source_versions()).is_none().then_some(file)
}

fn create_loop_error(file: &str) -> Error {
    Error::new(
        ErrorKind::Source,
        format!("every build changes the source {file}, which starts another build"),
    )
    .help(
        "write it outside the sources, or add it to `exclude`; a redirected log or `--run` can be the cause",
    )
}
