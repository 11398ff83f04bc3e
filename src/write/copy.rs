//! A loose file: a plain copy of one source.

use super::output_writer::{OutputKind, OutputWriter};
use super::sink::Sink;
use crate::cache::ContentHash;
use crate::content::{ContentReader, TrackedFile, stream_source};
use crate::error::Result;
use crate::vpk::format::Md5Digest;

pub struct CopyWriter<'a> {
    pub file: &'a TrackedFile<'a>,
    pub reader: &'a ContentReader<'a>,
}

impl OutputWriter for CopyWriter<'_> {
    fn kind(&self) -> OutputKind {
        OutputKind::Copy
    }

    fn size(&self) -> u64 {
        self.file.source.size
    }

    fn compute_input_digest(&self) -> Result<ContentHash> {
        self.reader.hash_files([self.file])?;
        Ok(self.file.content().hash)
    }

    fn write_to(&self, sink: &Sink) -> Result<Vec<Md5Digest>> {
        stream_source(self.file, &mut Vec::new(), |offset, chunk| sink.write_at(offset, chunk))?;
        Ok(Vec::new())
    }
}
