//! Rewords serde's errors for a value of the wrong type, which name a Rust type and no key.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use crate::text::printable;

/// Returns the message and the help, if `message` is about the type of the value at `span` of `text`.
pub fn describe_type_error(message: &str, text: &str, span: &Range<usize>) -> Option<(String, String)> {
    let details = message.strip_prefix("invalid type: ").or(message.strip_prefix("invalid value: "))?;
    let (actual, rust_type) = details.rsplit_once(", expected ")?;
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let key = printable(find_key(&root, span, "")?.as_bytes());
    let (expected, help) = match rust_type {
        "u32" => ("a positive integer", format!("write a number with no quotes or unit, as in `{key} = 2`")),
        "a boolean" => ("true or false", format!("write `{key} = true` or `{key} = false`, with no quotes")),
        "a sequence" => (
            "a list of tables",
            format!(
                "start each table with double brackets, as in {}",
                if key == "pack" { "[[pack]]".into() } else { format!("[[pack.{key}]]") }
            ),
        ),
        _ if rust_type.starts_with("struct") => ("a table", "write its keys and values in braces".to_owned()),
        _ => ("a string", "write the value in quotes".to_owned()),
    };
    let actual = match actual {
        "map" => "a table",
        "sequence" => "a list",
        _ => &format!("the {actual}"),
    };
    Some((format!("`{key}` must be {expected}, not {actual}"), help))
}

/// The innermost key whose value is, or has an item, at `span`. `value` belongs to `key`.
fn find_key<'a>(value: &'a DeValue, span: &Range<usize>, key: &'a str) -> Option<&'a str> {
    let children: Vec<_> = match value {
        DeValue::Table(table) => table.iter().map(|(key, value)| (&**key.get_ref(), value)).collect(),
        DeValue::Array(items) => items.iter().map(|item| (key, item)).collect(),
        _ => Vec::new(),
    };
    children.into_iter().find_map(|(key, child)| {
        find_key(child.get_ref(), span, key).or((child.span() == *span).then_some(key))
    })
}
