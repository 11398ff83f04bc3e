//! What the file system and the cache say about existing outputs, before any is read.

use std::path::Path;

use super::output_path::OutputPath;
use crate::cache::{OutputRecord, OutputRecords, StampPolicy, VerifiedStamp};
use crate::error::{IoContext, Result};
use crate::formats::output_list::OutputHash;
use crate::os::{self, Stamp};
use crate::write::hash_file;

#[derive(Clone, Copy)]
pub struct Inventory<'a> {
    pub records: Option<&'a OutputRecords>,
    pub policy: StampPolicy,
}

pub struct ExistingOutput<'a> {
    pub file: &'a OutputPath,
    pub stamp: Stamp,
    /// The previous build's stamp, if no program has written the file since.
    pub verified_stamp: Option<VerifiedStamp>,
    /// The previous build's record, if the file is known to have those bytes.
    pub valid_record: Option<&'a OutputRecord>,
}

impl<'a> Inventory<'a> {
    pub fn inspect_file(&self, file: &'a OutputPath) -> Result<Option<ExistingOutput<'a>>> {
        let stamp = os::ignore_not_found(Stamp::from_path(&file.path)).with_io_context("read", &file.path)?;
        Ok(stamp.map(|stamp| {
            let (record, verified_stamp) = self.find_unmodified_record(&file.path, &stamp).unzip();
            let is_intact = verified_stamp.is_some_and(|verified| self.policy.is_intact(&verified, &stamp));
            ExistingOutput { file, stamp, verified_stamp, valid_record: record.filter(|_| is_intact) }
        }))
    }

    /// The hash to look for in a list. A file that only a power loss can have damaged is still this
    /// project's, so an unmodified one is not read.
    pub fn get_hash(&self, path: &Path) -> Result<OutputHash> {
        let stamp = Stamp::from_path(path).with_io_context("read", path)?;
        match self.find_unmodified_record(path, &stamp) {
            Some((record, _)) => Ok(record.hash),
            None => hash_file(path),
        }
    }

    fn find_unmodified_record(
        &self,
        path: &Path,
        stamp: &Stamp,
    ) -> Option<(&'a OutputRecord, VerifiedStamp)> {
        let record = self.records?.get(path)?;
        let verified = record.verified_stamp.filter(|verified| self.policy.is_unmodified(verified, stamp))?;
        Some((record, verified))
    }
}
