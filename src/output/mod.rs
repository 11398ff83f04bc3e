//! Compares planned outputs with the disk, decides whose files are there, and commits the difference.

mod action;
mod claims;
mod directories;
mod existing_pack;
mod inventory;
mod list;
mod locked_directory;
mod migration;
mod moves;
mod output_path;
mod ownership;
mod ownership_rules;
mod path_set;
mod preserved_pack;
mod reconcile;
mod record;
mod sound_cache;
mod stale;
mod transaction;

pub use self::action::{LeaveReason, Output, OutputAction};
pub use self::directories::{OutputDirectories, WriteMode};
pub use self::existing_pack::PackComparison;
pub use self::inventory::Inventory;
pub use self::migration::{get_loose_list_path, migrate_loose_list};
pub use self::output_path::{
    OutputPath, get_copy_path, locate_archives, locate_copies, locate_directory_file,
};
pub use self::ownership::resolve_ownership;
pub use self::reconcile::Reconciler;
pub use self::record::record_pack;
pub use self::sound_cache::find_stale_sound_caches;
pub use self::transaction::Transaction;
