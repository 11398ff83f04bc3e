//! Finds private keys in a file's bytes while they are read for another purpose.
//!
//! A key is long enough to cover an aligned block of the file, so only a sample of each block is tested.
//! The signing key is recognized by that sample. Other keys are recognized by their markers, which are
//! searched for only near a sample that could be Base64 or hex.

use super::signing_key::{SAMPLE_LENGTH, Sample, SigningKeyMatcher};
use crate::formats::private_key::{
    KeyFormat, MAX_MATCH_LENGTH, MIN_DATA_LENGTH, find_binary_key, find_text_key,
};

/// One sample in UTF-16.
const BLOCK_SIZE: usize = 2 * SAMPLE_LENGTH;
/// No match is longer, even in UTF-16.
const OVERLAP_SIZE: usize = 2 * MAX_MATCH_LENGTH;
/// One search for markers covers the blocks in this many bytes.
const SEARCH_SIZE: usize = 16 << 10;

type Block = [u8; BLOCK_SIZE];

const LOW_BITS: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * LOW_BITS;

const _: () = assert!(MIN_DATA_LENGTH >= BLOCK_SIZE + SAMPLE_LENGTH - 1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyFindings {
    pub private_key: Option<KeyFormat>,
    pub has_signing_key: bool,
}

impl KeyFindings {
    fn merge(&mut self, other: Self) {
        self.private_key = self.private_key.max(other.private_key);
        self.has_signing_key |= other.has_signing_key;
    }
}

/// Chunks can be scanned in parallel, and are then appended in order.
pub struct KeyScanner<'a> {
    signing_key: Option<&'a SigningKeyMatcher>,
    file_size: u64,
    /// The total size of the appended chunks.
    position: u64,
    /// Their last `OVERLAP_SIZE` bytes.
    tail: Vec<u8>,
    pub findings: KeyFindings,
}

#[derive(Clone, Copy)]
enum TextEncoding {
    Ascii,
    Utf16Le,
    Utf16Be,
}

impl TextEncoding {
    /// The offset of an ASCII character in its code unit, and the size of that unit.
    fn get_layout(self) -> (usize, usize) {
        match self {
            Self::Ascii => (0, 1),
            Self::Utf16Le => (0, 2),
            Self::Utf16Be => (1, 2),
        }
    }
}

impl<'a> KeyScanner<'a> {
    pub fn new(file_size: u64, signing_key: Option<&'a SigningKeyMatcher>) -> Self {
        Self { signing_key, file_size, position: 0, tail: Vec::new(), findings: KeyFindings::default() }
    }

    /// Finds the keys that lie within `chunk`, which starts at `offset` in the file.
    pub fn scan_chunk(&self, offset: u64, chunk: &[u8]) -> KeyFindings {
        let padding = (offset.next_multiple_of(BLOCK_SIZE as u64) - offset) as usize;
        let (blocks, remainder) = chunk.get(padding..).unwrap_or_default().as_chunks::<BLOCK_SIZE>();
        // The end of the file can fill a sample without filling its block.
        let mut last_block = [u8::MAX; BLOCK_SIZE];
        last_block[..remainder.len()].copy_from_slice(remainder);
        let mut findings = self.scan_blocks(blocks, chunk, padding);
        findings.merge(self.scan_blocks(&[last_block], chunk, chunk.len() - remainder.len()));
        if offset == 0 {
            findings.private_key = findings.private_key.or_else(|| find_binary_key(chunk));
        }
        findings
    }

