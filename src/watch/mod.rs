//! Converts file system events into rebuilds, whose outputs are identical to those of a plain build.

mod batch;
mod change_queue;
mod debouncer;
mod event;
mod event_filter;
mod feedback;
mod loaded_manifest;
mod open_files;
mod watch_set;
mod watcher;

pub use self::event::WatchEvent;
pub use self::watcher::{Stopper, Watcher};
