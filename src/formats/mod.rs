//! File formats other than VPK: Valve's, and vpkbuild's own.

pub mod internal_files;
pub mod keyvalues;
#[cfg(feature = "build")]
pub mod output_list;
pub mod private_key;
