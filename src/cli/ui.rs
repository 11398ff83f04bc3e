//! Routes output by the reporting flags: reports to standard output; errors, progress and logs to
//! standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use vpkbuild::{Diagnostic, Error, ErrorKind, Result};

use super::diagnostic::render_diagnostic;
use super::progress::DelayedProgressBar;
use super::stdout::{print_json, print_styled};
use super::style::{ERROR, HELP, WARNING};

#[derive(clap::Args)]
#[command(next_help_heading = "Reporting")]
pub struct UiArgs {
    /// Report as JSON on standard output
    #[arg(long, global = true)]
    json: bool,
    /// Print only warnings and errors
    #[arg(short, long, global = true)]
    quiet: bool,
    /// Log each step on standard error
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
}

pub struct Ui {
    pub is_json: bool,
    is_quiet: bool,
    progress_bar: Option<DelayedProgressBar>,
    has_warned: AtomicBool,
}

impl Ui {
    pub fn new(UiArgs { json, quiet, verbose }: UiArgs) -> Self {
        init_logging(if verbose > 0 { tracing::Level::DEBUG } else { tracing::Level::WARN });
        let shows_progress = !quiet && verbose == 0 && io::stderr().is_terminal();
        Self {
            is_json: json,
            is_quiet: quiet,
            progress_bar: shows_progress.then(DelayedProgressBar::default),
            has_warned: false.into(),
        }
    }

    /// Prints a command's result: `value` with `--json`, and otherwise as [`print_text`](Self::print_text).
    pub fn print_report(
        &self,
        value: &impl Serialize,
        write_text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if self.is_json { print_json(value) } else { self.print_text(write_text) }
    }

    /// Prints nothing with `--json` or `--quiet`.
    pub fn print_text(&self, write_text: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.clear_progress();
        if self.is_json || self.is_quiet { Ok(()) } else { print_styled(write_text) }
    }

    /// Prints an error that ends the command. With `--json`, it is also the command's report.
    pub fn report_fatal_error(&self, error: &Error) {
        self.print_error(error);
        if self.is_json {
            _ = print_json(&serde_json::json!({ "ok": false, "errors": [error] }));
        }
    }

    pub fn print_error(&self, error: &Error) {
        let mut diagnostic = error.diagnostic().clone();
        // The check's name is printed as a hint to use `allow`, which lifts no other kind of error.
        if error.kind() != ErrorKind::Check {
            diagnostic.check = None;
        }
        self.print_to_stderr(&render_diagnostic(ERROR, "error", &diagnostic));
    }

    pub fn print_warning(&self, warning: &Diagnostic) {
        self.has_warned.store(true, Ordering::Relaxed);
        self.print_to_stderr(&render_diagnostic(WARNING, "warning", warning));
    }

    pub fn print_note(&self, note: impl Display) {
        self.print_to_stderr(&format!("{HELP}note{HELP:#}: {note}"));
    }

    pub fn has_warned(&self) -> bool {
        self.has_warned.load(Ordering::Relaxed)
    }

    pub fn update_progress(&self, label: &str, done_bytes: u64, total_bytes: u64) {
        if let Some(bar) = &self.progress_bar {
            bar.update(label, done_bytes, total_bytes);
        }
    }

    pub fn clear_progress(&self) {
        if let Some(bar) = &self.progress_bar {
            bar.clear();
        }
    }

    fn print_to_stderr(&self, text: &str) {
        self.clear_progress();
        _ = writeln!(anstream::stderr(), "{text}");
    }
}

fn init_logging(max_level: tracing::Level) {
    tracing_subscriber::fmt()
        .with_max_level(max_level)
        .with_target(false)
        .with_writer(io::stderr)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .log_internal_errors(false)
        .init();
}
