//! Reads and hashes sources, at most once each where the output allows.

mod duplicates;
mod file_reader;
mod key_scanner;
mod previous_pack;
mod progress;
mod reader;
mod signing_key;
mod table;

pub use self::duplicates::{DuplicateMap, find_duplicates};
pub use self::file_reader::FileReader;
pub use self::previous_pack::PreviousPack;
pub use self::progress::ProgressTracker;
pub use self::reader::{ContentReader, hash_source, stream_source};
pub use self::signing_key::SigningKeyMatcher;
pub use self::table::{ContentTable, TrackedFile};
