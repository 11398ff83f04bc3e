//! The arguments that `pack` and `add` share, in place of a manifest.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use vpkbuild::text::show;
use vpkbuild::{BuildOptions, Error, ErrorKind, NewPack, PrivateKey, Project, PublicKey, Result, Version};

use super::build_args::{EngineArgs, OneShotArgs};
use super::build_runner::{build_projects, cancel_on_interrupt};
use super::exit::Exit;
use super::ui::Ui;

/// The default of Valve's packer, so that existing scripts get the same archive size.
const DEFAULT_CHUNK_MIB: u64 = 200;

#[derive(clap::Args)]
pub struct PackArgs {
    /// Use this game's defaults and checks
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(vpkbuild::game_names()))]
    game: Option<String>,
    /// Disable this check; may be repeated
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    allow: Vec<String>,
    /// The version of the format [default: the game's, or 2]
    #[arg(long, value_name = "1|2", value_parser = clap::value_parser!(u32).range(1..=2))]
    vpk_version: Option<u32>,
    /// Split the pack into numbered archives
    #[arg(short = 'M', long)]
    split: bool,
    /// The largest archive in MiB; implies -M [default: 200]
    #[arg(short = 'c', long, value_name = "MIB", value_parser = clap::value_parser!(u64).range(1..2048))]
    chunk_size: Option<u64>,
    /// Start each file at a multiple of this many bytes
    #[arg(short, long, value_name = "BYTES")]
    align: Option<u32>,
    /// Sign with this private key
    #[arg(short = 'K', long, value_name = "FILE")]
    pub private_key: Option<PathBuf>,
    /// Check that this public key matches the private key
    #[arg(short = 'k', long, value_name = "FILE", requires = "private_key")]
    public_key: Option<PathBuf>,
    /// Ignored, for compatibility with Valve's packer; every build is incremental
    #[arg(short = 'P')]
    _incremental: bool,
    /// The cache directory [default: the user's cache directory]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    one_shot: OneShotArgs,
}

impl PackArgs {
    pub fn is_split(&self) -> bool {
        self.split || self.chunk_size.is_some()
    }

    pub fn has_version(&self) -> bool {
        self.game.is_some() || self.vpk_version.is_some()
    }

    pub fn get_split_size(&self) -> u64 {
        self.chunk_size.unwrap_or(DEFAULT_CHUNK_MIB) << 20
    }

    /// Builds each of `packs` as a project of its own.
    pub fn build_packs(&self, packs: Vec<NewPack>, ui: &Ui) -> Result<Exit> {
        let cache_dir = self.cache_dir.clone().or_else(|| Some(dirs::cache_dir()?.join("vpkbuild")));
        let options = self.one_shot.apply(BuildOptions { cache_dir, ..self.engine.to_options() });
        cancel_on_interrupt(&options)?;
        if packs.len() > 1 && options.depfile.is_some() {
            return Err(Error::new(ErrorKind::Usage, "--depfile takes one directory")
                .help("run the command once for each directory, or list the packs in a manifest"));
        }
        self.check_key_pair()?;
        let projects = packs.into_iter().map(|pack| Project::of(self.configure_pack(pack)?, options.clone()));
        build_projects(projects.collect::<Result<Vec<_>>>()?, &self.engine, &self.one_shot, ui)
    }

    fn check_key_pair(&self) -> Result<()> {
        if let (Some(private_path), Some(public_path)) = (&self.private_key, &self.public_key)
            && PublicKey::load(public_path)? != *PrivateKey::load(private_path)?.public_key()
        {
            return Err(Error::new(
                ErrorKind::Key,
                format!("{} does not match the private key", show(public_path)),
            )
            .help("specify both files of one key pair, or omit -k"));
        }
        Ok(())
    }

    fn configure_pack(&self, mut pack: NewPack) -> Result<NewPack> {
        if self.is_split() {
            pack = pack.split_size(Some(self.get_split_size()));
        }
        for check in &self.allow {
            pack = pack.allow(check)?;
        }
        if let Some(game) = &self.game {
            pack = pack.game(game);
        }
        if let Some(Ok(version)) = self.vpk_version.map(Version::try_from) {
            pack = pack.version(version);
        }
        if let Some(align) = self.align {
            pack = pack.align(align);
        }
        if let Some(key) = &self.private_key {
            pack = pack.sign_with_file(key);
        }
        Ok(pack)
    }
}
