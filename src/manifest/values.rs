//! The value types of manifest keys.
//!
//! A serde error is a single string, so each error here has the message on its first line and the help on
//! its second.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;

use bytesize::ByteSize;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use toml::Spanned;

pub const ESCAPES_HELP: &str =
    r"in double quotes a backslash starts a TOML escape, so write the path with / or in single quotes: 'a\b'";

/// Wraps a `value` that was passed through the library, and so has no position in a manifest.
pub fn without_span<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}

/// A non-empty string without control characters, which usually come from an unintended TOML escape such
/// as the `\t` in `"content\textures"`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct Text(pub String);

impl TryFrom<String> for Text {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.is_empty() {
            return Err("this string is empty\ngive a value, or remove the key".to_owned());
        }
        if let Some(control) = text.chars().find(char::is_ascii_control) {
            return Err(format!("this string contains the control character {control:?}\n{ESCAPES_HELP}"));
        }
        Ok(Self(text))
    }
}

/// A file system path, in which `\` and `/` are both separators.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Text")]
#[schemars(inline)]
pub struct RawPath(pub PathBuf);

impl TryFrom<Text> for RawPath {
    type Error = &'static str;

    fn try_from(Text(text): Text) -> Result<Self, Self::Error> {
        let path = PathBuf::from(text.replace('\\', "/"));
        if path.starts_with("~") {
            return Err("only a shell expands ~ to the home directory\nwrite the path in full");
        }
        Ok(Self(path))
    }
}

/// A number of bytes, or a string such as "64MiB".
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "RawSize")]
pub struct Size {
    pub bytes: u64,
    pub has_unit: bool,
}

/// A size, or false.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "RawSize")]
pub struct ArchiveSize(pub Option<Size>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum RawSize {
    Bool(bool),
    Bytes(u64),
    Text(String),
    /// Accepts any other type, so that the conversion reports it.
    #[schemars(skip)]
    Other(de::IgnoredAny),
}

impl TryFrom<RawSize> for Size {
    type Error = &'static str;

    fn try_from(raw: RawSize) -> Result<Self, Self::Error> {
        let size = match raw {
            RawSize::Bool(_) | RawSize::Other(_) => None,
            RawSize::Bytes(bytes) => Some(Self { bytes, has_unit: false }),
            RawSize::Text(text) => text
                .trim()
                .parse()
                .ok()
                .map(|ByteSize(bytes)| Self { bytes, has_unit: text.contains(char::is_alphabetic) }),
        };
        size.ok_or("this is not a size\nwrite a number of bytes, or a string such as \"64MiB\"")
    }
}

impl TryFrom<RawSize> for ArchiveSize {
    type Error = &'static str;

    fn try_from(raw: RawSize) -> Result<Self, Self::Error> {
        match raw {
            RawSize::Bool(false) => Ok(Self(None)),
            other => other.try_into().map(|size| Self(Some(size))),
        }
    }
}

/// A string as the short form of a table.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged, inline)]
pub enum StringOr<S, T> {
    String(S),
    Table(T),
}

/// One item or a list of them.
#[derive(Clone, Debug)]
pub struct List<T>(pub Vec<Spanned<T>>);

/// The TOML types that [`StringOr`] and [`List`] distinguish. Serde's untagged enums would lose both the
/// spans and the inner errors.
enum TomlValue<S, T, I> {
    String(S),
    Table(T),
    List(Vec<I>),
}

impl<'de, S: Deserialize<'de>, T: Deserialize<'de>, I: Deserialize<'de>> Deserialize<'de>
    for TomlValue<S, T, I>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TomlValueVisitor(PhantomData))
    }
}

struct TomlValueVisitor<S, T, I>(PhantomData<(S, T, I)>);

impl<'de, S: Deserialize<'de>, T: Deserialize<'de>, I: Deserialize<'de>> Visitor<'de>
    for TomlValueVisitor<S, T, I>
{
    type Value = TomlValue<S, T, I>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string in quotes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        S::deserialize(text.into_deserializer()).map(TomlValue::String)
    }

    fn visit_map<M: MapAccess<'de>>(self, table: M) -> Result<Self::Value, M::Error> {
        T::deserialize(MapAccessDeserializer::new(table)).map(TomlValue::Table)
    }

    fn visit_seq<L: SeqAccess<'de>>(self, mut list: L) -> Result<Self::Value, L::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(TomlValue::List(items))
    }
}

