//! The directory file, with any embedded data.

use md5::{Digest, Md5};
use rayon::prelude::*;

use super::data_writer::DataWriter;
use super::output_writer::{OutputKind, OutputWriter};
use super::sink::Sink;
use crate::cache::{ContentHash, OutputRecord};
use crate::content::TrackedFile;
use crate::error::Result;
use crate::plan::PackPlan;
use crate::vpk::directory_file_hasher::DirectoryFileHasher;
use crate::vpk::encode::{self, TreeEntry};
use crate::vpk::format::{Md5Digest, Slot};
use crate::vpk::{PrivateKey, Version};

/// How many entries one thread adds to the input digest at a time.
const DIGEST_CHUNK_LENGTH: usize = 1024;

pub struct DirectoryFileWriter<'a> {
    pub plan: &'a PackPlan<'a>,
    /// In the order of their indexes.
    pub archives: Vec<&'a OutputRecord>,
    pub key: Option<&'a PrivateKey>,
    pub data: &'a DataWriter<'a>,
}

impl OutputWriter for DirectoryFileWriter<'_> {
    fn kind(&self) -> OutputKind {
        OutputKind::DirectoryFile
    }

    fn size(&self) -> u64 {
        self.plan.directory_file_size()
    }

    fn compute_input_digest(&self) -> Result<ContentHash> {
        self.data.reader.hash_files(self.data.files.iter().copied())?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(&encode::encode_header(&self.plan.header));
        if let Some(key) = self.key {
            hasher.update(key.public_key().der());
        }
        for archive in &self.archives {
            hasher.update(&archive.input_digest.0);
        }
        let chunks = self
            .data
            .files
            .par_chunks(DIGEST_CHUNK_LENGTH)
            .zip(self.plan.slots.par_chunks(DIGEST_CHUNK_LENGTH));
        for digest in chunks.map(|(files, slots)| hash_entries(files, slots)).collect::<Vec<_>>() {
            hasher.update(digest.as_bytes());
        }
        Ok(hasher.finalize().into())
    }

    fn write_to(&self, sink: &Sink) -> Result<Vec<Md5Digest>> {
        let plan = self.plan;
        if sink.is_discarding() {
            // No later step needs these bytes, and the whole-file MD5 is slow.
            return Ok(Vec::new());
        }
        if plan.header.version == Version::V1 {
            // The tree holds the CRCs of the data that follows it, so writing it last saves a pass.
            self.data.write_embedded(&plan.embedded, plan.header.embedded().start, sink, |_| {})?;
            if !sink.differs() {
                sink.write_at(0, &self.encode_head()?)?;
            }
        } else {
            // The whole-file MD5 starts with the tree, and is far slower than a first pass for the CRCs.
            self.write_hashed(&self.encode_head()?, sink)?;
        }
        Ok(Vec::new())
    }
}

impl DirectoryFileWriter<'_> {
    /// Encodes the header and the tree.
    fn encode_head(&self) -> Result<Vec<u8>> {
        let DataWriter { files, reader, .. } = self.data;
        reader.load_preloads(files)?;
        Ok(self.plan.tree.encode(&self.plan.header, |index| TreeEntry {
            path: &files[index].source.path,
            crc: files[index].content().crc,
            slot: self.plan.slots[index],
            preload: reader.get_preload(files[index]).unwrap_or_default(),
        }))
    }

    fn write_hashed(&self, head: &[u8], sink: &Sink) -> Result<()> {
        let header = &self.plan.header;
        let mut hasher = DirectoryFileHasher::new(self.key.is_some());
        let hash_tree = || Md5::digest(&head[header.tree().start as usize..]).into();
        let (write_result, (tree_md5, ())) =
            rayon::join(|| sink.write_at(0, head), || rayon::join(hash_tree, || hasher.update(head)));
        write_result?;
        self.data.write_embedded(&self.plan.embedded, header.embedded().start, sink, |bytes| {
            hasher.update(bytes)
        })?;

        let archives = self.plan.archives.iter().zip(&self.archives);
        let fraction_table = encode::encode_fraction_table(
            archives.map(|(layout, record)| (layout.size as u32, &record.fractions[..])),
        );
        hasher.update(&fraction_table);
        let trailer = encode::encode_trailer(hasher, tree_md5, &fraction_table, self.key)?;
        sink.write_at(header.fraction_table().start, &[fraction_table, trailer].concat())
    }
}

fn hash_entries(files: &[&TrackedFile], slots: &[Slot]) -> blake3::Hash {
    let mut inputs = Vec::with_capacity(files.len() * 128);
    for (file, slot) in files.iter().zip(slots) {
        inputs.extend(file.content().hash.0);
        inputs.extend([slot.archive.0, slot.preload].map(u16::to_le_bytes).as_flattened());
        inputs.extend([slot.offset, slot.length].map(u32::to_le_bytes).as_flattened());
        inputs.extend(file.source.path.as_bytes());
        inputs.push(0);
    }
    blake3::hash(&inputs)
}
