//! Ctrl-C handling.

use vpkbuild::{Error, ErrorKind, Result};

/// Calls `stop` on the first Ctrl-C, and exits the process on the second.
pub fn set_interrupt_handler(stop: impl Fn() + Send + 'static) -> Result<()> {
    let mut was_interrupted = false;
    let handler = move || {
        if was_interrupted {
            std::process::exit(1);
        }
        was_interrupted = true;
        stop();
    };
    ctrlc::set_handler(handler)
        .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot listen for Ctrl-C: {cause}")))
}
