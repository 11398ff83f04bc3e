//! Parses the tree: nested lists of extensions, directories and names, each terminated by an empty string.

use std::ops::Range;

use super::format::{ArchiveIndex, ENTRY_SIZE, ENTRY_TERMINATOR, FieldReader, Slot};

/// Many entries share one directory string, so without a limit a small tree could expand to gigabytes.
const MAX_STRING_LENGTH: usize = 4096;

/// One entry. The ranges index the tree's bytes.
#[derive(Clone, Debug)]
pub struct Node {
    pub extension: Range<u32>,
    pub directory: Range<u32>,
    pub name: Range<u32>,
    pub crc: u32,
    pub slot: Slot,
}

impl Node {
    pub fn preload(&self) -> Range<u32> {
        let start = self.name.end + 1 + ENTRY_SIZE as u32;
        start..start + u32::from(self.slot.preload)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct ParseError {
    pub offset: usize,
    pub cause: &'static str,
    /// Whether more input could make the tree valid.
    pub is_truncated: bool,
}

/// Parses a tree whose size the header gives. It may lack its last NUL, or be followed by padding.
pub fn parse_tree(tree: &[u8]) -> Result<Vec<Node>, ParseError> {
    let mut parser = Parser::new(tree);
    // Both exceptions require an entry, so that a zeroed tree or size is not read as an empty pack.
    while parser.parse_extension()? {
        if parser.rest.0.is_empty() && !parser.nodes.is_empty() {
            break;
        }
    }
    let rest = parser.rest.0;
    if !rest.is_empty() && (parser.nodes.is_empty() || may_contain_entries(rest)) {
        return Err(parser.create_error("the tree is shorter than the size in the header"));
    }
    Ok(parser.nodes)
}

/// Parses the tree at the start of `bytes`, and also returns its size.
pub fn parse_tree_prefix(bytes: &[u8]) -> Result<(Vec<Node>, usize), ParseError> {
    let mut parser = Parser::new(bytes);
    while parser.parse_extension()? {}
    let size = parser.offset();
    Ok((parser.nodes, size))
}

/// Distinguishes padding from the entries that follow a damaged byte.
fn may_contain_entries(rest: &[u8]) -> bool {
    let is_one_repeated_byte = rest.iter().all(|&byte| byte == rest[0]);
    !is_one_repeated_byte && memchr::memmem::find(rest, &ENTRY_TERMINATOR.to_le_bytes()).is_some()
}

struct Parser<'a> {
    rest: FieldReader<'a>,
    size: usize,
    nodes: Vec<Node>,
}

impl<'a> Parser<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { rest: FieldReader(bytes), size: bytes.len(), nodes: Vec::new() }
    }

    fn offset(&self) -> usize {
        self.size - self.rest.0.len()
    }

    fn create_error(&self, cause: &'static str) -> ParseError {
        ParseError { offset: self.offset(), cause, is_truncated: false }
    }

    /// Adds the entries of the next extension to `nodes`. Returns false at the end of the tree.
    fn parse_extension(&mut self) -> Result<bool, ParseError> {
        let Some(extension) = self.parse_string()? else { return Ok(false) };
        while let Some(directory) = self.parse_string()? {
            while let Some(name) = self.parse_string()? {
                let (crc, slot) = self.parse_entry()?;
                let extension = extension.clone();
                self.nodes.push(Node { extension, directory: directory.clone(), name, crc, slot });
            }
        }
        Ok(true)
    }

    /// The next string, or `None` at the end of a list.
    fn parse_string(&mut self) -> Result<Option<Range<u32>>, ParseError> {
        let start = self.offset() as u32;
        let length = memchr::memchr(0, self.rest.0).unwrap_or(self.rest.0.len());
        if length > MAX_STRING_LENGTH {
            return Err(self.create_error("a name is longer than 4096 bytes"));
        }
        if self.rest.read_bytes(length + 1).is_none() {
            return Err(ParseError { is_truncated: true, ..self.create_error("a name is truncated") });
        }
        Ok((length > 0).then_some(start..start + length as u32))
    }

    fn parse_entry(&mut self) -> Result<(u32, Slot), ParseError> {
        let offset = self.offset();
        let (cause, is_truncated) = match read_entry(&mut self.rest) {
            Some((crc, slot, ENTRY_TERMINATOR)) => return Ok((crc, slot)),
            Some(_) => ("an entry does not end in 0xFFFF", false),
            None => ("an entry is truncated", true),
        };
        Err(ParseError { offset, cause, is_truncated })
    }
}

