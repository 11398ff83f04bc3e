//! What earlier builds learned. The cache holds no assets, and losing it only costs time.

mod freshness;
mod pack_cache;
mod record;
mod store;

pub use self::freshness::{StampPolicy, VerifiedStamp};
pub use self::pack_cache::PackCache;
pub use self::record::{
    Content, ContentHash, FileRecord, OutputRecord, OutputRecords, PackRecord, PackedLocation,
};
pub use self::store::{CacheFile, CacheKind};
