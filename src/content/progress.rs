//! Counts the bytes that a build processes, and is where it detects cancellation.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::cancel::Cancel;
use crate::error::Result;

const REPORT_INTERVAL: u64 = 4 << 20;

pub struct ProgressTracker<'a> {
    done: AtomicU64,
    total: AtomicU64,
    cancel: &'a Cancel,
    report: Box<dyn Fn(u64, u64) + Sync + 'a>,
}

impl<'a> ProgressTracker<'a> {
    /// `report` receives the bytes done and the total.
    pub fn new(cancel: &'a Cancel, report: impl Fn(u64, u64) + Sync + 'a) -> Self {
        Self { done: 0.into(), total: 0.into(), cancel, report: Box::new(report) }
    }

    pub fn add_total(&self, byte_count: u64) {
        self.total.fetch_add(byte_count, Ordering::Relaxed);
    }

    /// Fails if the build has been cancelled.
    pub fn advance(&self, byte_count: u64) -> Result<()> {
        let previous = self.done.fetch_add(byte_count, Ordering::Relaxed);
        let done = previous + byte_count;
        let total = self.total.load(Ordering::Relaxed);
        if done / REPORT_INTERVAL != previous / REPORT_INTERVAL || done == total {
            (self.report)(done, total);
        }
        self.check_cancelled()
    }

    pub fn check_cancelled(&self) -> Result<()> {
        self.cancel.check()
    }
}
