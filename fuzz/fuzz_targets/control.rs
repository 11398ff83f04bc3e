#![no_main]

use std::sync::LazyLock;

use vpkbuild_fuzz::Fixture;

/// A control file can name any path, so `exclude` drops every file before it is opened.
static FIXTURE: LazyLock<Fixture> =
    LazyLock::new(|| Fixture::new("sources = { control = 'content/control', exclude = '*' }"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| FIXTURE.dry_run_with_file("content/control", bytes));
