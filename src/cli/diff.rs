//! `vpkbuild diff`.

use std::io::{self, Write};
use std::path::PathBuf;

use bytesize::ByteSize;
use vpkbuild::text::counted;
use vpkbuild::{Diff, Result};

use super::exit::Exit;
use super::open_pack::print_warnings;
use super::style::{ERROR, SUCCESS, WARNING};
use super::summary::format_file_name;
use super::ui::Ui;

/// Compare two packs, or a pack and a directory; exits with 1 if their files differ
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpkbuild diff released/mymod_dir.vpk dist/mymod_dir.vpk")]
pub struct Args {
    /// A pack or a directory
    old: PathBuf,
    /// A pack or a directory
    new: PathBuf,
}

pub fn run(Args { old, new }: Args, ui: &Ui) -> Result<Exit> {
    let diff = vpkbuild::diff(old, new)?;
    print_warnings(&diff.warnings, ui);
    ui.print_report(&diff, |out| write_diff(out, &diff))?;
    Ok(Exit::from_success(diff.is_empty()))
}

fn write_diff(out: &mut dyn Write, diff: &Diff) -> io::Result<()> {
    let groups = [(SUCCESS, '+', &diff.added), (ERROR, '-', &diff.removed), (WARNING, '~', &diff.changed)];
    for (style, sign, paths) in groups {
        for path in paths {
            writeln!(out, "{style}{sign}{style:#} {path}")?;
        }
    }
    if diff.is_empty() {
        writeln!(out, "both contain the same {}", counted(diff.unchanged, "file"))?;
    } else {
        let [added, removed, changed] = [&diff.added, &diff.removed, &diff.changed].map(Vec::len);
        writeln!(out, "{added} added, {removed} removed, {changed} changed, {} unchanged", diff.unchanged)?;
    }
    if diff.update_size > 0 {
        let qualifier = if diff.is_estimate { "about " } else { "" };
        writeln!(out, "update size: {qualifier}{}", ByteSize(diff.update_size))?;
    }
    for file in &diff.update {
        writeln!(out, "  {}  {}", format_file_name(&file.path), ByteSize(file.size))?;
    }
    Ok(())
}
