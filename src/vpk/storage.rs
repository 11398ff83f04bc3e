//! Storage for a pack's bytes: files, memory, or any other source with positional reads.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::format::ArchiveIndex;
use super::names;

const MAX_OPEN_ARCHIVES: usize = 16;

/// Bytes that many threads can read at once.
pub trait ReadAt: Send + Sync {
    /// The size in bytes.
    fn size(&self) -> io::Result<u64>;

    /// Fills all of `buffer` from `offset`, or fails.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

/// Callers bound `range` by the size of the file first.
pub fn read_range(file: &dyn ReadAt, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.read_at(range.start, &mut bytes)?;
    Ok(bytes)
}

impl ReadAt for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|start| self.get(start..));
        io::Read::read_exact(&mut rest.unwrap_or_default(), buffer)
    }
}

impl ReadAt for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    #[cfg(unix)]
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, buffer, offset)
    }

    #[cfg(windows)]
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut filled = 0;
        while filled < buffer.len() {
            match std::os::windows::fs::FileExt::seek_read(
                self,
                &mut buffer[filled..],
                offset + filled as u64,
            )? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                count => filled += count,
            }
        }
        Ok(())
    }

    #[cfg(not(any(unix, windows)))]
    fn read_at(&self, _: u64, _: &mut [u8]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// The numbered archives of a pack.
pub trait Archives: Send + Sync {
    /// Fails with [`io::ErrorKind::NotFound`] if that archive is missing.
    fn open(&self, index: ArchiveIndex) -> io::Result<Arc<dyn ReadAt>>;
}

impl Archives for BTreeMap<ArchiveIndex, Arc<dyn ReadAt>> {
    fn open(&self, index: ArchiveIndex) -> io::Result<Arc<dyn ReadAt>> {
        self.get(&index).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

/// The archives beside a directory file. The most recently used stay open.
pub struct ArchiveFiles {
    directory_file: PathBuf,
    recent: Mutex<Vec<(ArchiveIndex, Arc<File>)>>,
}

impl ArchiveFiles {
    pub fn new(directory_file: PathBuf) -> Self {
        Self { directory_file, recent: Mutex::default() }
    }
}

impl Archives for ArchiveFiles {
    fn open(&self, index: ArchiveIndex) -> io::Result<Arc<dyn ReadAt>> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match recent.iter().position(|(open_index, _)| *open_index == index) {
            Some(position) => recent.remove(position).1,
            None => Arc::new(File::open(names::get_archive_path(&self.directory_file, index))?),
        };
        recent.insert(0, (index, file.clone()));
        recent.truncate(MAX_OPEN_ARCHIVES);
        Ok(file)
    }
}
