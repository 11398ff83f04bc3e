//! Validates each raw `[[pack]]` table and applies its defaults, producing a [`PackSpec`].

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use toml::Spanned;

use super::glob_list::{Glob, GlobId, GlobList};
use super::parse::describe_unknown_name;
use super::raw::{KeyTable, PackTable, RawManifest, SourceTable};
use super::spec::{
    Filter, KeySource, ListFormat, LooseDirectory, MAX_FILE_SIZE, PackSpec, Rules, SourceKind, SourceSpec,
};
use super::values::{ArchiveSize, List, RawPath, Size, StringOr, Text};
use crate::error::{Error, ErrorKind, Location, Result};
use crate::game::{Game, game_names};
use crate::os::{resolve_parent, resolve_path};
use crate::text::{TextFile, printable};
use crate::vpk::path::normalize_path;
use crate::vpk::{Version, names};

const DEFAULT_SPLIT_SIZE: u32 = 64 << 20;
const MAX_ALIGN: u32 = 1 << 20;
/// Valve's packer takes sizes in MiB, so a smaller number without a unit is ambiguous.
const MIN_UNITLESS_SIZE: u64 = 1000;

type Span = Range<usize>;

/// One glob as the manifest has it. Packs have equal definitions only if they inherit them.
#[derive(PartialEq, Eq, Hash)]
struct GlobDefinition {
    text: String,
    rule_index: usize,
    span: Span,
}

pub struct Validator<'a> {
    file: Option<Arc<TextFile>>,
    base: &'a Path,
    output_base: &'a Path,
    /// Packs that inherit a list share its [`GlobId`]s, so that a match in one pack counts for all.
    glob_lists: HashMap<Vec<GlobDefinition>, Arc<GlobList>>,
    glob_count: usize,
    pub declared_paths: Vec<PathBuf>,
}

impl<'a> Validator<'a> {
    /// Outputs are relative to `output_base`, and all other paths to `base`.
    pub fn new(file: Option<Arc<TextFile>>, base: &'a Path, output_base: &'a Path) -> Self {
        Self {
            file,
            base,
            output_base,
            glob_lists: HashMap::default(),
            glob_count: 0,
            declared_paths: Vec::new(),
        }
    }

    pub fn validate_packs(&mut self, raw: &RawManifest) -> Result<Vec<PackSpec>> {
        let PackTable { output, name, .. } = &raw.defaults;
        if let Some(span) = output.as_ref().map(Spanned::span).or(name.as_ref().map(Spanned::span)) {
            return Err(self.create_error(span, "packs cannot share this key", "move it to a [[pack]]"));
        }
        raw.pack.iter().map(|pack| self.validate_pack(pack, &raw.defaults)).collect()
    }

    fn validate_pack(&mut self, declared: &Spanned<PackTable>, defaults: &PackTable) -> Result<PackSpec> {
        let table = declared.get_ref().clone().with_defaults(defaults);
        let Some(output) = &table.output else {
            let help = r#"add output = "dist/mymod.vpk""#;
            return Err(self.create_error(declared.span(), "this pack has no `output`", help));
        };
        let Some(List(sources)) = table.sources.as_ref().filter(|List(sources)| !sources.is_empty()) else {
            let help = r#"add sources = ["content"]"#;
            return Err(self.create_error(declared.span(), "this pack has no `sources`", help));
        };
        let RawPath(output_path) = output.get_ref();
        let stem = self.validate_output_name(output)?;
        let game = self.validate_game(&table)?;
        let version = self.validate_version(&table, game)?;
        let split_size = self.validate_split_size(declared.get_ref(), &table, output_path, game)?;
        let default_align = if split_size.is_some() { game.align } else { 1 };
        Ok(PackSpec {
            name: table.name.as_ref().map_or(stem, |name| name.get_ref().0.clone()),
            output: resolve_parent(&self.declare_path(self.output_base, output_path)),
            declared_output: self.resolve_path(output_path),
            output_base: self.output_base.to_owned(),
            sources: sources.iter().map(|source| self.validate_source(source)).collect::<Result<_>>()?,
            filter: self.compile_filter(table.include.as_ref(), table.exclude.as_ref())?,
            default_excludes: table.default_excludes.unwrap_or(true),
            align: self.validate_align(&table)?.unwrap_or(default_align),
            dedup: table.dedup.unwrap_or(false),
            sign_key: self.validate_sign_key(&table, version)?,
            max_size: self.validate_max_size(&table)?,
            allow: table.allow.iter().flat_map(|List(checks)| checks).map(|check| *check.get_ref()).collect(),
            preload: self.validate_preload_rules(&table, game)?,
            split: self.validate_split_rules(&table, split_size)?,
            loose: self.validate_loose_rules(&table, output_path.parent().unwrap_or(output_path))?,
            location: self.get_location(output.span()),
            game,
            version,
            split_size,
        })
    }

