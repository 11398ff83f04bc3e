//! The events that watch mode reports to its caller.

use serde::Serialize;

use crate::error::Error;
use crate::report::{Event, PackReport};

/// An event in watch mode. A diagnostic is not repeated while consecutive builds of a pack produce it.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's documentation names its fields")]
pub enum WatchEvent<'a> {
    /// The initial builds after loading the manifest are complete, and changes are being monitored.
    Watching,
    /// The manifest, or a symlink in one of its paths, changed, and the manifest was reloaded.
    Reloaded,
    /// The manifest has an `error`. Nothing is built until it is fixed.
    ManifestFailed { error: &'a Error },
    /// `pack` will be built once another process releases the file that `error` names.
    Waiting { pack: &'a str, error: &'a Error },
    /// Watching cannot continue because of this `error`. It is the last event.
    Stopped { error: &'a Error },
    /// File system events are unavailable for this `reason`, so the sources are polled from now on.
    Polling { reason: &'a str },
    /// These `packs` have new outputs. The next build waits until the observer returns.
    Published {
        #[serde(skip)]
        packs: &'a [PackReport],
    },
    /// An event of a build.
    #[serde(untagged)]
    Build(Event<'a>),
}

pub type Observer<'a> = &'a (dyn Fn(WatchEvent) + Sync);
