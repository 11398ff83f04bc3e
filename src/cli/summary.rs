//! Formats a pack's build report: a one-line summary, and the explanation for `--explain`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use vpkbuild::text::{counted, show};
use vpkbuild::{Changes, PackPath, PackReport, Reason};

use super::style::{BOLD, DIM};

const MAX_EXPLAINED_PATHS: usize = 10;

pub fn format_file_name(path: &Path) -> String {
    show(path.file_name().unwrap_or_default().as_ref())
}

/// For example, `mymod  a.vmt changed; wrote mymod_007.vpk and the directory file (46 MiB), kept 27 archives  90 ms`.
pub fn format_summary(report: &PackReport, is_dry_run: bool) -> String {
    let status = if report.was_up_to_date() {
        format!("up to date; {}, {}", format_file_counts(report), ByteSize(report.size))
    } else if report.written.iter().any(|file| file.reason == Reason::SourcePack) {
        "would be rebuilt after a pack that it reads".to_owned()
    } else {
        let cause = match &report.changes {
            Some(changes) if !changes.is_empty() => format_changes(changes),
            _ => format_file_counts(report),
        };
        format!("{cause}; {}", format_actions(report, is_dry_run))
    };
    let duration = match report.seconds {
        seconds @ ..1.0 => format!("{:.0} ms", (seconds * 1000.0).ceil()),
        seconds => format!("{seconds:.1} s"),
    };
    format!("{BOLD}{}{BOLD:#}  {status}  {DIM}{duration}{DIM:#}", report.name)
}

fn format_file_counts(report: &PackReport) -> String {
    let mut text = counted(report.files, "file");
    for (count, label) in [(report.loose_files, "loose"), (report.excluded, "excluded by default")] {
        if count > 0 {
            text += &format!(", {count} {label}");
        }
    }
    text
}

/// The non-empty lists of `changes`, each with its verb.
fn group_changes(changes: &Changes) -> Vec<(&'static str, &[PackPath])> {
    let groups =
        [("changed", &changes.changed[..]), ("added", &changes.added), ("removed", &changes.removed)];
    groups.into_iter().filter(|(_, paths)| !paths.is_empty()).collect()
}

fn format_changes(changes: &Changes) -> String {
    let groups = group_changes(changes);
    if let [(verb, [path])] = groups[..] {
        return format!("{path} {verb}");
    }
    let counts = groups.iter().map(|(verb, paths)| format!("{} {verb}", counted(paths.len(), "file")));
    counts.collect::<Vec<_>>().join(", ")
}

fn format_actions(report: &PackReport, is_dry_run: bool) -> String {
    let format_nonzero = |count, noun| (count > 0).then(|| counted(count, noun));
    let actions = [
        ("wrote", "write", format_written_files(report)),
        ("copied", "copy", format_nonzero(report.copied.len(), "loose file")),
        ("renumbered", "renumber", format_nonzero(report.renamed.len(), "archive")),
        ("removed", "remove", format_removed_files(&report.removed)),
        ("kept", "keep", format_nonzero(report.kept - report.renamed.len(), "archive")),
    ];
    let mut phrases = Vec::new();
    for (past_tense, infinitive, object) in actions {
        if let Some(object) = object {
            phrases.push(format!("{} {object}", if is_dry_run { infinitive } else { past_tense }));
        }
    }
    format!("{}{}", if is_dry_run { "would " } else { "" }, phrases.join(", "))
}

pub fn format_skip(pack: &str, failed_pack: &str) -> String {
    format!("{BOLD}{pack}{BOLD:#}  skipped, because its source pack {failed_pack} failed")
}

/// The line for a pack that is no longer in the manifest.
pub fn format_removal(pack: &str, paths: &[PathBuf], is_dry_run: bool) -> String {
    let verb = if is_dry_run { "would remove" } else { "removed" };
    let files = format_removed_files(paths).unwrap_or_default();
    format!("{BOLD}{pack}{BOLD:#}  no longer in the manifest; {verb} {files}")
}

