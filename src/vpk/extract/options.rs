//! The inputs to extraction.

/// What to do when an entry's destination exists with different content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overwrite {
    /// Keep the existing file, and record a failure.
    #[default]
    Never,
    /// Replace the existing file after the whole entry has been read.
    Always,
}

/// Options for [`Pack::extract_with_options`](crate::Pack::extract_with_options).
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ExtractOptions {
    /// What to do with a file that exists and differs.
    pub overwrite: Overwrite,
    /// Extract an entry even if its bytes do not match its stored CRC.
    pub ignore_crc: bool,
    /// Extract entries that share their bytes, however much larger than the pack they are in total.
    pub ignore_expansion_limit: bool,
    /// Fail, and add no file, if the output directory holds a file that is not the pack's.
    pub exclusive: bool,
}
