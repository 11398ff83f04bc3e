//! `vpkbuild build`.

use vpkbuild::{Project, Result};

use super::build_args::{EngineArgs, ManifestArgs, OneShotArgs};
use super::build_runner::{build_projects, cancel_on_interrupt};
use super::exit::Exit;
use super::ui::Ui;

/// Build the manifest's packs, writing only what changed (the default command)
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  vpkbuild build hud --explain     Build one pack, and explain why each file is written
  vpkbuild build --check           Fail if any pack is out of date, as in CI")]
pub struct Args {
    #[command(flatten)]
    manifest: ManifestArgs,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    one_shot: OneShotArgs,
}

pub fn run(Args { manifest, engine, one_shot }: Args, ui: &Ui) -> Result<Exit> {
    let (manifest_path, options) = manifest.apply(one_shot.apply(engine.to_options()));
    cancel_on_interrupt(&options)?;
    build_projects([Project::open(manifest_path, options)?], &engine, &one_shot, ui)
}
