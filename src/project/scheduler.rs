//! Builds the stale packs of the graph, level by level, and each level in parallel.

use std::mem;
use std::sync::{Barrier, Mutex};

use rayon::ThreadPool;

use super::graph::{PackGraph, PackNode};
use super::options::BuildOptions;
use super::pack_state::{PackState, Status};
use super::sources::ProjectSources;
use crate::error::{ErrorKind, Result};
use crate::output::OutputDirectories;
use crate::parallel::lock;
use crate::report::{Event, Observer, PackReport, Reason, Written};
use crate::vpk::buffer::BufferPool;

/// `states` and `results` have one item for each pack. A pack that is not built keeps its result.
pub fn build_stale_packs(
    sources: &ProjectSources,
    states: &mut [PackState],
    results: &mut [Option<Result<PackReport>>],
    directories: &OutputDirectories,
    options: &BuildOptions,
    pool: &ThreadPool,
    observer: Observer,
) {
    let buffers = BufferPool::default();
    for level in &sources.graph.levels {
        let (earlier_states, level_states) = states.split_at_mut(level.start);
        let (earlier_results, level_results) = results.split_at_mut(level.start);
        let has_changed =
            |&index: &usize| matches!(&earlier_results[index], Some(Ok(report)) if !report.was_up_to_date());
        let mut jobs = Vec::new();
        for ((pack, state), result) in
            sources.graph.packs[level.clone()].iter().zip(level_states).zip(level_results)
        {
            let reads_changed_pack = pack.dependencies.iter().any(has_changed);
            if reads_changed_pack && result.is_none() {
                sources.invalidate(pack);
                state.status = Status::Stale;
            }
            let is_ready =
                pack.dependencies.iter().all(|&index| earlier_states[index].status == Status::Current);
            if !pack.is_selected || !is_ready || state.status != Status::Stale || result.is_some() {
                continue;
            }
            if options.dry_run && reads_changed_pack {
                state.status = Status::Current;
                *result = Some(Ok(report_assumed_rebuild(pack, observer)));
            } else {
                jobs.push((pack, state, result));
            }
        }
        run_jobs(pool, jobs, |(pack, state, result)| {
            if !options.cancel.is_cancelled() {
                *result = state.build(pack, sources, directories, &buffers, options, observer);
            }
        });
    }
}

/// Reports each pack that was not built because a pack that it reads has an error in `results`.
pub fn report_skipped_packs(
    graph: &PackGraph,
    states: &mut [PackState],
    results: &[Option<Result<PackReport>>],
    observer: Observer,
) {
    // For each pack, the name of the failed pack that it is or reads.
    let mut failed_packs = vec![None; graph.packs.len()];
    for pack in graph.selected_packs() {
        failed_packs[pack.index] = match &results[pack.index] {
            Some(Err(error)) if error.kind() != ErrorKind::Cancelled => Some(&*pack.spec.name),
            Some(_) => None,
            None => pack.dependencies.iter().find_map(|&index| failed_packs[index]),
        };
        if let (None, Some(failed_pack)) = (&results[pack.index], failed_packs[pack.index])
            && !mem::replace(&mut states[pack.index].is_skip_reported, true)
        {
            observer(Event::Skipped { pack: &pack.spec.name, failed_pack });
        }
    }
}

/// Starts `jobs` in order, each at the bottom of a thread's stack.
///
/// With a parallel iterator, a thread that waits inside one job could steal another, which
/// could then wait for a lock that the first holds. Here, threads steal only the jobs' inner tasks.
fn run_jobs<J: Send>(pool: &ThreadPool, jobs: Vec<J>, run: impl Fn(J) + Sync) {
    let queue = Mutex::new(jobs.into_iter());
    let take_job = || lock(&queue).next();
    let all_started = Barrier::new(pool.current_num_threads());
    pool.broadcast(|_| {
        all_started.wait();
        while let Some(job) = take_job() {
            run(job);
        }
    });
}

/// In a dry run, the source pack does not exist in the form that `pack` would read.
fn report_assumed_rebuild(pack: &PackNode, observer: Observer) -> PackReport {
    let output = pack.spec.output.clone();
    let written = vec![Written { path: output.clone(), size: 0, reason: Reason::SourcePack }];
    let report = PackReport { name: pack.spec.name.clone(), output, written, ..PackReport::default() };
    observer(Event::Built(&report));
    report
}
