//! What a build tells its caller.

mod event;
mod explain;
mod pack_report;
mod removals;
mod reporter;
mod results;
mod warnings;

pub use self::event::{Event, Observer};
pub use self::explain::create_report;
pub use self::pack_report::{Changes, ExcludedFile, Override, PackReport, Reason, Renamed, Written};
pub use self::removals::Cleaned;
pub use self::reporter::PackReporter;
pub use self::results::{BuildResults, PackResult};
pub use self::warnings::create_warnings;
