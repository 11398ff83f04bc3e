//! Builds the packs of a manifest. `pipeline.rs` shows one pack's way from its sources to its outputs.

mod api;
mod cache_layout;
mod conflicts;
mod depfile;
mod depfile_syntax;
mod diff;
mod graph;
mod init;
mod new_pack;
mod options;
mod output_directories;
mod pack_state;
mod pipeline;
mod removal;
mod scheduler;
mod sources;
mod watch_queries;

pub use self::api::Project;
pub use self::diff::{Carried, Diff, diff};
pub use self::init::Starter;
pub use self::new_pack::NewPack;
pub use self::options::{BuildOptions, Depfile};
