//! Hashes 16 messages at once, one per SIMD lane, in little more time than one message takes.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64, u32x16};

use super::rounds::{self, Block, INITIAL_STATE, Tail, Word};
use crate::vpk::format::Md5Digest;

pub const LANES: usize = 16;

type Words<S> = [u32x16<S>; 16];

/// The MD5 of each message, with the widest instructions that this processor has.
pub fn compute_digests(messages: &[&[u8]]) -> Vec<Md5Digest> {
    compute_digests_at_level(Level::new(), messages)
}

pub(super) fn compute_digests_at_level(level: Level, messages: &[&[u8]]) -> Vec<Md5Digest> {
    let digest_group = |group: &[&[u8]]| {
        let lanes = array::from_fn(|lane| PaddedMessage::new(group.get(lane).copied().unwrap_or_default()));
        dispatch!(level, simd => digest_lanes(simd, &lanes)).into_iter().take(group.len())
    };
    messages.chunks(LANES).flat_map(digest_group).collect()
}

/// A message as blocks, of which only the tail is copied.
struct PaddedMessage<'a> {
    whole: &'a [Block],
    tail: Tail,
    block_count: usize,
}

impl<'a> PaddedMessage<'a> {
    fn new(message: &'a [u8]) -> Self {
        let (whole, rest) = message.as_chunks();
        let tail = Tail::new(rest, message.len() as u64);
        Self { whole, block_count: whole.len() + tail.block_count, tail }
    }

    /// For an `index` past the end, returns an arbitrary block: the lane's digest is already extracted.
    #[inline(always)]
    fn get_block(&self, index: usize) -> &Block {
        match self.whole.get(index) {
            Some(block) => block,
            None => &self.tail.blocks[(index - self.whole.len()) % 2],
        }
    }
}

// Everything below is inlined into `dispatch!`, which is what compiles it for each instruction set.

#[inline(always)]
fn digest_lanes<S: Simd>(simd: S, lanes: &[PaddedMessage; LANES]) -> [Md5Digest; LANES] {
    let mut state = INITIAL_STATE.map(|word| u32x16::splat(simd, word));
    let mut digests = [[0; 16]; LANES];
    let mut shortest_first: [usize; LANES] = array::from_fn(|lane| lane);
    shortest_first.sort_unstable_by_key(|&lane| lanes[lane].block_count);

    let sines = rounds::get_sines();
    let mut block_index = 0;
    for lane in shortest_first {
        while block_index < lanes[lane].block_count {
            state = rounds::compress(state, &load_words(simd, lanes, block_index), &sines);
            block_index += 1;
        }
        for (bytes, word) in digests[lane].as_chunks_mut().0.iter_mut().zip(state) {
            *bytes = word.as_slice()[lane].to_le_bytes();
        }
    }
    digests
}

/// Loads one block from each lane, then transposes so that vector `n` contains every lane's word `n`.
#[inline(always)]
fn load_words<S: Simd>(simd: S, lanes: &[PaddedMessage; LANES], index: usize) -> Words<S> {
    let mut rows = [u32x16::splat(simd, 0); 16];
    for (row, lane) in rows.iter_mut().zip(lanes) {
        *row = u8x64::load_array_ref(simd, lane.get_block(index)).bitcast();
        if cfg!(target_endian = "big") {
            *row = row.swap_bytes();
        }
    }
    // Four perfect shuffles of 256 words are a 16 by 16 transposition.
    shuffle(shuffle(shuffle(shuffle(rows))))
}

#[inline(always)]
fn shuffle<S: Simd>(rows: Words<S>) -> Words<S> {
    let mut out = rows;
    for row in 0..8 {
        (out[2 * row], out[2 * row + 1]) = rows[row].interleave(rows[row + 8]);
    }
    out
}

impl<S: Simd> Word for u32x16<S> {
    #[inline(always)]
    fn add_constant(self, constant: u32) -> Self {
        self + constant
    }

    #[inline(always)]
    fn rotate_bits_left(self, bits: u32) -> Self {
        (self << bits) | (self >> (32 - bits))
    }
}
