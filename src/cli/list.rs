//! `vpkbuild list`.

use std::io::{self, Write};
use std::path::PathBuf;

use vpkbuild::text::printable;
use vpkbuild::{Entry, Pack, Result};

use super::entry_filter::EntryFilter;
use super::exit::Exit;
use super::open_pack::print_warnings;
use super::stdout::{print_json, print_raw};
use super::ui::Ui;

/// Print the paths in a pack, one per line
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpkbuild list -l pak01_dir.vpk \"*.vmt\" scripts/items")]
pub struct Args {
    /// NAME_dir.vpk, NAME.vpk or a numbered archive
    pack: PathBuf,
    /// List only the paths that match these globs, as in .gitignore
    #[arg(value_name = "GLOB")]
    globs: Vec<String>,
    /// Print size, CRC, preload, archive and offset before each path
    #[arg(short, long)]
    long: bool,
}

pub fn run(Args { pack, globs, long }: Args, ui: &Ui) -> Result<Exit> {
    let pack = Pack::open(Pack::find_directory_file(pack))?;
    let filter = EntryFilter::new(&pack, globs)?;
    // Finding duplicates is a pass over every path, so it runs beside the sort.
    let (entries, warnings) = rayon::join(|| select_sorted_entries(&pack, &filter), || pack.find_warnings());
    print_warnings(&warnings, ui);
    if ui.is_json {
        print_json(&entries.iter().map(|(_, entry)| entry).collect::<Vec<_>>())?;
    } else {
        print_raw(|out| {
            for (path, entry) in &entries {
                if long {
                    write_long_entry(out, entry)?;
                } else {
                    out.write_all(printable(path).as_bytes())?;
                    out.write_all(b"\n")?;
                }
            }
            Ok(())
        })?;
    }
    let unmatched_count = filter.report_unmatched_globs(&pack, ui);
    Ok(Exit::from_success(unmatched_count == 0))
}

fn select_sorted_entries<'a>(pack: &'a Pack, filter: &EntryFilter) -> Vec<(Vec<u8>, Entry<'a>)> {
    let mut entries: Vec<_> = pack.entries().map(|entry| (entry.path(), entry)).collect();
    entries.retain(|(path, _)| filter.is_match(path));
    entries.sort_by(|left, right| left.0.cmp(&right.0));
    entries
}

pub fn write_long_entry(out: &mut dyn Write, entry: &Entry) -> io::Result<()> {
    write!(out, "{:>10}  {:08x}  {:>5}  ", entry.size(), entry.crc(), entry.preload().len())?;
    match entry.body() {
        Some((archive, body)) => writeln!(out, "{archive:>3}  {:>10}  {entry}", body.start),
        None => writeln!(out, "{:>3}  {:>10}  {entry}", "-", "-"),
    }
}