    /// Returns the output's stem, which is the pack's default name.
    fn validate_output_name(&self, output: &Spanned<RawPath>) -> Result<String> {
        let RawPath(path) = output.get_ref();
        let file_name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let stem = names::get_stem(path);
        if names::strip_suffix(file_name, ".vpk").is_none() || stem.is_empty() {
            let message = format!("the output `{}` is not a .vpk file", printable(file_name));
            let help = "name it NAME.vpk for one file, or NAME_dir.vpk for a split pack";
            return Err(self.create_error(output.span(), message, help));
        }
        if names::parse_archive_name(file_name).is_some() {
            let message = format!(
                "the output `{}` is named like a numbered archive, which games do not mount",
                printable(file_name)
            );
            return Err(self.create_error(
                output.span(),
                message,
                "do not end its name with _ and three digits",
            ));
        }
        Ok(printable(stem).into_owned())
    }

    fn validate_game(&self, table: &PackTable) -> Result<&'static Game> {
        let Some(name) = &table.game else { return Ok(&Game::ANY) };
        Game::find_by_name(name.get_ref()).ok_or_else(|| {
            let (message, help) = describe_unknown_name("game", name.get_ref(), game_names());
            self.create_error(name.span(), message, help)
        })
    }

    fn validate_version(&self, table: &PackTable, game: &Game) -> Result<Version> {
        let Some(version) = &table.version else { return Ok(game.version) };
        if *version.get_ref() == Version::V2 && game.version == Version::V1 {
            let help = "remove `version` to use the game's default";
            return Err(self.create_error(version.span(), "this game cannot load a version 2 pack", help));
        }
        Ok(*version.get_ref())
    }

    /// `declared` is the pack's own table, and `table` includes `[defaults]`. Split settings that cannot
    /// apply are an error in `declared`, and are ignored in `[defaults]`.
    fn validate_split_size(
        &self,
        declared: &PackTable,
        table: &PackTable,
        output_path: &Path,
        game: &Game,
    ) -> Result<Option<u32>> {
        let declared_size = declared.split_size.as_ref().filter(|size| size.get_ref().0.is_some());
        let declared_rule = declared.split.iter().flatten().next();
        if !names::is_dir_name(output_path) {
            if let Some(span) = declared_size.map(Spanned::span).or(declared_rule.map(Spanned::span)) {
                let help = format!("name the output {}_dir.vpk", printable(names::get_stem(output_path)));
                return Err(self.create_error(span, "only a pack named NAME_dir.vpk can be split", help));
            }
            return Ok(None);
        }
        let Some(split_size) = &table.split_size else {
            return Ok((game.splits_by_default || declared_rule.is_some()).then_some(DEFAULT_SPLIT_SIZE));
        };
        if let ArchiveSize(Some(size)) = *split_size.get_ref() {
            return self.validate_archive_size(size, split_size.span()).map(Some);
        }
        if let Some(rule) = declared_rule {
            let message = "this rule needs archives, but `split_size` is false";
            return Err(self.create_error(rule.span(), message, "remove the rule or `split_size`"));
        }
        Ok(None)
    }

    fn validate_max_size(&self, table: &PackTable) -> Result<Option<(u64, Option<Location>)>> {
        let Some(max_size) = &table.max_size else { return Ok(None) };
        let bytes = self.validate_size(*max_size.get_ref(), max_size.span())?;
        Ok(Some((bytes, self.get_location(max_size.span()))))
    }

    fn validate_archive_size(&self, size: Size, span: Span) -> Result<u32> {
        let bytes = self.validate_size(size, span.clone())?;
        if bytes > MAX_FILE_SIZE {
            let message = "games cannot read an archive of 2 GiB or more";
            return Err(self.create_error(span, message, r#"use at most "2047MiB""#));
        }
        Ok(bytes as u32)
    }

    fn validate_size(&self, Size { bytes, has_unit }: Size, span: Span) -> Result<u64> {
        if bytes == 0 {
            return Err(self.create_error(span, "this size is zero", r#"give a size such as "64MiB""#));
        }
        if bytes < MIN_UNITLESS_SIZE && !has_unit {
            let help = format!(r#"write "{bytes}MiB" or "{bytes}B""#);
            return Err(self.create_error(span, format!("the size {bytes} has no unit"), help));
        }
        Ok(bytes)
    }

    fn validate_align(&self, table: &PackTable) -> Result<Option<u32>> {
        let Some(align) = &table.align else { return Ok(None) };
        if !(1..=MAX_ALIGN).contains(align.get_ref()) {
            let message = format!("the alignment must be from 1 to {MAX_ALIGN}");
            return Err(self.create_error(align.span(), message, "1 adds no padding"));
        }
        Ok(Some(*align.get_ref()))
    }

    fn validate_sign_key(
        &mut self,
        table: &PackTable,
        version: Version,
    ) -> Result<Option<(KeySource, Option<Location>)>> {
        let Some(sign_key) = &table.sign_key else { return Ok(None) };
        if version == Version::V1 {
            let help = "remove `sign_key`, or build version 2";
            return Err(self.create_error(sign_key.span(), "a version 1 pack cannot be signed", help));
        }
        let source = match sign_key.get_ref().clone() {
            StringOr::String(RawPath(path)) => KeySource::File(self.resolve_path(&path)),
            StringOr::Table(KeyTable { key: Some(key), .. }) => KeySource::Given(key),
            StringOr::Table(KeyTable { env: Text(name), .. }) => KeySource::Variable(name),
        };
        Ok(Some((source, self.get_location(sign_key.span()))))
    }

    fn validate_source(&mut self, source: &Spanned<StringOr<RawPath, SourceTable>>) -> Result<SourceSpec> {
        let table = match source.get_ref().clone() {
            StringOr::String(path) => SourceTable { from: Some(path), ..SourceTable::default() },
            StringOr::Table(table) => table,
        };
        let (kind, path) = self.validate_source_kind(&table, source.span())?;
        let destination = table.to.as_ref().map_or("", |Text(to)| to);
        Ok(SourceSpec {
            kind,
            path,
            to: self.validate_destination(destination, source.span())?,
            filter: self.compile_filter(table.include.as_ref(), table.exclude.as_ref())?,
            location: self.get_location(source.span()),
        })
    }

    fn validate_source_kind(&mut self, table: &SourceTable, span: Span) -> Result<(SourceKind, PathBuf)> {
        let (list, format) = match (&table.from, &table.list, &table.control, &table.bytes) {
            (Some(RawPath(path)), None, None, None) if table.base.is_none() => {
                let kind = SourceKind::From { verifies_crcs: table.verify.unwrap_or(true) };
                return Ok((kind, self.resolve_path(path)));
            }
            (Some(_), None, None, None) => {
                let message = "`base` applies only to a `list` or `control` source";
                return Err(self.create_error(
                    span,
                    message,
                    "remove `base`, and give the whole path in `from`",
                ));
            }
            (None, Some(RawPath(path)), None, None) => (self.resolve_path(path), ListFormat::Lines),
            (None, None, Some(RawPath(path)), None) => (self.resolve_path(path), ListFormat::Control),
            (None, None, None, Some(bytes)) => return Ok((SourceKind::Bytes(bytes.clone()), PathBuf::new())),
            _ if table.is_existing_entries => return Ok((SourceKind::ExistingEntries, PathBuf::new())),
            _ => {
                let message = "a source needs exactly one of `from`, `list` and `control`";
                return Err(self.create_error(
                    span,
                    message,
                    r#"write it as { from = "directory", to = "materials" }"#,
                ));
            }
        };
        if table.verify.is_some() {
            return Err(self.create_error(
                span,
                "`verify` applies only to a pack in `from`",
                "remove `verify`",
            ));
        }
        let base = match &table.base {
            Some(RawPath(base)) => self.resolve_path(base),
            None => list.parent().unwrap_or(&list).to_owned(),
        };
        Ok((SourceKind::List { format, base }, list))
    }

    fn validate_destination(&self, destination: &str, span: Span) -> Result<Vec<u8>> {
        let mut path = normalize_path(destination.as_bytes()).map_err(|cause| {
            let message =
                format!("`{}` is not a valid path in the pack: {cause}", printable(destination.as_bytes()));
            self.create_error(span, message, r#"give a path from the pack's root, such as "materials/mymod""#)
        })?;
        if destination.ends_with(['/', '\\']) && !path.is_empty() {
            path.push(b'/');
        }
        Ok(path)
    }

    fn validate_preload_rules(&mut self, table: &PackTable, game: &Game) -> Result<Rules<u16>> {
        let rules = table.preload.as_deref().unwrap_or_default();
        let mut values = Vec::new();
        for rule in rules {
            let Ok(bytes) = u16::try_from(rule.get_ref().bytes.bytes) else {
                let message = "a pack stores at most 65535 preload bytes of a file";
                return Err(self.create_error(rule.span(), message, "lower `bytes`"));
            };
            if bytes > 0 && !game.reads_preload {
                let message = "this game does not read preload bytes";
                return Err(self.create_error(rule.span(), message, "remove the rule"));
            }
            values.push(bytes);
        }
        Ok(Rules { values, globs: self.compile_globs(rules.iter().map(|rule| &rule.get_ref().r#match))? })
    }

    fn validate_split_rules(&mut self, table: &PackTable, split_size: Option<u32>) -> Result<Rules<u32>> {
        let Some(split_size) = split_size else {
            return Ok(Rules { values: Vec::new(), globs: self.compile_globs([])? });
        };
        let rules = table.split.as_deref().unwrap_or_default();
        let mut values = Vec::new();
        for rule in rules {
            values.push(match rule.get_ref().size {
                Some(size) => self.validate_archive_size(size, rule.span())?,
                None => split_size,
            });
        }
        Ok(Rules { values, globs: self.compile_globs(rules.iter().map(|rule| &rule.get_ref().r#match))? })
    }

    fn validate_loose_rules(
        &mut self,
        table: &PackTable,
        output_directory: &Path,
    ) -> Result<Rules<LooseDirectory>> {
        let rules = table.loose.as_deref().unwrap_or_default();
        let mut values = Vec::new();
        for rule in rules {
            let directory = rule.get_ref().to.as_ref().map_or(output_directory, |RawPath(to)| to);
            values.push(LooseDirectory {
                path: resolve_path(&self.declare_path(self.output_base, directory)),
                declared_path: resolve_path(&self.base.join(directory)),
            });
        }
        Ok(Rules { values, globs: self.compile_globs(rules.iter().map(|rule| &rule.get_ref().r#match))? })
    }

    fn compile_filter(
        &mut self,
        include: Option<&List<Text>>,
        exclude: Option<&List<Text>>,
    ) -> Result<Filter> {
        Ok(Filter { include: self.compile_globs(include)?, exclude: self.compile_globs(exclude)? })
    }

    /// `rules` yields the globs of each rule.
    fn compile_globs<'t>(
        &mut self,
        rules: impl IntoIterator<Item = &'t List<Text>>,
    ) -> Result<Arc<GlobList>> {
        let mut definitions = Vec::new();
        for (rule_index, List(globs)) in rules.into_iter().enumerate() {
            for glob in globs {
                let Text(text) = glob.get_ref().clone();
                definitions.push(GlobDefinition { text, rule_index, span: glob.span() });
            }
        }
        if let Some(list) = self.glob_lists.get(&definitions) {
            return Ok(list.clone());
        }
        let mut globs = Vec::new();
        for GlobDefinition { text, rule_index, span } in &definitions {
            globs.push(Glob::new(
                GlobId(self.glob_count),
                text,
                *rule_index,
                self.get_location(span.clone()),
            ));
            self.glob_count += 1;
        }
        let list = Arc::new(GlobList::compile(globs)?);
        self.glob_lists.insert(definitions, list.clone());
        Ok(list)
    }

    fn resolve_path(&mut self, path: &Path) -> PathBuf {
        resolve_parent(&self.declare_path(self.base, path))
    }

    fn declare_path(&mut self, base: &Path, path: &Path) -> PathBuf {
        self.declared_paths.push_mut(base.join(path)).clone()
    }

    fn get_location(&self, span: Span) -> Option<Location> {
        self.file.clone().map(|file| Location { file, span })
    }

    fn create_error(&self, span: Span, message: impl Into<String>, help: impl Into<String>) -> Error {
        Error::new(ErrorKind::Usage, message).help(help).at(self.get_location(span))
    }
}
