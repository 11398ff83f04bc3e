//! Catches a `pack` that would undo settings that its command line does not have.

use std::path::{Path, PathBuf};

use vpkbuild::text::show;
use vpkbuild::{BuildOptions, Error, ErrorKind, Pack, Project, Result, Version, canonicalize_path};

use super::build_args::MANIFEST_NAME;
use super::ui::Ui;

/// Fails if a manifest in the working directory, in `directory` or above it may have excludes or a key for it.
pub fn validate_no_manifest_applies(directory: &Path) -> Result<()> {
    let Ok(resolved) = canonicalize_path(directory) else { return Ok(()) };
    let manifests = resolved.ancestors().map(|ancestor| ancestor.join(MANIFEST_NAME));
    for manifest in manifests.chain([PathBuf::from(MANIFEST_NAME)]).filter(|path| path.is_file()) {
        let project = Project::open(&manifest, BuildOptions::default())?;
        let contains_directory =
            |source| canonicalize_path(source).is_ok_and(|source| resolved.starts_with(source));
        if manifest.parent() == Some(&resolved) || project.source_paths().any(contains_directory) {
            let message = format!(
                "{} belongs to {}, whose settings packing it would ignore",
                show(directory),
                show(&manifest)
            );
            return Err(Error::new(ErrorKind::Usage, message).help(
                "run `vpkbuild build` for that manifest, or `vpkbuild pack` to pack the directory as it is",
            ));
        }
    }
    Ok(())
}

pub fn warn_of_lost_settings(output: &Path, has_key: bool, has_version: bool, ui: &Ui) {
    let Ok(existing) = Pack::open(output) else { return };
    let warn = |problem: &str, help: &str| {
        let message = format!("{} {problem}", show(output));
        ui.print_warning(Error::new(ErrorKind::Usage, message).help(help).diagnostic());
    };
    if existing.signature().is_some() && !has_key {
        warn("is signed, and its replacement is not", "give its private key with -K");
    }
    if existing.header().version == Version::V1 && !has_version {
        warn("is version 1, and its replacement is version 2", "give --game or --vpk-version");
    }
}
