//! The two hashes that run over a whole directory file: its MD5, and the SHA-256 that is signed.

use std::io;
use std::ops::Range;

use rsa::sha2::{Digest, Sha256};

use super::fast_md5::Stream;
use super::format::Md5Digest;
use super::storage::ReadAt;

const CHUNK_SIZE: u64 = 4 << 20;

pub struct DirectoryFileHasher {
    md5: Stream,
    sha256: Option<Sha256>,
}

impl DirectoryFileHasher {
    pub fn new(is_signed: bool) -> Self {
        Self { md5: Stream::new(), sha256: is_signed.then(Sha256::new) }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.sha256 {
            Some(sha256) => _ = rayon::join(|| self.md5.update(bytes), || sha256.update(bytes)),
            None => self.md5.update(bytes),
        }
    }

    /// Hashes `range` of `file`, calling `on_read` with the size of each chunk. MD5 is sequential, so
    /// the next chunk is read in parallel with hashing the current one.
    pub fn update_from(
        &mut self,
        file: &dyn ReadAt,
        range: Range<u64>,
        on_read: impl Fn(u64),
    ) -> io::Result<()> {
        let mut current = Vec::new();
        let mut next = Vec::new();
        for offset in range.clone().step_by(CHUNK_SIZE as usize) {
            next.resize(CHUNK_SIZE.min(range.end - offset) as usize, 0);
            rayon::join(|| self.update(&current), || file.read_at(offset, &mut next)).1?;
            on_read(next.len() as u64);
            std::mem::swap(&mut current, &mut next);
        }
        self.update(&current);
        Ok(())
    }

    /// The MD5 of the bytes so far.
    pub fn md5(&self) -> Md5Digest {
        self.md5.digest()
    }

    pub fn into_sha256(self) -> Option<[u8; 32]> {
        self.sha256.map(|hasher| hasher.finalize().into())
    }
}
