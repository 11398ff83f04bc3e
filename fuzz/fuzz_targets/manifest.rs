#![no_main]

use std::fs;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use vpkbuild::{BuildOptions, Project};
use vpkbuild_fuzz::{Fixture, SPLIT_PACK_KEYS};

static FIXTURE: LazyLock<Fixture> = LazyLock::new(|| Fixture::new(SPLIT_PACK_KEYS));

// A manifest can name any directory as a source, so it is validated and not built.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FIXTURE.get_path("vpkbuild.toml");
    fs::write(&path, bytes).unwrap();
    let options = BuildOptions { dry_run: true, jobs: Some(NonZeroUsize::MIN), ..BuildOptions::default() };
    if let Err(error) = Project::open(path, options) {
        _ = error.to_string();
        // The command line underlines this range of the text.
        if let Some(location) = &error.diagnostic().location {
            assert!(location.file.text.get(location.span.clone()).is_some(), "{error}");
        }
    }
});