impl<'de, S: Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de> for StringOr<S, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match TomlValue::<S, T, de::IgnoredAny>::deserialize(deserializer)? {
            TomlValue::String(string) => Ok(Self::String(string)),
            TomlValue::Table(table) => Ok(Self::Table(table)),
            TomlValue::List(_) => Err(de::Error::custom("a list is not allowed here\nremove the brackets")),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Spanned::<TomlValue<T, T, Spanned<T>>>::deserialize(deserializer)?;
        let span = value.span();
        match value.into_inner() {
            TomlValue::String(item) | TomlValue::Table(item) => Ok(Self(vec![Spanned::new(span, item)])),
            TomlValue::List(items) => Ok(Self(items)),
        }
    }
}

impl<T: JsonSchema> JsonSchema for List<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("List_of_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        json_schema!({ "anyOf": [item, { "type": "array", "items": item }] })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde::de::DeserializeOwned;

    use super::*;

    fn parse_value<T: DeserializeOwned>(value: &str) -> Result<T, String> {
        #[derive(Deserialize)]
        struct Table<T> {
            key: T,
        }
        let table = toml::from_str::<Table<T>>(&format!("key = {value}"));
        table.map(|table| table.key).map_err(|error| error.message().to_owned())
    }

    #[track_caller]
    fn assert_rejected<T: DeserializeOwned + fmt::Debug>(value: &str, expected_message: &str) {
        let message = parse_value::<T>(value).unwrap_err();
        assert!(message.contains(expected_message), "{value}: {message}");
    }

    #[test]
    fn size_is_an_integer_or_a_string_with_an_optional_unit() {
        for (value, expected_bytes, expected_has_unit) in [
            ("4096", 4096, false),
            ("'4096'", 4096, false),
            ("'200B'", 200, true),
            ("'64MiB'", 64 << 20, true),
            ("' 1.5 kb '", 1500, true),
        ] {
            let size: Size = parse_value(value).unwrap();
            assert_eq!((size.bytes, size.has_unit), (expected_bytes, expected_has_unit), "{value}");
        }
    }

    #[test]
    fn size_rejects_other_values() {
        for value in ["'big'", "''", "'1 parsec'", "-1", "1.5", "false", "[1]", "{ a = 1 }", "2020-01-01"] {
            assert_rejected::<Size>(value, "this is not a size\n");
        }
    }

    #[test]
    fn archive_size_accepts_false_but_not_true() {
        assert!(parse_value::<ArchiveSize>("false").unwrap().0.is_none());
        assert_eq!(parse_value::<ArchiveSize>("'1KiB'").unwrap().0.unwrap().bytes, 1024);
        assert_rejected::<ArchiveSize>("true", "this is not a size");
    }

    #[test]
    fn text_rejects_empty_strings_and_control_characters() {
        assert_eq!(parse_value::<Text>(r"'a\tb é'").unwrap().0, r"a\tb é");
        assert_rejected::<Text>("''", "is empty");
        assert_rejected::<Text>(r#""a\tb""#, r"control character '\t'");
    }

    #[test]
    fn path_accepts_backslashes_and_rejects_the_home_shorthand() {
        assert_eq!(parse_value::<RawPath>(r"'a\b/c'").unwrap().0, Path::new("a/b/c"));
        assert_eq!(parse_value::<RawPath>("'~backup/a'").unwrap().0, Path::new("~backup/a"));
        assert_rejected::<RawPath>(r"'~\key'", "home directory");
        assert_rejected::<RawPath>("''", "is empty");
    }

    #[test]
    fn list_is_one_item_or_an_array_and_keeps_each_span() {
        let get_spans =
            |value| parse_value::<List<Text>>(value).unwrap().0.iter().map(Spanned::span).collect::<Vec<_>>();
        assert_eq!(get_spans("['a', 'bc']"), [7..10, 12..16]);
        assert_eq!(get_spans("'a'"), [std::ops::Range { start: 6, end: 9 }]);
        assert_rejected::<List<Text>>("['a', '']", "is empty");
        assert_rejected::<List<Text>>("1", "a string in quotes");
    }
}
