//! Parses and validates `vpkbuild.toml`, producing one [`PackSpec`] for each pack.

mod check;
mod glob_list;
mod globs;
mod load;
mod parse;
pub mod raw;
mod spec;
mod type_error;
mod validate;
pub mod values;

pub use self::check::Check;
pub use self::glob_list::*;
pub use self::globs::Globs;
pub use self::parse::{describe_unknown_name, parse_check_name};
pub use self::raw::manifest_schema;
pub use self::spec::*;
