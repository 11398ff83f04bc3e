//! The MD5 compression function, generic over scalar words and SIMD vectors of words.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not};

pub const BLOCK_SIZE: usize = 64;
pub const INITIAL_STATE: [u32; 4] = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476];
const ROTATIONS: [[u32; 4]; 4] = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];
/// The integer part of 2^32 * |sin(step + 1)|.
const SINES: [u32; 64] = [
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
];

pub type Block = [u8; BLOCK_SIZE];

/// A 32-bit word, or a vector of them. Addition wraps.
pub trait Word:
    Copy
    + Add<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
    fn add_constant(self, constant: u32) -> Self;
    fn rotate_bits_left(self, bits: u32) -> Self;
}

/// The end of a message, padded to one or two blocks.
pub struct Tail {
    pub blocks: [Block; 2],
    pub block_count: usize,
}

impl Tail {
    /// `rest` is what follows the last whole block of a message of `length` bytes.
    pub fn new(rest: &[u8], length: u64) -> Self {
        let size = (rest.len() + 1 + 8).next_multiple_of(BLOCK_SIZE);
        let mut blocks = [[0; BLOCK_SIZE]; 2];
        let bytes = blocks.as_flattened_mut();
        bytes[..rest.len()].copy_from_slice(rest);
        bytes[rest.len()] = 0x80;
        bytes[size - 8..size].copy_from_slice(&(length * 8).to_le_bytes());
        Self { blocks, block_count: size / BLOCK_SIZE }
    }
}

/// Hidden from the compiler, which would add a known constant last and so lengthen each step's chain.
pub fn get_sines() -> [u32; 64] {
    std::hint::black_box(SINES)
}

#[inline(always)]
pub fn compress<W: Word>(before: [W; 4], words: &[W; 16], sines: &[u32; 64]) -> [W; 4] {
    let mut state = before;
    // Unrolled so that every rotation and word index is a constant.
    macro_rules! steps {
        ($($first:literal)*) => {$(
            state = apply_step(state, words, sines, $first);
            state = apply_step(state, words, sines, $first + 1);
            state = apply_step(state, words, sines, $first + 2);
            state = apply_step(state, words, sines, $first + 3);
        )*};
    }
    steps!(0 4 8 12 16 20 24 28 32 36 40 44 48 52 56 60);
    [state[0] + before[0], state[1] + before[1], state[2] + before[2], state[3] + before[3]]
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn apply_step<W: Word>([a, b, c, d]: [W; 4], words: &[W; 16], sines: &[u32; 64], n: usize) -> [W; 4] {
    let (mixed, word) = match n / 16 {
        0 => (d ^ (b & (c ^ d)), n),
        1 => (c ^ (d & (b ^ c)), 5 * n + 1),
        2 => (b ^ (c ^ d), 3 * n + 5),
        _ => (c ^ (b | !d), 7 * n),
    };
    let sum = (a + words[word % 16]).add_constant(sines[n]) + mixed;
    [d, b + sum.rotate_bits_left(ROTATIONS[n / 16][n % 4]), b, c]
}
