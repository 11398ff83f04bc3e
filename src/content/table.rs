//! The content of each selected file: from the cache, or memoized by the first read.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::signing_key::SigningKeyMatcher;
use crate::cache::{Content, ContentHash, FileRecord, PackRecord, StampPolicy};
use crate::error::{Error, ErrorKind, Result};
use crate::source::{Fingerprint, SourceFile};

pub struct ContentTable<'a> {
    /// Packed and loose, sorted.
    pub files: Vec<TrackedFile<'a>>,
    /// The previous build's files that are no longer selected.
    pub removed: Vec<&'a FileRecord>,
    /// Identifies the key that each file is scanned for.
    pub signing_key_id: Option<ContentHash>,
    is_new_signing_key: bool,
}

pub struct TrackedFile<'a> {
    pub source: &'a SourceFile,
    /// The file that had this path in the previous build.
    pub previous: Option<&'a FileRecord>,
    /// Its content, if the fingerprint is unchanged.
    cached: Option<&'a Content>,
    pub(super) signing_key: Option<&'a SigningKeyMatcher>,
    read_result: OnceLock<Box<ReadResult>>,
}

pub struct ReadResult {
    pub content: Content,
    pub preload: Box<[u8]>,
    /// Never cached, because it fails the build.
    pub has_signing_key: bool,
}

impl<'a> ContentTable<'a> {
    /// Pairs the sorted `sources` with their records.
    pub fn new(
        sources: &[&'a SourceFile],
        record: Option<&'a PackRecord>,
        signing_key: Option<&'a SigningKeyMatcher>,
        policy: StampPolicy,
    ) -> Self {
        let signing_key_id = signing_key.map(|key| key.key_id);
        // The recorded files were not scanned for a new key, so each is read again.
        let is_new_signing_key =
            signing_key.is_some() && record.is_some_and(|record| record.signing_key_id != signing_key_id);
        let trusts_record = policy.trusts_stamps && !is_new_signing_key;
        let mut records = record.map_or(&[][..], |record| &record.files).iter().peekable();
        let mut table = Self {
            files: Vec::with_capacity(sources.len()),
            removed: Vec::new(),
            signing_key_id,
            is_new_signing_key,
        };
        for &source in sources {
            // Nearly every path is unchanged, and equality is cheaper than ordering.
            let previous = records.next_if(|record| record.path == source.path).or_else(|| {
                while let Some(record) = records.next_if(|record| record.path < source.path) {
                    table.removed.push(record);
                }
                records.next_if(|record| record.path == source.path)
            });
            let cached = previous
                .filter(|record| trusts_record && record.fingerprint == Some(source.fingerprint))
                .map(|record| &record.content);
            table.files.push(TrackedFile::new(source, previous, cached, signing_key));
        }
        table.removed.extend(records);
        table
    }

    /// Returns the packed files, then the loose files.
    pub fn partition_files(&self) -> (Vec<&TrackedFile<'a>>, Vec<&TrackedFile<'a>>) {
        self.files.iter().partition(|file| !file.source.is_loose())
    }

    /// The files whose content did not come from the cache. No other file can have changed.
    pub fn uncached_files(&self) -> impl Iterator<Item = &TrackedFile<'a>> {
        self.files.iter().filter(|file| file.cached.is_none())
    }

    pub fn filter_files(&self, predicate: impl Fn(&TrackedFile) -> bool + Sync) -> Vec<&TrackedFile<'a>> {
        self.files.par_iter().filter(|file| predicate(file)).collect()
    }

    /// All contents must be known.
    pub fn needs_cache_update(&self, policy: StampPolicy) -> bool {
        let is_recorded = |file: &TrackedFile| {
            file.previous.is_some_and(|record| {
                record.fingerprint == file.get_reliable_fingerprint(policy)
                    && record.content == *file.content()
            })
        };
        self.is_new_signing_key || !self.removed.is_empty() || !self.uncached_files().all(is_recorded)
    }
}

impl<'a> TrackedFile<'a> {
    pub(super) fn new(
        source: &'a SourceFile,
        previous: Option<&'a FileRecord>,
        cached: Option<&'a Content>,
        signing_key: Option<&'a SigningKeyMatcher>,
    ) -> Self {
        Self { source, previous, cached, signing_key, read_result: OnceLock::new() }
    }

    pub fn known_content(&self) -> Option<&Content> {
        self.cached.or_else(|| self.read_result().map(|result| &result.content))
    }

    /// The file must have been written, compared or hashed.
    pub fn content(&self) -> &Content {
        self.known_content().expect("the file has been read")
    }

    /// `None` unless this build has read the source.
    pub fn read_result(&self) -> Option<&ReadResult> {
        self.read_result.get().map(Box::as_ref)
    }

    /// Fails if `result` contradicts the cache or an earlier read.
    pub(super) fn memoize(&self, result: ReadResult) -> Result<()> {
        let hash = result.content.hash;
        if self.cached.is_some_and(|cached| cached.hash != hash || cached.crc != result.content.crc) {
            let message = format!("{} changed without a change of its stamp", self.source.origin);
            return Err(Error::new(ErrorKind::Damaged, message));
        }
        if self.read_result.get_or_init(|| Box::new(result)).content.hash != hash {
            return Err(self.source.origin.to_changed_error());
        }
        Ok(())
    }

    /// The fingerprint, unless a later write could leave it unchanged.
    pub fn get_reliable_fingerprint(&self, policy: StampPolicy) -> Option<Fingerprint> {
        let is_reliable = self.cached.is_some()
            || self.source.origin.stamp().is_none_or(|stamp| stamp.is_reliable(policy.start_time));
        is_reliable.then_some(self.source.fingerprint)
    }
}
