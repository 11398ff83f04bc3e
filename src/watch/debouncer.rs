//! Decides when a batch of changes is complete: almost immediately for one save, and later for a burst.
//!
//! This is a pure state machine. The caller supplies the time and does the waiting.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::batch::Batch;

/// Long enough to join the system calls of one save.
const SAVE_TIMEOUT: Duration = Duration::from_millis(2);
/// A new file may be the temporary file of a save by rename.
const NEW_FILE_TIMEOUT: Duration = Duration::from_millis(25);
const BURST_TIMEOUT: Duration = Duration::from_millis(100);
/// More paths than an editor changes in one save.
const BURST_PATH_COUNT: usize = 8;
/// Bounds the latency while events never stop.
const MAX_BATCH_DURATION: Duration = Duration::from_secs(2);
/// At this many paths, a full scan is faster than examining each.
const MAX_PATH_COUNT: usize = 2000;

#[derive(Debug)]
pub enum Change {
    Created(PathBuf),
    Renamed(PathBuf),
    /// Any other change, including removal.
    Modified(PathBuf),
    /// A change to a reserved path, such as an output. It joins the batch, but does not affect the timeout.
    Reserved(PathBuf),
    /// The operating system dropped events.
    EventsLost,
}

#[derive(Debug, Default)]
pub struct Debouncer {
    /// Up to [`BURST_PATH_COUNT`] paths that changed since the last idle period. They outlive a batch,
    /// because a slow burst spans several builds.
    recent_paths: BTreeSet<PathBuf>,
    idle_since: Option<Instant>,
    pending: PendingBatch,
}

#[derive(Debug, Default)]
struct PendingBatch {
    first_event_time: Option<Instant>,
    paths: BTreeSet<PathBuf>,
    has_lost_events: bool,
    expects_rename: bool,
    is_burst: bool,
}

impl Debouncer {
    /// Starts an idle period. Time spent building is not idle, so a long build does not end a burst.
    pub fn start_waiting(&mut self, now: Instant) {
        self.idle_since = Some(now);
    }

    /// Adds the `changes` of one event. Returns how long to wait for another event, or `None` if the batch
    /// must be taken now.
    pub fn handle_event(
        &mut self,
        changes: impl IntoIterator<Item = Change>,
        now: Instant,
    ) -> Option<Duration> {
        if self.idle_since.take().is_some_and(|idle_since| now - idle_since > BURST_TIMEOUT) {
            self.recent_paths.clear();
        }
        for change in changes {
            self.add_change(change);
        }
        let first_event_time = *self.pending.first_event_time.get_or_insert(now);
        if now - first_event_time >= MAX_BATCH_DURATION {
            None
        } else if self.pending.is_burst {
            Some(BURST_TIMEOUT)
        } else if self.pending.expects_rename {
            Some(NEW_FILE_TIMEOUT)
        } else {
            Some(SAVE_TIMEOUT)
        }
    }

    pub fn take_batch(&mut self) -> Batch {
        let PendingBatch { paths, has_lost_events, .. } = std::mem::take(&mut self.pending);
        let needs_full_scan = has_lost_events || paths.len() == MAX_PATH_COUNT;
        Batch { paths: paths.into_iter().collect(), needs_full_scan }
    }

    fn add_change(&mut self, change: Change) {
        match change {
            Change::Created(path) => {
                self.pending.expects_rename = true;
                self.add_source_path(path);
            }
            Change::Renamed(path) => {
                self.pending.expects_rename = false;
                self.add_source_path(path);
            }
            Change::Modified(path) => self.add_source_path(path),
            Change::Reserved(path) => self.add_path(path),
            Change::EventsLost => self.pending.has_lost_events = true,
        }
    }

    fn add_source_path(&mut self, path: PathBuf) {
        if self.recent_paths.len() < BURST_PATH_COUNT {
            self.recent_paths.insert(path.clone());
        }
        self.pending.is_burst = self.recent_paths.len() == BURST_PATH_COUNT;
        self.add_path(path);
    }

