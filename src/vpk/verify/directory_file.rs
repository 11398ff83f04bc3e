//! Verifies the directory file against its self-hashes and signature.

use std::io;
use std::ops::Range;

use md5::{Digest, Md5};
use rsa::sha2::Sha256;

use super::options::OnRead;
use super::report::{Finding, Status, Subject};
use crate::error::format_io_error;
use crate::vpk::directory_file_hasher::DirectoryFileHasher;
use crate::vpk::format::{ArchiveIndex, FractionHash, Md5Digest, Version};
use crate::vpk::key::PublicKey;
use crate::vpk::pack::Pack;
use crate::vpk::trailer::SignatureForm;

const MAX_QUICK_EMBEDDED_SIZE: u64 = 8 << 20;

/// A signature by one of `trusted_keys` is required, unless there are none.
pub fn verify_directory_file(
    pack: &Pack,
    is_quick: bool,
    trusted_keys: &[&PublicKey],
    on_read: OnRead,
) -> [Finding; 4] {
    let is_needed =
        pack.signature().is_some() || pack.self_hashes().is_some_and(|stored| is_set(stored.whole_file));
    let is_too_large = is_quick && pack.header().embedded_size > MAX_QUICK_EMBEDDED_SIZE;
    let file_hashes = (is_needed && !is_too_large).then(|| hash_file(pack, on_read));
    let [tree, table, file] = check_self_hashes(pack, file_hashes.as_ref(), !trusted_keys.is_empty());
    [tree, table, file, check_signature(pack, trusted_keys, file_hashes.as_ref())]
}

struct FileHashes {
    md5: Md5Digest,
    /// The SHA-256 that the signature must match, if the pack has one.
    signed_hash: Option<[u8; 32]>,
}

/// Some packers reserve the self-hashes and leave them as zeros.
fn is_set(stored: Md5Digest) -> bool {
    stored != Md5Digest::default()
}

/// `file_hashes` is `None` if the file was not hashed.
fn check_self_hashes(
    pack: &Pack,
    file_hashes: Option<&io::Result<FileHashes>>,
    is_required: bool,
) -> [Finding; 3] {
    use Subject::{FractionTableMd5, TreeMd5, WholeFileMd5};
    let report_unset = |subject| {
        if is_required {
            Finding::new(subject, Status::Failed, "not set, but required when a key is given")
        } else {
            Finding::new(subject, Status::Absent, "not set")
        }
    };
    let Some(stored) = pack.self_hashes() else {
        return [TreeMd5, FractionTableMd5, WholeFileMd5].map(|subject| match pack.header() {
            header if header.version == Version::V1 => Finding::new(subject, Status::Absent, ""),
            header if header.self_hashes_size == 0 => report_unset(subject),
            _ => Finding::new(
                subject,
                Status::Failed,
                "the self-hashes size in the header is not 0 or 48 bytes",
            ),
        });
    };

    let check_section = |subject, section: &[u8], stored| {
        if is_set(stored) {
            compare_digests(subject, Md5::digest(section).into(), stored)
        } else {
            report_unset(subject)
        }
    };
    let mut tree = check_section(TreeMd5, &pack.tree, stored.tree);
    let mut table = check_section(FractionTableMd5, &pack.fraction_table, stored.fraction_table);
    let file = match file_hashes {
        _ if !is_set(stored.whole_file) => report_unset(WholeFileMd5),
        Some(Ok(hashes)) => compare_digests(WholeFileMd5, hashes.md5, stored.whole_file),
        Some(Err(cause)) => report_read_error(WholeFileMd5, cause),
        None => Finding::skipped(WholeFileMd5),
    };
    if tree.status != Status::Ok && table.status != Status::Ok && file.status == Status::Ok {
        let detail = "not set, as in older Source 2 maps; the whole-file MD5 covers it";
        [tree, table] =
            [TreeMd5, FractionTableMd5].map(|subject| Finding::new(subject, Status::Absent, detail));
    }
    [tree, table, file]
}

fn compare_digests(subject: Subject, actual: Md5Digest, stored: Md5Digest) -> Finding {
    if actual == stored {
        return Finding::new(subject, Status::Ok, "");
    }
    let detail = format!("computed {}, but the pack stores {}", hex::encode(actual), hex::encode(stored));
    Finding::new(subject, Status::Failed, detail)
}

