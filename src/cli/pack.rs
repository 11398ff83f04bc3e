//! `vpkbuild pack`.

use std::path::{Path, PathBuf};

use vpkbuild::text::show;
use vpkbuild::{Error, ErrorKind, NewPack, Result};

use super::exit::Exit;
use super::pack_args::PackArgs;
use super::pack_guard::{validate_no_manifest_applies, warn_of_lost_settings};
use super::ui::Ui;

/// Pack a directory with no manifest; dropping a directory on the program does the same
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  vpkbuild pack mymod                        Write mymod.vpk beside the directory
  vpkbuild pack myaddon --game l4d2          The same, with that game's settings
  vpkbuild pack -M -c 100 -K me.privatekey.vdf pak01
                                             Write a signed pak01_dir.vpk and its archives")]
pub struct Args {
    /// The directories, each of which becomes a pack
    #[arg(value_name = "DIR", required = true)]
    directories: Vec<PathBuf>,
    /// The pack to write [default: DIR.vpk, or DIR_dir.vpk with -M]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Set if the command line did not name the command
    #[arg(long, hide = true)]
    implied: bool,
    #[command(flatten)]
    settings: PackArgs,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    if args.directories.len() > 1 && args.output.is_some() {
        return Err(Error::new(ErrorKind::Usage, "-o takes one directory")
            .help("to layer several directories, list them as `sources` in a manifest"));
    }
    let packs = args.directories.iter().map(|directory| create_pack(directory, &args, ui));
    args.settings.build_packs(packs.collect::<Result<_>>()?, ui)
}

fn create_pack(directory: &Path, args: &Args, ui: &Ui) -> Result<NewPack> {
    if !directory.is_dir() {
        return Err(Error::new(ErrorKind::Source, format!("{} is not a directory", show(directory)))
            .help("specify the directory whose contents to pack"));
    }
    if args.implied {
        validate_no_manifest_applies(directory)?;
    }
    let settings = &args.settings;
    let output =
        args.output.clone().map_or_else(|| get_default_output(directory, settings.is_split()), Ok)?;
    warn_of_lost_settings(&output, settings.private_key.is_some(), settings.has_version(), ui);
    let pack = NewPack::new(output).source(directory);
    // As with Valve's packer, only -M splits, even if the directory's name ends in `_dir`.
    Ok(if args.output.is_none() { pack.split_size(None) } else { pack })
}

/// A sibling of `directory`, which may be `.` or have a trailing slash.
fn get_default_output(directory: &Path, is_split: bool) -> Result<PathBuf> {
    let canonical =
        vpkbuild::canonicalize_path(directory).map_err(|cause| Error::io("read", directory, cause))?;
    let directory = if directory.file_name().is_some() { directory } else { &canonical };
    let mut name = directory.file_name().unwrap_or_default().to_owned();
    name.push(if is_split && !name.to_ascii_lowercase().as_encoded_bytes().ends_with(b"_dir") {
        "_dir.vpk"
    } else {
        ".vpk"
    });
    Ok(directory.with_file_name(name))
}
