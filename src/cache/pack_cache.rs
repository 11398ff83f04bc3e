//! One pack's record: loaded on first use, and kept in memory from one build to the next.

use std::sync::OnceLock;

use super::record::PackRecord;
use super::store::CacheFile;
use crate::error::Result;

#[derive(Debug)]
pub struct PackCache {
    file: Option<CacheFile>,
    record: OnceLock<Option<PackRecord>>,
    is_modified: bool,
}

impl PackCache {
    pub fn new(file: Option<CacheFile>) -> Self {
        Self { file, record: OnceLock::new(), is_modified: false }
    }

    pub fn get_record(&self) -> Option<&PackRecord> {
        self.record.get_or_init(|| self.file.as_ref()?.load()).as_ref()
    }

    pub fn set_record(&mut self, record: PackRecord) {
        self.record = Some(record).into();
        self.is_modified = true;
    }

    pub fn save(&mut self) -> Result<()> {
        match (std::mem::take(&mut self.is_modified), &self.file, self.record.get()) {
            (true, Some(file), Some(Some(record))) => file.save(record),
            _ => Ok(()),
        }
    }

    pub fn remove(self) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), CacheFile::remove)
    }
}
