//! File metadata that detects a change without reading the file. Its constructors are platform-specific.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Longer than the coarsest timestamp resolution in use, the 2 s of FAT, plus a clock tick.
///
/// 1. A file is written, and gets the timestamp T.
/// 2. A build hashes the file and records its stamp.
/// 3. The file is written again before the file system's clock advances, so its stamp is unchanged.
///
/// Once T is older than this window, step 3 cannot happen.
const RACY_WINDOW: Duration = Duration::from_secs(3);

/// FAT and exFAT store no change time. Drivers report zero, or another time in their finest unit of 10 ms.
const FAT_TIME_UNIT_NS: i64 = 10_000_000;

/// Nanoseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileTime(pub i64);

impl FileTime {
    pub fn now() -> Self {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self(since_epoch.as_nanos() as i64)
    }
}

/// The metadata that identifies one version of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    /// Programs can set this to any value.
    pub modified: FileTime,
    /// The operating system sets this on any change, including a rename. A copy on NTFS can inherit it.
    pub changed: FileTime,
    /// The inode number or file index.
    pub id: u64,
    /// The file's last record in the NTFS or ReFS change journal, which no program can set. Zero elsewhere.
    pub sequence_number: u64,
}

impl Stamp {
    pub(super) fn new(size: u64, modified: FileTime, changed: FileTime, id: u64) -> Self {
        let stamp = Self { size, modified, changed, id, sequence_number: 0 };
        #[cfg(feature = "fault-injection")]
        if super::faults::has_fat_stamps() {
            let modified = FileTime(modified.0 - modified.0 % 2_000_000_000);
            return Self { modified, changed: modified, ..stamp };
        }
        stamp
    }

    /// Without a change time, a copy that preserves the modification time can leave the stamp as it was.
    ///
    /// The value decides, and not the file system's type, so FAT behind FUSE, WSL or a share is found too.
    /// A false negative only costs a read of the file.
    pub fn has_change_time(&self) -> bool {
        self.changed.0 > 0 && self.changed.0 % FAT_TIME_UNIT_NS != 0
    }

    /// Whether any write after `now` is guaranteed to change the stamp.
    pub fn is_reliable(&self, now: FileTime) -> bool {
        self.has_change_time() && self.is_outside_racy_window(now)
    }

    /// Whether the file system's clock has advanced since the last write.
    pub fn is_outside_racy_window(&self, now: FileTime) -> bool {
        let window = RACY_WINDOW.as_nanos() as i64;
        #[cfg(feature = "fault-injection")]
        let window = super::faults::get_racy_window_ns().unwrap_or(window);
        self.changed.0 <= now.0 - window && self.modified.0.abs_diff(now.0) >= window as u64
    }

    /// Whether the stamps are equal except for the fields that a rename updates.
    pub fn is_same_file(&self, other: &Self) -> bool {
        (self.size, self.modified, self.id) == (other.size, other.modified, other.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRITE_TIME: i64 = 1_700_000_000_000_000_000;
    const SECOND: i64 = 1_000_000_000;

    fn create_stamp(changed: i64) -> Stamp {
        Stamp::new(1, FileTime(WRITE_TIME), FileTime(changed), 1)
    }

    #[test]
    fn a_stamp_with_a_change_time_is_reliable_after_the_racy_window() {
        let stamp = create_stamp(WRITE_TIME + 100);
        assert!(!stamp.is_reliable(FileTime(WRITE_TIME + 2 * SECOND)));
        assert!(stamp.is_reliable(FileTime(WRITE_TIME + 4 * SECOND)));
    }

    #[test]
    fn a_stamp_from_fat_is_never_reliable() {
        // Zero in Windows' epoch and in Unix's; Linux's vfat; Linux's exfat.
        for changed in [i64::MIN, 0, WRITE_TIME, WRITE_TIME + 1_230_000_000] {
            assert!(!create_stamp(changed).is_reliable(FileTime(WRITE_TIME + 60 * SECOND)), "{changed}");
        }
    }
}
