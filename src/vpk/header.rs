//! Parses the header, and validates its section sizes before any allocation uses them.

use std::path::Path;

use super::errors::{damaged_error, unsupported_error};
use super::format::*;
use super::names;
use crate::error::{Error, Result};
use crate::text::printable;

const RESPAWN_VERSION: u32 = 0x0003_0002;
/// Enough for 2 TiB of archives.
const MAX_FRACTION_TABLE_SIZE: u32 = 64 << 20;

pub fn parse_header(path: &Path, bytes: &[u8], file_size: u64) -> Result<Header> {
    let mut fields = FieldReader(bytes);
    if fields.read_u32() != Some(MAGIC) {
        return Err(missing_magic_error(path, bytes));
    }
    let mut read_field =
        || fields.read_u32().ok_or_else(|| damaged_error(path, "header", file_size, "the file is truncated"));
    let (version, form) = parse_version(path, read_field()?)?;

    let mut header = Header { version, form, tree_size: read_field()?, ..Header::default() };
    match version {
        Version::V1 => header.embedded_size = file_size.saturating_sub(header.tree().end),
        Version::V2 => {
            header.embedded_size = read_field()?.into();
            header.fraction_table_size = read_field()?;
            header.self_hashes_size = read_field()?;
            header.signature_size = read_field()?;
        }
    }
    validate_sizes(&header, file_size)
        .map_err(|(offset, cause)| damaged_error(path, "header", offset, &cause))?;
    Ok(header)
}

fn parse_version(path: &Path, field: u32) -> Result<(Version, HeaderForm)> {
    let predicate = match Version::try_from(field) {
        Ok(version) => return Ok((version, HeaderForm::Standard)),
        // Some Left 4 Dead 2 add-ons have 0xFFFFFF01.
        Err(_) if field & 0xFF == 1 => return Ok((Version::V1, HeaderForm::InvalidVersion(field))),
        Err(_) if field == RESPAWN_VERSION => "is a Respawn pack, from Titanfall or Apex Legends".to_owned(),
        Err(_) => format!("has VPK version {field} in its header"),
    };
    Err(unsupported_error(path, &predicate).help("vpkbuild reads Valve's versions 1 and 2"))
}

/// The error is the offset of the invalid field, and the cause.
fn validate_sizes(header: &Header, file_size: u64) -> Result<(), (u64, String)> {
    let sections = [
        (8, "tree", header.tree(), MAX_TREE_SIZE.into()),
        (12, "embedded data", header.embedded(), u64::MAX),
        (16, "fraction table", header.fraction_table(), MAX_FRACTION_TABLE_SIZE.into()),
        (20, "self-hashes", header.self_hashes(), SELF_HASHES_SIZE.into()),
        (24, "signature", header.signature(), u64::MAX),
    ];
    for (offset, name, range, limit) in sections {
        let size = range.end - range.start;
        if range.end > file_size {
            return Err((
                offset,
                format!("{size} bytes of {name} do not fit in a file of {file_size} bytes"),
            ));
        }
        if size > limit {
            return Err((offset, format!("{size} bytes of {name} exceed the limit of {limit}")));
        }
    }
    if !(header.fraction_table_size as usize).is_multiple_of(FRACTION_RECORD_SIZE) {
        return Err((16, "the fraction table is not a whole number of records".to_owned()));
    }
    Ok(())
}

fn missing_magic_error(path: &Path, prefix: &[u8]) -> Error {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    match names::parse_archive_name(name) {
        _ if prefix.starts_with(b"version https://git-lfs") => {
            unsupported_error(path, "is a Git LFS pointer, not a pack")
                .help("fetch its content with `git lfs pull`")
        }
        Some((stem, _)) => unsupported_error(path, "is a numbered archive, which contains only file data")
            .help(format!("open its directory file, {}_dir.vpk, which must be beside it", printable(stem))),
        None if prefix.starts_with(b"PK\x03\x04") => {
            unsupported_error(path, "is a ZIP file, such as a PS Vita package, not a Valve pack")
                .help("open the file with a ZIP tool")
        }
        None => {
            unsupported_error(path, "is not a pack: it starts with neither the VPK magic number nor a tree")
                .help("the file is damaged or in another format; build or download the pack again")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    fn parse_fields(fields: &[u32], file_size: u64) -> Result<Header> {
        let bytes: Vec<u8> = fields.iter().flat_map(|field| field.to_le_bytes()).collect();
        parse_header(Path::new("a.vpk"), &bytes, file_size)
    }

    #[test]
    fn v1_embedded_data_extends_to_the_end_of_the_file() {
        let header = parse_fields(&[MAGIC, 1, 10], 100).unwrap();
        assert_eq!((header.version, header.tree(), header.embedded()), (Version::V1, 12..22, 22..100));
    }

    #[test]
    fn version_field_with_a_low_byte_of_1_is_version_1() {
        for field in [0xFFFF_FF01, 0x0101] {
            let header = parse_fields(&[MAGIC, field, 10], 100).unwrap();
            assert_eq!((header.version, header.form), (Version::V1, HeaderForm::InvalidVersion(field)));
        }
    }

    #[test]
    fn v2_sections_are_contiguous() {
        let header = parse_fields(&[MAGIC, 2, 10, 2, 28, 48, 4], 120).unwrap();
        let sections = [
            header.tree(),
            header.embedded(),
            header.fraction_table(),
            header.self_hashes(),
            header.signature(),
        ];
        assert_eq!(sections, [28..38, 38..40, 40..68, 68..116, 116..120]);
    }

    #[test]
    fn invalid_size_reports_the_offset_of_its_field() {
        let cases = [
            ([MAGIC, 2, 1000, 0, 0, 48, 0], "offset 8: 1000 bytes of tree do not fit"),
            ([MAGIC, 2, 1, 0, 27, 48, 0], "offset 16: the fraction table is not a whole number"),
            ([MAGIC, 2, 1, 0, 0, 49, 0], "offset 20: 49 bytes of self-hashes exceed the limit"),
        ];
        for (fields, expected) in cases {
            let error = parse_fields(&fields, 200).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Damaged);
            assert!(error.to_string().contains(expected), "{error}");
        }
    }

    #[test]
    fn truncated_header_is_damaged() {
        assert_eq!(parse_fields(&[MAGIC, 2, 1], 12).unwrap_err().kind(), ErrorKind::Damaged);
    }

    #[test]
    fn other_formats_are_unsupported() {
        let cases = [
            ([MAGIC, RESPAWN_VERSION], "Respawn"),
            ([MAGIC, 3], "version 3"),
            ([u32::from_le_bytes(*b"PK\x03\x04"), 0], "ZIP"),
            ([0, 0], "magic number"),
        ];
        for (fields, expected) in cases {
            let error = parse_fields(&fields, 8).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.to_string().contains(expected), "{error}");
        }
    }
}
