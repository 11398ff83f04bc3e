//! `vpkbuild cat`.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use vpkbuild::Result;

use super::exit::Exit;
use super::open_pack::open_pack;
use super::stdout::print_raw;
use super::ui::Ui;

/// Write one file of a pack to standard output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpkbuild cat pak01_dir.vpk scripts/items/items_game.txt")]
pub struct Args {
    /// NAME_dir.vpk, NAME.vpk or a numbered archive
    pack: PathBuf,
    /// The file's path in the pack, or as `list` prints it
    path: OsString,
}

pub fn run(Args { pack, path }: Args, ui: &Ui) -> Result<Exit> {
    let pack = open_pack(&pack, ui)?;
    let entry = match path.to_str().and_then(|text| pack.get_by_printable_path(text)) {
        Some(entry) => entry,
        None => pack.entry(path.as_encoded_bytes())?,
    };
    let mut reader = entry.open_unverified()?;
    print_raw(|out| io::copy(&mut io::BufReader::with_capacity(256 << 10, &mut reader), out).map(drop))?;
    reader.check_crc()?;
    Ok(Exit::Success)
}
