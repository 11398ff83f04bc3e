//! The hash by which an output list identifies a file.
//!
//! It is the wrapping sum of the XXH3-128 of each 64 KiB block, seeded with the block's index. That lets
//! a writer supply the bytes in any order, at a fraction of the cost of a second BLAKE3 pass. It has to
//! detect edits, and need not resist forgery: whoever can forge an output can also rewrite its list.

use std::fs::File;
use std::path::Path;
use std::sync::Mutex;

use foldhash::HashMap;
use twox_hash::XxHash3_128;

use crate::error::{IoContext, Result};
use crate::formats::output_list::OutputHash;
use crate::os;
use crate::parallel::lock;
use crate::vpk::ReadAt;

const BLOCK_SIZE: u64 = 64 << 10;
const READ_SIZE: u64 = 4 * BLOCK_SIZE;

pub struct OutputHasher {
    size: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    sum: u128,
    /// By block index: the block, and how many of its bytes have arrived.
    partial_blocks: HashMap<u64, (Vec<u8>, usize)>,
}

impl OutputHasher {
    pub fn new(size: u64) -> Self {
        Self { size, state: Mutex::default() }
    }

    /// Each byte of the file must be supplied exactly once.
    pub fn update_at(&self, mut offset: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let block_index = offset / BLOCK_SIZE;
            let block_size = (self.size - block_index * BLOCK_SIZE).min(BLOCK_SIZE) as usize;
            let start = (offset % BLOCK_SIZE) as usize;
            let part;
            (part, bytes) = bytes.split_at(bytes.len().min(block_size - start));
            offset += part.len() as u64;
            if part.len() == block_size {
                self.add_block(block_index, part);
            } else if let Some(block) = self.fill_block(block_index, block_size, start, part) {
                self.add_block(block_index, &block);
            }
        }
    }

    /// Returns the block once it is complete.
    fn fill_block(&self, block_index: u64, block_size: usize, start: usize, part: &[u8]) -> Option<Vec<u8>> {
        let mut state = lock(&self.state);
        let (block, filled_size) =
            state.partial_blocks.entry(block_index).or_insert_with(|| (vec![0; block_size], 0));
        block[start..start + part.len()].copy_from_slice(part);
        *filled_size += part.len();
        if *filled_size < block_size {
            return None;
        }
        state.partial_blocks.remove(&block_index).map(|(block, _)| block)
    }

    fn add_block(&self, block_index: u64, block: &[u8]) {
        let hash = XxHash3_128::oneshot_with_seed(block_index, block);
        let mut state = lock(&self.state);
        state.sum = state.sum.wrapping_add(hash);
    }

    pub fn finalize(&self) -> OutputHash {
        OutputHash(lock(&self.state).sum)
    }
}

pub fn hash_file(path: &Path) -> Result<OutputHash> {
    let hash = || {
        let file = File::open(path)?;
        let hasher = OutputHasher::new(file.size()?);
        let mut buffer = vec![0; hasher.size.min(READ_SIZE) as usize];
        for offset in (0..hasher.size).step_by(READ_SIZE as usize) {
            let chunk = &mut buffer[..(hasher.size - offset).min(READ_SIZE) as usize];
            file.read_at(offset, chunk)?;
            hasher.update_at(offset, chunk);
        }
        Ok(hasher.finalize())
    };
    os::with_fault_injection(hash).with_io_context("read", path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hash_in_parts(bytes: &[u8], part_size: usize) -> OutputHash {
        let hasher = OutputHasher::new(bytes.len() as u64);
        for (index, part) in bytes.chunks(part_size).enumerate().rev() {
            hasher.update_at((index * part_size) as u64, part);
        }
        hasher.finalize()
    }

    /// Users store this hash in their output lists, so it can never change.
    #[test]
    fn the_hash_is_pinned_and_does_not_depend_on_how_the_bytes_arrive() {
        let bytes: Vec<_> = (0..200_000u32).map(|index| (index % 251) as u8).collect();
        for part_size in [1000, 65_536, 70_000, 200_000] {
            assert_eq!(
                hash_in_parts(&bytes, part_size),
                OutputHash(0xdf73678dfabf5904d2e8933c996dcf2a),
                "{part_size}"
            );
        }
    }

    #[test]
    fn the_hash_depends_on_the_order_of_the_blocks() {
        let [first, second] = [[1; BLOCK_SIZE as usize], [2; BLOCK_SIZE as usize]];
        assert_ne!(
            hash_in_parts(&[first, second].concat(), 4096),
            hash_in_parts(&[second, first].concat(), 4096)
        );
    }
}
