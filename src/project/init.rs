//! Generates an initial manifest from the contents of a project directory.

use std::fs;
use std::path::Path;

use crate::check::{is_development_directory, is_development_extension};
use crate::game::{FONT_EXTENSIONS, Game, LOOSE_DIRECTORY_SUFFIX, MAP_EXTENSIONS, Mounts};

/// Files that games read from the root of a pack, each with the game that it implies.
const ROOT_FILES: &[(&str, Option<&str>)] =
    &[("addoninfo.txt", Some("l4d2")), ("addonimage.jpg", None), ("info.vdf", Some("tf2"))];
/// Content directory names that are also common in projects, and so do not identify the root of a pack.
const AMBIGUOUS_DIRECTORIES: &[&str] = &["scripts", "media"];
const DEFAULT_SOURCE: &str = "content";
const OUTPUT_DIRECTORY: &str = "dist";
const PROJECT_ROOT: &str = ".";

/// An initial manifest for a project.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Starter {
    /// The text of the manifest.
    pub manifest: String,
    /// If the project has no content yet, the directory in which the manifest expects it.
    pub empty_source: Option<&'static str>,
}

impl Starter {
    /// Defines a pack for each directory in `root` that contains game content. If `game` is `None`, it is
    /// inferred from that content.
    pub fn new(root: &Path, game: Option<&str>) -> Self {
        let project_name = root.file_name().unwrap_or("mymod".as_ref()).to_string_lossy();
        let sources = find_sources(root, get_profile(game));
        let manifest = match sources.as_slice() {
            [] => format_pack(root, DEFAULT_SOURCE, &project_name, game),
            [source] => format_pack(root, source, &project_name, game),
            _ => {
                let packs: Vec<_> =
                    sources.iter().map(|source| format_pack(root, source, source, game)).collect();
                packs.join("\n")
            }
        };
        Self { manifest, empty_source: sources.is_empty().then_some(DEFAULT_SOURCE) }
    }
}

fn get_profile(game: Option<&str>) -> &'static Game {
    game.and_then(Game::find_by_name).unwrap_or(&Game::ANY)
}

/// Returns the directories, at most two levels below `root`, that contain game content.
fn find_sources(root: &Path, game: &Game) -> Vec<String> {
    let root_content = list_content_names(root, game);
    if root_content.iter().any(|name| !AMBIGUOUS_DIRECTORIES.contains(&name.as_str())) {
        return vec![PROJECT_ROOT.to_owned()];
    }
    let has_content = |directory: &str| !list_content_names(&root.join(directory), game).is_empty();
    let mut sources = Vec::new();
    for name in list_visible_names(root) {
        if name == OUTPUT_DIRECTORY
            || is_development_directory(name.as_bytes())
            || root_content.contains(&name)
        {
            continue;
        }
        if has_content(&name) {
            sources.push(name);
        } else {
            let children =
                list_visible_names(&root.join(&name)).into_iter().map(|child| format!("{name}/{child}"));
            sources.extend(children.filter(|child| has_content(child)));
        }
    }
    if sources.is_empty() && !root_content.is_empty() {
        sources.push(PROJECT_ROOT.to_owned());
    }
    sources
}

