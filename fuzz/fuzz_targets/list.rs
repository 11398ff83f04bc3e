#![no_main]

use std::sync::LazyLock;

use vpkbuild_fuzz::Fixture;

static FIXTURE: LazyLock<Fixture> = LazyLock::new(|| Fixture::new("sources = { list = 'content/list' }"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| FIXTURE.dry_run_with_file("content/list", bytes));
