//! Errors and warnings: a message, a location and a suggested fix.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use serde::Serialize;
use serde::ser::SerializeStruct;

use crate::text::{TextFile, show};

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The category of an [`Error`], for callers that handle specific failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The manifest or another setting is invalid.
    Usage,
    /// An I/O operation failed; [`std::error::Error::source`] returns the [`io::Error`].
    Io,
    /// The file is not a v1 or v2 pack.
    Unsupported,
    /// A pack's bytes contradict its own sizes or checksums.
    Damaged,
    /// The pack has no entry with the requested path.
    NotFound,
    /// A numbered archive is missing.
    MissingArchive,
    /// A name cannot be packed, or cannot be extracted safely.
    BadName,
    /// A key is missing or unreadable.
    Key,
    /// A source is missing or cannot be packed.
    Source,
    /// A source kept changing while it was read.
    SourceChanged,
    /// The input exceeds a limit of the format, the game or the manifest.
    Limit,
    /// A named check failed.
    Check,
    /// An output would replace a file that vpkbuild did not write.
    WouldOverwrite,
    /// Another program, such as a running game, has an output open.
    OutputBusy,
    /// The caller cancelled the operation.
    Cancelled,
}

impl ErrorKind {
    /// Whether a retry may succeed once another program has closed a file.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::SourceChanged | Self::OutputBusy)
    }
}

/// A span in a manifest or list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file, with its text.
    pub file: Arc<TextFile>,
    /// The byte range within the file's text.
    pub span: Range<usize>,
}

impl Location {
    /// The line on which the span starts, counted from 1.
    pub fn line(&self) -> usize {
        1 + self.file.text.bytes().take(self.span.start).filter(|&byte| byte == b'\n').count()
    }
}

impl Serialize for Location {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Location", 2)?;
        fields.serialize_field("file", &show(&self.file.path))?;
        fields.serialize_field("line", &self.line())?;
        fields.end()
    }
}

/// The content of an error or a warning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// One line that names the file and the cause.
    pub message: String,
    /// The named check that reported the problem, as written in `allow`.
    pub check: Option<&'static str>,
    /// The setting that caused the problem.
    pub location: Option<Location>,
    /// Details such as the affected files, one per line.
    pub notes: Vec<String>,
    /// The suggested fix.
    pub help: Option<String>,
}

impl Diagnostic {
    fn write_with_message(&self, f: &mut fmt::Formatter<'_>, message: &str) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{}:{}: ", show(&location.file.path), location.line())?;
        }
        f.write_str(message)?;
        for note in &self.notes {
            write!(f, "\n  {note}")?;
        }
        if let Some(help) = &self.help {
            write!(f, "\nhelp: {help}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_with_message(f, &self.message)
    }
}

/// A failure: an [`ErrorKind`] for programs and a [`Diagnostic`] for users.
///
/// `Display` omits the cause that [`source`](std::error::Error::source) returns, so that an error chain
/// prints it once. To print everything without walking the chain, display [`diagnostic`](Self::diagnostic).
#[derive(Clone, Debug, Serialize)]
pub struct Error {
    kind: ErrorKind,
    #[serde(flatten)]
    diagnostic: Box<Diagnostic>,
    #[serde(skip)]
    cause: Option<Arc<io::Error>>,
}

impl Error {
    /// Creates an error with only a message.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::from_diagnostic(kind, Diagnostic { message: message.into(), ..Diagnostic::default() })
    }

    pub(crate) fn from_diagnostic(kind: ErrorKind, diagnostic: Diagnostic) -> Self {
        Self { kind, diagnostic: Box::new(diagnostic), cause: None }
    }

    /// Creates the error for a failure to `action` (a verb) the file at `path`.
    pub fn io(action: &str, path: &Path, cause: io::Error) -> Self {
        use io::ErrorKind::*;
        let message = format!("cannot {action} {}: {}", show(path), format_io_error(&cause));
        let mut error = Self::new(ErrorKind::Io, message);
        let help = match cause.kind() {
            NotFound => Some("check the path's spelling and case"),
            PermissionDenied | ReadOnlyFilesystem => {
                Some("check the permissions of the file and its directory, and that they are not read-only")
            }
            NotADirectory => Some("a component of the path is a file, not a directory"),
            StorageFull | QuotaExceeded => Some("free some disk space and try again"),
            _ => None,
        };
        error.diagnostic.help = help.map(String::from);
        error.cause = Some(Arc::new(cause));
        error
    }

