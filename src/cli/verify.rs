//! `vpkbuild verify`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use vpkbuild::text::{counted, show};
use vpkbuild::{Error, ErrorKind, Finding, Pack, PublicKey, Result, Status, Verification, VerifyOptions};

use super::exit::Exit;
use super::open_pack::print_warnings;
use super::pack_paths::find_directory_files;
use super::stdout::print_json;
use super::style::{BOLD, DIM, ERROR, SUCCESS, WARNING};
use super::summary::format_file_name;
use super::ui::Ui;

const MAX_NAMED_ENTRIES: usize = 5;

/// Check the CRCs, fractions, self-hashes and signature of each pack
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vpkbuild verify dist/*.vpk\n  vpkbuild verify pak01_dir.vpk --key mymod.publickey.vdf"
)]
pub struct Args {
    /// NAME_dir.vpk, NAME.vpk or a numbered archive; wildcards are expanded
    #[arg(required = true, value_name = "PACK")]
    packs: Vec<PathBuf>,
    /// Require a signature by this public key, or by any in a trusted_key_list
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

/// The report for more than one pack.
#[derive(Serialize)]
struct Report {
    ok: bool,
    packs: Vec<PackReport>,
}

#[derive(Serialize)]
struct PackReport {
    path: String,
    ok: bool,
    checks: Vec<Finding>,
    /// Why the pack could not be opened.
    errors: Vec<Error>,
}

pub fn run(Args { packs, key }: Args, ui: &Ui) -> Result<Exit> {
    let keys = key.map(PublicKey::load_all).transpose()?.unwrap_or_default();
    let paths = find_directory_files(&packs);
    if let [path] = &paths[..] {
        let verification = verify_pack(&Pack::open(path)?, &keys, ui)?;
        if ui.is_json {
            print_json(&verification)?;
        }
        return Ok(Exit::from_success(verification.ok));
    }

    let packs = paths.iter().map(|path| create_pack_report(path, &keys, ui)).collect::<Result<Vec<_>>>()?;
    let failed_count = packs.iter().filter(|pack| !pack.ok).count();
    let report = Report { ok: failed_count == 0, packs };
    ui.print_report(&report, |out| match counted(paths.len(), "pack") {
        total if report.ok => writeln!(out, "{total} passed"),
        total => writeln!(out, "{failed_count} of {total} failed"),
    })?;
    Ok(Exit::from_success(report.ok))
}

/// A pack that cannot be opened does not stop the others.
fn create_pack_report(path: &Path, keys: &[PublicKey], ui: &Ui) -> Result<PackReport> {
    match Pack::open(path) {
        Ok(pack) => {
            let Verification { ok, checks, .. } = verify_pack(&pack, keys, ui)?;
            Ok(PackReport { path: show(path), ok, checks, errors: Vec::new() })
        }
        Err(error) => {
            ui.print_error(&error);
            Ok(PackReport { path: show(path), ok: false, checks: Vec::new(), errors: vec![error] })
        }
    }
}

/// Prints the findings as text, and an error if any failed.
fn verify_pack(pack: &Pack, keys: &[PublicKey], ui: &Ui) -> Result<Verification> {
    print_warnings(&pack.find_warnings(), ui);
    let name = format_file_name(pack.path());
    let progress = |done, total| ui.update_progress(&name, done, total);
    let options = VerifyOptions { progress: Some(&progress), ..VerifyOptions::default() };
    let verification = pack.verify_with_keys(&options, keys);
    ui.print_text(|out| {
        writeln!(out, "{BOLD}{}{BOLD:#}", show(pack.path()))?;
        for finding in &verification.checks {
            write_finding(out, finding)?;
        }
        Ok(())
    })?;
    if !verification.ok {
        let failed = verification.checks.iter().filter(|finding| finding.status == Status::Failed);
        let subjects: Vec<_> = failed.map(|finding| finding.subject.to_string()).collect();
        let message = format!("{} fails these checks: {}", show(pack.path()), subjects.join(", "));
        ui.print_error(&Error::new(ErrorKind::Damaged, message).help("build or download the pack again"));
    }
    Ok(verification)
}

fn write_finding(out: &mut dyn Write, finding: &Finding) -> io::Result<()> {
    let (style, label) = match finding.status {
        Status::Ok => (SUCCESS, "ok"),
        Status::Failed => (ERROR, "FAILED"),
        Status::Absent => (DIM, "none"),
        Status::Skipped => (WARNING, "partly"),
    };
    let line = format!("  {style}{label:6}{style:#}  {:18}  {}", finding.subject, finding.detail);
    writeln!(out, "{}", line.trim_end())?;
    for fault in &finding.faults {
        writeln!(out, "          {}", fault.message)?;
        for entry in
            fault.entries.iter().take(MAX_NAMED_ENTRIES).filter(|&entry| !fault.message.starts_with(entry))
        {
            writeln!(out, "            {entry}")?;
        }
        if fault.entries.len() > MAX_NAMED_ENTRIES {
            writeln!(
                out,
                "            and {} more, which --json lists",
                fault.entries.len() - MAX_NAMED_ENTRIES
            )?;
        }
    }
    Ok(())
}
