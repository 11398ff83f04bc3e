//! A sequence of renames that either completes or is undone.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, thread};

use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::os;
use crate::text::show;

/// Virus scanners and indexers open a new file briefly.
const RETRY_DELAYS_MS: [u64; 4] = [5, 20, 50, 150];

pub struct Move<'a> {
    pub from: PathBuf,
    pub to: PathBuf,
    /// The path to name in an error.
    pub output_path: &'a Path,
}

pub struct MoveFailure {
    pub error: Error,
    pub is_undone: bool,
}

pub fn apply_moves(moves: &[Move]) -> Result<(), MoveFailure> {
    for (index, step) in moves.iter().enumerate() {
        let apply = || os::with_fault_injection(|| rename_with_parents(&step.from, &step.to));
        if let Err(error) = retry_while_locked(step.output_path, apply) {
            let undo = |step: &Move| retry_while_locked(step.output_path, || undo_move(step)).is_ok();
            return Err(MoveFailure { error, is_undone: moves[..index].iter().rev().all(undo) });
        }
    }
    Ok(())
}

fn rename_with_parents(from: &Path, to: &Path) -> io::Result<()> {
    if os::ignore_not_found(fs::rename(from, to))?.is_none() {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        fs::rename(from, to)?;
    }
    Ok(())
}

fn undo_move(step: &Move) -> io::Result<()> {
    // The move may have created directories, and an earlier one may need their path for a file.
    if step.from.is_dir() {
        remove_empty_tree(&step.from)?;
    }
    fs::rename(&step.to, &step.from)
}

fn remove_empty_tree(directory: &Path) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        remove_empty_tree(&entry?.path())?;
    }
    fs::remove_dir(directory)
}

/// A temporary path holds a file, or a directory that an output replaced.
pub fn remove_temporary_path(path: &Path) -> io::Result<()> {
    let remove = || if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    os::ignore_not_found(os::with_fault_injection(remove))?;
    Ok(())
}

/// Repeats `operation` for a short time while another program has `output_path` open.
pub fn retry_while_locked(output_path: &Path, operation: impl Fn() -> io::Result<()>) -> Result<()> {
    let mut delays = RETRY_DELAYS_MS.into_iter().map(Duration::from_millis);
    loop {
        match operation() {
            Err(cause) if os::is_sharing_violation(&cause, output_path) => {}
            result => return result.with_io_context("replace", output_path),
        }
        let Some(delay) = delays.next() else {
            let message = format!("{} is open in another program", show(output_path));
            return Err(
                Error::new(ErrorKind::OutputBusy, message).help("close the game or editor that is using it")
            );
        };
        thread::sleep(delay);
    }
}
