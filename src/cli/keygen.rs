//! `vpkbuild keygen`.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use vpkbuild::text::show;
use vpkbuild::{Error, ErrorKind, PrivateKey, Result};

use super::exit::Exit;
use super::ui::Ui;

/// Write a new key pair for signing: NAME.privatekey.vdf and NAME.publickey.vdf
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpkbuild keygen mymod")]
pub struct Args {
    /// The path prefix of both files
    name: OsString,
}

pub fn run(Args { name }: Args, ui: &Ui) -> Result<Exit> {
    let [private, public] = [".privatekey.vdf", ".publickey.vdf"]
        .map(|suffix| PathBuf::from(OsString::from_iter([&*name, suffix.as_ref()])));
    if let Some(existing) = [&private, &public].into_iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::new(ErrorKind::WouldOverwrite, format!("{} already exists", show(existing)))
            .help("choose another name; a replaced key cannot be recovered"));
    }
    let key = PrivateKey::generate()?;
    key.save(&private)?;
    if let Err(cause) = fs::write(&public, key.public_key().to_vdf()) {
        _ = fs::remove_file(&private);
        return Err(Error::io("write", &public, cause));
    }

    let [private, public] = [private, public].map(|path| show(&path));
    let fingerprint = key.public_key().fingerprint();
    ui.print_report(
        &serde_json::json!({ "private_key": private, "public_key": public, "fingerprint": fingerprint }),
        |out| {
            writeln!(out, "wrote {private}: keep it secret, and set `sign_key` to its path")?;
            writeln!(out, "wrote {public}: share it, for `vpkbuild verify --key` ({fingerprint})")
        },
    )?;
    Ok(Exit::Success)
}
