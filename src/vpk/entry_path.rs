//! The normal form in which the paths of entries are compared.

use bstr::ByteSlice;

use super::encoding::convert_case_and_separators;

/// Converts `path` to ASCII lower case with forward slashes, and drops `.` and empty components.
pub fn normalize_in_place(path: &mut Vec<u8>) {
    convert_case_and_separators(path);
    if may_have_redundant_components(path) {
        *path = remove_redundant_components(path);
    }
}

/// An absolute `path` keeps its leading slash.
pub fn remove_redundant_components(path: &[u8]) -> Vec<u8> {
    let root: &[u8] = if path.starts_with(b"/") { b"/" } else { b"" };
    let components = path.split_str("/").filter(|component| !matches!(component, [] | [b'.']));
    [root, &bstr::join("/", components)].concat()
}

/// Runs for every entry of a pack, so it is a fold that can be vectorized.
fn may_have_redundant_components(path: &[u8]) -> bool {
    let pairs = path.iter().zip(path.get(1..).unwrap_or_default());
    matches!(path, [b'.', ..] | [.., b'/'])
        || pairs
            .fold(false, |is_found, (&byte, next)| is_found | (byte == b'/') & matches!(next, b'/' | b'.'))
}

/// Checks that `path`, which has forward slashes, stays below its root. The error is the cause.
pub fn validate_relative_path(path: &[u8]) -> Result<(), &'static str> {
    if matches!(path, [b'/', ..] | [_, b':', ..]) {
        return Err("the path is absolute");
    }
    if path.split_str("/").any(|component| component == b"..") {
        return Err("the path contains a `..` component");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_redundant_components_and_keeps_the_root() {
        let cases =
            [("a//b", "a/b"), ("./a", "a"), ("a/.", "a"), ("a/", "a"), (r"\\A\.b", "/a/.b"), ("", "")];
        for (path, expected) in cases {
            let mut actual = path.as_bytes().to_vec();
            normalize_in_place(&mut actual);
            assert_eq!(actual, expected.as_bytes(), "{path}");
        }
    }
}