/// Returns the CRC, the slot and the terminator, and skips the preload bytes.
fn read_entry(fields: &mut FieldReader) -> Option<(u32, Slot, u16)> {
    let crc = fields.read_u32()?;
    let preload = fields.read_u16()?;
    let archive = ArchiveIndex(fields.read_u16()?);
    let offset = fields.read_u32()?;
    let length = fields.read_u32()?;
    let terminator = fields.read_u16()?;
    fields.read_bytes(preload.into())?;
    Some((crc, Slot { archive, offset, length, preload }, terminator))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `dir/a.txt`: CRC 1, preload `hi`, and 5 bytes at offset 4 of archive 3.
    const TREE: &[u8] = b"txt\0dir\0a\0\x01\0\0\0\x02\0\x03\0\x04\0\0\0\x05\0\0\0\xff\xffhi\0\0\0";

    #[test]
    fn parses_an_entry() {
        let nodes = parse_tree(TREE).unwrap();
        let [node] = &nodes[..] else { panic!("expected one node: {nodes:?}") };
        let strings = [&node.extension, &node.directory, &node.name, &node.preload()]
            .map(|range| &TREE[range.start as usize..range.end as usize]);
        assert_eq!(strings, ["txt", "dir", "a", "hi"].map(str::as_bytes));
        assert_eq!(node.crc, 1);
        assert_eq!(node.slot, Slot { archive: ArchiveIndex(3), offset: 4, length: 5, preload: 2 });
    }

    #[test]
    fn only_the_last_nul_may_be_missing() {
        assert_eq!(parse_tree(&TREE[..TREE.len() - 1]).unwrap().len(), 1);
        for length in 0..TREE.len() - 1 {
            assert!(parse_tree(&TREE[..length]).unwrap_err().is_truncated, "{length}");
        }
    }

    #[test]
    fn ignores_padding() {
        for padding in [&[0][..], &[0; 64], &[0xFF; 64], b"padded by a tool"] {
            assert_eq!(parse_tree(&[TREE, padding].concat()).unwrap().len(), 1, "{padding:?}");
        }
    }

    #[test]
    fn rejects_entries_after_the_last_nul() {
        assert_eq!(parse_tree(&[TREE, TREE].concat()).unwrap_err().offset, TREE.len());
    }

    #[test]
    fn rejects_a_zeroed_tree() {
        assert!(parse_tree(&[0]).unwrap().is_empty());
        assert!(parse_tree(&[0; 64]).is_err());
    }

    #[test]
    fn prefix_ends_at_the_last_nul() {
        assert_eq!(parse_tree_prefix(&[TREE, b"data"].concat()).unwrap().1, TREE.len());
        assert!(parse_tree_prefix(&TREE[..TREE.len() - 1]).unwrap_err().is_truncated);
    }

    #[test]
    fn rejects_an_invalid_terminator() {
        let mut tree = TREE.to_vec();
        tree[26] = 0;
        let expected =
            ParseError { offset: 10, cause: "an entry does not end in 0xFFFF", is_truncated: false };
        assert_eq!(parse_tree(&tree).unwrap_err(), expected);
    }

    #[test]
    fn limits_string_length() {
        let create_tree = |length| [vec![b'a'; length], vec![0; 3]].concat();
        assert!(parse_tree(&create_tree(MAX_STRING_LENGTH)).is_ok());
        assert!(parse_tree(&create_tree(MAX_STRING_LENGTH + 1)).is_err());
    }
}