fn report_read_error(subject: Subject, cause: &io::Error) -> Finding {
    Finding::new(
        subject,
        Status::Failed,
        format!("cannot read the directory file: {}", format_io_error(cause)),
    )
}

fn hash_file(pack: &Pack, on_read: OnRead) -> io::Result<FileHashes> {
    let form = pack.signature().map(|signature| signature.form);
    let mut hasher = DirectoryFileHasher::new(form == Some(SignatureForm::Source1));
    let embedded = pack.header().embedded();
    hasher.update_from(&*pack.file, 0..embedded.start, |_| {})?;
    hasher.update_from(&*pack.file, embedded, on_read)?;
    hasher.update(&pack.fraction_table);
    if let Some(stored) = pack.self_hashes() {
        hasher.update(&[stored.tree, stored.fraction_table].concat());
    }
    let md5 = hasher.md5();
    if let Some(stored) = pack.self_hashes() {
        hasher.update(&stored.whole_file);
    }
    Ok(FileHashes { md5, signed_hash: hasher.into_sha256().or(form.map(|_| Sha256::digest(md5).into())) })
}

fn check_signature(
    pack: &Pack,
    trusted_keys: &[&PublicKey],
    file_hashes: Option<&io::Result<FileHashes>>,
) -> Finding {
    let finding = |status, detail: &str| Finding::new(Subject::Signature, status, detail);
    let signature = match &pack.signature {
        Ok(Some(signature)) => signature,
        Ok(None) if trusted_keys.is_empty() => return finding(Status::Absent, "the pack is not signed"),
        Ok(None) => return finding(Status::Failed, "the pack is not signed"),
        Err(_) => return finding(Status::Failed, "the sizes in the signature section are inconsistent"),
    };
    let Some(embedded_key) = signature.public_key() else {
        return finding(Status::Failed, "the embedded key is not an RSA key");
    };
    let signer = embedded_key.fingerprint();
    let signed_hash = match file_hashes {
        Some(Ok(FileHashes { signed_hash: Some(hash), .. })) => hash,
        Some(Err(cause)) => return report_read_error(Subject::Signature, cause),
        _ => return Finding::skipped(Subject::Signature),
    };
    if !embedded_key.is_valid_signature(signed_hash, &signature.bytes) {
        return finding(Status::Failed, "the signature does not match the directory file");
    }
    let is_trusted = trusted_keys.contains(&&embedded_key);
    match trusted_keys {
        [] => {
            finding(Status::Ok, &format!("by {signer}, which is only the embedded key and proves no author"))
        }
        [key] if !is_trusted => {
            finding(Status::Failed, &format!("by {signer}, not by the given key {}", key.fingerprint()))
        }
        keys if !is_trusted => {
            finding(Status::Failed, &format!("by {signer}, not by any of the {} given keys", keys.len()))
        }
        _ if !fractions_cover_archives(pack) => finding(
            Status::Failed,
            "by the given key, but some files are in no fraction and so are not signed",
        ),
        _ => finding(Status::Ok, &format!("by the given key {signer}")),
    }
}

/// A signature covers the numbered archives only through the fraction table.
fn fractions_cover_archives(pack: &Pack) -> bool {
    let mut fractions: Vec<_> =
        pack.fractions().filter(|fraction| fraction.hash != FractionHash::Unknown).collect();
    fractions.sort_unstable_by_key(|fraction| (fraction.archive, fraction.offset));
    let mut covered: Vec<(ArchiveIndex, Range<u64>)> = Vec::new();
    for fraction in fractions {
        let range = fraction.range();
        match covered.last_mut() {
            Some((archive, last)) if *archive == fraction.archive && range.start <= last.end => {
                last.end = last.end.max(range.end);
            }
            _ => covered.push((fraction.archive, range)),
        }
    }
    pack.entries().filter_map(|entry| entry.body()).all(|(archive, body)| {
        let end = covered.partition_point(|(index, range)| (*index, range.start) <= (archive, body.start));
        archive == ArchiveIndex::EMBEDDED
            || covered[..end].last().is_some_and(|(index, range)| *index == archive && range.end >= body.end)
    })
}
