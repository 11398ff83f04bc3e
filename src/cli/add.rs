//! `vpkbuild add`.

use std::path::{Path, PathBuf};

use vpkbuild::text::show;
use vpkbuild::{ArchiveIndex, Error, ErrorKind, NewPack, Pack, Result};

use super::exit::Exit;
use super::pack_args::PackArgs;
use super::ui::Ui;

/// Add files to a pack, or create it, with no manifest
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  vpkbuild add mymod.vpk cfg/mymod.cfg       Add one file, or replace the entry at its path
  vpkbuild add -M pak01 @files.txt           Add the listed files to pak01_dir.vpk and its archives")]
pub struct Args {
    /// NAME, NAME.vpk or NAME_dir.vpk
    pack: PathBuf,
    /// A path from the working directory, which is also the path in the pack; @FILE is a list of such paths
    #[arg(value_name = "FILE", required_unless_present = "control")]
    files: Vec<String>,
    /// Add the files that this control file for Valve's packer names
    #[arg(long, value_name = "FILE")]
    control: Option<PathBuf>,
    #[command(flatten)]
    settings: PackArgs,
}

pub fn run(Args { pack, files, control, settings }: Args, ui: &Ui) -> Result<Exit> {
    let output = get_output_path(&pack, settings.is_split())?;
    let mut pack = NewPack::new(&output).existing_entries().split_size(None);
    if let Some(path) = NewPack::find_existing(&output) {
        let existing = Pack::open(path)?;
        if existing.signature().is_some() && settings.private_key.is_none() {
            return Err(Error::new(
                ErrorKind::Key,
                format!("{} is signed, and would lose its signature", show(&output)),
            )
            .help("give its private key with -K"));
        }
        if !settings.has_version() {
            pack = pack.version(existing.header().version);
        }
        if existing
            .entries()
            .filter_map(|entry| entry.body())
            .any(|(archive, _)| archive != ArchiveIndex::EMBEDDED)
        {
            pack = pack.split_size(Some(settings.get_split_size()));
        }
    }
    if let Some(control) = control {
        pack = pack.control_file(control, ".");
    }
    for file in files {
        pack = match file.strip_prefix('@') {
            Some(list) => pack.list_file(list, "."),
            None => pack.source_at(&file, file.replace('\\', "/")),
        };
    }
    settings.build_packs(vec![pack], ui)
}

/// `NAME_dir.vpk` if `name` says so, if the pack is split, or if only that file exists.
fn get_output_path(name: &Path, is_split: bool) -> Result<PathBuf> {
    let has_extension = name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vpk"));
    let single_file = if has_extension { name.to_owned() } else { name.with_added_extension("vpk") };
    let mut stem = single_file.with_extension("").into_os_string();
    if stem.to_ascii_lowercase().as_encoded_bytes().ends_with(b"_dir") {
        return Ok(single_file);
    }
    stem.push("_dir.vpk");
    let directory_file = PathBuf::from(stem);
    let exists = |path| NewPack::find_existing(path).is_some();
    match (exists(&single_file), exists(&directory_file)) {
        (true, false) if is_split => Err(Error::new(
            ErrorKind::Usage,
            format!("{} is one file, so `add` cannot split it", show(&single_file)),
        )
        .help("omit -M and -c, or delete it to start a split pack")),
        (false, true) => Ok(directory_file),
        _ => Ok(if is_split { directory_file } else { single_file }),
    }
}
