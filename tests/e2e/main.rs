//! Tests that run the real binary on real files, with one module for each topic.

mod building;
mod custom_directory;
mod damage;
mod depfile;
mod exclusions;
#[cfg(feature = "fault-injection")]
mod faults;
#[cfg(feature = "fault-injection")]
mod file_systems;
mod games;
mod golden;
mod history;
mod incremental;
mod library;
mod limits;
mod links;
mod loose;
mod manifest;
mod output_list;
mod ownership;
mod project_history;
mod races;
mod reading;
mod reading_extract;
mod reading_tolerance;
mod reading_verify;
mod recipes;
mod secrets;
mod shared_outputs;
mod shorthand;
mod signing;
mod snapshots;
mod sources;
mod stale_outputs;
mod starting;
mod support;
mod valve_commands;
mod watching;
mod watching_links;
mod watching_loops;
