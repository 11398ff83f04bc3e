//! `vpkbuild clean`.

use vpkbuild::text::{counted, show};
use vpkbuild::{BuildOptions, Project, Result};

use super::build_args::ManifestArgs;
use super::exit::Exit;
use super::ui::Ui;

/// Remove the outputs that this project wrote, and the cache
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpkbuild clean --dry-run     List what would be removed")]
pub struct Args {
    #[command(flatten)]
    manifest: ManifestArgs,
    /// Print what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(Args { manifest, dry_run }: Args, ui: &Ui) -> Result<Exit> {
    let (manifest, options) = manifest.apply(BuildOptions { dry_run, ..BuildOptions::default() });
    let cleaned = Project::open(manifest, options)?.clean()?;
    ui.print_report(&cleaned, |out| {
        for (path, reason) in cleaned.left.iter().zip(&cleaned.left_reasons) {
            writeln!(out, "skipped {}: {reason}", show(path))?;
        }
        if dry_run {
            for path in &cleaned.removed {
                writeln!(out, "would remove {}", show(path))?;
            }
        } else {
            writeln!(out, "removed {}", counted(cleaned.removed.len(), "output"))?;
        }
        Ok(())
    })?;
    Ok(Exit::Success)
}
