//! A numbered archive.

use super::data_writer::DataWriter;
use super::output_writer::{OutputKind, OutputWriter};
use super::sink::Sink;
use crate::cache::{ContentHash, OutputRecord};
use crate::error::Result;
use crate::plan::{ArchiveLayout, PackPlan};
use crate::vpk::buffer::MAX_WINDOWS;
use crate::vpk::format::Md5Digest;
use crate::vpk::{ArchiveIndex, Version};

pub struct ArchiveWriter<'a> {
    index: ArchiveIndex,
    layout: &'a ArchiveLayout,
    has_fractions: bool,
    data: &'a DataWriter<'a>,
}

impl<'a> ArchiveWriter<'a> {
    pub fn new(plan: &'a PackPlan, index: ArchiveIndex, data: &'a DataWriter<'a>) -> Self {
        let layout = &plan.archives[usize::from(index.0)];
        Self { index, layout, has_fractions: plan.header.version == Version::V2, data }
    }
}

impl OutputWriter for ArchiveWriter<'_> {
    const MAX_CONCURRENCY: Option<usize> = Some(MAX_WINDOWS);

    fn kind(&self) -> OutputKind {
        OutputKind::Archive(self.index)
    }

    fn size(&self) -> u64 {
        self.layout.size
    }

    /// Paths and the index are not inputs, so an archive can be reused under another index.
    fn compute_input_digest(&self) -> Result<ContentHash> {
        let bodies = &self.layout.bodies;
        self.data.reader.hash_files(bodies.iter().map(|body| self.data.files[body.file_index]))?;
        let mut inputs = Vec::with_capacity(bodies.len() * 40);
        for body in bodies {
            inputs.extend(self.data.files[body.file_index].content().hash.0);
            inputs.extend((body.range.start << 32 | body.range.end).to_le_bytes());
        }
        Ok(blake3::hash(&inputs).into())
    }

    /// The record of a v1 archive has no fractions.
    fn can_reuse(&self, record: &OutputRecord) -> bool {
        !self.has_fractions || !record.fractions.is_empty()
    }

    fn write_to(&self, sink: &Sink) -> Result<Vec<Md5Digest>> {
        self.data.write_archive(self.layout, self.has_fractions, sink)
    }
}
