//! Decides what may happen to a file that is at an output's path and has other bytes. It does no I/O.

use std::path::{Path, PathBuf};

use super::list::FileClaim;
use crate::formats::output_list::OutputHash;

/// What the output lists say about a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attribution {
    /// This project lists it with its current hash, and `other_project` may list it too.
    Own {
        other_project: Option<PathBuf>,
    },
    /// This project lists it with another hash, and no other project lists it.
    OwnModified,
    OtherProject(PathBuf),
    Unlisted,
}

/// How a file compares with the pack that replaces it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Similarity {
    /// It is a readable pack, at least half of whose entries the new pack has, or belongs to such a pack.
    SimilarPack,
    /// It is a readable pack, most of whose entries the new pack lacks.
    UnrelatedPack,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Replace { other_project: Option<PathBuf> },
    BackUp,
    Refuse(Refusal),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    OtherProject(PathBuf),
    UnrelatedPack,
    Unlisted,
}

/// `get_hash` is called only if `project` has one of the `claims`.
pub fn attribute_file<E>(
    project: &Path,
    claims: &[FileClaim],
    get_hash: impl FnOnce() -> Result<OutputHash, E>,
) -> Result<Attribution, E> {
    let (own_claims, other_claims): (Vec<_>, Vec<_>) =
        claims.iter().partition(|claim| claim.owner.project == project);
    let other_project = other_claims.first().map(|claim| claim.owner.project.clone());
    if own_claims.is_empty() {
        return Ok(other_project.map_or(Attribution::Unlisted, Attribution::OtherProject));
    }
    let hash = get_hash()?;
    if own_claims.iter().any(|claim| claim.hash == hash) {
        return Ok(Attribution::Own { other_project });
    }
    Ok(other_project.map_or(Attribution::OwnModified, Attribution::OtherProject))
}

/// `get_similarity` is called only if the lists do not decide.
pub fn decide_action(
    attribution: Attribution,
    get_similarity: impl FnOnce() -> Similarity,
    is_forced: bool,
) -> Decision {
    let refusal = match attribution {
        Attribution::Own { other_project } => return Decision::Replace { other_project },
        _ if is_forced => return Decision::BackUp,
        Attribution::OtherProject(project) => Refusal::OtherProject(project),
        Attribution::OwnModified | Attribution::Unlisted => match get_similarity() {
            Similarity::UnrelatedPack => Refusal::UnrelatedPack,
            Similarity::Unknown if attribution == Attribution::Unlisted => Refusal::Unlisted,
            Similarity::Unknown | Similarity::SimilarPack => return Decision::BackUp,
        },
    };
    Decision::Refuse(refusal)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::formats::output_list::Owner;

    const OWN: Attribution = Attribution::Own { other_project: None };
    const REPLACE: Decision = Decision::Replace { other_project: None };

    fn create_claim(project: &str, hash: u128) -> FileClaim {
        FileClaim { owner: Arc::new(Owner::new(project.into())), hash: OutputHash(hash) }
    }

    #[test]
    fn an_own_claim_with_the_current_hash_outranks_other_projects() {
        for (claims, expected) in [
            (&[][..], Attribution::Unlisted),
            (&[("own", 1)], OWN),
            (&[("own", 2), ("own", 1)], OWN),
            (&[("other", 1), ("own", 1)], Attribution::Own { other_project: Some("other".into()) }),
            (&[("own", 2)], Attribution::OwnModified),
            (&[("own", 2), ("other", 1)], Attribution::OtherProject("other".into())),
            (&[("other", 2)], Attribution::OtherProject("other".into())),
        ] {
            let claims: Vec<_> = claims.iter().map(|&(project, hash)| create_claim(project, hash)).collect();
            assert_eq!(
                attribute_file(Path::new("own"), &claims, || Ok::<_, ()>(OutputHash(1))),
                Ok(expected)
            );
        }
    }

    #[test]
    fn only_an_own_unmodified_file_is_destroyed_and_force_turns_refusals_into_backups() {
        use Decision::{BackUp, Refuse};
        let other_project = || Refuse(Refusal::OtherProject("other".into()));
        for (attribution, expected) in [
            (OWN, [REPLACE; 3]),
            (Attribution::OwnModified, [BackUp, Refuse(Refusal::UnrelatedPack), BackUp]),
            (Attribution::OtherProject("other".into()), [other_project(), other_project(), other_project()]),
            (Attribution::Unlisted, [BackUp, Refuse(Refusal::UnrelatedPack), Refuse(Refusal::Unlisted)]),
        ] {
            let decide_all = |is_forced| {
                [Similarity::SimilarPack, Similarity::UnrelatedPack, Similarity::Unknown]
                    .map(|similarity| decide_action(attribution.clone(), || similarity, is_forced))
            };
            assert_eq!(decide_all(false), expected);
            assert_eq!(
                decide_all(true),
                if attribution == OWN { [REPLACE; 3] } else { [BackUp, BackUp, BackUp] }
            );
        }
    }
}
