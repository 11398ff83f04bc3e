//! Constructs a [`Manifest`], and applies the rules that involve more than one pack.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::parse::read_manifest;
use super::raw::{PackTable, RawManifest};
use super::spec::{Manifest, PackSpec, SourceKind};
use super::validate::Validator;
use super::values::without_span;
use crate::error::{Error, ErrorKind, Result};
use crate::os::{resolve_parent, resolve_path};
use crate::text::{TextFile, show};
use crate::vpk::names;

const MAX_PACK_COUNT: usize = 1000;

impl Manifest {
    /// Reads and validates the file at `path`. Outputs are relative to `out_dir`, or else to the file.
    pub fn load(path: &Path, out_dir: Option<&Path>) -> Result<Self> {
        let path = resolve_parent(path);
        let (raw, file) = read_manifest(&path)?;
        Self::from_raw(&raw, Some(file), path.parent().unwrap_or(&path), out_dir)
    }

    /// Validates a single `pack` whose paths are relative to the working directory.
    pub fn from_pack(pack: PackTable, out_dir: Option<&Path>) -> Result<Self> {
        let raw = RawManifest { defaults: PackTable::default(), pack: vec![without_span(pack)] };
        Self::from_raw(&raw, None, &resolve_path(Path::new(".")), out_dir)
    }

    fn from_raw(
        raw: &RawManifest,
        file: Option<Arc<TextFile>>,
        base: &Path,
        out_dir: Option<&Path>,
    ) -> Result<Self> {
        let path = file.as_ref().map(|file| file.path.clone());
        validate_pack_count(raw.pack.len(), path.as_deref().unwrap_or(base))?;
        let output_base = out_dir.map_or_else(|| base.to_owned(), resolve_path);
        let mut validator = Validator::new(file, base, &output_base);
        let mut packs = validator.validate_packs(raw)?;
        let mut declared_paths = validator.declared_paths;
        declared_paths.extend(out_dir.and_then(|path| std::path::absolute(path).ok()));
        validate_unique_outputs(&packs)?;
        redirect_sources_to_outputs(&mut packs);
        Ok(Self { path, base: base.to_owned(), output_base, packs, declared_paths })
    }
}

fn validate_pack_count(pack_count: usize, manifest_path: &Path) -> Result<()> {
    if (1..=MAX_PACK_COUNT).contains(&pack_count) {
        return Ok(());
    }
    let message = format!("{} has {pack_count} packs", show(manifest_path));
    let help = format!("define 1 to {MAX_PACK_COUNT} [[pack]] tables, each with `output` and `sources`");
    Err(Error::new(ErrorKind::Usage, message).help(help))
}

/// Games treat `x.vpk` and `x_dir.vpk` as the same pack, and Windows paths are case-insensitive.
fn validate_unique_outputs(packs: &[PackSpec]) -> Result<()> {
    let mut packs_by_stem = HashMap::default();
    for pack in packs {
        let stem_path = names::get_sibling_path(&pack.output, "").as_os_str().to_ascii_lowercase();
        if let Some(other) = packs_by_stem.insert(stem_path, pack) {
            return Err(Error::new(ErrorKind::Usage, "two packs would share their files")
                .note(show(&other.output))
                .note(show(&pack.output))
                .help("change the file name or directory of one `output`")
                .at(pack.location.clone()));
        }
    }
    Ok(())
}

/// A source that is, or links to, a pack's `declared_output` follows that output into `--out-dir`.
fn redirect_sources_to_outputs(packs: &mut [PackSpec]) {
    let outputs: HashMap<_, _> =
        packs.iter().map(|pack| (pack.declared_output.clone(), pack.output.clone())).collect();
    for source in packs.iter_mut().flat_map(|pack| &mut pack.sources) {
        if matches!(source.kind, SourceKind::From { .. })
            && let Some(output) =
                outputs.get(&source.path).or_else(|| outputs.get(&resolve_path(&source.path)))
        {
            source.path = output.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn load_text(directory: &Path, text: &str, out_dir: Option<&Path>) -> Result<Manifest> {
        let path = directory.join("vpkbuild.toml");
        fs::write(&path, text).unwrap();
        Manifest::load(&path, out_dir)
    }

    #[test]
    fn glob_ids_are_shared_only_through_defaults() {
        let text = "defaults = { sources = 'content', exclude = ['*.psd', '*.xcf'] }
            pack = [{ output = 'a.vpk' }, { output = 'b.vpk' }, { output = 'c.vpk', exclude = ['*.psd', '*.xcf'] }]";
        let directory = tempfile::tempdir().unwrap();
        let manifest = load_text(directory.path(), text, None).unwrap();
        let get_ids = |pack: &PackSpec| pack.filter.exclude.iter().map(|glob| glob.id.0).collect::<Vec<_>>();
        assert_eq!(manifest.packs.iter().map(get_ids).collect::<Vec<_>>(), [[0, 1], [0, 1], [2, 3]]);
    }

    #[test]
    fn out_dir_moves_outputs_and_the_sources_that_name_them() {
        let text =
            "pack = [{ output = 'a.vpk', sources = 'content' }, { output = 'b.vpk', sources = 'a.vpk' }]";
        let directory = tempfile::tempdir().unwrap();
        let manifest = load_text(directory.path(), text, Some(&directory.path().join("out"))).unwrap();
        assert_eq!(manifest.output_base, manifest.base.join("out"));
        assert_eq!(manifest.packs[0].output, manifest.output_base.join("a.vpk"));
        assert_eq!(manifest.packs[0].sources[0].path, manifest.base.join("content"));
        assert_eq!(manifest.packs[1].sources[0].path, manifest.packs[0].output);
    }

    #[test]
    fn outputs_that_differ_only_in_case_or_dir_suffix_conflict() {
        let text = "defaults.sources = 'content'\npack = [{ output = 'a.vpk' }, { output = 'A_dir.vpk' }]";
        let directory = tempfile::tempdir().unwrap();
        let error = load_text(directory.path(), text, None).unwrap_err();
        assert_eq!(error.diagnostic().message, "two packs would share their files");
    }
}
