//! `vpkbuild init`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use vpkbuild::text::show;
use vpkbuild::{Error, ErrorKind, Result, Starter};

use super::build_args::MANIFEST_NAME;
use super::exit::Exit;
use super::ui::Ui;

/// Inspect a directory and write a vpkbuild.toml for it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpkbuild init --game tf2")]
pub struct Args {
    /// The project's directory
    #[arg(value_name = "DIR", default_value = ".")]
    directory: PathBuf,
    /// The game that the packs are for
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(vpkbuild::game_names()))]
    game: Option<String>,
}

pub fn run(Args { directory, game }: Args, ui: &Ui) -> Result<Exit> {
    let root =
        vpkbuild::canonicalize_path(&directory).map_err(|cause| Error::io("read", &directory, cause))?;
    let path = root.join(MANIFEST_NAME);
    let Starter { manifest: text, empty_source, .. } = Starter::new(&root, game.as_deref());
    create_manifest(&path, &text)?;
    let empty_source = empty_source.map(|name| root.join(name));
    if let Some(directory) = &empty_source {
        fs::create_dir_all(directory).map_err(|cause| Error::io("create", directory, cause))?;
    }
    ui.print_report(&serde_json::json!({ "manifest": show(&path), "text": text }), |out| {
        writeln!(out, "wrote {}:\n\n{text}", show(&path))?;
        match &empty_source {
            Some(directory) => writeln!(
                out,
                "Put directories such as materials and scripts in {}, then run `vpkbuild`.",
                show(directory)
            ),
            None => writeln!(out, "Run `vpkbuild` to build, or `vpkbuild watch` to rebuild on every change."),
        }
    })?;
    Ok(Exit::Success)
}

fn create_manifest(path: &Path, text: &str) -> Result<()> {
    let result = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    result.map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => {
            Error::new(ErrorKind::WouldOverwrite, format!("{} already exists", show(path)))
                .help("edit it, or delete it to start again")
        }
        _ => Error::io("write", path, cause),
    })
}
