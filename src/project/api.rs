//! A manifest's packs, with what is known of them kept in memory from one build to the next.

use std::path::{Path, PathBuf};
use std::{panic, thread};

use foldhash::HashSet;
use rayon::ThreadPool;

use super::cache_layout::CacheLayout;
use super::depfile::{reserve_depfile, write_depfile};
use super::graph::{PackGraph, PackNode};
use super::options::{BuildOptions, Depfile};
use super::output_directories::with_output_directories;
use super::pack_state::{PackState, Status};
use super::removal::{clean_packs, find_unlisted_output, remove_former_packs};
use super::scheduler::{build_stale_packs, report_skipped_packs};
use super::sources::ProjectSources;
use crate::error::{Error, ErrorKind, Result};
use crate::manifest::{Manifest, PackSpec};
use crate::os::{FileTime, resolve_parent};
use crate::output::OutputDirectories;
use crate::report::{BuildResults, Cleaned, Event, Observer, PackReport, PackResult};
use crate::source::Selection;

const MAX_THREAD_COUNT: usize = 256;

/// The packs of a manifest, ready to be built any number of times.
///
/// ```no_run
/// use vpkbuild::{BuildOptions, Event, Project};
///
/// let mut project = Project::open("vpkbuild.toml", BuildOptions::default())?;
/// for pack in project.build(|event| {
///     if let Event::Warning { warning, .. } = event {
///         eprintln!("{warning}");
///     }
/// })? {
///     println!("{}: wrote {} files", pack.name, pack.written.len());
/// }
/// # Ok::<(), vpkbuild::Error>(())
/// ```
pub struct Project {
    options: BuildOptions,
    cache_layout: CacheLayout,
    pub(super) sources: ProjectSources,
    /// One for each pack of the graph.
    pub(super) states: Vec<PackState>,
    /// Whether the outputs of packs that are no longer in the manifest have been removed.
    removal_status: Status,
    pub(super) pool: ThreadPool,
}

impl Project {
    /// Reads and validates a manifest.
    pub fn open(manifest: impl AsRef<Path>, options: BuildOptions) -> Result<Self> {
        Self::from_manifest(Manifest::load(manifest.as_ref(), options.out_dir.as_deref())?, options)
    }

