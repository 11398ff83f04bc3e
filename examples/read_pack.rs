//! Reads and verifies a pack: `cargo run --example read_pack -- PACK`.

use std::error::Error;
use std::io::Read;

use vpkbuild::{Pack, VerifyOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let pack = Pack::open(std::env::args_os().nth(1).ok_or("missing argument: PACK")?)?;
    let largest = pack.entries().max_by_key(|entry| entry.size()).ok_or("the pack is empty")?;
    println!("{} files; the largest is {largest}, of {} bytes", pack.entries().len(), largest.size());

    let mut first_bytes = Vec::new();
    pack.entry(largest.path())?.open()?.take(16).read_to_end(&mut first_bytes)?;
    println!("it starts with {}", first_bytes.escape_ascii());

    for check in pack.verify(&VerifyOptions::default()).checks {
        println!("{}: {:?}", check.subject, check.status);
    }
    Ok(())
}
