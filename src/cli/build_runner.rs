//! Runs builds and prints their events.

use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use vpkbuild::text::show;
use vpkbuild::{BuildOptions, BuildResults, Diagnostic, Error, Event, PackReport, Project, Result};

use super::build_args::{EngineArgs, OneShotArgs};
use super::exit::Exit;
use super::interrupt::set_interrupt_handler;
use super::summary::{format_removal, format_skip, format_summary, write_explanation};
use super::ui::Ui;

#[derive(Default, Serialize)]
struct JsonReport {
    ok: bool,
    dry_run: bool,
    up_to_date: bool,
    packs: Vec<PackReport>,
    /// The names of the packs that were not attempted.
    skipped: Vec<String>,
    removed: Vec<String>,
    warnings: Vec<Diagnostic>,
    errors: Vec<Error>,
}

impl JsonReport {
    /// `diagnostics` are the warnings and errors, each with the name of its pack.
    fn add_results(&mut self, results: &BuildResults, mut diagnostics: Vec<(String, Result<Diagnostic>)>) {
        self.up_to_date &= results.removed.is_empty() && results.reports().all(PackReport::was_up_to_date);
        self.packs.extend(results.reports().cloned());
        let skipped = results.packs.iter().filter(|pack| pack.result.is_none());
        self.skipped.extend(skipped.map(|pack| pack.name.clone()));
        self.removed.extend(results.removed.iter().map(|path| show(path)));
        // Events arrive in the order in which packs finish, which varies.
        diagnostics.sort_by_cached_key(|(name, _)| results.packs.iter().position(|pack| pack.name == *name));
        for (_, diagnostic) in diagnostics {
            match diagnostic {
                Ok(warning) => self.warnings.push(warning),
                Err(error) => self.errors.push(error),
            }
        }
    }
}

/// Makes Ctrl-C cancel every build that uses `options`.
pub fn cancel_on_interrupt(options: &BuildOptions) -> Result<()> {
    let token = options.cancel.clone();
    set_interrupt_handler(move || token.cancel())
}

/// Builds each of `projects` once, and prints one report for all of them.
pub fn build_projects(
    projects: impl IntoIterator<Item = Project>,
    engine: &EngineArgs,
    one_shot: &OneShotArgs,
    ui: &Ui,
) -> Result<Exit> {
    let dry_run = one_shot.is_dry_run();
    let mut report = JsonReport { dry_run, up_to_date: true, ..JsonReport::default() };
    for mut project in projects {
        let diagnostics = Mutex::new(Vec::new());
        let results = project.build_all(|event| {
            print_event(event, ui, "", dry_run, engine.explain);
            let diagnostic = match event {
                Event::Warning { pack, warning } => (pack.to_owned(), Ok(warning.clone())),
                Event::Failed { pack, error } => (pack.to_owned(), Err(error.clone())),
                _ => return,
            };
            diagnostics.lock().unwrap_or_else(PoisonError::into_inner).push(diagnostic);
        });
        report.add_results(&results, diagnostics.into_inner().unwrap_or_else(PoisonError::into_inner));
        // A failure outside any pack, such as writing the depfile, has no event.
        if let Some(error) = results.error
            && report.errors.is_empty()
        {
            ui.print_error(&error);
            report.errors.push(error);
        }
        // Process exit frees a large project faster than dropping each of its files.
        std::mem::forget(project);
    }

    report.up_to_date &= report.errors.is_empty();
    report.ok = report.errors.is_empty() && (report.up_to_date || !one_shot.check);
    ui.print_report(&report, |_| Ok(()))?;
    let has_usage_error = report.errors.iter().any(|error| Exit::from_error(error) == Exit::Usage);
    Ok(if has_usage_error { Exit::Usage } else { Exit::from_success(report.ok) })
}

/// Prints `event` as text. A pack's summary starts with `prefix`.
pub fn print_event(event: Event, ui: &Ui, prefix: &str, is_dry_run: bool, should_explain: bool) {
    match event {
        Event::Locked { folder: directory } => {
            ui.print_note(format_args!("waiting for another build in {}", show(directory)));
        }
        Event::Progress { pack, done, total } => ui.update_progress(pack, done, total),
        Event::Warning { warning, .. } => ui.print_warning(warning),
        Event::Failed { error, .. } => ui.print_error(error),
        Event::Skipped { pack, failed_pack } => {
            _ = ui.print_text(|out| writeln!(out, "{prefix}{}", format_skip(pack, failed_pack)));
        }
        Event::Removed { pack, paths } => {
            _ = ui.print_text(|out| writeln!(out, "{prefix}{}", format_removal(pack, paths, is_dry_run)));
        }
        // The pack is already built, so a failure to print is not a build failure.
        Event::Built(report) => {
            _ = ui.print_text(|out| {
                writeln!(out, "{prefix}{}", format_summary(report, is_dry_run))?;
                if should_explain {
                    write_explanation(out, report)?;
                }
                Ok(())
            });
        }
        _ => {}
    }
}
