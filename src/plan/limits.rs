//! The limits of the format, the game and the manifest.

use bytesize::ByteSize;

use crate::error::{Error, ErrorKind, Result};
use crate::manifest::{MAX_FILE_SIZE, PackSpec};
use crate::source::SourceFile;
use crate::text::show;
use crate::vpk::format::MAX_TREE_SIZE;

/// Rejects packed `files` that no layout could hold.
pub fn validate_files(spec: &PackSpec, files: &[&SourceFile]) -> Result<()> {
    if files.is_empty() {
        return Err(Error::new(ErrorKind::Source, format!("{} would be empty", show(&spec.output)))
            .help("check that its sources hold files, and that the globs and default excludes leave some to pack")
            .at(spec.location.clone()));
    }
    if let Some(file) = files.iter().find(|file| file.size > MAX_FILE_SIZE) {
        let message =
            format!("{} is {}, and a pack holds no file of 2 GiB or more", file.origin, ByteSize(file.size));
        return Err(limit_error(
            spec,
            message,
            "exclude it, or copy it beside the pack with a [[pack.loose]] rule",
        ));
    }
    Ok(())
}

pub fn validate_tree_size(spec: &PackSpec, tree_size: u64) -> Result<()> {
    if tree_size > MAX_TREE_SIZE.into() {
        let message =
            format!("the directory file's tree would be {}, over the limit of 1 GiB", ByteSize(tree_size));
        return Err(limit_error(spec, message, "preload fewer bytes"));
    }
    Ok(())
}

pub fn validate_pack_size(spec: &PackSpec, directory_file_size: u64, total_size: u64) -> Result<()> {
    if directory_file_size > MAX_FILE_SIZE {
        let size = ByteSize(directory_file_size);
        let message =
            format!("{} would be {size}, and games read no file of 2 GiB or more", show(&spec.output));
        let help =
            format!(r#"split it: name the output {}_dir.vpk and set split_size = "64MiB""#, spec.get_stem());
        return Err(limit_error(spec, message, help));
    }
    if let Some((max_size, location)) = &spec.max_size
        && total_size > *max_size
    {
        let excess = ByteSize(total_size - max_size);
        let message =
            format!("{} would be {}, which is {excess} over `max_size`", spec.name, ByteSize(total_size));
        return Err(limit_error(spec, message, "exclude some files, or raise the limit").at(location.clone()));
    }
    Ok(())
}

/// `count_archives` takes a lower bound for every split size, and returns how many archives result.
pub fn archive_count_error(spec: &PackSpec, count_archives: impl Fn(u64) -> usize) -> Error {
    let slot_count = spec.game.archive_slots;
    let mut sizes_in_mib = (0..=11).map(|power| (1u64 << power).min(2047));
    let help = match sizes_in_mib.find(|mib| count_archives(mib << 20) <= slot_count) {
        Some(mib) if spec.split.values.is_empty() => format!(r#"set split_size = "{mib}MiB""#),
        Some(mib) => {
            format!(r#"raise `split_size`, and the `size` of each split rule, to at least "{mib}MiB""#)
        }
        None => "use fewer split rules, or divide the files among several packs".to_owned(),
    };
    let message =
        format!("{} would have {} archives, but games have {slot_count} slots", spec.name, count_archives(0));
    limit_error(spec, message, help)
}

fn limit_error(spec: &PackSpec, message: String, help: impl Into<String>) -> Error {
    Error::new(ErrorKind::Limit, message).help(help).at(spec.location.clone())
}
