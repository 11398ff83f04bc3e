//! A manifest's packs, and which of them read the outputs of others.

use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteVec;
use foldhash::HashMap;

use crate::error::{Error, ErrorKind, Result};
use crate::formats::output_list::{Owner, encode_path};
use crate::manifest::{Manifest, PackSpec, describe_unknown_name};
use crate::os::resolve_path;

#[derive(Debug)]
pub struct PackGraph {
    pub manifest_path: Option<PathBuf>,
    pub declared_paths: Vec<PathBuf>,
    /// The project as a whole, in output lists.
    pub owner: Owner,
    /// Level by level, and in the manifest's order within a level.
    pub packs: Vec<PackNode>,
    /// Ranges of `packs`. A pack reads only packs of earlier levels.
    pub levels: Vec<Range<usize>>,
    indexes_by_owner: HashMap<Owner, usize>,
}

#[derive(Debug)]
pub struct PackNode {
    pub index: usize,
    pub spec: PackSpec,
    pub owner: Owner,
    /// The indexes of the packs that it reads.
    pub dependencies: Vec<usize>,
    /// Whether it was requested, or is read by a pack that was.
    pub is_selected: bool,
}

impl PackGraph {
    /// An empty `names` selects every pack.
    pub fn new(manifest: Manifest, names: &[String]) -> Result<Self> {
        validate_names(&manifest.packs, names)?;
        let owner = create_project_owner(&manifest);
        let (specs, levels) = sort_into_levels(manifest.packs)?;
        let owners = create_pack_owners(&specs, &owner, &manifest.base);
        let indexes_by_output: HashMap<_, _> =
            specs.iter().map(|spec| spec.output.clone()).zip(0..).collect();
        let mut packs = Vec::with_capacity(specs.len());
        for (index, (spec, owner)) in specs.into_iter().zip(owners).enumerate() {
            let dependencies = spec
                .sources
                .iter()
                .filter_map(|source| indexes_by_output.get(&source.path).copied())
                .collect();
            packs.push(PackNode {
                index,
                is_selected: spec.is_selected_by(names),
                spec,
                owner,
                dependencies,
            });
        }
        for index in (0..packs.len()).rev() {
            for dependency in packs[index].dependencies.clone() {
                packs[dependency].is_selected |= packs[index].is_selected;
            }
        }
        let indexes_by_owner = packs.iter().map(|pack| (pack.owner.clone(), pack.index)).collect();
        Ok(Self {
            manifest_path: manifest.path,
            declared_paths: manifest.declared_paths,
            owner,
            packs,
            levels,
            indexes_by_owner,
        })
    }

    pub fn selected_packs(&self) -> impl Iterator<Item = &PackNode> {
        self.packs.iter().filter(|pack| pack.is_selected)
    }

    pub fn find_pack(&self, owner: &Owner) -> Option<&PackNode> {
        self.indexes_by_owner.get(owner).map(|&index| &self.packs[index])
    }
}

fn validate_names(specs: &[PackSpec], names: &[String]) -> Result<()> {
    let known_names = || specs.iter().map(|spec| spec.name.as_str());
    match names.iter().find(|name| !known_names().any(|known| known.eq_ignore_ascii_case(name))) {
        Some(name) => {
            let (message, help) = describe_unknown_name("pack", name, known_names());
            Err(Error::new(ErrorKind::Usage, message).help(help))
        }
        None => Ok(()),
    }
}

fn sort_into_levels(mut pending: Vec<PackSpec>) -> Result<(Vec<PackSpec>, Vec<Range<usize>>)> {
    let mut sorted = Vec::with_capacity(pending.len());
    let mut levels = Vec::new();
    while !pending.is_empty() {
        let pending_outputs: foldhash::HashSet<_> = pending.iter().map(|spec| spec.output.clone()).collect();
        let is_ready =
            |spec: &mut PackSpec| !spec.sources.iter().any(|source| pending_outputs.contains(&source.path));
        let level_start = sorted.len();
        sorted.extend(pending.extract_if(.., is_ready));
        if sorted.len() == level_start {
            let message = format!("the sources of {} depend on its own output", pending[0].name);
            return Err(Error::new(ErrorKind::Usage, message)
                .help("a pack cannot be built from itself, so write the result under another name")
                .at(pending[0].location.clone()));
        }
        levels.push(level_start..sorted.len());
    }
    Ok((sorted, levels))
}

fn create_project_owner(manifest: &Manifest) -> Owner {
    let Some(path) = &manifest.path else { return Owner::new(manifest.packs[0].output.clone()) };
    // Resolving normalizes the case of the name, where the file system ignores it.
    let project = if path.is_symlink() { path.clone() } else { resolve_path(path) };
    Owner { output_base: manifest.output_base.clone(), ..Owner::new(project) }
}

/// A pack is known by its name. Packs that share a name, as `pak01` often is, go by their outputs.
fn create_pack_owners(specs: &[PackSpec], project: &Owner, base: &Path) -> Vec<Owner> {
    let mut name_counts: HashMap<&str, usize> = HashMap::default();
    for spec in specs {
        *name_counts.entry(&spec.name).or_default() += 1;
    }
    let create_owner = |spec: &PackSpec| {
        let is_unique = name_counts[&*spec.name] == 1;
        let pack = if is_unique {
            spec.name.clone()
        } else {
            encode_path(&spec.declared_output, base).into_string_lossy()
        };
        project.with_pack(pack)
    };
    specs.iter().map(create_owner).collect()
}
