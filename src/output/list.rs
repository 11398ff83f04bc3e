//! One directory's output list in memory, indexed by owner and by path.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::path_set::{get_path_key, is_same_path};
use crate::formats::output_list::{Claims, HEADER, OutputHash, Owner, encode_section};

#[derive(Debug, Default)]
pub struct OutputList {
    claims_by_owner: BTreeMap<Arc<Owner>, Arc<Claims>>,
    /// Built on first use, which a build with nothing to do avoids.
    path_index: OnceCell<PathIndex>,
}

/// One owner's claim on one file.
#[derive(Clone, Debug)]
pub struct FileClaim {
    pub owner: Arc<Owner>,
    pub hash: OutputHash,
}

/// By path key.
#[derive(Debug, Default)]
struct PathIndex(HashMap<u64, Vec<IndexEntry>>);

#[derive(Debug)]
struct IndexEntry {
    owner: Arc<Owner>,
    claims: Arc<Claims>,
    file_index: usize,
}

impl OutputList {
    pub fn new(sections: Vec<(Owner, Claims)>) -> Self {
        let mut merged: BTreeMap<Owner, Claims> = BTreeMap::new();
        for (owner, section) in sections {
            merged.entry(owner).or_default().append(section);
        }
        let mut list = Self::default();
        for (owner, claims) in merged {
            list.set_claims(&owner, claims);
        }
        list
    }

    pub fn has_same_claims(&self, other: &Self) -> bool {
        self.claims_by_owner == other.claims_by_owner
    }

    pub fn owners(&self) -> impl Iterator<Item = &Arc<Owner>> {
        self.claims_by_owner.keys()
    }

    pub fn get_claims(&self, owner: &Owner) -> Option<&Arc<Claims>> {
        self.claims_by_owner.get(owner)
    }

    pub fn set_claims(&mut self, owner: &Owner, claims: Claims) {
        if let Some(old_claims) = self.claims_by_owner.remove(owner)
            && let Some(index) = self.path_index.get_mut()
        {
            index.remove_claims(&old_claims);
        }
        if claims.is_empty() {
            return;
        }
        let owner = Arc::new(owner.clone());
        let claims = Arc::new(claims.into_sorted());
        if let Some(index) = self.path_index.get_mut() {
            index.add_claims(&owner, &claims);
        }
        self.claims_by_owner.insert(owner, claims);
    }

    pub fn find_file_claims(&self, path: &Path) -> Vec<FileClaim> {
        let index = self.path_index.get_or_init(|| {
            let mut index = PathIndex::default();
            for (owner, claims) in &self.claims_by_owner {
                index.add_claims(owner, claims);
            }
            index
        });
        let mut file_claims = Vec::new();
        for IndexEntry { owner, claims, file_index } in index.0.get(&get_path_key(path)).into_iter().flatten()
        {
            let (listed_path, hash) = &claims.files[*file_index];
            if is_same_path(listed_path, path) {
                file_claims.push(FileClaim { owner: owner.clone(), hash: *hash });
            }
        }
        file_claims
    }

    /// `None` if the list is empty.
    pub fn encode(&self, directory: &Path) -> Option<String> {
        let mut sections: Vec<_> = self
            .claims_by_owner
            .iter()
            .map(|(owner, claims)| encode_section(owner, claims, directory))
            .collect();
        // Owners sort by absolute path, which would make the text depend on the project's location.
        sections.sort();
        (!sections.is_empty()).then(|| HEADER.to_owned() + &sections.concat())
    }
}

impl PathIndex {
    fn add_claims(&mut self, owner: &Arc<Owner>, claims: &Arc<Claims>) {
        for (file_index, (path, _)) in claims.files.iter().enumerate() {
            let entry = IndexEntry { owner: owner.clone(), claims: claims.clone(), file_index };
            self.0.entry(get_path_key(path)).or_default().push(entry);
        }
    }

    fn remove_claims(&mut self, claims: &Arc<Claims>) {
        for (path, _) in &claims.files {
            self.0.entry(get_path_key(path)).or_default().retain(|entry| !Arc::ptr_eq(&entry.claims, claims));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_section(pack: &str, files: &[(&str, u128)]) -> (Owner, Claims) {
        let files = files.iter().map(|&(path, hash)| (path.into(), OutputHash(hash))).collect();
        (
            Owner::new("/mod/vpkbuild.toml".into()).with_pack(pack.into()),
            Claims { files, ..Claims::default() },
        )
    }

    fn find_claims(list: &OutputList, path: &str) -> Vec<(String, u128)> {
        list.find_file_claims(Path::new(path))
            .iter()
            .map(|claim| (claim.owner.pack.clone(), claim.hash.0))
            .collect()
    }

    #[test]
    fn a_journal_section_adds_to_the_claims_of_its_owner() {
        let list =
            OutputList::new(vec![create_section("a", &[("/d/x", 1)]), create_section("a", &[("/d/x", 2)])]);
        assert_eq!(find_claims(&list, "/d/x"), [("a".into(), 1), ("a".into(), 2)]);
    }

    #[test]
    fn lookups_follow_changes_of_claims() {
        let mut list =
            OutputList::new(vec![create_section("a", &[("/d/x", 1)]), create_section("b", &[("/d/x", 1)])]);
        assert_eq!(find_claims(&list, "/d/x").len(), 2);
        let (owner, claims) = create_section("a", &[("/d/y", 3)]);
        list.set_claims(&owner, claims);
        assert_eq!(find_claims(&list, "/d/x"), [("b".into(), 1)]);
        assert_eq!(find_claims(&list, "/d/y"), [("a".into(), 3)]);
    }

    #[test]
    fn the_text_does_not_depend_on_the_order_of_claims() {
        let encode = |sections| OutputList::new(sections).encode(Path::new("/d"));
        let [a, b] = [create_section("a", &[("/d/y", 2), ("/d/x", 1)]), create_section("b", &[("/d/z", 3)])];
        assert_eq!(encode(vec![a.clone(), b.clone()]), encode(vec![b, a]));
        assert_eq!(encode(Vec::new()), None);
    }
}
