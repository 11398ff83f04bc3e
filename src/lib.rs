//! Reads and builds Valve Pak (VPK) archives.
//!
//! | To | Use | Feature |
//! |---|---|---|
//! | look up, stream, extract or verify entries | [`Pack`] | none |
//! | write a pack from files or memory | `NewPack` | `build` |
//! | build a manifest, with progress events | `Project` | `build` |
//! | compare packs and directories | `diff` | `build` |
//! | keep packs current as sources change | `Watcher` | `watch` |
//!
//! The default feature, `cli`, brings in all of these and the command line's own dependencies.
//!
//! ```no_run
//! let pack = vpkbuild::Pack::open("pak01_dir.vpk")?;
//! for entry in pack.entries() {
//!     println!("{entry} is {} bytes", entry.size());
//! }
//! let text = pack.entry("scripts/items/items_game.txt")?.read()?;
//! # Ok::<(), vpkbuild::Error>(())
//! ```

#![cfg_attr(not(feature = "watch"), allow(dead_code, reason = "lower layers serve the features above"))]

mod error;
mod formats;
mod parallel;
pub mod text;
mod text_file;
mod vpk;

#[cfg(feature = "build")]
mod cache;
#[cfg(feature = "build")]
mod cancel;
#[cfg(feature = "build")]
mod check;
#[cfg(feature = "build")]
mod content;
#[cfg(feature = "build")]
mod game;
#[cfg(feature = "build")]
mod manifest;
#[cfg(feature = "build")]
mod os;
#[cfg(feature = "build")]
mod output;
#[cfg(feature = "build")]
mod plan;
#[cfg(feature = "build")]
mod project;
#[cfg(feature = "build")]
mod report;
#[cfg(feature = "build")]
mod source;
#[cfg(feature = "watch")]
mod watch;
#[cfg(feature = "build")]
mod write;

pub use self::error::{Diagnostic, Error, ErrorKind, Location, Result};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use self::os::canonicalize_path;
pub use self::vpk::*;
#[cfg(feature = "watch")]
pub use self::watch::{Stopper, WatchEvent, Watcher};
#[cfg(feature = "build")]
pub use self::{
    cancel::Cancel,
    game::game_names,
    manifest::{Globs, manifest_schema},
    project::{BuildOptions, Carried, Depfile, Diff, NewPack, Project, Starter, diff},
    report::{
        BuildResults, Changes, Cleaned, Event, ExcludedFile, Override, PackReport, PackResult, Reason,
        Renamed, Written,
    },
};
