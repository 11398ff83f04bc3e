//! Verifies a pack against its own checksums and signature.

mod data;
mod directory_file;
mod fractions;
mod options;
mod report;

use std::sync::atomic::{AtomicU64, Ordering};

pub use self::options::VerifyOptions;
pub use self::report::{Fault, Finding, Status, Subject, Verification};
use super::key::PublicKey;
use super::pack::Pack;

impl Pack {
    /// Checks the CRCs, fractions, self-hashes and signature on all cores. Damage and read failures
    /// are reported as findings, not errors.
    pub fn verify(&self, options: &VerifyOptions) -> Verification {
        self.verify_with_keys(options, &[])
    }

    /// Like [`verify`](Self::verify), but requires a signature by any of `keys`, or by `options.key`.
    /// If there is no key in either, no signature is required.
    pub fn verify_with_keys(&self, options: &VerifyOptions, keys: &[PublicKey]) -> Verification {
        let trusted_keys: Vec<_> = keys.iter().chain(options.key).collect();
        let total_bytes = self.header().embedded_size
            + self.entries().map(|entry| entry.size()).sum::<u64>()
            + self.fractions().map(|fraction| u64::from(fraction.length)).sum::<u64>();
        let bytes_read = AtomicU64::new(0);
        let on_read = |size| {
            if let Some(progress) = options.progress {
                progress(size + bytes_read.fetch_add(size, Ordering::Relaxed), total_bytes);
            }
        };
        let (directory_file_findings, data_findings) = rayon::join(
            || directory_file::verify_directory_file(self, options.quick, &trusted_keys, &on_read),
            || data::verify_data(self, options, &on_read),
        );
        let checks: Vec<_> = data_findings.into_iter().chain(directory_file_findings).collect();
        Verification { ok: checks.iter().all(|check| check.status != Status::Failed), checks }
    }
}
