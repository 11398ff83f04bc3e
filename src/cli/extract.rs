//! `vpkbuild extract`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bytesize::ByteSize;
use vpkbuild::text::{counted, show};
use vpkbuild::{ExtractOptions, Failure, Overwrite, Pack, Result};

use super::entry_filter::EntryFilter;
use super::exit::Exit;
use super::open_pack::{open_pack, print_warnings};
use super::ui::Ui;

const MAX_NAMED_ENTRIES: usize = 10;

/// Write a pack's files into a directory, checking their CRCs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpkbuild extract pak01_dir.vpk -o out \"*.vmt\" scripts/items")]
pub struct Args {
    /// NAME_dir.vpk, NAME.vpk or a numbered archive
    pack: PathBuf,
    /// Extract only the paths that match these globs, as in .gitignore
    #[arg(value_name = "GLOB")]
    globs: Vec<String>,
    /// The output directory [default: NAME, in the working directory, unless it holds other files]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Put the default output directory beside the pack, as dropping the pack on the program does
    #[arg(long)]
    beside: bool,
    /// Replace files that exist and differ, and extract a pack that expands to many times its size
    #[arg(long)]
    force: bool,
    /// Extract files that do not match their CRCs
    #[arg(long)]
    no_verify: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let mut packs = vec![args.pack.clone()];
    let mut globs = args.globs.clone();
    // Several packs can be dropped at once.
    if args.beside {
        packs.extend(globs.extract_if(.., |glob| Pack::open(glob).is_ok()).map(PathBuf::from));
    }
    let mut is_success = true;
    for pack in packs {
        is_success &= extract_pack(&open_pack(&pack, ui)?, globs.clone(), &args, ui)?;
    }
    Ok(Exit::from_success(is_success))
}

/// Returns whether every glob matched and every entry was extracted.
fn extract_pack(pack: &Pack, globs: Vec<String>, args: &Args, ui: &Ui) -> Result<bool> {
    let &Args { ref output, beside, force, no_verify, .. } = args;
    let filter = EntryFilter::new(pack, globs)?;
    let mut options = ExtractOptions::default();
    options.overwrite = if force { Overwrite::Always } else { Overwrite::Never };
    options.ignore_expansion_limit = force;
    options.ignore_crc = no_verify;
    // The default directory has the name that a pack's sources usually have.
    options.exclusive = output.is_none();
    let output_directory = output.clone().unwrap_or_else(|| get_default_directory(pack, beside));
    let extraction =
        pack.extract_with_options(&output_directory, &options, |entry| filter.is_match(&entry.path()))?;

    print_warnings(&extraction.create_warnings(), ui);
    report_failures(&extraction.failures, ui);
    let unmatched_count = filter.report_unmatched_globs(pack, ui);
    ui.print_report(&extraction, |out| {
        let files = counted(extraction.written, "file");
        write!(out, "extracted {files} ({}) to {}", ByteSize(extraction.bytes), show(&output_directory))?;
        for (count, label) in [(extraction.unchanged, "unchanged"), (extraction.failures.len(), "failed")] {
            if count > 0 {
                write!(out, ", {count} {label}")?;
            }
        }
        writeln!(out)
    })?;
    Ok(unmatched_count == 0 && extraction.failures.is_empty())
}

fn get_default_directory(pack: &Pack, is_beside_pack: bool) -> PathBuf {
    let name = pack.name();
    let name = if name.trim_matches('.').is_empty() { "extracted" } else { &name };
    if is_beside_pack { pack.path().with_file_name(name) } else { name.into() }
}

/// Prints each distinct message once, because a missing archive fails many entries with the same one.
fn report_failures(failures: &[Failure], ui: &Ui) {
    let mut failures_by_message: BTreeMap<_, Vec<&Failure>> = BTreeMap::new();
    for failure in failures {
        failures_by_message.entry(&failure.error.diagnostic().message).or_default().push(failure);
    }
    for (message, failures) in failures_by_message {
        // On Windows, the message spells an entry's path with backslashes.
        let is_named = |entry: &str| message.replace('\\', "/").contains(&entry.replace('\\', "/"));
        let entries: Vec<_> =
            failures.iter().map(|failure| &failure.entry).filter(|entry| !is_named(entry)).collect();
        let mut error = failures[0].error.clone();
        for &entry in entries.iter().take(MAX_NAMED_ENTRIES) {
            error = error.note(entry);
        }
        if entries.len() > MAX_NAMED_ENTRIES {
            error = error.note(format!("and {} more, which --json lists", entries.len() - MAX_NAMED_ENTRIES));
        }
        ui.print_error(&error);
    }
}
