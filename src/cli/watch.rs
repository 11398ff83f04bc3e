//! `vpkbuild watch`.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use vpkbuild::text::show;
use vpkbuild::{BuildOptions, Event, Project, Result, WatchEvent, Watcher};

use super::build_args::{EngineArgs, ManifestArgs};
use super::build_runner::print_event;
use super::exit::Exit;
use super::interrupt::set_interrupt_handler;
use super::run_command::run_command;
use super::style::{DIM, WARNING};
use super::ui::Ui;

/// Build, then rebuild whenever a source changes
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  vpkbuild watch hud --explain             Watch one pack, and explain why each file is written
  vpkbuild watch --run ./deploy.sh         Run a script after each change")]
pub struct Args {
    #[command(flatten)]
    manifest: ManifestArgs,
    #[command(flatten)]
    engine: EngineArgs,
    /// Scan twice a second, for network drives and WSL, which report no changes
    #[arg(long)]
    poll: bool,
    /// Run this in the shell after each publish; VPKBUILD_CHANGED_FILE names a file that lists the changed outputs
    #[arg(long, value_name = "CMD")]
    run: Option<OsString>,
}

pub fn run(Args { manifest, engine, poll, run }: Args, ui: &Ui) -> Result<Exit> {
    let (manifest, options) = manifest.apply(engine.to_options());
    // A manifest error can be fixed while watching, but an incorrect path or pack name cannot.
    let open_project =
        |packs: &[String]| Project::open(&manifest, BuildOptions { packs: packs.into(), ..options.clone() });
    if !manifest.is_file() || open_project(&[]).is_ok() {
        open_project(&options.packs)?;
    }
    let watcher = Watcher::new(&manifest, options, poll);
    let stopper = watcher.stopper();
    set_interrupt_handler(move || stopper.stop())?;
    let stopper = watcher.stopper();
    let has_failed = AtomicBool::new(false);
    watcher.run(|event| {
        has_failed.fetch_or(matches!(event, WatchEvent::Stopped { .. }), Ordering::Relaxed);
        let json_result = match event {
            WatchEvent::Build(Event::Progress { pack, done, total }) => {
                return ui.update_progress(pack, done, total);
            }
            WatchEvent::Published { packs } => {
                let Some(command) = &run else { return };
                let result = run_command(command, packs);
                if let Err(error) = &result {
                    ui.print_error(error);
                }
                print_json_line(serde_json::json!({ "event": "ran", "ok": result.is_ok() }), ui)
            }
            _ => {
                print_watch_event(event, &manifest, engine.explain, ui);
                print_json_line(event, ui)
            }
        };
        if json_result.is_err() {
            stopper.stop();
        }
    });
    Ok(Exit::from_success(!has_failed.into_inner()))
}

/// Prints nothing without `--json`. Fails if standard output is closed.
fn print_json_line(event: impl Serialize, ui: &Ui) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<T> {
        #[serde(flatten)]
        event: T,
        time: String,
    }
    if !ui.is_json {
        return Ok(());
    }
    let line = serde_json::to_string(&Line { event, time: jiff::Timestamp::now().to_string() })?;
    io::Write::write_all(&mut io::stdout(), format!("{line}\n").as_bytes())
}

fn print_watch_event(event: WatchEvent, manifest: &Path, should_explain: bool, ui: &Ui) {
    let time = format!("{DIM}{}{DIM:#}  ", jiff::ZonedDateTime::now().strftime("%H:%M:%S"));
    let print_line = |text: String| _ = ui.print_text(|out| writeln!(out, "{time}{text}"));
    match event {
        WatchEvent::Build(event) => print_event(event, ui, &time, false, should_explain),
        WatchEvent::Watching => print_line("watching for changes; Ctrl-C stops".to_owned()),
        WatchEvent::Reloaded => print_line(format!("reloaded {}", show(manifest))),
        WatchEvent::ManifestFailed { error } | WatchEvent::Stopped { error } => ui.print_error(error),
        WatchEvent::Waiting { pack, error } => {
            print_line(format!("{WARNING}{pack}{WARNING:#}  {}; waiting", error.diagnostic().message))
        }
        WatchEvent::Polling { reason } => {
            ui.print_note(format_args!("{reason}, so polling for changes instead"))
        }
        _ => {}
    }
}
