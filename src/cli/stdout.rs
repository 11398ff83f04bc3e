//! Buffered writes to standard output.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use vpkbuild::{Error, Result};

const BUFFER_SIZE: usize = 64 << 10;

/// Strips styles unless standard output is a terminal.
pub fn print_styled(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    write_buffered(anstream::stdout().lock(), |out| write(out))
}

/// Writes the bytes unmodified.
pub fn print_raw(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    write_buffered(io::stdout().lock(), |out| write(out))
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    write_buffered(io::stdout().lock(), |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

/// A broken pipe, as from `head`, is not an error. An [`Error`] that `write` wraps is returned as is.
fn write_buffered<W: Write>(
    stream: W,
    write: impl FnOnce(&mut BufWriter<W>) -> io::Result<()>,
) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, stream);
    let Err(error) = write(&mut out).and_then(|()| out.flush()) else { return Ok(()) };
    match error.downcast::<Error>() {
        Ok(error) => Err(error),
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Err(cause) => Err(Error::io("write to", Path::new("standard output"), cause)),
    }
}