    pub(super) fn from_manifest(manifest: Manifest, options: BuildOptions) -> Result<Self> {
        let cache_layout = CacheLayout::new(&manifest, &options);
        let graph = PackGraph::new(manifest, &options.packs)?;
        let states = graph
            .packs
            .iter()
            .map(|pack| PackState::new(cache_layout.open_pack_cache(&pack.owner)))
            .collect();
        let thread_count = options.jobs.map_or(0, |jobs| jobs.get().min(MAX_THREAD_COUNT));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot start the build's threads: {cause}"))
                .help("request fewer jobs")
        })?;
        let depfile_paths = options.depfile.iter().flat_map(Depfile::paths).map(resolve_parent);
        let sources = ProjectSources::new(graph, cache_layout.get_directories().chain(depfile_paths));
        Ok(Self { options, cache_layout, sources, states, removal_status: Status::Stale, pool })
    }

    /// Brings every pack up to date. A pack that fails does not stop the others; this returns the first
    /// failure, and [`build_all`](Self::build_all) returns every result.
    pub fn build(&mut self, observer: impl Fn(Event) + Sync) -> Result<Vec<PackReport>> {
        let BuildResults { packs, error, .. } = self.build_all(observer);
        let reports = packs.into_iter().filter_map(|pack| pack.result).collect::<Result<_>>()?;
        error.map_or(Ok(reports), Err)
    }

    /// Brings every pack up to date, and returns each pack's report or error.
    pub fn build_all(&mut self, observer: impl Fn(Event) + Sync) -> BuildResults {
        let start_time = FileTime::now();
        self.invalidate_sources();
        for state in &mut self.states {
            state.is_skip_reported = false;
        }
        let mut results = self.build_stale(&observer);
        self.save_cache(&observer);
        if let Some(depfile) = &self.options.depfile
            && !self.options.dry_run
            && results.errors().next().is_none()
        {
            let graph = &self.sources.graph;
            results.error =
                write_depfile(depfile, graph, self.output_paths(), self.inputs(), start_time).err();
        }
        results
    }

    /// Removes the outputs that this project wrote, and the cache. It leaves packs that were not named.
    pub fn clean(&mut self) -> Result<Cleaned> {
        self.invalidate_sources();
        let Self { options, cache_layout, sources, states, pool, .. } = self;
        let graph = &sources.graph;
        let packs: Vec<_> =
            graph.packs.iter().filter(|pack| pack.spec.is_selected_by(&options.packs)).collect();
        for pack in &packs {
            states[pack.index] = PackState::new(cache_layout.open_pack_cache(&pack.owner));
        }
        let mut actions = Vec::new();
        let work = |directories: &OutputDirectories| {
            pool.install(|| clean_packs(graph, &packs, cache_layout, directories, options, &mut actions))
        };
        run_outside_rayon(|| {
            with_output_directories(sources, &packs, cache_layout, options, pool, &|_| {}, work)
        })?;
        if options.packs.is_empty()
            && !options.dry_run
            && let Some(file) = cache_layout.get_directories_file(&graph.owner)
        {
            file.remove()?;
        }
        actions.extend(packs.iter().filter_map(|pack| find_unlisted_output(pack)));
        Ok(Cleaned::from_actions(actions.iter()))
    }

    /// The files and directories that the packs' `sources` name.
    pub fn source_paths(&self) -> impl Iterator<Item = &Path> {
        self.specs()
            .flat_map(|spec| &spec.sources)
            .filter(|source| source.has_path())
            .map(|source| &*source.path)
    }

    /// Every file and directory that the last build depended on, for another build system.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let keys = self.specs().filter_map(PackSpec::key_file);
        // A source that is only named like an output, as `x_dir.vpk` is like `x.vpk`, is an input.
        let outputs: HashSet<_> = self.output_paths().chain(self.specs().map(|spec| &*spec.output)).collect();
        let sources =
            self.selections().flat_map(Selection::inputs).filter(move |path| !outputs.contains(path));
        self.sources.graph.manifest_path.as_deref().into_iter().chain(keys).chain(sources)
    }

    /// The files that the packs' last successful builds produced.
    pub(crate) fn output_paths(&self) -> impl Iterator<Item = &Path> {
        self.states.iter().flat_map(|state| &state.output_paths).map(PathBuf::as_path)
    }

    /// The selected packs.
    pub(crate) fn specs(&self) -> impl Iterator<Item = &PackSpec> {
        self.sources.graph.selected_packs().map(|pack| &pack.spec)
    }

    pub(crate) fn selections(&self) -> impl Iterator<Item = &Selection> {
        self.states.iter().filter_map(|state| state.selection.as_deref())
    }

    pub(crate) fn is_reserved(&self, path: &Path) -> bool {
        self.sources.reserved.contains(path)
    }

    /// Makes the next build read every source directory again.
    pub(crate) fn invalidate_sources(&mut self) {
        self.sources.invalidate_all();
        self.removal_status = Status::Stale;
        for state in &mut self.states {
            state.selection = None;
            state.status = Status::Stale;
        }
    }

    /// Reads `changed_paths` alone again, and marks the packs that depend on them as stale.
    pub(crate) fn apply_changes(&mut self, changed_paths: &[PathBuf]) {
        let Self { sources, states, pool, .. } = self;
        let changed_selections = run_outside_rayon(|| pool.install(|| sources.apply_changes(changed_paths)));
        for pack in sources.graph.selected_packs() {
            let state = &mut states[pack.index];
            state.selection = sources.get_selection(pack);
            let lacks_selection = state.selection.is_none() && state.status == Status::Current;
            if lacks_selection
                || changed_selections[pack.index]
                || changed_paths.iter().any(|path| state.is_affected_by(path, pack, sources))
            {
                state.status = Status::Stale;
            }
        }
    }

    pub(crate) fn build_stale(&mut self, observer: Observer) -> BuildResults {
        let Self { options, cache_layout, sources, states, removal_status, pool } = self;
        let graph = &sources.graph;
        let stale_packs: Vec<_> =
            graph.selected_packs().filter(|pack| states[pack.index].status == Status::Stale).collect();
        let mut pack_results = vec![None; graph.packs.len()];
        let mut removed = Vec::new();
        // A pack that failed or was not named may be the new form of one that seems to be gone.
        let is_complete = |states: &[PackState]| {
            options.packs.is_empty() && states.iter().all(|state| state.status == Status::Current)
        };
        let has_work = !stale_packs.is_empty() || *removal_status == Status::Stale && is_complete(states);
        let work = |directories: &OutputDirectories| {
            if let Some(depfile) = &options.depfile {
                reserve_depfile(depfile, &graph.owner, directories)?;
            }
            build_stale_packs(sources, states, &mut pack_results, directories, options, pool, observer);
            options.cancel.check()?;
            if *removal_status != Status::Stale || !is_complete(states) {
                return Ok(());
            }
            let result = pool.install(|| {
                remove_former_packs(graph, cache_layout, directories, options, &mut removed, observer)
            });
            *removal_status = Status::from_result(&result);
            result
        };
        let run =
            || with_output_directories(sources, &stale_packs, cache_layout, options, pool, observer, work);
        let error = if has_work { run_outside_rayon(run).err() } else { None };
        report_skipped_packs(graph, states, &pack_results, observer);

        let to_pack_result =
            |(pack, result): (&PackNode, _)| PackResult { name: pack.spec.name.clone(), result };
        let packs =
            graph.packs.iter().zip(pack_results).filter(|(pack, _)| pack.is_selected).map(to_pack_result);
        BuildResults { packs: packs.collect(), removed, error }
    }

    /// A cache that cannot be saved only makes the next build slower.
    pub(crate) fn save_cache(&mut self, observer: Observer) {
        for (pack, state) in self.sources.graph.packs.iter().zip(&mut self.states) {
            if let Err(error) = state.cache.save() {
                observer(Event::Warning { pack: &pack.spec.name, warning: error.diagnostic() });
            }
        }
    }
}

impl std::fmt::Debug for Project {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Project")
            .field("manifest", &self.sources.graph.manifest_path)
            .field("packs", &Vec::from_iter(self.specs().map(|spec| &spec.name)))
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

/// A caller on another rayon pool would run that pool's tasks while it waits for this one, and such a
/// task could wait for a lock that `work` holds.
pub(super) fn run_outside_rayon<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if rayon::current_thread_index().is_none() {
        return work();
    }
    thread::scope(|scope| scope.spawn(work).join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
}
