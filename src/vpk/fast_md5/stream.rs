//! Hashes one message incrementally.

use std::array;
use std::num::Wrapping;

use super::rounds::{self, BLOCK_SIZE, Block, INITIAL_STATE, Tail, Word};
use crate::vpk::format::Md5Digest;

type State = [Wrapping<u32>; 4];

pub struct Stream {
    state: State,
    /// Less than a block.
    pending: Vec<u8>,
    length: u64,
}

impl Stream {
    pub fn new() -> Self {
        Self { state: INITIAL_STATE.map(Wrapping), pending: Vec::new(), length: 0 }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        let (first, rest) = bytes.split_at(bytes.len().min(BLOCK_SIZE - self.pending.len()));
        self.pending.extend(first);
        if let Ok(completed) = Block::try_from(&self.pending[..]) {
            let (blocks, rest) = rest.as_chunks();
            self.state = compress_blocks(compress_blocks(self.state, &[completed]), blocks);
            self.pending = rest.to_vec();
        }
    }

    /// The MD5 of the bytes so far.
    pub fn digest(&self) -> Md5Digest {
        let tail = Tail::new(&self.pending, self.length);
        let words =
            compress_blocks(self.state, &tail.blocks[..tail.block_count]).map(|word| word.0.to_le_bytes());
        array::from_fn(|n| words.as_flattened()[n])
    }
}

fn compress_blocks(state: State, blocks: &[Block]) -> State {
    let sines = rounds::get_sines();
    blocks.iter().fold(state, |state, block| {
        let words = array::from_fn(|n| Wrapping(u32::from_le_bytes(block.as_chunks().0[n])));
        rounds::compress(state, &words, &sines)
    })
}

impl Word for Wrapping<u32> {
    fn add_constant(self, constant: u32) -> Self {
        self + Self(constant)
    }

    fn rotate_bits_left(self, bits: u32) -> Self {
        Self(self.0.rotate_left(bits))
    }
}