    fn add_path(&mut self, path: PathBuf) {
        if self.pending.paths.len() < MAX_PATH_COUNT {
            self.pending.paths.insert(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Change::{Created, EventsLost, Modified, Renamed, Reserved};
    use super::*;

    const MILLISECOND: Duration = Duration::from_millis(1);

    fn generate_paths(count: usize) -> impl Iterator<Item = PathBuf> {
        (0..count).map(|index| format!("{index}.txt").into())
    }

    fn create_batch(paths: &[&str]) -> Batch {
        Batch { paths: paths.iter().map(PathBuf::from).collect(), needs_full_scan: false }
    }

    /// Returns a debouncer whose previous batch was a burst.
    fn create_after_burst(now: Instant) -> Debouncer {
        let mut debouncer = Debouncer::default();
        debouncer.handle_event(generate_paths(BURST_PATH_COUNT).map(Modified), now);
        debouncer.take_batch();
        debouncer
    }

    #[test]
    fn single_save_has_the_shortest_timeout_however_many_writes_it_makes() {
        let mut debouncer = Debouncer::default();
        for _ in 0..2 * BURST_PATH_COUNT {
            assert_eq!(debouncer.handle_event([Modified("a".into())], Instant::now()), Some(SAVE_TIMEOUT));
        }
        assert_eq!(debouncer.take_batch(), create_batch(&["a"]));
        assert!(debouncer.take_batch().is_empty());
    }

    #[test]
    fn new_file_extends_the_timeout_for_its_batch_only() {
        let mut debouncer = Debouncer::default();
        let now = Instant::now();
        assert_eq!(debouncer.handle_event([Created("a".into())], now), Some(NEW_FILE_TIMEOUT));
        assert_eq!(debouncer.handle_event([Modified("a".into())], now), Some(NEW_FILE_TIMEOUT));
        assert_eq!(debouncer.take_batch(), create_batch(&["a"]));
        assert_eq!(debouncer.handle_event([Modified("a".into())], now), Some(SAVE_TIMEOUT));
    }

    #[test]
    fn rename_completes_a_save() {
        let mut debouncer = Debouncer::default();
        let now = Instant::now();
        debouncer.handle_event([Created("a.tmp".into())], now);
        let timeout = debouncer.handle_event([Renamed("a.tmp".into()), Renamed("a".into())], now);
        assert_eq!(timeout, Some(SAVE_TIMEOUT));
        assert_eq!(debouncer.take_batch(), create_batch(&["a", "a.tmp"]));
    }

    #[test]
    fn burst_starts_at_the_path_threshold() {
        let mut debouncer = Debouncer::default();
        let now = Instant::now();
        let changes = generate_paths(BURST_PATH_COUNT - 1).map(Modified);
        assert_eq!(debouncer.handle_event(changes, now), Some(SAVE_TIMEOUT));
        assert_eq!(debouncer.handle_event([Created("a".into())], now), Some(BURST_TIMEOUT));
        assert_eq!(debouncer.handle_event([Renamed("b".into())], now), Some(BURST_TIMEOUT));
    }

    #[test]
    fn burst_continues_after_a_long_build_and_ends_after_an_idle_period() {
        for (idle_time, expected) in
            [(BURST_TIMEOUT, BURST_TIMEOUT), (BURST_TIMEOUT + MILLISECOND, SAVE_TIMEOUT)]
        {
            let start = Instant::now();
            let mut debouncer = create_after_burst(start);
            let build_end = start + Duration::from_secs(60);
            debouncer.start_waiting(build_end);
            assert_eq!(debouncer.handle_event([Modified("a".into())], build_end + idle_time), Some(expected));
        }
    }

    #[test]
    fn continuous_events_end_the_batch_at_the_maximum_duration() {
        let mut debouncer = Debouncer::default();
        let start = Instant::now();
        let deadline = start + MAX_BATCH_DURATION;
        debouncer.handle_event([Modified("a".into())], start);
        assert_eq!(
            debouncer.handle_event([Modified("a".into())], deadline - MILLISECOND),
            Some(SAVE_TIMEOUT)
        );
        assert_eq!(debouncer.handle_event([Modified("b".into())], deadline), None);
        assert_eq!(debouncer.take_batch(), create_batch(&["a", "b"]));
        assert_eq!(debouncer.handle_event([Modified("a".into())], deadline), Some(SAVE_TIMEOUT));
    }

    #[test]
    fn too_many_paths_require_a_full_scan() {
        for (path_count, expected) in
            [(MAX_PATH_COUNT - 1, false), (MAX_PATH_COUNT, true), (2 * MAX_PATH_COUNT, true)]
        {
            let mut debouncer = Debouncer::default();
            debouncer.handle_event(generate_paths(path_count).map(Modified), Instant::now());
            let batch = debouncer.take_batch();
            assert_eq!(batch.needs_full_scan, expected, "{path_count}");
            assert_eq!(batch.paths.len(), path_count.min(MAX_PATH_COUNT));
        }
    }

    #[test]
    fn lost_events_require_one_full_scan() {
        let mut debouncer = Debouncer::default();
        debouncer.handle_event([EventsLost], Instant::now());
        assert_eq!(debouncer.take_batch(), Batch::full_scan());
        debouncer.handle_event([Modified("a".into())], Instant::now());
        assert_eq!(debouncer.take_batch(), create_batch(&["a"]));
    }

    #[test]
    fn outputs_join_the_batch_but_neither_start_nor_continue_a_burst() {
        let now = Instant::now();
        let mut debouncer = Debouncer::default();
        debouncer.handle_event(generate_paths(BURST_PATH_COUNT).map(Reserved), now);
        assert_eq!(debouncer.handle_event([Modified("a".into())], now), Some(SAVE_TIMEOUT));
        assert_eq!(debouncer.take_batch().paths.len(), BURST_PATH_COUNT + 1);

        let timeout = create_after_burst(now).handle_event([Reserved("a.vpk".into())], now);
        assert_eq!(timeout, Some(SAVE_TIMEOUT));
    }
}
