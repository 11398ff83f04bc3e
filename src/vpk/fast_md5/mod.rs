//! MD5 (RFC 1321) for the hashes that limit build speed: the fractions, and a whole single-file pack.
//!
//! Each step depends on the previous one, so speed is set by the length of that dependency chain. The
//! md-5 crate, used for the small hashes, compiles to a longer chain and hashes one message at a time.

mod lanes;
mod rounds;
mod stream;

pub use self::lanes::{LANES, compute_digests};
pub use self::stream::Stream;

#[cfg(test)]
mod tests {
    use fearless_simd::Level;
    use md5::{Digest, Md5};
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::lanes::compute_digests_at_level;
    use super::*;
    use crate::vpk::format::Md5Digest;

    fn compute_reference_digest(message: &[u8]) -> Md5Digest {
        Md5::digest(message).into()
    }

    fn get_supported_levels() -> Vec<Level> {
        let best = Level::new();
        let mut levels = vec![best, Level::baseline()];
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        levels
            .extend([best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)].iter().flatten());
        levels
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_simd_level_matches_the_md5_crate(messages in vec(vec(any::<u8>(), 0..400), 0..40)) {
            let messages: Vec<&[u8]> = messages.iter().map(Vec::as_slice).collect();
            let expected: Vec<_> = messages.iter().copied().map(compute_reference_digest).collect();
            for level in get_supported_levels() {
                prop_assert_eq!(&compute_digests_at_level(level, &messages), &expected, "{:?}", level);
            }
        }

        #[test]
        fn stream_digest_is_independent_of_chunk_boundaries(chunks in vec(vec(any::<u8>(), 0..200), 0..40)) {
            let mut stream = Stream::new(); let mut message = Vec::new();
            for chunk in chunks {
                stream.update(&chunk);
                message.extend(chunk);
                prop_assert_eq!(stream.digest(), compute_reference_digest(&message));
            }
        }
    }
}
