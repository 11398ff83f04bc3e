//! Sends one pack's events to the observer.
//!
//! Violations are buffered until the build ends, so that a retry does not repeat them.

use std::mem;
use std::sync::Mutex;
use std::time::Instant;

use super::event::{Event, Observer};
use super::pack_report::PackReport;
use crate::cancel::Cancel;
use crate::check::Violation;
use crate::content::ProgressTracker;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::parallel::lock;

pub struct PackReporter<'a> {
    pub progress: ProgressTracker<'a>,
    pack: &'a str,
    is_strict: bool,
    observer: Observer<'a>,
    start_time: Instant,
    violations: Mutex<Vec<Violation>>,
}

impl<'a> PackReporter<'a> {
    pub fn new(pack: &'a str, is_strict: bool, cancel: &'a Cancel, observer: Observer<'a>) -> Self {
        let progress =
            ProgressTracker::new(cancel, move |done, total| observer(Event::Progress { pack, done, total }));
        Self { progress, pack, is_strict, observer, start_time: Instant::now(), violations: Mutex::default() }
    }

    /// Fails with the last fatal violation, and buffers the others.
    pub fn record_violations(&self, mut violations: Vec<Violation>) -> Result<()> {
        for violation in &mut violations {
            violation.is_fatal |= self.is_strict;
        }
        let fatal =
            violations.iter().rposition(|violation| violation.is_fatal).map(|index| violations.remove(index));
        lock(&self.violations).append(&mut violations);
        fatal.map_or(Ok(()), |violation| Err(Error::from_diagnostic(ErrorKind::Check, violation.diagnostic)))
    }

    pub fn discard_violations(&self) {
        lock(&self.violations).clear();
    }

    /// Returns `report` with its duration.
    pub fn report_success(&self, report: PackReport, warnings: &[Diagnostic]) -> PackReport {
        self.flush_violations();
        for warning in warnings {
            (self.observer)(Event::Warning { pack: self.pack, warning });
        }
        let report = PackReport { seconds: self.start_time.elapsed().as_secs_f64(), ..report };
        (self.observer)(Event::Built(&report));
        report
    }

    pub fn report_failure(&self, error: &Error) {
        self.flush_violations();
        (self.observer)(Event::Failed { pack: self.pack, error });
    }

    fn flush_violations(&self) {
        let Self { pack, observer, .. } = *self;
        for Violation { is_fatal, diagnostic } in mem::take(&mut *lock(&self.violations)) {
            if is_fatal {
                observer(Event::Failed {
                    pack,
                    error: &Error::from_diagnostic(ErrorKind::Check, diagnostic),
                });
            } else {
                observer(Event::Warning { pack, warning: &diagnostic });
            }
        }
    }
}
