//! Maintains the operating system's watches as a project's directories are created and removed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use notify::{Config, ErrorKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::batch::Batch;
use super::change_queue::Message;
use super::loaded_manifest::LoadedManifest;
use crate::manifest::PackSpec;
use crate::os::resolve_path;
use crate::project::Project;
use crate::source::Selection;
use crate::text::printable;

type Watches = BTreeMap<PathBuf, RecursiveMode>;

pub struct WatchSet {
    sender: Sender<Message>,
    backend: Option<RecommendedWatcher>,
    active: Watches,
}

impl WatchSet {
    pub fn new(sender: Sender<Message>) -> Self {
        Self { sender, backend: None, active: Watches::new() }
    }

    /// Adds each newly watched directory to `batch`, because earlier changes in it produced no event.
    /// An error is a message for the user, and leaves no watch active.
    pub fn update_watches(
        &mut self,
        manifest: &LoadedManifest,
        project: Option<&Project>,
        batch: &mut Batch,
    ) -> Result<(), String> {
        // An incomplete batch may lack the event that removed a watched directory.
        if batch.needs_full_scan {
            self.clear_watches();
        }
        self.apply_watches(get_required_watches(manifest, project), batch).map_err(|error| {
            self.clear_watches();
            describe_error(&error)
        })
    }

    fn clear_watches(&mut self) {
        self.backend = None;
        self.active.clear();
    }

    fn apply_watches(&mut self, required: Watches, batch: &mut Batch) -> notify::Result<()> {
        let backend = match &mut self.backend {
            Some(backend) => backend,
            None => self.backend.insert(create_backend(self.sender.clone())?),
        };
        // On Linux, the event for a new directory precedes its watch. This round trip to the backend's
        // thread ensures that the watch exists before the directory is scanned.
        _ = backend.configure(Config::default());

        // A watch that is no longer required stays, because the cause may be a failed scan.
        let is_stale = |directory: &PathBuf, mode: &mut RecursiveMode| {
            required.get(directory).is_some_and(|required_mode| required_mode != mode)
                || batch.paths.iter().any(|path| directory.starts_with(path))
        };
        for (directory, _) in self.active.extract_if(.., is_stale) {
            _ = backend.unwatch(&directory);
        }
        for (directory, mode) in required {
            if self.active.contains_key(&directory) {
                continue;
            }
            if let Err(error) = backend.watch(&directory, mode)
                && is_fatal(&error, &directory, mode)
            {
                return Err(error);
            }
            batch.paths.push(directory.clone());
            self.active.insert(directory, mode);
        }
        Ok(())
    }
}

fn create_backend(sender: Sender<Message>) -> notify::Result<RecommendedWatcher> {
    // Without the mask, a build's own reads would produce events. A symlink's target is watched as a source.
    let event_kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
    let config = Config::default().with_event_kinds(event_kinds).with_follow_symlinks(false);
    RecommendedWatcher::new(move |event| _ = sender.send(Message::Event(event)), config)
}

/// Two failures are harmless: a removed directory, which its parent reports, and an unreadable ancestor.
fn is_fatal(error: &notify::Error, directory: &Path, mode: RecursiveMode) -> bool {
    matches!(error.kind, ErrorKind::MaxFilesWatch) || (mode == RecursiveMode::Recursive && directory.is_dir())
}

fn describe_error(error: &notify::Error) -> String {
    match error.kind {
        ErrorKind::MaxFilesWatch => {
            "the system has run out of watches (fs.inotify.max_user_watches)".to_owned()
        }
        _ => printable(error.to_string().as_bytes()).into_owned(),
    }
}

/// Source directories are watched recursively. Every other relevant path is watched through its ancestors,
/// which detects a save by rename and a directory that is removed and recreated.
fn get_required_watches(manifest: &LoadedManifest, project: Option<&Project>) -> Watches {
    let packs = &Vec::from_iter(project.into_iter().flat_map(Project::specs));
    let roots = find_recursive_roots(packs);
    let declared_paths = collect_declared_paths(&manifest.path, packs);
    let listed_files = project.into_iter().flat_map(Project::selections).flat_map(Selection::named_inputs);
    let outputs = project.into_iter().flat_map(Project::output_paths);
    let paths = declared_paths.iter().chain(&manifest.symlinks).map(PathBuf::as_path);
    let mut parents: Vec<_> = paths.chain(listed_files).chain(outputs).filter_map(Path::parent).collect();
    parents.dedup_by_key(|parent| parent.as_os_str());
    let base = manifest.path.parent().unwrap_or(&manifest.path);

    let mut watches: Watches = roots.iter().map(|root| (root.clone(), RecursiveMode::Recursive)).collect();
    for parent in parents {
        for directory in parent.ancestors() {
            // An earlier path has added the remaining ancestors.
            if watches.get(directory) == Some(&RecursiveMode::NonRecursive) {
                break;
            }
            if !roots.iter().any(|root| directory.starts_with(root)) && directory.is_dir() {
                watches.insert(directory.to_owned(), RecursiveMode::NonRecursive);
            }
            if base.starts_with(directory) {
                break;
            }
        }
    }
    watches
}

/// Returns the existing directories to watch recursively, without those that are below another.
fn find_recursive_roots(packs: &[&PackSpec]) -> Vec<PathBuf> {
    let mut roots = Vec::new();
    for pack in packs {
        roots.extend(pack.sources.iter().map(|source| resolve_path(source.get_root())));
        // On Windows, a watch on a subdirectory would keep the user from moving or recycling its parent.
        if cfg!(windows) {
            roots.extend(pack.loose.values.iter().map(|directory| directory.path.clone()));
        }
    }
    roots.retain(|root| root.is_dir());
    roots.sort();
    roots.dedup_by(|root, previous| root.starts_with(previous));
    roots
}

/// Returns the paths of the manifest, keys, outputs and sources, both with and without symlinks resolved.
fn collect_declared_paths(manifest_path: &Path, packs: &[&PackSpec]) -> Vec<PathBuf> {
    let mut paths = vec![manifest_path.to_owned()];
    for pack in packs {
        paths.extend(pack.key_file().map(Path::to_owned));
        paths.push(pack.output.clone());
        paths.extend(pack.sources.iter().map(|source| source.path.clone()));
    }
    let resolved: Vec<_> = paths.iter().map(|path| resolve_path(path)).collect();
    paths.extend(resolved);
    paths
}
