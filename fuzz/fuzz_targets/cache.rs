#![no_main]

use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, thread};

use twox_hash::XxHash3_128;
use vpkbuild_fuzz::{Fixture, SPLIT_PACK_KEYS};

/// vpkbuild ignores a cached stamp until the file's mtime is this old.
const RACY_WINDOW: Duration = Duration::from_millis(3100);
const CHECKSUM_SIZE: usize = 16;

struct BuiltProject {
    fixture: Fixture,
    cache_path: String,
    cache_bytes: Vec<u8>,
}

static PROJECT: LazyLock<BuiltProject> = LazyLock::new(|| {
    let fixture = Fixture::new(SPLIT_PACK_KEYS);
    thread::sleep(RACY_WINDOW);
    fixture.build(false).unwrap();
    fs::write(fixture.get_path("content/a.txt"), "edited").unwrap();
    let entries = fixture.get_path(".vpkbuild").read_dir().unwrap();
    let cache_path = entries
        .map(|entry| format!(".vpkbuild/{}", entry.unwrap().file_name().display()))
        .find(|path| path.ends_with(".cache"))
        .unwrap();
    let cache_bytes = fs::read(fixture.get_path(&cache_path)).unwrap();
    BuiltProject { fixture, cache_path, cache_bytes }
});

// `mask` is XORed into a real record and the checksum is recomputed, so that the record passes validation.
libfuzzer_sys::fuzz_target!(|mask: &[u8]| {
    let BuiltProject { fixture, cache_path, cache_bytes } = &*PROJECT;
    let header_size = cache_bytes.iter().position(|&byte| byte == b'\n').unwrap() + 1;
    let mut record = cache_bytes[header_size + CHECKSUM_SIZE..].to_vec();
    record.resize(record.len().max(mask.len()), 0);
    for (byte, mask_byte) in record.iter_mut().zip(mask) {
        *byte ^= mask_byte;
    }
    let checksum = XxHash3_128::oneshot(&record).to_le_bytes();
    fixture.dry_run_with_file(cache_path, &[&cache_bytes[..header_size], &checksum, &record].concat());
});
