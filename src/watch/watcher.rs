//! The watch loop: update the watches, rebuild the stale packs, wait for changes.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::batch::Batch;
use super::change_queue::{ChangeQueue, Message};
use super::event::{Observer, WatchEvent};
use super::event_filter::{EventFilter, RoundSummary};
use super::feedback::FeedbackDetector;
use super::loaded_manifest::LoadedManifest;
use super::watch_set::WatchSet;
use crate::cancel::Cancel;
use crate::error::{Error, ErrorKind, Result};
use crate::project::{BuildOptions, Project};
use crate::report::Event;
use crate::text::show;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// No event reports that another process has closed a file.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);
/// A shorter wait for a writer is part of an ordinary save, and is not reported.
const MIN_REPORTED_WAIT: Duration = Duration::from_millis(500);
/// The cache is saved only after this idle time, so that saving does not delay a rebuild.
const CACHE_SAVE_DELAY: Duration = Duration::from_secs(1);

/// Keeps a manifest's packs up to date.
#[derive(Debug)]
pub struct Watcher {
    manifest_path: PathBuf,
    options: BuildOptions,
    queue: ChangeQueue,
    is_polling: bool,
}

/// Stops a [`Watcher`] from another thread.
#[derive(Clone, Debug)]
pub struct Stopper {
    cancel: Cancel,
    sender: Sender<Message>,
}

impl Stopper {
    /// Cancels any build in progress, and makes [`Watcher::run`] return.
    pub fn stop(&self) {
        self.cancel.cancel();
        _ = self.sender.send(Message::Stop);
    }
}

impl Watcher {
    /// If `use_polling` is true, it scans twice a second instead of using file system events, which network
    /// drives do not provide.
    pub fn new(manifest: impl AsRef<Path>, options: BuildOptions, use_polling: bool) -> Self {
        let manifest_path = std::path::absolute(&manifest).unwrap_or_else(|_| manifest.as_ref().to_owned());
        Self { manifest_path, options, queue: ChangeQueue::new(), is_polling: use_polling }
    }

    /// Returns a handle that stops [`run`](Self::run).
    pub fn stopper(&self) -> Stopper {
        Stopper { cancel: self.options.cancel.clone(), sender: self.queue.create_sender() }
    }

    /// Builds, then rebuilds on every change until it is stopped. Errors go to `observer`, and only
    /// [`WatchEvent::Stopped`] ends the run.
    pub fn run(mut self, observer: impl Fn(WatchEvent) + Sync) {
        loop {
            match self.watch_until_manifest_changes(&observer) {
                Err(error) => return observer(WatchEvent::Stopped { error: &error }),
                Ok(()) if self.options.cancel.is_cancelled() => return,
                Ok(()) => observer(WatchEvent::Reloaded),
            }
        }
    }

    /// Also returns when the watcher is stopped.
    fn watch_until_manifest_changes(&mut self, observer: Observer) -> Result<()> {
        let mut manifest = LoadedManifest::read(&self.manifest_path);
        let mut project = Project::open(&manifest.path, self.options.clone())
            .inspect_err(|error| observer(WatchEvent::ManifestFailed { error }))
            .ok();
        for path in project.iter().flat_map(Project::declared_paths) {
            manifest.add_declared_path(path);
        }
        let mut feedback = FeedbackDetector::default();
        let mut watch_set = WatchSet::new(self.queue.create_sender());
        let filter = EventFilter::new(observer);
        let mut batch = Batch::full_scan();
        let mut has_reported_watching = false;
        let mut has_unsaved_cache = false;
        loop {
            self.watch_or_start_polling(&mut watch_set, &manifest, project.as_ref(), &mut batch, observer);
            if self.options.cancel.is_cancelled() || manifest.needs_reload(&batch) {
                break;
            }
            let round = match &mut project {
                Some(project) => self.run_round(project, &batch, &filter, &mut feedback)?,
                None => RoundSummary::default(),
            };
            has_unsaved_cache |= round.has_built;

            // A build can require new watches: for its output directory, or for the files in a list.
            batch = Batch::default();
            self.watch_or_start_polling(&mut watch_set, &manifest, project.as_ref(), &mut batch, observer);
            if !batch.is_empty() {
                continue;
            }
            if !has_reported_watching {
                observer(WatchEvent::Watching);
                has_reported_watching = true;
            }

            let timeout = self.get_idle_timeout(round.needs_retry, has_unsaved_cache);
            let is_reserved = |path: &Path| {
                project.as_ref().is_some_and(|project| project.is_reserved(path) || project.is_output(path))
            };
            if let Some(changes) = self.queue.wait_for_batch(timeout, is_reserved) {
                batch = changes;
            } else {
                save_cache(project.as_mut(), observer);
                has_unsaved_cache = false;
                batch.needs_full_scan = self.is_polling;
            }
        }
        save_cache(project.as_mut(), observer);
        Ok(())
    }

    /// Applies `batch` and builds the stale packs. Fails on a feedback loop.
    fn run_round(
        &mut self,
        project: &mut Project,
        batch: &Batch,
        filter: &EventFilter,
        feedback: &mut FeedbackDetector,
    ) -> Result<RoundSummary> {
        let start_time = Instant::now();
        if batch.needs_full_scan {
            project.invalidate_sources();
        } else {
            project.apply_changes(&batch.paths);
        }
        let has_deferred_packs = self.defer_packs(project, filter);
        // Every error also reaches `filter` as an event.
        let results = project.build_stale(&|event| filter.handle_event(event));
        let mut round = filter.finish_round();
        round.needs_retry |= has_deferred_packs;
        if !batch.is_empty() && results.packs.iter().any(|pack| pack.result.is_some()) {
            let poll_interval = if self.is_polling { POLL_INTERVAL } else { Duration::ZERO };
            feedback.check_round(start_time..Instant::now(), poll_interval, project, &self.options.cancel)?;
        }
        Ok(round)
    }

    /// Defers the packs that have a source that is still being written, and returns whether there are any.
    fn defer_packs(&mut self, project: &mut Project, filter: &EventFilter) -> bool {
        let durations = self.queue.open_files.find_unfinished(Instant::now());
        let deferred = project.defer_packs(&durations.keys().copied().collect());
        for (pack, path) in deferred.iter().filter(|(_, path)| durations[path] >= MIN_REPORTED_WAIT) {
            let error =
                &Error::new(ErrorKind::SourceChanged, format!("{} is still being written", show(path)));
            filter.handle_event(Event::Failed { pack, error });
        }
        !deferred.is_empty()
    }

    /// Updates the watches. If that fails, switches to polling permanently.
    fn watch_or_start_polling(
        &mut self,
        watch_set: &mut WatchSet,
        manifest: &LoadedManifest,
        project: Option<&Project>,
        batch: &mut Batch,
        observer: Observer,
    ) {
        if !self.is_polling
            && let Err(reason) = watch_set.update_watches(manifest, project, batch)
        {
            observer(WatchEvent::Polling { reason: &reason });
            self.is_polling = true;
            batch.needs_full_scan = true;
        }
    }

    fn get_idle_timeout(&self, needs_retry: bool, has_unsaved_cache: bool) -> Duration {
        if needs_retry {
            RETRY_INTERVAL
        } else if self.is_polling {
            POLL_INTERVAL
        } else if has_unsaved_cache {
            CACHE_SAVE_DELAY
        } else {
            Duration::MAX
        }
    }
}

fn save_cache(project: Option<&mut Project>, observer: Observer) {
    if let Some(project) = project {
        project.save_cache(&|event| observer(WatchEvent::Build(event)));
    }
}
