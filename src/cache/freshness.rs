//! When a stamp can stand in for reading a file.

use serde::{Deserialize, Serialize};

use crate::os::{BootId, FileTime, Stamp};

/// Constant during one attempt at a build.
#[derive(Clone, Copy, Debug)]
pub struct StampPolicy {
    /// A time before any file was read.
    pub start_time: FileTime,
    pub boot_id: BootId,
    /// False under `--rehash`, and after a file contradicted its stamp.
    pub trusts_stamps: bool,
}

/// The stamp that an output had when its bytes were known to be correct.
///
/// Outputs are not synced, which would nearly triple a cold build. After a power loss a file can
/// have its stamp but not its bytes, so the stamp expires when the machine restarts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VerifiedStamp {
    pub stamp: Stamp,
    /// `None` once the bytes are known to be on disk.
    pub boot_id: Option<BootId>,
}

impl StampPolicy {
    pub fn new(trusts_stamps: bool) -> Self {
        Self { start_time: FileTime::now(), boot_id: BootId::current(), trusts_stamps }
    }

    /// Whether no program has written the file since `verified`.
    pub fn is_unmodified(&self, verified: &VerifiedStamp, current: &Stamp) -> bool {
        self.trusts_stamps && current.has_change_time() && verified.stamp == *current
    }

    /// Whether the file is unmodified, and no power loss can have affected it.
    pub fn is_intact(&self, verified: &VerifiedStamp, current: &Stamp) -> bool {
        self.is_unmodified(verified, current)
            && verified.boot_id.is_none_or(|boot_id| boot_id == self.boot_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_that_keeps_the_size_and_times_is_a_modification() {
        let policy = StampPolicy::new(true);
        let is_unmodified =
            |stamp, current| policy.is_unmodified(&VerifiedStamp { stamp, boot_id: None }, &current);
        let on_ntfs = Stamp { changed: FileTime(100), sequence_number: 1, ..Stamp::default() };
        assert!(is_unmodified(on_ntfs, on_ntfs));
        assert!(!is_unmodified(on_ntfs, Stamp { sequence_number: 2, ..on_ntfs }));
        let on_fat = Stamp::default();
        assert!(!is_unmodified(on_fat, on_fat));
    }
}
