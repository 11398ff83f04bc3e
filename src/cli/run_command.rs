//! The command of `watch --run`.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempPath;
use vpkbuild::{Error, ErrorKind, PackReport, Result};

/// The longest environment variable that `cmd.exe` accepts.
const MAX_VARIABLE_LENGTH: usize = 8000;

/// Paths reach the command through a file and the environment, never as part of `command`.
pub fn run_command(command: &OsStr, packs: &[PackReport]) -> Result<()> {
    let changed_outputs: Vec<_> = packs.iter().flat_map(PackReport::changed_outputs).collect();
    let changed_file = write_path_list(&changed_outputs)
        .map_err(|cause| Error::io("write", &std::env::temp_dir(), cause))?;
    let join_lines =
        |paths: Vec<&Path>| paths.into_iter().map(Path::as_os_str).collect::<Vec<_>>().join("\n".as_ref());
    let mut changed = join_lines(changed_outputs);
    if changed.len() > MAX_VARIABLE_LENGTH {
        changed = join_lines(packs.iter().map(|pack| &*pack.output).collect());
    }
    // Standard output is reserved for reports.
    let status = create_shell_command(command)
        .env("VPKBUILD_CHANGED_FILE", &changed_file)
        .env("VPKBUILD_CHANGED", changed)
        .stdin(Stdio::null())
        .stdout(io::stderr())
        .status();
    match status.map_err(|cause| Error::io("run", command.as_ref(), cause))? {
        status if status.success() => Ok(()),
        status => Err(Error::new(ErrorKind::Io, format!("the --run command failed with {status}"))),
    }
}

/// The file is closed, so that any program can open it, and is deleted on drop.
fn write_path_list(paths: &[&Path]) -> io::Result<TempPath> {
    let line_ending = if cfg!(windows) { "\r\n" } else { "\n" };
    let mut file = tempfile::NamedTempFile::with_prefix(".vpkbuild-")?;
    for path in paths {
        file.write_all(&[path.as_os_str().as_encoded_bytes(), line_ending.as_bytes()].concat())?;
    }
    Ok(file.into_temp_path())
}

#[cfg(unix)]
fn create_shell_command(command: &OsStr) -> Command {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(command);
    shell
}

#[cfg(windows)]
fn create_shell_command(command: &OsStr) -> Command {
    // With /s, cmd strips the outer quotes and leaves the rest unchanged.
    let mut shell = Command::new("cmd");
    let line = std::ffi::OsString::from_iter(["/d /s /c \"".as_ref(), command, "\"".as_ref()]);
    std::os::windows::process::CommandExt::raw_arg(&mut shell, line);
    shell
}
