//! A progress bar that appears only for slow operations.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// An operation that finishes sooner than this shows no bar.
const DISPLAY_DELAY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct DelayedProgressBar {
    operation: Mutex<Option<Operation>>,
}

struct Operation {
    label: String,
    start_time: Instant,
    bar: Option<ProgressBar>,
}

impl DelayedProgressBar {
    pub fn update(&self, label: &str, done_bytes: u64, total_bytes: u64) {
        let Ok(mut operation) = self.operation.lock() else { return };
        let operation = operation.get_or_insert_with(|| Operation {
            label: label.to_owned(),
            start_time: Instant::now(),
            bar: None,
        });
        // Packs build in parallel, and the bar follows one of them.
        if operation.label == label && operation.start_time.elapsed() > DISPLAY_DELAY {
            let bar = operation.bar.get_or_insert_with(|| create_bar(label, total_bytes));
            bar.set_length(total_bytes);
            bar.set_position(done_bytes);
        }
    }

    /// Removes the bar. The next update restarts the delay.
    pub fn clear(&self) {
        let Ok(mut operation) = self.operation.lock() else { return };
        if let Some(Operation { bar: Some(bar), .. }) = operation.take() {
            bar.finish_and_clear();
        }
    }
}

fn create_bar(label: &str, total_bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:.bold}  {bar:30.cyan/dim} {bytes} of {total_bytes}")
        .unwrap_or(ProgressStyle::default_bar())
        .progress_chars("━━─");
    ProgressBar::new(total_bytes).with_style(style).with_prefix(label.to_owned())
}
