//! Where an output's bytes go. Writing, comparing and a dry run share all the code that produces them.

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use super::output_hasher::OutputHasher;
use crate::content::ProgressTracker;
use crate::error::{IoContext, Result};
use crate::formats::output_list::OutputHash;
use crate::os;
use crate::vpk::ReadAt;

/// Small enough that the system call finds the bytes in the cache where the hasher left them.
const WRITE_CHUNK_SIZE: usize = 1 << 20;
const COMPARE_CHUNK_SIZE: usize = 128 << 10;

pub struct Sink<'a> {
    target: SinkTarget<'a>,
    hasher: OutputHasher,
    differs: AtomicBool,
    progress: &'a ProgressTracker<'a>,
}

#[derive(Clone, Copy)]
pub enum SinkTarget<'a> {
    /// A staged file, which will become `output_path`.
    Write {
        file: &'a File,
        output_path: &'a Path,
    },
    /// An existing file. One that cannot be read differs.
    Compare(&'a File),
    Discard,
}

impl<'a> Sink<'a> {
    pub fn new(target: SinkTarget<'a>, size: u64, progress: &'a ProgressTracker<'a>) -> Self {
        Self { target, hasher: OutputHasher::new(size), differs: false.into(), progress }
    }

    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        for (chunk, offset) in bytes.chunks(WRITE_CHUNK_SIZE).zip((offset..).step_by(WRITE_CHUNK_SIZE)) {
            self.hasher.update_at(offset, chunk);
            match self.target {
                SinkTarget::Write { file, output_path } => {
                    os::write_output(file, offset, chunk).with_io_context("write", output_path)?;
                }
                SinkTarget::Compare(file) if !self.differs() && !has_bytes_at(file, offset, chunk) => {
                    self.differs.store(true, Ordering::Relaxed);
                }
                SinkTarget::Compare(_) | SinkTarget::Discard => {}
            }
        }
        self.progress.advance(bytes.len() as u64)
    }

    /// Whether a comparison has failed.
    pub fn differs(&self) -> bool {
        self.differs.load(Ordering::Relaxed)
    }

    pub fn is_discarding(&self) -> bool {
        matches!(self.target, SinkTarget::Discard)
    }

    pub fn get_hash(&self) -> OutputHash {
        self.hasher.finalize()
    }
}

fn has_bytes_at(file: &File, offset: u64, expected: &[u8]) -> bool {
    let mut buffer = vec![0; expected.len().min(COMPARE_CHUNK_SIZE)];
    expected.chunks(COMPARE_CHUNK_SIZE).zip((offset..).step_by(COMPARE_CHUNK_SIZE)).all(
        |(expected, offset)| {
            let actual = &mut buffer[..expected.len()];
            os::with_fault_injection(|| file.read_at(offset, actual)).is_ok() && expected == actual
        },
    )
}
