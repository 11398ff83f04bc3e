//! What each game requires of a pack. The data comes from retail packs, public SDK headers and players'
//! reports; no game was run.

mod content;
mod profile;

pub use self::content::{
    FATAL_CUSTOM_DIRECTORIES, FONT_EXTENSIONS, LOOSE_DIRECTORY_SUFFIX, MAP_EXTENSIONS, SOURCE_2_DIRECTORIES,
    is_among,
};
pub use self::profile::{Game, Mounts, game_names, is_numbered_pack, is_workshop_pack};