    /// `blocks` start at `first_start` in `chunk`.
    fn scan_blocks(&self, blocks: &[Block], chunk: &[u8], first_start: usize) -> KeyFindings {
        let mut findings = KeyFindings::default();
        if let Some(key) = self.signing_key {
            findings.has_signing_key =
                blocks.iter().any(|block| key.matches_binary_sample(get_sample(block)));
        }
        // For each `TextEncoding`, the end of the blocks that a search has covered.
        let mut searched_ends = [0; 3];
        let mut next_index = 0;
        while let Some(distance) = find_ascii_block(&blocks[next_index..]) {
            let index = next_index + distance;
            next_index = index + 1;
            let Some((sample, encoding)) = get_text_sample(&blocks[index]) else { continue };
            findings.has_signing_key |= self.signing_key.is_some_and(|key| key.matches_sample(&sample));
            let start = first_start + index * BLOCK_SIZE;
            if start >= searched_ends[encoding as usize] && is_in_long_run(chunk, start, encoding) {
                searched_ends[encoding as usize] = start + SEARCH_SIZE;
                findings.private_key = findings.private_key.max(search_near_block(chunk, start, encoding));
            }
        }
        findings
    }

    /// Adds the `findings` of the next `chunk`, and finds the keys that start before it and end in it.
    pub fn append_chunk(&mut self, chunk: &[u8], findings: KeyFindings) {
        self.findings.merge(findings);
        if self.position > 0 {
            let seam = [&self.tail, &chunk[..chunk.len().min(OVERLAP_SIZE)]].concat();
            self.findings.merge(self.scan_chunk(self.position - self.tail.len() as u64, &seam));
        }
        self.position += chunk.len() as u64;
        if self.position < self.file_size {
            self.tail.extend(&chunk[chunk.len().saturating_sub(OVERLAP_SIZE)..]);
            self.tail.drain(..self.tail.len().saturating_sub(OVERLAP_SIZE));
        }
    }
}

fn get_sample(block: &Block) -> &Sample {
    &block.as_chunks().0[0]
}

fn get_words(block: &Block) -> [u64; 2] {
    [0, 1].map(|index| u64::from_le_bytes(block.as_chunks().0[index]))
}

/// Returns the index of the first block whose sample is ASCII. Most data goes through this loop alone,
/// which is twice as long if it is inlined.
#[inline(never)]
fn find_ascii_block(blocks: &[Block]) -> Option<usize> {
    blocks.iter().map(get_words).position(|[first, second]| (first | second) & HIGH_BITS == 0)
}

/// The first characters of an ASCII `block`, if all are digits or separators of a key.
fn get_text_sample(block: &Block) -> Option<(Sample, TextEncoding)> {
    let [first, second] = get_words(block);
    // Padding and flat colors repeat.
    if first == second {
        return None;
    }
    // Adding `0x80 - n` sets the high bit of each ASCII byte that is at least `n`.
    let find_bytes_from = |minimum: u8| {
        let addend = u64::from(0x80 - minimum) * LOW_BITS;
        (first + addend) & (second + addend) & HIGH_BITS
    };
    // White space and quotes precede `+`, so this rejects most text.
    let encoding = match find_bytes_from(b'+') {
        HIGH_BITS => TextEncoding::Ascii,
        0x0080_0080_0080_0080 if block[1] == 0 => TextEncoding::Utf16Le,
        0x8000_8000_8000_8000 if block[0] == 0 => TextEncoding::Utf16Be,
        _ => return None,
    };
    let (offset, step) = encoding.get_layout();
    let sample: Sample = std::array::from_fn(|index| block[offset + step * index]);
    sample.iter().all(is_key_character).then_some((sample, encoding))
}

fn is_key_character(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_' | b':')
}

/// Whether the sample at `block_start` is among `MIN_DATA_LENGTH` consecutive key characters, unlike most
/// paths and identifiers.
fn is_in_long_run(chunk: &[u8], block_start: usize, encoding: TextEncoding) -> bool {
    let (offset, step) = encoding.get_layout();
    let start = block_start + offset;
    let before = chunk[..=start].iter().rev().step_by(step).skip(1).take_while(|byte| is_key_character(byte));
    let after = chunk[start..].iter().step_by(step).take_while(|byte| is_key_character(byte));
    before.chain(after).nth(MIN_DATA_LENGTH - 1).is_some()
}

