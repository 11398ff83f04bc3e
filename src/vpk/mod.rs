//! The VPK format: reading, verifying and extracting packs, and the encoders that a writer needs.

#[cfg(feature = "build")]
pub(crate) mod actual_crcs;
mod archive;
pub(crate) mod buffer;
mod crcs;
pub(crate) mod directory_file_hasher;
#[cfg(feature = "build")]
pub(crate) mod encode;
pub(crate) mod encoding;
mod entry;
mod entry_path;
mod errors;
pub(crate) mod extract;
pub(crate) mod fast_md5;
pub(crate) mod format;
mod header;
mod headerless;
mod info;
pub(crate) mod key;
mod key_list;
mod locate;
mod lookup;
pub(crate) mod names;
mod overlap;
mod pack;
#[cfg(feature = "build")]
pub(crate) mod path;
#[cfg(feature = "build")]
pub(crate) mod private_key;
pub(crate) mod storage;
mod trailer;
mod tree;
mod verify;
mod warnings;

pub use entry::{Entry, EntryReader};
pub use extract::{ExtractOptions, Extraction, Failure, Overwrite, RenamedEntry};
pub use format::{ArchiveIndex, Fraction, FractionHash, Header, Version};
pub use info::{ArchiveInfo, Info, SignatureInfo, TypeInfo};
pub use key::PublicKey;
pub use pack::Pack;
#[cfg(feature = "build")]
pub use path::PackPath;
#[cfg(feature = "build")]
pub use private_key::PrivateKey;
pub use storage::{Archives, ReadAt};
pub use trailer::{SelfHashes, Signature, SignatureForm};
pub use verify::{Fault, Finding, Status, Subject, Verification, VerifyOptions};