fn format_removed_files(paths: &[PathBuf]) -> Option<String> {
    match paths {
        [] => None,
        [path] => Some(format!("the stale {}", show(path))),
        _ => Some(counted(paths.len(), "stale file")),
    }
}

fn format_written_files(report: &PackReport) -> Option<String> {
    let archives: Vec<_> = report.written.iter().filter(|file| file.path != report.output).collect();
    let wrote_directory_file = archives.len() < report.written.len();
    let archives = match archives[..] {
        [] => None,
        [archive] => Some(format_file_name(&archive.path)),
        _ => Some(counted(archives.len(), "archive")),
    };
    let files = match archives {
        None if wrote_directory_file => show(&report.output),
        None => return None,
        Some(archives) if !wrote_directory_file => archives,
        Some(archives) if report.kept > 0 => format!("{archives} and the directory file"),
        Some(archives) => format!("{} and {archives}", show(&report.output)),
    };
    Some(format!("{files} ({})", ByteSize(report.written.iter().map(|file| file.size).sum())))
}

pub fn write_explanation(out: &mut dyn Write, report: &PackReport) -> io::Result<()> {
    for file in &report.excluded_files {
        let entry = file.entry.as_ref().map_or(String::new(), |entry| format!("{entry} in "));
        let cause = match file.setting {
            Some("include") => "not matched by `include`".to_owned(),
            Some(setting) => format!("excluded by `{setting}`"),
            None => "excluded as a private key".to_owned(),
        };
        writeln!(out, "  {entry}{}: {cause}", show(&file.path))?;
    }
    for path in &report.vtx_copies {
        writeln!(out, "  {path}: added as a copy of its .dx90.vtx, which this game needs")?;
    }
    for conflict in &report.overrides {
        writeln!(out, "  {}: {} overrides {}", conflict.path, conflict.winner, conflict.loser)?;
    }
    for file in &report.written {
        write!(out, "  {}: ", format_file_name(&file.path))?;
        match &file.reason {
            Reason::Missing => writeln!(out, "it did not exist")?,
            Reason::Differs => writeln!(out, "it did not match its sources")?,
            Reason::SourcePack => writeln!(out, "a pack among its sources is not up to date")?,
            Reason::Files(_) if file.path == report.output && report.written.len() > 1 => {
                writeln!(out, "it lists the files above")?
            }
            Reason::Files(changes) => write_changes(out, changes)?,
            _ => writeln!(out, "a setting or an adjacent archive changed its layout")?,
        }
    }
    for rename in &report.renamed {
        writeln!(out, "  {}: renamed from {}", format_file_name(&rename.to), format_file_name(&rename.from))?;
    }
    for path in &report.copied {
        writeln!(out, "  {}: its copy was missing or out of date", show(path))?;
    }
    for backup in &report.backups {
        writeln!(out, "  {}: backed up as {}", show(&backup.from), show(&backup.to))?;
    }
    for path in &report.removed {
        writeln!(out, "  {}: it is stale", show(path))?;
    }
    Ok(())
}

fn write_changes(out: &mut dyn Write, changes: &Changes) -> io::Result<()> {
    writeln!(out, "{}", format_changes(changes))?;
    let paths: Vec<_> = group_changes(changes)
        .into_iter()
        .flat_map(|(verb, paths)| paths.iter().map(move |path| (verb, path)))
        .collect();
    // `format_changes` already names a single path.
    if paths.len() > 1 {
        for (verb, path) in paths.iter().take(MAX_EXPLAINED_PATHS) {
            writeln!(out, "    {verb:7} {path}")?;
        }
    }
    if paths.len() > MAX_EXPLAINED_PATHS {
        writeln!(out, "    and {} more, which --json lists", paths.len() - MAX_EXPLAINED_PATHS)?;
    }
    Ok(())
}
