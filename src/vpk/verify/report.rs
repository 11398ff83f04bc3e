//! The results of verification.

use std::fmt;

use serde::Serialize;

use crate::error::Error;
use crate::text::counted;
use crate::vpk::entry::Entry;

/// What is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Subject {
    /// The numbered archives are present.
    Archives,
    /// Each entry matches its CRC.
    Crcs,
    /// Each fraction matches its hash.
    Fractions,
    /// The first self-hash.
    TreeMd5,
    /// The second self-hash.
    FractionTableMd5,
    /// The third self-hash.
    WholeFileMd5,
    /// The signature.
    Signature,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Archives => "archives",
            Self::Crcs => "CRCs",
            Self::Fractions => "fractions",
            Self::TreeMd5 => "tree MD5",
            Self::FractionTableMd5 => "fraction table MD5",
            Self::WholeFileMd5 => "whole-file MD5",
            Self::Signature => "signature",
        })
    }
}

/// The result of one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// The check passed.
    Ok,
    /// The check found damage.
    Failed,
    /// The pack has no data for this check.
    Absent,
    /// The check was skipped, wholly or in part, and found no damage.
    Skipped,
}

/// One instance of damage.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// The cause and location.
    pub message: String,
    /// The affected entries.
    pub entries: Vec<String>,
}

impl Fault {
    pub(super) fn from_error(error: &Error, entries: &[Entry]) -> Self {
        Self {
            message: error.diagnostic().message.clone(),
            entries: entries.iter().map(Entry::to_string).collect(),
        }
    }
}

/// The outcome of one check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What was checked.
    pub subject: Subject,
    /// The result.
    pub status: Status,
    /// A short description of the result; may be empty.
    pub detail: String,
    /// The individual faults, for checks that can have several.
    pub faults: Vec<Fault>,
}

impl Finding {
    pub(super) fn new(subject: Subject, status: Status, detail: impl Into<String>) -> Self {
        Self { subject, status, detail: detail.into(), faults: Vec::new() }
    }

    pub(super) fn skipped(subject: Subject) -> Self {
        Self::new(subject, Status::Skipped, "needs the file data")
    }

    /// Summarizes a check of `checked_count` out of `total_count` items, each of which is a `noun`.
    pub(super) fn from_faults(
        subject: Subject,
        noun: &str,
        total_count: usize,
        checked_count: usize,
        faults: Vec<Fault>,
    ) -> Self {
        let total = counted(total_count, noun);
        let (status, detail) = match faults.len() {
            0 if total_count == 0 => (Status::Absent, String::new()),
            0 if checked_count < total_count => {
                (Status::Skipped, format!("only {checked_count} of {total} could be checked"))
            }
            0 => (Status::Ok, total),
            fault_count => (Status::Failed, format!("{fault_count} of {total}")),
        };
        Self { subject, status, detail, faults }
    }
}

/// The outcome of [`Pack::verify`](crate::Pack::verify).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// Whether no check failed.
    pub ok: bool,
    /// One finding for each [`Subject`], in order.
    pub checks: Vec<Finding>,
}
