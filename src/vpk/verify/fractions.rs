//! Verifies the ranges of the fraction table against their hashes.

use std::collections::BTreeMap;
use std::convert::Infallible;

use md5::{Digest, Md5};
use rayon::prelude::*;

use super::options::OnRead;
use super::report::{Fault, Finding, Status, Subject};
use crate::error::Result;
use crate::parallel::map_bounded;
use crate::text::show;
use crate::vpk::buffer::{BufferPool, MAX_WINDOWS, PooledBuffer};
use crate::vpk::entry::Entry;
use crate::vpk::fast_md5::{self, LANES};
use crate::vpk::format::{ArchiveIndex, FRACTION_SIZE, Fraction, FractionHash};
use crate::vpk::lookup::EntriesByArchive;
use crate::vpk::pack::Pack;

/// Listing a damaged fraction's entries scans its whole archive, so only this many fractions list them.
const MAX_TRACED_FRACTIONS: usize = 1000;
/// Fractions normally tile their archives. Overlapping ones cannot share the work of hashing.
const MAX_COVERAGE_RATIO: u64 = 4;

pub fn check_fractions(pack: &Pack, present: &EntriesByArchive, on_read: OnRead) -> Finding {
    let is_checkable = |fraction: &Fraction| {
        fraction.hash != FractionHash::Unknown
            && (fraction.length == 0 || present.contains_key(&fraction.archive))
    };
    let fractions: Vec<_> = pack.fractions().filter(is_checkable).collect();
    let mut distinct = fractions.clone();
    distinct.sort_unstable_by_key(get_input_key);
    distinct.dedup_by_key(|fraction| get_input_key(fraction));
    if exceeds_coverage_ratio(pack, present, &distinct) {
        let detail = format!("they overlap, and cover the archives more than {MAX_COVERAGE_RATIO} times");
        return Finding::new(Subject::Fractions, Status::Failed, detail);
    }
    let digests = compute_digests(pack, &distinct, on_read);

    let mut faults = Vec::new();
    let mut listed_count = 0;
    for fraction in &fractions {
        let range = fraction.range();
        let index = distinct.partition_point(|other| get_input_key(other) < get_input_key(fraction));
        let message = match &digests[index] {
            Ok(digest) if *digest == fraction.digest => continue,
            Ok(_) => {
                let file = show(&pack.archive_path(fraction.archive));
                format!("bytes {} to {} of {file} do not match their fraction", range.start, range.end)
            }
            Err(error) => error.diagnostic().message.clone(),
        };
        // Only entries that share bytes can reach the limit on `listed_count`.
        let is_traced = faults.len() < MAX_TRACED_FRACTIONS
            && listed_count <= pack.entries().len() + MAX_TRACED_FRACTIONS;
        let candidates = present.get(&fraction.archive).filter(|_| is_traced);
        let affected = candidates.into_iter().flatten().filter(|entry| {
            let body = entry.slot().body();
            body.start < range.end && range.start < body.end
        });
        let entries: Vec<_> = affected.map(Entry::to_string).collect();
        listed_count += entries.len();
        faults.push(Fault { message, entries });
    }
    Finding::from_faults(Subject::Fractions, "fraction", pack.fractions().count(), fractions.len(), faults)
}

/// Fractions with equal keys have equal computed digests.
fn get_input_key(fraction: &Fraction) -> (ArchiveIndex, u32, u32, u8) {
    (fraction.archive, fraction.offset, fraction.length, fraction.hash as u8)
}

fn exceeds_coverage_ratio(pack: &Pack, present: &EntriesByArchive, fractions: &[Fraction]) -> bool {
    let sizes: BTreeMap<_, _> =
        present.keys().map(|&index| (index, pack.get_archive_size(index).unwrap_or(0))).collect();
    let get_readable_length = |fraction: &Fraction| {
        let archive_size = sizes.get(&fraction.archive).copied().unwrap_or(0);
        fraction.range().end.min(archive_size).saturating_sub(fraction.offset.into())
    };
    fractions.iter().map(get_readable_length).sum::<u64>() > MAX_COVERAGE_RATIO * sizes.values().sum::<u64>()
}

fn compute_digests(pack: &Pack, fractions: &[Fraction], on_read: OnRead) -> Vec<Result<[u8; 16]>> {
    let groups: Vec<_> = fractions.chunks(LANES).collect();
    let pool = BufferPool::default();
    let Ok(digests) = map_bounded(&groups, MAX_WINDOWS, |group| {
        let digests = hash_fractions(pack, group, &mut pool.acquire());
        on_read(group.iter().map(|fraction| u64::from(fraction.length)).sum());
        Ok::<_, Infallible>(digests)
    });
    digests.into_iter().flatten().collect()
}

/// MD5 fractions of up to [`FRACTION_SIZE`] use the SIMD lanes. Any others are streamed one at a time.
fn hash_fractions(pack: &Pack, group: &[Fraction], window: &mut PooledBuffer) -> Vec<Result<[u8; 16]>> {
    let stride =
        group.iter().map(|fraction| fraction.length as usize).max().unwrap_or(0).clamp(1, FRACTION_SIZE);
    let buffers = window.get_slice(group.len() * stride);
    let mut messages = vec![&[][..]; group.len()];
    let streamed: Vec<_> = (group, buffers.par_chunks_mut(stride), &mut messages)
        .into_par_iter()
        .map(|(fraction, buffer, message)| match (fraction.hash, fraction.length as usize) {
            (FractionHash::Md5, length @ 1..=FRACTION_SIZE) => {
                pack.open_archive(fraction.archive)?
                    .read_at(fraction.offset.into(), &mut buffer[..length])?;
                *message = &buffer[..length];
                Ok(None)
            }
            _ => stream_fraction(pack, fraction, buffer).map(Some),
        })
        .collect();
    let lane_digests = fast_md5::compute_digests(&messages);
    streamed.into_iter().zip(lane_digests).map(|(streamed, lane)| Ok(streamed?.unwrap_or(lane))).collect()
}

fn stream_fraction(pack: &Pack, fraction: &Fraction, buffer: &mut [u8]) -> Result<[u8; 16]> {
    let mut md5 = Md5::new();
    let mut blake3 = blake3::Hasher::new();
    for offset in fraction.range().step_by(buffer.len()) {
        let length = (fraction.range().end - offset).min(buffer.len() as u64) as usize;
        pack.open_archive(fraction.archive)?.read_at(offset, &mut buffer[..length])?;
        match fraction.hash {
            FractionHash::Blake3 => _ = blake3.update(&buffer[..length]),
            _ => md5.update(&buffer[..length]),
        }
    }
    let mut digest: [u8; 16] = md5.finalize().into();
    if fraction.hash == FractionHash::Blake3 {
        blake3.finalize_xof().fill(&mut digest);
    }
    Ok(digest)
}
