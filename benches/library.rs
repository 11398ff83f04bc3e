//! Times the library on the pack that `benches/run.py` passes, and prints rows for its table.

use std::error::Error;
use std::hint::black_box;
use std::io::Read;
use std::time::Instant;

use vpkbuild::{NewPack, Pack};

type BenchmarkResult = Result<(), Box<dyn Error>>;

const RUN_COUNT: usize = 5;

/// Prints the median time of `operation`, and that time divided by `unit_count`.
fn measure_operation(
    name: &str,
    unit_count: usize,
    unit: &str,
    mut operation: impl FnMut() -> BenchmarkResult,
) -> BenchmarkResult {
    let mut durations = Vec::new();
    for _ in 0..RUN_COUNT {
        let start = Instant::now();
        operation()?;
        durations.push(start.elapsed());
    }
    durations.sort();
    let median = durations[RUN_COUNT / 2];
    println!("| library: {name} | {median:.1?} | | {:.0?} per {unit} |", median / unit_count as u32);
    Ok(())
}

fn main() -> BenchmarkResult {
    let pack_path = std::env::args()
        .find(|argument| argument.ends_with(".vpk"))
        .ok_or("expected the path of a pack; run this through benches/run.py")?;
    let pack = Pack::open(&pack_path)?;
    let entry_paths: Vec<_> = pack.entries().map(|entry| entry.path()).collect();
    measure_operation("open, and look up one path", entry_paths.len(), "entry", || {
        Pack::open(&pack_path)?.entry(&entry_paths[0])?;
        Ok(())
    })?;
    measure_operation("look up every path", entry_paths.len(), "path", || {
        for path in &entry_paths {
            pack.entry(path)?;
        }
        Ok(())
    })?;

    let mut buffer = vec![0; 64 << 10];
    let content_mib = (pack.info().content_size >> 20) as usize;
    measure_operation("stream every entry, on one thread", content_mib, "MiB", || {
        for entry in pack.entries() {
            let mut reader = entry.open()?;
            while reader.read(black_box(&mut buffer))? > 0 {}
        }
        Ok(())
    })?;
    measure_operation("write 1 KiB files from memory", entry_paths.len(), "file", || {
        let output_directory = tempfile::tempdir()?;
        let mut new_pack = NewPack::new(output_directory.path().join("x_dir.vpk"));
        for path in &entry_paths {
            new_pack = new_pack.bytes(&String::from_utf8_lossy(path), [7; 1024]);
        }
        new_pack.write()?;
        Ok(())
    })
}