fn search_near_block(chunk: &[u8], block_start: usize, encoding: TextEncoding) -> Option<KeyFormat> {
    // The distance to `block_start` is even, which keeps UTF-16 code units whole.
    let start = block_start.checked_sub(OVERLAP_SIZE).unwrap_or(block_start % 2);
    let region = &chunk[start..chunk.len().min(block_start + SEARCH_SIZE + OVERLAP_SIZE)];
    let decode_unit = match encoding {
        TextEncoding::Ascii => return find_text_key(region),
        TextEncoding::Utf16Le => u16::from_le_bytes,
        TextEncoding::Utf16Be => u16::from_be_bytes,
    };
    let units = region.as_chunks().0.iter().map(|&unit| decode_unit(unit));
    find_text_key(&Vec::from_iter(units.map(|unit| u8::try_from(unit).unwrap_or(b'?'))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vpk::PrivateKey;

    const KEY_TEXT: &str = include_str!("../../tests/e2e/test.privatekey.vdf");

    fn scan_in_chunks(bytes: &[u8], chunk_size: usize, key: Option<&SigningKeyMatcher>) -> KeyFindings {
        let mut scanner = KeyScanner::new(bytes.len() as u64, key);
        for (index, chunk) in bytes.chunks(chunk_size).enumerate() {
            scanner.append_chunk(chunk, scanner.scan_chunk((index * chunk_size) as u64, chunk));
        }
        scanner.findings
    }

    fn encode_text(text: &str) -> [Vec<u8>; 3] {
        let encode_utf16 =
            |encode_unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(encode_unit).collect();
        [text.into(), encode_utf16(u16::to_le_bytes), encode_utf16(u16::to_be_bytes)]
    }

    /// Asserts `expected` for `bytes` at each alignment, on both sides of a chunk boundary and across it.
    fn assert_found_at_any_offset(bytes: &[u8], key: Option<&SigningKeyMatcher>, expected: KeyFindings) {
        for offset in 0..300 {
            let file = [&vec![0xff; offset], bytes, b"\xff"].concat();
            for chunk_size in [61, 256, usize::MAX] {
                assert_eq!(scan_in_chunks(&file, chunk_size, key), expected, "{offset}, {chunk_size}");
            }
        }
    }

    #[test]
    fn the_shortest_key_is_found_at_any_offset() {
        let text = "-----BEGIN PRIVATE KEY-----\nVGhlc2UgNjQgZGlnaXRzIHN0YW5kIGluIGZvciB0aGUgZGF0\n";
        for bytes in encode_text(text) {
            let expected = KeyFindings { private_key: Some(KeyFormat::Pem), has_signing_key: false };
            assert_found_at_any_offset(&bytes, None, expected);
        }
    }

    #[test]
    fn a_part_of_the_signing_key_is_found_at_any_offset() {
        let key = PrivateKey::parse(KEY_TEXT, "the test key").unwrap();
        let matcher = SigningKeyMatcher::new(&key).unwrap();
        let secret = key.encode_secret().unwrap();
        for bytes in encode_text(&hex::encode(&secret[100..124])).iter().chain([&secret[100..147].to_vec()]) {
            let expected = KeyFindings { private_key: None, has_signing_key: true };
            assert_found_at_any_offset(bytes, Some(&matcher), expected);
        }
    }

    #[test]
    fn the_public_key_is_not_a_part_of_the_signing_key() {
        let key = PrivateKey::parse(KEY_TEXT, "the test key").unwrap();
        let matcher = SigningKeyMatcher::new(&key).unwrap();
        for bytes in [key.public_key().to_vdf().as_bytes(), key.public_key().der()] {
            assert_found_at_any_offset(bytes, Some(&matcher), KeyFindings::default());
        }
    }

    #[test]
    fn a_key_is_found_at_the_end_of_a_search_region() {
        for length in (SEARCH_SIZE - 200..SEARCH_SIZE + 2 * OVERLAP_SIZE).step_by(37) {
            let text = format!("{}\n{KEY_TEXT}", &"abcdefg".repeat(length)[..length]);
            assert_eq!(
                scan_in_chunks(text.as_bytes(), usize::MAX, None).private_key,
                Some(KeyFormat::KeyValues)
            );
        }
    }
}