    /// Sets the suggested fix.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.diagnostic.help = Some(help.into());
        self
    }

    /// Adds the first few of `notes`, and says how many more there are.
    pub(crate) fn with_truncated_notes(mut self, notes: impl ExactSizeIterator<Item = String>) -> Self {
        self.diagnostic.notes.extend(truncate_notes(notes));
        self
    }

    /// Adds a line of detail.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.diagnostic.notes.push(note.into());
        self
    }

    /// Sets the location of the setting that caused the error.
    pub fn at(mut self, location: Option<Location>) -> Self {
        self.diagnostic.location = location;
        self
    }

    /// The category of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The message, location and suggested fix. The message includes any I/O cause.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = &self.diagnostic.message;
        let cause_suffix = self.cause.as_deref().map(|cause| format!(": {}", format_io_error(cause)));
        let without_cause = cause_suffix.and_then(|suffix| message.strip_suffix(&suffix));
        self.diagnostic.write_with_message(f, without_cause.unwrap_or(message))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.as_deref().map(|cause| cause as _)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = error.cause.as_ref().map_or(io::ErrorKind::InvalidData, |cause| cause.kind());
        io::Error::new(kind, error)
    }
}

/// Formats `error`. If it wraps an [`Error`], this includes the cause that `Display` omits.
pub(crate) fn format_io_error(error: &io::Error) -> String {
    match error.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
        Some(inner) => inner.diagnostic.message.clone(),
        None => error.to_string(),
    }
}

/// Converts an [`io::Error`] with [`Error::io`].
pub(crate) trait IoContext<T> {
    fn with_io_context(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn with_io_context(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(action, path, cause))
    }
}

/// The first few of `notes`, followed by a count of the others.
pub(crate) fn truncate_notes(notes: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    const MAX_NOTE_COUNT: usize = 5;
    let omitted_count = notes.len().saturating_sub(MAX_NOTE_COUNT);
    let mut notes: Vec<_> = notes.take(MAX_NOTE_COUNT).collect();
    if omitted_count > 0 {
        notes.push(format!("and {omitted_count} more"));
    }
    notes
}

#[cfg(test)]
mod tests {
    use std::error::Error as StdError;
    use std::iter;

    use super::*;

    fn create_io_error() -> Error {
        Error::io("read", Path::new("a.txt"), io::Error::other("disk failure"))
    }

    fn format_chain(error: &dyn StdError) -> Vec<String> {
        iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect()
    }

    #[test]
    fn error_chain_prints_the_cause_once() {
        let error = create_io_error().note("detail").help("retry");
        assert!(error.source().unwrap().is::<io::Error>());
        assert_eq!(format_chain(&error), ["cannot read a.txt\n  detail\nhelp: retry", "disk failure"]);
    }

    #[test]
    fn diagnostic_and_json_include_the_cause() {
        let error = create_io_error();
        assert_eq!(error.diagnostic().to_string(), "cannot read a.txt: disk failure");
        assert_eq!(serde_json::to_value(&error).unwrap()["message"], "cannot read a.txt: disk failure");
    }

    #[test]
    fn conversion_through_io_error_preserves_the_cause() {
        let error = Error::io("open", Path::new("b.vpk"), create_io_error().into());
        assert_eq!(error.diagnostic().message, "cannot open b.vpk: cannot read a.txt: disk failure");
        assert_eq!(format_chain(&error), ["cannot open b.vpk", "cannot read a.txt", "disk failure"]);
    }

    #[test]
    fn error_without_a_source_displays_its_whole_message() {
        assert_eq!(format_chain(&Error::new(ErrorKind::Key, "a: b")), ["a: b"]);
    }
}
