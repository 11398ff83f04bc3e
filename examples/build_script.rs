//! A `build.rs` that packs a crate's assets into `OUT_DIR`. Its crate needs, under `[build-dependencies]`,
//! vpkbuild with `default-features = false` and `features = ["build"]`.
//!
//! To run it in this repository: `OUT_DIR=target/assets cargo run --example build_script -- examples/mymod/vpkbuild.toml`.

use std::env;
use std::error::Error;
use std::path::PathBuf;

use vpkbuild::text::printable;
use vpkbuild::{BuildOptions, Event, Project};

fn main() -> Result<(), Box<dyn Error>> {
    let manifest = env::args_os().nth(1).unwrap_or("vpkbuild.toml".into());
    let output_directory = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let options = BuildOptions {
        cache_dir: Some(output_directory.join("cache")),
        out_dir: Some(output_directory),
        ..BuildOptions::default()
    };

    let mut project = Project::open(manifest, options)?;
    project.build(|event| {
        if let Event::Warning { warning, .. } = event {
            println!("cargo::warning={}", warning.message);
        }
    })?;
    for input in project.inputs() {
        println!("cargo::rerun-if-changed={}", printable(input.as_os_str().as_encoded_bytes()));
    }
    Ok(())
}
