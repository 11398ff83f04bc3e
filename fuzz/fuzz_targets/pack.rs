#![no_main]

use std::collections::BTreeMap;
use std::sync::Arc;

use vpkbuild::{ArchiveIndex, Pack, ReadAt, Subject, VerifyOptions};

const MAX_READ_ENTRIES: usize = 50;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file: Arc<dyn ReadAt> = Arc::new(bytes.to_vec());
    let archives = BTreeMap::from([(ArchiveIndex(0), file.clone())]);
    let Ok(pack) = Pack::from_parts("x_dir.vpk", file, archives) else { return };
    assert!(!pack.header().is_absent() || pack.entries().len() > 0);
    pack.info();
    let verification = pack.verify(&VerifyOptions::default());

    let mut failure_count = 0;
    for entry in pack.entries().take(MAX_READ_ENTRIES) {
        assert_eq!(pack.get(entry.path()).unwrap().path(), entry.path());
        assert_eq!(pack.get_by_printable_path(&entry.to_string()).unwrap().to_string(), entry.to_string());
        match entry.read() {
            Ok(content) => assert_eq!(content.len() as u64, entry.size()),
            Err(_) => failure_count += 1,
        }
    }
    // `verify` derives the CRCs of overlapping entries, so it must agree with reading each.
    if pack.entries().len() <= MAX_READ_ENTRIES {
        let checks = verification
            .checks
            .iter()
            .filter(|check| matches!(check.subject, Subject::Archives | Subject::Crcs));
        let faults = checks.flat_map(|check| &check.faults);
        assert_eq!(faults.map(|fault| fault.entries.len()).sum::<usize>(), failure_count);
    }
});
