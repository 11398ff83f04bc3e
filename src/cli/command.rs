//! The top-level parser, and the dispatch to each command.

use clap::{CommandFactory, Parser, Subcommand};
use vpkbuild::Result;

use super::exit::Exit;
use super::stdout::{print_json, print_styled};
use super::ui::{Ui, UiArgs};
use super::{add, build, cat, clean, diff, extract, info, init, keygen, list, pack, verify, watch};

const EXAMPLES: &str = "\
Examples:
  vpkbuild pack mymod              Pack a directory as mymod.vpk, with no manifest
  vpkbuild init --game tf2         Write a vpkbuild.toml for this directory
  vpkbuild                         Build the manifest's packs
  vpkbuild watch                   Rebuild on every change
  vpkbuild list -l mymod.vpk       List a pack's entries

Exit codes: 0 success; 1 a failure, a stale pack under --check, or a difference found;
2 an invalid command line or manifest.";

/// Builds Valve Pak (VPK) archives incrementally, and reads any of them.
#[derive(Parser)]
#[command(name = "vpkbuild", bin_name = "vpkbuild", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub ui: UiArgs,
}

#[derive(Subcommand)]
pub enum Command {
    Build(build::Args),
    Watch(watch::Args),
    Pack(pack::Args),
    Add(add::Args),
    Init(init::Args),
    Clean(clean::Args),
    Keygen(keygen::Args),
    List(list::Args),
    Info(info::Args),
    Cat(cat::Args),
    Extract(extract::Args),
    Verify(verify::Args),
    Diff(diff::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  vpkbuild completions powershell >> $PROFILE")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manifest's JSON Schema, for editors
    #[command(after_help = "Example:\n  vpkbuild schema > vpkbuild.schema.json")]
    Schema,
}

impl Command {
    pub fn run(self, ui: &Ui) -> Result<Exit> {
        match self {
            Self::Build(args) => build::run(args, ui),
            Self::Watch(args) => watch::run(args, ui),
            Self::Pack(args) => pack::run(args, ui),
            Self::Add(args) => add::run(args, ui),
            Self::Init(args) => init::run(args, ui),
            Self::Clean(args) => clean::run(args, ui),
            Self::Keygen(args) => keygen::run(args, ui),
            Self::List(args) => list::run(args, ui),
            Self::Info(args) => info::run(args, ui),
            Self::Cat(args) => cat::run(args, ui),
            Self::Extract(args) => extract::run(args, ui),
            Self::Verify(args) => verify::run(args, ui),
            Self::Diff(args) => diff::run(args, ui),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "vpkbuild", &mut script);
                print_styled(|out| out.write_all(&script)).map(|()| Exit::Success)
            }
            Self::Schema => print_json(&vpkbuild::manifest_schema()).map(|()| Exit::Success),
        }
    }
}
