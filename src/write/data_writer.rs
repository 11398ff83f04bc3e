//! Produces the bytes of an archive, or of the embedded data, one window at a time.
//!
//! Each byte is read once, into the window. Its file's CRC and BLAKE3 are computed while it is still in
//! the core's cache. Then the window goes to the sink while its fractions are hashed in SIMD lanes.

use std::mem;
use std::ops::Range;

use md5::{Digest, Md5};
use rayon::prelude::*;

use super::sink::Sink;
use crate::content::{ContentReader, FileReader, TrackedFile};
use crate::error::Result;
use crate::plan::{ArchiveLayout, Body};
use crate::vpk::buffer::{BufferPool, WINDOW_SIZE};
use crate::vpk::fast_md5;
use crate::vpk::format::{FRACTION_SIZE, Md5Digest};

/// Without fractions to fill the lanes, a smaller window makes better use of the processor's caches.
const SMALL_WINDOW_SIZE: usize = 4 << 20;

pub struct DataWriter<'a> {
    /// The packed files, which layouts index.
    pub files: &'a [&'a TrackedFile<'a>],
    pub reader: &'a ContentReader<'a>,
    pub buffers: &'a BufferPool,
}

/// The reader of a file that continues in the next window.
type PartialFile<'a> = Option<Box<FileReader<'a>>>;

impl<'a> DataWriter<'a> {
    pub fn write_archive(
        &self,
        layout: &ArchiveLayout,
        has_fractions: bool,
        sink: &Sink,
    ) -> Result<Vec<Md5Digest>> {
        let mut buffer = self.buffers.acquire();
        let mut fractions = Vec::new();
        let mut partial_file = None;
        let window_size = if has_fractions { WINDOW_SIZE } else { SMALL_WINDOW_SIZE };
        for range in get_windows(layout, window_size).take_while(|_| !sink.differs()) {
            let window = buffer.get_slice((range.end - range.start) as usize);
            partial_file = self.fill_window(&layout.bodies, range.clone(), window, partial_file)?;
            let messages: Vec<_> =
                if has_fractions { window.chunks(FRACTION_SIZE).collect() } else { Vec::new() };
            let (write_result, digests) =
                rayon::join(|| sink.write_at(range.start, window), || fast_md5::compute_digests(&messages));
            write_result?;
            fractions.extend(digests);
        }
        if has_fractions && layout.size.is_multiple_of(FRACTION_SIZE as u64) {
            fractions.push(Md5::digest([]).into());
        }
        Ok(fractions)
    }

    /// Writes the data from `start_offset`, and passes it to `hash` in order. That is one serial stream,
    /// so the next window is filled while the current one is hashed and written.
    pub fn write_embedded(
        &self,
        layout: &ArchiveLayout,
        start_offset: u64,
        sink: &Sink,
        mut hash: impl FnMut(&[u8]) + Send,
    ) -> Result<()> {
        let mut current_buffer = self.buffers.acquire();
        let mut next_buffer = self.buffers.acquire();
        let mut current_range = 0..0;
        let mut partial_file = None;
        // A last, empty window flushes the one before it.
        let ranges = get_windows(layout, SMALL_WINDOW_SIZE).chain(std::iter::once(layout.size..layout.size));
        for next_range in ranges.take_while(|_| !sink.differs()) {
            let current = &*current_buffer.get_slice((current_range.end - current_range.start) as usize);
            let next = next_buffer.get_slice((next_range.end - next_range.start) as usize);
            let write = || sink.write_at(start_offset + current_range.start, current);
            let fill = || self.fill_window(&layout.bodies, next_range.clone(), next, partial_file.take());
            let ((), (write_result, fill_result)) =
                rayon::join(|| hash(current), || rayon::join(write, fill));
            write_result?;
            partial_file = fill_result?;
            current_range = next_range;
            mem::swap(&mut current_buffer, &mut next_buffer);
        }
        Ok(())
    }

    /// Fills `window` with the bytes of `range`, reading its files in parallel.
    fn fill_window(
        &self,
        bodies: &[Body],
        range: Range<u64>,
        mut window: &mut [u8],
        mut partial_file: PartialFile<'a>,
    ) -> Result<PartialFile<'a>> {
        let first_index = bodies.partition_point(|body| body.range.end <= range.start);
        let mut parts = Vec::new();
        let mut position = range.start;
        for body in bodies[first_index..].iter().take_while(|body| body.range.start < range.end) {
            let start = body.range.start.max(position);
            let end = body.range.end.min(range.end);
            let (padding, rest) = window.split_at_mut((start - position) as usize);
            let (part, rest) = rest.split_at_mut((end - start) as usize);
            padding.fill(0);
            parts.push((body, part, partial_file.take()));
            window = rest;
            position = end;
        }
        window.fill(0);

        let read_part = |(body, part, partial_file): (&Body, &mut [u8], PartialFile<'a>)| {
            let mut reader = match partial_file {
                Some(reader) => *reader,
                None => self.reader.open_body(self.files[body.file_index])?,
            };
            reader.read_exact(part)?;
            if body.range.end > range.end {
                return Ok(Some(Box::new(reader)));
            }
            reader.finish()?;
            Ok(None)
        };
        parts.into_par_iter().map(read_part).try_reduce(|| None, |left, right| Ok(left.or(right)))
    }
}

fn get_windows(layout: &ArchiveLayout, window_size: usize) -> impl Iterator<Item = Range<u64>> {
    (0..layout.size).step_by(window_size).map(move |start| start..layout.size.min(start + window_size as u64))
}
