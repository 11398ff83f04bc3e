//! Directory names and file extensions that have a meaning to games.

pub const FONT_EXTENSIONS: &[&str] = &["ttf", "otf", "vfont"];
pub const MAP_EXTENSIONS: &[&str] = &["bsp"];

/// Directories that games search at the root of a pack.
pub const CONTENT_DIRECTORIES: &[&str] = &[
    "cfg",
    "expressions",
    "gamemodes",
    "lua",
    "maps",
    "materials",
    "media",
    "missions",
    "models",
    "modes",
    "panorama",
    "particles",
    "resource",
    "scenes",
    "scripts",
    "shaders",
    "sound",
    "sounds",
];

/// Further content directories of Source 2. In other games, these names are a sign of a misplaced root.
pub const SOURCE_2_DIRECTORIES: &[&str] = &["characters", "soundevents", "weapons"];

/// The game exits with an error if `custom/` itself holds one of these (`filesystem_init.cpp` in SDK 2013).
pub const FATAL_CUSTOM_DIRECTORIES: &[&str] =
    &["maps", "materials", "models", "resource", "scripts", "sound"];

/// Follows a pack's stem in the name of the directory for its loose files. In `custom/`, the directory
/// must sort after `NAME_dir.vpk` to be mounted.
pub const LOOSE_DIRECTORY_SUFFIX: &str = "_files";

/// Ignores ASCII case, as games do.
pub fn is_among(name: &[u8], names: &[&str]) -> bool {
    names.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name))
}
