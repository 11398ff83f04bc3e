//! The inputs to verification.

use std::fmt;

use crate::vpk::key::PublicKey;

/// Options for [`Pack::verify`](crate::Pack::verify).
#[derive(Clone, Copy, Default)]
pub struct VerifyOptions<'a> {
    /// Require a signature by this key. If `None`, a signature is checked with the embedded key.
    pub key: Option<&'a PublicKey>,
    /// Skip the checks that read file data, which includes the whole-file MD5 and the signature of
    /// a pack that embeds more than 8 MiB.
    pub quick: bool,
    /// Called with the number of bytes read so far and the total.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
}

impl fmt::Debug for VerifyOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VerifyOptions")
            .field("key", &self.key)
            .field("quick", &self.quick)
            .finish_non_exhaustive()
    }
}

/// Called with the size of each read.
pub type OnRead<'a> = &'a (dyn Fn(u64) + Sync);