/// Formats the `[[pack]]` table for `source`, which is relative to `root`.
fn format_pack(root: &Path, source: &str, name: &str, game: Option<&str>) -> String {
    let directory = root.join(source);
    let name = slugify(name);
    let game = game.or_else(|| infer_game(&directory)).map(str::to_ascii_lowercase);
    let profile = get_profile(game.as_deref());
    let output = match profile.mounts {
        Mounts::Numbered => format!("{OUTPUT_DIRECTORY}/{name}/pak01_dir.vpk"),
        _ => format!("{OUTPUT_DIRECTORY}/{name}.vpk"),
    };

    let mut table = format!("[[pack]]\noutput = {}\nsources = [{}]\n", quote(&output), quote(source));
    match &game {
        Some(game) => table += &format!("game = {}\n", quote(game)),
        None => table += "# game = \"tf2\"  # sets the version, and checks what would fail in that game\n",
    }
    let (excluded_names, packed_names): (Vec<_>, Vec<_>) = list_visible_names(&directory)
        .into_iter()
        .partition(|name| source == PROJECT_ROOT && is_project_file(name));
    if !excluded_names.is_empty() {
        let globs = excluded_names.iter().map(|name| format!("/{}", globset::escape(name)));
        table += &format!("exclude = {}\n", format_array(globs));
    }
    if profile.needs_loose_fonts_and_maps {
        let loose_extensions = find_loose_extensions(&directory, &packed_names);
        if !loose_extensions.is_empty() {
            // A numbered pack is in a game directory, which is itself a search path.
            let suffix = if profile.mounts == Mounts::Custom { LOOSE_DIRECTORY_SUFFIX } else { "" };
            table += &format_loose_rule(&loose_extensions, &format!("{OUTPUT_DIRECTORY}/{name}{suffix}"));
        }
    }
    table
}

fn format_loose_rule(extensions: &[&str], destination: &str) -> String {
    let globs = extensions.iter().map(|extension| format!("*.{extension}"));
    format!(
        "\n# This game cannot load these files from a pack. Install the copies beside it.\n\
         [[pack.loose]]\nmatch = {}\nto = {}\n",
        format_array(globs),
        quote(destination),
    )
}

fn format_array(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.map(|item| quote(&item)).collect::<Vec<_>>().join(", "))
}

fn quote(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn slugify(name: &str) -> String {
    name.chars().map(|c| if c.is_alphanumeric() { c.to_ascii_lowercase() } else { '-' }).collect()
}

fn infer_game(directory: &Path) -> Option<&'static str> {
    let names = list_visible_names(directory);
    ROOT_FILES
        .iter()
        .filter(|(file, _)| names.iter().any(|name| name.eq_ignore_ascii_case(file)))
        .find_map(|&(_, game)| game)
}

/// Whether `name`, at the project root, is documentation or tooling. Unknown names are packed, because
/// content may refer to them, as a HUD does to its own directories.
fn is_project_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    matches!(
        stem,
        "readme" | "license" | "changelog" | "makefile" | "cmakelists" | "build" | "dist" | "docs" | "tools"
    ) || matches!(extension, "md" | "sh" | "ps1" | "py" | "yml" | "yaml" | "vpk")
        || is_development_directory(name.as_bytes())
        || is_development_extension(extension.as_bytes())
}

/// Returns the font and map extensions that occur in or below the entries `names` of `directory`.
fn find_loose_extensions(directory: &Path, names: &[String]) -> Vec<&'static str> {
    let mut extensions = [FONT_EXTENSIONS, MAP_EXTENSIONS].concat();
    extensions
        .retain(|extension| names.iter().any(|name| contains_extension(&directory.join(name), extension)));
    extensions
}

/// Whether `path` is a file with `extension`, or a directory with such a file below it.
fn contains_extension(path: &Path, extension: &str) -> bool {
    if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        list_visible_names(path).iter().any(|name| contains_extension(&path.join(name), extension))
    } else {
        path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
    }
}

/// Returns the names in `directory` that a game would read if it were the root of a pack.
fn list_content_names(directory: &Path, game: &Game) -> Vec<String> {
    let mut names = list_visible_names(directory);
    names.retain(|name| {
        game.is_content_directory(name.as_bytes())
            || ROOT_FILES.iter().any(|(known, _)| known.eq_ignore_ascii_case(name))
    });
    names
}

/// Returns the sorted names in `directory`, without dotfiles. It is empty if `directory` is a file or is
/// unreadable.
fn list_visible_names(directory: &Path) -> Vec<String> {
    let Ok(entries) = fs::read_dir(directory) else { return Vec::new() };
    let mut names: Vec<_> =
        entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names
}
