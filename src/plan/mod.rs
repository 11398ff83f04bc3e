//! Computes the shape of a pack from paths and sizes, and rejects one that cannot work. It does no I/O.

mod layout;
mod limits;
mod pack_plan;

pub use self::layout::{ArchiveLayout, Body, KeptArchives};
pub use self::limits::validate_files;
pub use self::pack_plan::PackPlan;
