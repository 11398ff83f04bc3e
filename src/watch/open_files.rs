//! Tracks the files that a writer still has open, so that a partial file is not published.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use notify::EventKind;
use notify::event::{CreateKind, ModifyKind};

use crate::os;

/// A program may keep a file open after its last write.
const WRITE_TIMEOUT: Duration = Duration::from_secs(3);
/// A log may never be finished.
const MAX_WAIT: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub struct OpenFiles(BTreeMap<PathBuf, WriteState>);

#[derive(Debug)]
struct WriteState {
    first_time: Instant,
    last_time: Instant,
    /// Once set, further writes to the file delay no build.
    has_timed_out: bool,
}

impl OpenFiles {
    pub fn handle_event(&mut self, kind: EventKind, path: &Path, now: Instant) {
        let is_write = match kind {
            EventKind::Modify(ModifyKind::Any | ModifyKind::Data(_)) => true,
            // A new link has no writer, and a file that has data produces a write event.
            EventKind::Create(CreateKind::Any | CreateKind::File) => {
                path.symlink_metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0)
            }
            EventKind::Modify(ModifyKind::Metadata(_)) => return,
            _ => false,
        };
        if is_write {
            let state = WriteState { first_time: now, last_time: now, has_timed_out: false };
            self.0.entry(path.to_owned()).or_insert(state).last_time = now;
        } else {
            self.0.remove(path);
        }
    }

    /// Returns each file that is being written, and for how long it has been.
    pub fn find_unfinished(&mut self, now: Instant) -> BTreeMap<&Path, Duration> {
        self.0.retain(|path, _| os::may_have_writer(path));
        let mut unfinished = BTreeMap::new();
        for (path, state) in &mut self.0 {
            state.has_timed_out |=
                now - state.last_time >= WRITE_TIMEOUT || now - state.first_time >= MAX_WAIT;
            if !state.has_timed_out {
                unfinished.insert(path.as_path(), now - state.first_time);
            }
        }
        unfinished
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use notify::event::{AccessKind, AccessMode, DataChange, MetadataKind};

    use super::*;

    const WRITE: EventKind = EventKind::Modify(ModifyKind::Data(DataChange::Any));
    const CLOSE: EventKind = EventKind::Access(AccessKind::Close(AccessMode::Write));
    const SET_MODE: EventKind = EventKind::Modify(ModifyKind::Metadata(MetadataKind::Any));

    #[test]
    fn a_file_is_unfinished_until_it_is_closed_or_times_out() {
        let mut files = OpenFiles::default();
        let start = Instant::now();
        for (seconds, event, expected) in [
            (0, Some(WRITE), true),
            (1, Some(SET_MODE), true),
            (2, Some(WRITE), true),
            (4, None, true),
            (5, None, false),
            (6, Some(WRITE), false),
            (7, Some(CLOSE), false),
            (8, Some(WRITE), true),
            (8, Some(CLOSE), false),
            (9, Some(WRITE), true),
            (68, Some(WRITE), true),
            (69, Some(WRITE), false),
        ] {
            let now = start + Duration::from_secs(seconds);
            if let Some(kind) = event {
                files.handle_event(kind, Path::new("a"), now);
            }
            assert_eq!(!files.find_unfinished(now).is_empty(), expected, "at {seconds} s");
        }
    }
}
