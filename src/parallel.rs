//! Helpers for work that runs on a rayon pool.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

use rayon::prelude::*;

const IDLE_POLL_INTERVAL: Duration = Duration::from_micros(50);

/// Ignores poisoning, since the panic that caused it is already ending the build.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the pool's pending tasks while it waits, for a mutex whose holder does parallel work. Those
/// tasks must not lock `mutex`.
pub fn lock_cooperatively<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    loop {
        match mutex.try_lock() {
            Ok(guard) => return guard,
            Err(TryLockError::Poisoned(error)) => return error.into_inner(),
            Err(TryLockError::WouldBlock) if rayon::yield_now() == Some(rayon::Yield::Executed) => {}
            Err(TryLockError::WouldBlock) => std::thread::sleep(IDLE_POLL_INTERVAL),
        }
    }
}

/// Runs `work` on each of `jobs`, at most `max_workers` (but at least one) at a time. Jobs start in
/// order and their results are returned in order. After an error, no further job starts.
pub fn map_bounded<J: Sync, T: Send, E: Send>(
    jobs: &[J],
    max_workers: usize,
    work: impl Fn(&J) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let next_index = AtomicUsize::new(0);
    let run_worker = |_| {
        let mut results = Vec::new();
        loop {
            let index = next_index.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(index) else { return Ok(results) };
            match work(job) {
                Ok(result) => results.push((index, result)),
                Err(error) => {
                    next_index.store(jobs.len(), Ordering::Relaxed);
                    return Err(error);
                }
            }
        }
    };
    let worker_count = max_workers.clamp(1, rayon::current_num_threads()).min(jobs.len());
    let results: Vec<_> = (0..worker_count).into_par_iter().map(run_worker).collect::<Result<_, E>>()?;
    let mut results: Vec<_> = results.into_iter().flatten().collect();
    results.sort_unstable_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn returns_results_in_job_order() {
        let jobs: Vec<u32> = (0..1000).collect();
        for max_workers in [0, 1, 4] {
            assert_eq!(map_bounded(&jobs, max_workers, |&job| Ok::<_, ()>(job)).as_ref(), Ok(&jobs));
        }
    }

    #[test]
    fn starts_no_job_after_an_error() {
        let started_count = AtomicUsize::new(0);
        let result = map_bounded(&[Ok(1), Err("failed"), Ok(3)], 1, |&job| {
            started_count.fetch_add(1, Ordering::Relaxed);
            job
        });
        assert_eq!(result, Err("failed"));
        assert_eq!(started_count.into_inner(), 2);
    }
}
