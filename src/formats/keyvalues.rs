//! Valve's KeyValues text, as key files and control files use it: no root block, and no escapes.
//!
//! The available libraries recurse without a limit, and their errors quote the input, which may be a
//! private key.

const MAX_DEPTH: usize = 16;

/// Keys and values, in order. Each string is a slice of the text.
#[derive(Debug, PartialEq, Eq)]
pub struct Block<'a>(pub Vec<(&'a str, Value<'a>)>);

#[derive(Debug, PartialEq, Eq)]
pub enum Value<'a> {
    Text(&'a str),
    Block(Block<'a>),
}

impl<'a> Value<'a> {
    /// The first text value for `key`, ignoring case. Returns `None` unless `self` is a block.
    pub fn get_text(&self, key: &str) -> Option<&'a str> {
        let Self::Block(Block(pairs)) = self else { return None };
        pairs.iter().find_map(|(name, value)| match value {
            Self::Text(text) if name.eq_ignore_ascii_case(key) => Some(*text),
            _ => None,
        })
    }
}

/// The error is the byte offset of the syntax error.
pub fn parse(text: &str) -> Result<Block<'_>, usize> {
    let mut parser = Parser { rest: text };
    parser.parse_block(0).ok_or_else(|| text.len() - parser.rest.len())
}

/// Decodes the value in `block { key "<hex>" }`.
pub fn get_hex_field(text: &str, block: &str, key: &str) -> Option<Vec<u8>> {
    let Block(pairs) = parse(text).ok()?;
    let digits = pairs.iter().find(|(name, _)| name.eq_ignore_ascii_case(block))?.1.get_text(key)?;
    hex::decode(digits.split_whitespace().collect::<String>()).ok()
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn parse_block(&mut self, depth: usize) -> Option<Block<'a>> {
        let mut pairs = Vec::new();
        loop {
            self.skip_whitespace_and_comments();
            let has_ended = if depth == 0 { self.rest.is_empty() } else { self.consume('}') };
            if has_ended {
                return Some(Block(pairs));
            }
            let key = self.parse_string()?;
            self.skip_whitespace_and_comments();
            let value = if depth < MAX_DEPTH && self.consume('{') {
                Value::Block(self.parse_block(depth + 1)?)
            } else {
                Value::Text(self.parse_string()?)
            };
            pairs.push((key, value));
        }
    }

    fn parse_string(&mut self) -> Option<&'a str> {
        if let Some(quoted) = self.rest.strip_prefix('"') {
            let (string, rest) = quoted.split_once('"')?;
            self.rest = rest;
            return Some(string);
        }
        let end = self.rest.find(|c: char| c.is_whitespace() || "\"{}".contains(c));
        let (token, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        (!token.is_empty()).then_some(token)
    }

    fn consume(&mut self, brace: char) -> bool {
        let Some(rest) = self.rest.strip_prefix(brace) else { return false };
        self.rest = rest;
        true
    }

    fn skip_whitespace_and_comments(&mut self) {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_start();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_quoted_and_bare_tokens_comments_and_nested_blocks() {
        let text = "// comment\r\n\"a b\\\" { key \"\" // comment\n inner{x y} }";
        let inner = Value::Block(Block(vec![("x", Value::Text("y"))]));
        let outer = Value::Block(Block(vec![("key", Value::Text("")), ("inner", inner)]));
        assert_eq!(parse(text), Ok(Block(vec![("a b\\", outer)])));
    }

    #[test]
    fn reports_the_offset_of_a_syntax_error() {
        for (text, offset) in [("a \"b", 2), ("a { b c", 7), ("a b }", 4), ("a", 1)] {
            assert_eq!(parse(text), Err(offset), "{text}");
        }
    }

    #[test]
    fn limits_nesting_depth() {
        let nest = |depth| "a {".repeat(depth) + &"}".repeat(depth);
        assert!(parse(&nest(MAX_DEPTH)).is_ok());
        assert!(parse(&nest(MAX_DEPTH + 1)).is_err());
    }

    #[test]
    fn hex_field_lookup_ignores_case_and_whitespace() {
        assert_eq!(get_hex_field("Block { KEY \"01\n fF\" }", "block", "key"), Some(vec![1, 255]));
        assert_eq!(get_hex_field("block { key xyz }", "block", "key"), None);
        assert_eq!(get_hex_field("block { other 01 }", "block", "key"), None);
    }
}
