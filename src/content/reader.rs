//! Reads files from the previous pack where it has their content, and otherwise from their sources.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::file_reader::FileReader;
use super::previous_pack::PreviousPack;
use super::progress::ProgressTracker;
use super::table::TrackedFile;
use crate::cache::ContentHash;
use crate::error::Result;
use crate::source::SourceFile;

/// Small enough to stay in a core's cache between being read and being hashed.
const CHUNK_SIZE: u64 = 256 << 10;

pub struct ContentReader<'a> {
    previous_pack: Option<PreviousPack<'a>>,
    progress: &'a ProgressTracker<'a>,
    reused_byte_count: AtomicU64,
}

impl<'a> ContentReader<'a> {
    pub fn new(previous_pack: Option<PreviousPack<'a>>, progress: &'a ProgressTracker<'a>) -> Self {
        Self { previous_pack, progress, reused_byte_count: 0.into() }
    }

    /// Makes the contents of `files` known.
    pub fn hash_files<'f>(&self, files: impl IntoIterator<Item = &'f TrackedFile<'f>>) -> Result<()> {
        self.read_sources(files.into_iter().filter(|file| file.known_content().is_none()).collect())
    }

    /// Makes the contents and the preload bytes of `files` known.
    pub fn load_preloads(&self, files: &[&TrackedFile]) -> Result<()> {
        let needs_read =
            |file: &&TrackedFile| file.known_content().is_none() || self.get_preload(file).is_none();
        self.read_sources(files.par_iter().copied().filter(needs_read).collect())
    }

    fn read_sources(&self, files: Vec<&TrackedFile>) -> Result<()> {
        self.progress.add_total(files.iter().map(|file| file.source.body_size()).sum());
        files.par_iter().with_max_len(64).try_for_each_init(Vec::new, |buffer, file| {
            stream_source(file, buffer, |_, chunk| self.progress.advance(chunk.len() as u64))
        })
    }

    pub fn open_body<'f>(&self, file: &'f TrackedFile<'f>) -> Result<FileReader<'f>> {
        let Some(bytes) = self.previous_pack.as_ref().and_then(|pack| pack.find_bytes(file)) else {
            return FileReader::from_source(file);
        };
        self.reused_byte_count.fetch_add(file.source.size, Ordering::Relaxed);
        Ok(FileReader::from_previous_pack(file, bytes))
    }

    pub fn get_preload<'f>(&'f self, file: &'f TrackedFile) -> Option<&'f [u8]> {
        if file.source.rules.preload == 0 {
            return Some(&[]);
        }
        match file.read_result() {
            Some(result) => Some(&result.preload),
            None => self.previous_pack.as_ref()?.find_preload(file),
        }
    }

    pub fn reused_byte_count(&self) -> u64 {
        self.reused_byte_count.load(Ordering::Relaxed)
    }
}

/// Reads the body of `file` from its source, and passes each chunk with its offset to `consume`.
pub fn stream_source(
    file: &TrackedFile,
    buffer: &mut Vec<u8>,
    consume: impl Fn(u64, &[u8]) -> Result<()>,
) -> Result<()> {
    let size = file.source.body_size();
    buffer.resize(buffer.len().max(size.min(CHUNK_SIZE) as usize), 0);
    let mut reader = FileReader::from_source(file)?;
    for offset in (0..size).step_by(CHUNK_SIZE as usize) {
        let chunk = &mut buffer[..(size - offset).min(CHUNK_SIZE) as usize];
        reader.read_exact(chunk)?;
        consume(offset, chunk)?;
    }
    reader.finish()
}

/// Hashes a file that is in no table, such as another pack's.
pub fn hash_source(source: &SourceFile) -> Result<ContentHash> {
    let file = TrackedFile::new(source, None, None, None);
    stream_source(&file, &mut Vec::new(), |_, _| Ok(()))?;
    Ok(file.content().hash)
}
