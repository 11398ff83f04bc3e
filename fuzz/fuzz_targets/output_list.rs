#![no_main]

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use vpkbuild_fuzz::{Fixture, SPLIT_PACK_KEYS};

const OUTPUT_LIST_PATH: &str = "dist/.vpkbuild-outputs";

/// The sources are edited after the build, so that a dry run must check who owns the outdated outputs.
static FIXTURE: LazyLock<Fixture> = LazyLock::new(|| {
    let fixture = Fixture::new(SPLIT_PACK_KEYS);
    fixture.build(false).unwrap();
    fs::write(fixture.get_path("content/a.txt"), "edited").unwrap();
    fs::remove_file(fixture.get_path("content/sound/d.wav")).unwrap();
    fixture
});

/// Only the fixture's own list has hashes that match its outputs, so `fuzz/run` cannot supply this seed.
fn write_seed() {
    if let Ok(output_list) = fs::read(FIXTURE.get_path(OUTPUT_LIST_PATH)) {
        let corpus_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/output_list");
        fs::create_dir_all(&corpus_directory).unwrap();
        fs::write(corpus_directory.join("seed"), output_list).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: write_seed(), |bytes: &[u8]| FIXTURE.dry_run_with_file(OUTPUT_LIST_PATH, bytes));
