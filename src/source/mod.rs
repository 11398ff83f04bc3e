//! Finds a pack's files: reads its sources, applies its rules, and merges the layers.

mod default_excludes;
mod exclusion;
mod existing_entries;
mod file;
mod input_set;
mod list_file;
mod named;
mod origin;
mod reserved;
mod scanner;
mod selection;
mod selector;
mod snapshot;
mod tree;
mod versions;
mod visit;

pub use self::exclusion::Exclusion;
pub use self::existing_entries::{find_existing_pack, get_preserved_path};
pub use self::file::SourceFile;
pub use self::input_set::InputSet;
pub use self::list_file::find_possible_paths;
pub use self::origin::{Fingerprint, OpenSource};
pub use self::reserved::ReservedPaths;
pub use self::scanner::Scanner;
pub use self::selection::{MergedFiles, Selection};
pub use self::versions::SourceVersions;
