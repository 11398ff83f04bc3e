//! The command line: one file per command, and the terminal output that they share.

mod add;
mod build;
mod build_args;
mod build_runner;
mod cat;
mod clean;
mod command;
mod console;
mod diagnostic;
mod diff;
mod entry_filter;
mod exit;
mod extract;
mod file_limit;
mod info;
mod init;
mod interrupt;
mod keygen;
mod list;
mod open_pack;
mod pack;
mod pack_args;
mod pack_guard;
mod pack_paths;
mod progress;
mod run_command;
mod shorthand;
mod stdout;
mod style;
mod summary;
mod ui;
mod valve_commands;
mod verify;
mod watch;

use std::process::ExitCode;

use clap::Parser;

use self::command::Cli;
use self::exit::Exit;
use self::ui::Ui;

pub fn run() -> ExitCode {
    let cli = Cli::parse_from(shorthand::expand_shorthand(std::env::args_os().collect()));
    file_limit::raise_open_file_limit();
    let ui = Ui::new(cli.ui);
    let exit = cli.command.run(&ui).unwrap_or_else(|error| {
        ui.report_fatal_error(&error);
        Exit::from_error(&error)
    });
    if exit != Exit::Success || ui.has_warned() {
        console::keep_window_open(&ui);
    }
    ExitCode::from(exit as u8)
}
