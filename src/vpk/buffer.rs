//! Large reusable buffers. Data passes through them one window at a time, so memory use does not depend
//! on the size of the data.

use std::mem;
use std::sync::Mutex;

use super::fast_md5::LANES;
use super::format::FRACTION_SIZE;
use crate::parallel::lock;

/// One fraction for each MD5 lane.
pub const WINDOW_SIZE: usize = LANES * FRACTION_SIZE;
/// How many windows to process at once. Each is processed in parallel, so further cores still help.
pub const MAX_WINDOWS: usize = 4;

/// Lanes that are 1 MiB apart evict one another's cache lines, so no MD5 block may straddle two.
const CACHE_LINE_SIZE: usize = 64;

/// A free list of buffers. It has no limit: callers bound their own concurrency.
#[derive(Default)]
pub struct BufferPool {
    free_list: Mutex<Vec<Vec<u8>>>,
}

impl BufferPool {
    /// Takes a free buffer or creates an empty one. It never waits for a buffer to be released.
    pub fn acquire(&self) -> PooledBuffer<'_> {
        PooledBuffer { bytes: lock(&self.free_list).pop().unwrap_or_default(), pool: self }
    }
}

/// A buffer that returns to its [`BufferPool`] on drop.
pub struct PooledBuffer<'a> {
    bytes: Vec<u8>,
    pool: &'a BufferPool,
}

impl PooledBuffer<'_> {
    /// Returns `size` bytes aligned to a cache line. They keep their contents unless the buffer grows.
    pub fn get_slice(&mut self, size: usize) -> &mut [u8] {
        if self.bytes.len() < size + CACHE_LINE_SIZE {
            self.bytes = vec![0; size.next_power_of_two() + CACHE_LINE_SIZE];
        }
        let start = self.bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE_SIZE;
        &mut self.bytes[start..start + size]
    }
}

impl Drop for PooledBuffer<'_> {
    fn drop(&mut self) {
        lock(&self.pool.free_list).push(mem::take(&mut self.bytes));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_are_aligned() {
        let pool = BufferPool::default();
        for size in [0, 1, 64, 1000] {
            let mut buffer = pool.acquire();
            let slice = buffer.get_slice(size);
            assert_eq!((slice.len(), slice.as_ptr().addr() % CACHE_LINE_SIZE), (size, 0));
        }
    }

    #[test]
    fn only_released_buffers_are_reused() {
        let pool = BufferPool::default();
        pool.acquire().get_slice(4).fill(7);
        let mut reused = pool.acquire();
        assert_eq!(reused.get_slice(4), [7; 4]);
        assert_eq!(pool.acquire().get_slice(4), [0; 4]);
    }
}
