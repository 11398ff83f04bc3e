//! Receives file system events, and waits for as long as the [`Debouncer`] specifies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use notify::EventKind;
use notify::event::ModifyKind;

use super::batch::Batch;
use super::debouncer::{Change, Debouncer};
use super::open_files::OpenFiles;
use crate::formats::internal_files::{OUTPUT_LIST_NAME, is_internal_name};

#[derive(Debug)]
pub enum Message {
    Event(notify::Result<notify::Event>),
    Stop,
}

#[derive(Debug)]
pub struct ChangeQueue {
    sender: Sender<Message>,
    receiver: Receiver<Message>,
    debouncer: Debouncer,
    pub open_files: OpenFiles,
    /// The directories that could not be watched, such as unreadable ones.
    unwatched_paths: BTreeSet<PathBuf>,
}

impl ChangeQueue {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            sender,
            receiver,
            debouncer: Debouncer::default(),
            open_files: OpenFiles::default(),
            unwatched_paths: BTreeSet::new(),
        }
    }

    pub fn create_sender(&self) -> Sender<Message> {
        self.sender.clone()
    }

    /// Returns `None` if no message arrives within `timeout`. [`Message::Stop`] ends the batch early.
    pub fn wait_for_batch(
        &mut self,
        timeout: Duration,
        is_reserved: impl Fn(&Path) -> bool,
    ) -> Option<Batch> {
        self.debouncer.start_waiting(Instant::now());
        let mut message = Some(self.receiver.recv_timeout(timeout).ok()?);
        while let Some(Message::Event(event)) = message {
            let changes = match event {
                Ok(event) if !event.need_rescan() => self.classify_event(event, &is_reserved),
                Err(error) if self.is_repeated_error(&error) => Vec::new(),
                lost => {
                    tracing::info!("events were lost: {lost:?}");
                    self.open_files = OpenFiles::default();
                    vec![Change::EventsLost]
                }
            };
            let debounce_timeout = self.debouncer.handle_event(changes, Instant::now());
            message = debounce_timeout.and_then(|timeout| self.receiver.recv_timeout(timeout).ok());
        }
        let mut batch = self.debouncer.take_batch();
        // A symlink may be part of a chain or be named by a list, so its effect is not local to its path.
        batch.needs_full_scan |= batch.paths.iter().any(|path| path.is_symlink());
        Some(batch)
    }

    /// A full scan adds the watches again, which repeats an error, so only its first occurrence causes one.
    fn is_repeated_error(&mut self, error: &notify::Error) -> bool {
        error.paths.first().is_some_and(|path| !self.unwatched_paths.insert(path.clone()))
    }

    fn classify_event(&mut self, event: notify::Event, is_reserved: impl Fn(&Path) -> bool) -> Vec<Change> {
        let is_write = matches!(event.kind, EventKind::Modify(ModifyKind::Any | ModifyKind::Data(_)));
        let mut changes = Vec::new();
        for path in event.paths {
            // A list decides which files are sources. No other internal file affects a build.
            let name = path.file_name().unwrap_or_default();
            let is_ignored = is_internal_name(name.as_encoded_bytes()) && name != OUTPUT_LIST_NAME;
            // Windows reports a write to a directory whenever one of its entries changes.
            if is_ignored || (is_write && path.is_dir()) {
                continue;
            }
            // Its permissions may now allow a watch.
            if self.unwatched_paths.remove(&path) {
                changes.push(Change::EventsLost);
            }
            self.open_files.handle_event(event.kind, &path, Instant::now());
            changes.push(match event.kind {
                _ if is_reserved(&path) => Change::Reserved(path),
                EventKind::Create(_) => Change::Created(path),
                EventKind::Modify(ModifyKind::Name(_)) => Change::Renamed(path),
                _ => Change::Modified(path),
            });
        }
        changes
    }
}
