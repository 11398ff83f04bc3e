//! The inspector's WebAssembly module: vpkbuild's reader, with file I/O imported from the worker.
//!
//! The worker writes the file names to the buffer from [`allocate_input`], calls a request function,
//! and receives the response through [`host::write_response`], or an error through [`host::set_error`].
//! Each request opens the pack again, so no result comes from an earlier state of the files.

#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code, reason = "WebAssembly exports and imports require it")]

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use serde::Serialize;
use vpkbuild::{ArchiveIndex, Archives, Error, ErrorKind, Pack, ReadAt, Result, VerifyOptions};

mod host {
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        /// Returns 0 if it could not fill `buffer`.
        pub fn read_file(file_index: u32, offset: f64, buffer: *mut u8, length: usize) -> u32;
        pub fn write_response(bytes: *const u8, length: usize);
        /// `json` is a serialized [`vpkbuild::Error`].
        pub fn set_error(json: *const u8, length: usize);
        pub safe fn get_file_size(file_index: u32) -> f64;
        pub safe fn report_progress(bytes_read: f64, total_bytes: f64);
    }
}

thread_local! {
    static INPUT: RefCell<Vec<u8>> = RefCell::default();
}

/// An index into the worker's list of files.
#[derive(Clone, Copy)]
struct HostFile(u32);

impl ReadAt for HostFile {
    fn size(&self) -> io::Result<u64> {
        Ok(host::get_file_size(self.0) as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if offset + buffer.len() as u64 > self.size()? {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // SAFETY: the host writes no more than `length` bytes.
        let status = unsafe { host::read_file(self.0, offset as f64, buffer.as_mut_ptr(), buffer.len()) };
        if status == 0 {
            // The worker replaces the whole response with an error that names the file.
            return Err(io::ErrorKind::Other.into());
        }
        Ok(())
    }
}

struct HostArchives(HashMap<ArchiveIndex, HostFile>);

impl Archives for HostArchives {
    fn open(&self, index: ArchiveIndex) -> io::Result<Arc<dyn ReadAt>> {
        Ok(Arc::new(*self.0.get(&index).ok_or(io::ErrorKind::NotFound)?))
    }
}

struct ResponseWriter;

impl Write for ResponseWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the host copies `bytes` before it returns.
        unsafe { host::write_response(bytes.as_ptr(), bytes.len()) };
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_json(value: &impl Serialize) {
    _ = serde_json::to_writer(BufWriter::with_capacity(1 << 20, ResponseWriter), value);
}

fn open_pack() -> Result<Pack> {
    let input = INPUT.with_borrow(|input| String::from_utf8_lossy(input).into_owned());
    let mut names = input.split('/');
    let directory_file_name = names.next().unwrap_or_default();
    let mut archives = HashMap::new();
    for (file_index, name) in (1..).zip(names) {
        if let Some(archive_index) = ArchiveIndex::from_name(name, directory_file_name) {
            archives.insert(archive_index, HostFile(file_index));
        }
    }
    Pack::from_parts(directory_file_name, Arc::new(HostFile(0)), HostArchives(archives))
}

fn with_pack(handle_request: impl FnOnce(&Pack) -> Result<()>) {
    if let Err(mut error) = open_pack().and_then(|pack| handle_request(&pack)) {
        // The library's help is about a file's location on disk, which does not matter to a browser.
        if error.kind() == ErrorKind::MissingArchive {
            error = error.help("drop it on this page, or choose it with \"Add archives\"");
        }
        let json = serde_json::to_vec(&error).unwrap_or_default();
        // SAFETY: the host copies `json` before it returns.
        unsafe { host::set_error(json.as_ptr(), json.len()) };
    }
}

/// Returns a buffer of `length` bytes for the file names, separated by slashes, the directory file first.
#[unsafe(no_mangle)]
pub extern "C" fn allocate_input(length: usize) -> *mut u8 {
    INPUT.with_borrow_mut(|input| {
        input.resize(length, 0);
        input.as_mut_ptr()
    })
}

/// The response is a JSON array of the file names of the numbered archives that the pack references.
#[unsafe(no_mangle)]
pub extern "C" fn list_archives() {
    with_pack(|pack| {
        let mut archives = pack.info().archives;
        archives.retain(|archive| archive.index != ArchiveIndex::EMBEDDED);
        write_json(&archives.iter().map(|archive| archive.path.to_string_lossy()).collect::<Vec<_>>());
        Ok(())
    });
}

/// The response is that of `info --json`.
#[unsafe(no_mangle)]
pub extern "C" fn describe_pack() {
    with_pack(|pack| {
        write_json(&pack.info());
        Ok(())
    });
}

/// The response is that of `verify --json`.
#[unsafe(no_mangle)]
pub extern "C" fn verify_pack(quick: u32) {
    with_pack(|pack| {
        let progress = |bytes_read, total_bytes| host::report_progress(bytes_read as f64, total_bytes as f64);
        write_json(&pack.verify(&VerifyOptions { key: None, quick: quick != 0, progress: Some(&progress) }));
        Ok(())
    });
}

/// The response is the content of the entry at `index`.
#[unsafe(no_mangle)]
pub extern "C" fn read_entry(index: usize) {
    with_pack(|pack| {
        let Some(entry) = pack.entries().nth(index) else {
            return Err(Error::new(ErrorKind::NotFound, format!("entry index {index} is out of range")));
        };
        let mut bytes_read = 0.0;
        entry.stream(&mut Vec::new(), |chunk| {
            _ = ResponseWriter.write(chunk);
            bytes_read += chunk.len() as f64;
            host::report_progress(bytes_read, entry.size() as f64);
            Ok(())
        })
    });
}
