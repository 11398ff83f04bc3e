//! Reads a directory file that starts with a v1 tree. It has no magic number and no sizes, so only a
//! complete tree with at least one entry identifies it.

use std::io;

use super::format::{Header, HeaderForm, MAX_TREE_SIZE, Version};
use super::storage::{ReadAt, read_range};
use super::tree::{Node, parse_tree_prefix};

const INITIAL_PREFIX_SIZE: u64 = 64 << 10;

/// A header, the bytes of the tree, and their nodes.
pub type HeaderAndTree = (Header, Vec<u8>, Vec<Node>);

/// Returns the tree with the header that it implies, or `None` if `file` does not start with a tree.
pub fn read_headerless_tree(file: &dyn ReadAt, file_size: u64) -> io::Result<Option<HeaderAndTree>> {
    let max_size = file_size.min(MAX_TREE_SIZE.into());
    let mut prefix_size = INITIAL_PREFIX_SIZE.min(max_size);
    loop {
        let mut bytes = read_range(file, 0..prefix_size)?;
        if !starts_with_a_path(&bytes) {
            return Ok(None);
        }
        match parse_tree_prefix(&bytes) {
            Ok((nodes, tree_size)) => {
                bytes.truncate(tree_size);
                let header = Header {
                    version: Version::V1,
                    form: HeaderForm::Absent,
                    tree_size: tree_size as u32,
                    embedded_size: file_size - tree_size as u64,
                    ..Header::default()
                };
                return Ok(Some((header, bytes, nodes)));
            }
            // The prefix grows only while all of it is valid, which bounds the memory that other files use.
            Err(error) if error.is_truncated && prefix_size < max_size => {
                prefix_size = max_size.min(prefix_size * 2);
            }
            Err(_) => return Ok(None),
        }
    }
}

/// Whether the first three strings can be an entry's extension, directory and name.
fn starts_with_a_path(bytes: &[u8]) -> bool {
    let mut strings = bytes.split(|&byte| byte == 0).take(3);
    strings.all(|string| !string.is_empty() && !string.iter().any(u8::is_ascii_control))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECORD: &[u8] = b"\0\0\0\0\0\0\xff\x7f\0\0\0\0\0\0\0\0\xff\xff";

    fn read_header(bytes: &[u8]) -> Option<Header> {
        read_headerless_tree(&bytes.to_vec(), bytes.len() as u64).unwrap().map(|(header, ..)| header)
    }

    #[test]
    fn embedded_data_follows_a_tree_of_any_size() {
        for entry_count in [1, 20_000] {
            let entries = [b"a\0", RECORD].concat().repeat(entry_count);
            let tree = [&b"txt\0 \0"[..], &entries, b"\0\0\0"].concat();
            let header = read_header(&[&tree[..], b"data"].concat()).unwrap();
            let tree_size = tree.len() as u64;
            assert_eq!((header.tree(), header.embedded()), (0..tree_size, tree_size..tree_size + 4));
        }
    }

    #[test]
    fn requires_a_complete_tree_that_starts_with_an_entry() {
        let cases = [
            Vec::new(),
            vec![0; 100],
            b"text".to_vec(),
            b"txt\0\0\0".to_vec(),
            b"txt\0dir\0\0\0\0".to_vec(),
            [b"txt\0 \0a\0", RECORD, b"\0\0"].concat(),
            [b"\x01\0\x02\0\x03\0", RECORD, b"\0\0\0"].concat(),
        ];
        for bytes in cases {
            assert_eq!(read_header(&bytes), None, "{}", bytes.escape_ascii());
        }
    }
}
