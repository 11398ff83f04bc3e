//! Exit codes.

use vpkbuild::{Error, ErrorKind};

/// The exit code of a command that has already printed its errors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    Usage = 2,
}

impl Exit {
    pub fn from_success(is_success: bool) -> Self {
        if is_success { Self::Success } else { Self::Failure }
    }

    pub fn from_error(error: &Error) -> Self {
        if error.kind() == ErrorKind::Usage { Self::Usage } else { Self::Failure }
    }
}
