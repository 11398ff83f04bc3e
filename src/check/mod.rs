//! Named checks for packs that are valid VPK files but would fail in the game, or ship the wrong
//! files. Each has its own file.

mod custom_entries;
mod loose_help;
mod packed_files;
mod runner;
mod violation;

mod addoninfo;
mod custom_prefix;
mod custom_root;
mod default_exclude;
mod development_file;
mod empty_source;
mod font;
mod lfs_pointer;
mod map;
mod nested_pack;
mod nested_root;
mod non_ascii;
mod output_name;
mod secret;
mod source_art;
mod split_addon;
mod unmatched_glob;

pub use self::development_file::{is_development_directory, is_development_extension};
pub use self::runner::{check_contents, check_names, check_outputs, check_sources};
pub use self::violation::Violation;
