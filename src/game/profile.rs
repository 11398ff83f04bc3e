//! The game profiles that a pack's `game` key selects.

use std::path::Path;

use super::content::{CONTENT_DIRECTORIES, SOURCE_2_DIRECTORIES, is_among};
use crate::vpk::{Version, names};

/// The defaults and limits of the games that share an engine branch.
#[derive(Debug)]
pub struct Game {
    /// The values of `game` that select this profile.
    pub names: &'static [&'static str],
    /// The default version, and the newest that the game loads.
    pub version: Version,
    /// Whether a `_dir.vpk` gets numbered archives by default.
    pub splits_by_default: bool,
    /// The default alignment in numbered archives.
    pub align: u32,
    /// The maximum number of numbered archives.
    pub archive_slots: usize,
    /// Whether models need a copy of `x.dx90.vtx` named `x.vtx`.
    pub needs_vtx_copies: bool,
    pub reads_preload: bool,
    /// Whether fonts, and the content embedded in maps, load only from loose files.
    pub needs_loose_fonts_and_maps: bool,
    pub is_source_2: bool,
    pub mounts: Mounts,
}

/// How a game finds a mod's packs, which determines the checks that apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mounts {
    Unknown,
    /// Any pack in `custom/`.
    Custom,
    /// Single-file packs in `addons/`.
    Addons,
    /// `pakNN_dir.vpk` in a game directory.
    Numbered,
}

impl Game {
    /// The profile of a pack with no `game` key.
    pub const ANY: Self = Self {
        names: &[],
        version: Version::V2,
        splits_by_default: true,
        align: 1,
        archive_slots: 512,
        needs_vtx_copies: false,
        reads_preload: true,
        needs_loose_fonts_and_maps: false,
        is_source_2: false,
        mounts: Mounts::Unknown,
    };

    const VERSION_1: Self = Self { version: Version::V1, archive_slots: 128, ..Self::ANY };

    const ALL: &[Self] = &[
        Self {
            names: &["tf2", "css", "hl2", "hl2dm", "dods", "gmod", "sdk2013"],
            needs_loose_fonts_and_maps: true,
            mounts: Mounts::Custom,
            ..Self::ANY
        },
        Self { names: &["csgo"], needs_loose_fonts_and_maps: true, mounts: Mounts::Numbered, ..Self::ANY },
        Self { names: &["l4d"], mounts: Mounts::Addons, needs_vtx_copies: true, ..Self::VERSION_1 },
        Self { names: &["l4d2"], mounts: Mounts::Addons, ..Self::VERSION_1 },
        Self { names: &["portal2", "alienswarm"], needs_vtx_copies: true, ..Self::VERSION_1 },
        Self {
            names: &["dota2", "deadlock", "cs2"],
            splits_by_default: false,
            align: 16,
            archive_slots: 1000,
            reads_preload: false,
            is_source_2: true,
            mounts: Mounts::Numbered,
            ..Self::ANY
        },
    ];

    pub fn find_by_name(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|game| game.names.iter().any(|known| known.eq_ignore_ascii_case(name)))
    }

    /// Whether the game searches a directory called `name` at the root of a pack.
    pub fn is_content_directory(&self, name: &[u8]) -> bool {
        is_among(name, CONTENT_DIRECTORIES) || self.is_source_2 && is_among(name, SOURCE_2_DIRECTORIES)
    }

    /// False only for [`Game::ANY`].
    pub fn is_named(&self) -> bool {
        !self.names.is_empty()
    }
}

/// The valid values of a pack's `game` key.
pub fn game_names() -> impl Iterator<Item = &'static str> + Clone {
    Game::ALL.iter().flat_map(|game| game.names).copied()
}

/// Whether the file name of `path` has the form `pakNN_dir.vpk`.
pub fn is_numbered_pack(path: &Path) -> bool {
    names::is_dir_name(path) && matches!(names::get_stem(path), [b'p', b'a', b'k', b'0'..=b'9', b'0'..=b'9'])
}

/// Whether the file name of `path` is a Workshop item's: `ID.vpk` or `ID_dir.vpk`.
pub fn is_workshop_pack(path: &Path) -> bool {
    names::get_stem(path).iter().all(u8::is_ascii_digit)
}
