//! Writes a pack from a directory and from memory: `cargo run --example write_pack -- DIRECTORY OUT.vpk`.

use std::error::Error;

use vpkbuild::NewPack;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let source_directory = arguments.next().ok_or("missing argument: DIRECTORY")?;
    let output_path = arguments.next().ok_or("missing argument: OUT.vpk")?;
    let report = NewPack::new(output_path)
        .source(source_directory)
        .bytes("cfg/version.cfg", format!("echo built with vpkbuild {}\n", env!("CARGO_PKG_VERSION")))
        .preload("*.vmt", 1000)
        .write()?;
    println!("{} files, {} bytes", report.files, report.size);
    Ok(())
}
