//! Reads a manifest's TOML, and adds help text to the parser's errors.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::check::Check;
use super::raw::RawManifest;
use super::type_error::describe_type_error;
use super::values::ESCAPES_HELP;
use crate::error::{Error, ErrorKind, Location, Result};
use crate::text::{TextFile, printable, show};
use crate::vpk::key::contains_private_key;

const MAX_MANIFEST_MIB: u64 = 16;
/// The Jaro-Winkler similarity above which a known name is suggested.
const SUGGESTION_THRESHOLD: f64 = 0.8;

pub fn read_manifest(path: &Path) -> Result<(RawManifest, Arc<TextFile>)> {
    if !path.is_file() {
        return Err(Error::new(ErrorKind::Usage, format!("there is no manifest at {}", show(path)))
            .help("`vpkbuild init` writes one, -f names another, and `vpkbuild pack DIRECTORY` needs none"));
    }
    let file = Arc::new(crate::text_file::read_text_file(path, MAX_MANIFEST_MIB, ErrorKind::Usage)?);
    Ok((parse_manifest(&file)?, file))
}

fn parse_manifest(file: &Arc<TextFile>) -> Result<RawManifest> {
    // Checked first, because a syntax error would quote a line of the key.
    if contains_private_key(file.text.as_bytes()) {
        return Err(Error::new(ErrorKind::Usage, format!("{} contains a private key", show(&file.path)))
            .help("move the key to a separate file, and set `sign_key` to its path"));
    }
    toml::from_str(&file.text).map_err(|error| convert_toml_error(&error, file))
}

pub fn parse_check_name(name: &str) -> Result<Check> {
    Check::deserialize(toml::Value::from(name)).map_err(|error| {
        let (message, help) = describe_serde_error(error.message(), "");
        Error::new(ErrorKind::Usage, message).help(help)
    })
}

fn convert_toml_error(error: &toml::de::Error, file: &Arc<TextFile>) -> Error {
    let location = Location { file: file.clone(), span: error.span().unwrap_or_default() };
    let line = file.text.lines().nth(location.line() - 1).unwrap_or_default();
    let (message, help) = describe_type_error(error.message(), &file.text, &location.span)
        .unwrap_or_else(|| describe_serde_error(error.message(), line));
    Error::new(ErrorKind::Usage, printable(message.as_bytes())).help(help).at(Some(location))
}

/// Returns the message and the help.
fn describe_serde_error(message: &str, line: &str) -> (String, String) {
    let (message, help) = message.split_once('\n').unwrap_or((message, ""));
    // Serde's format is "unknown field `name`, expected one of `a`, `b`".
    let mut names = message.split('`').skip(1).step_by(2);
    match message.split(" `").next() {
        Some("unknown field") if matches!(line.trim(), "[[preload]]" | "[[split]]" | "[[loose]]") => {
            ("this table belongs to a pack".to_owned(), format!("write [[pack.{}", &line.trim()[2..]))
        }
        Some("unknown field") => describe_unknown_name("key", names.next().unwrap_or_default(), names),
        Some("unknown variant") => describe_unknown_name("check", names.next().unwrap_or_default(), names),
        _ if message.starts_with("the version") => {
            (message.to_owned(), "remove `version` to use the game's default".to_owned())
        }
        _ if help.is_empty() => (message.to_owned(), get_syntax_help(line).to_owned()),
        _ => (message.to_owned(), help.to_owned()),
    }
}

fn get_syntax_help(line: &str) -> &'static str {
    let line = line.trim();
    if line.contains('\\') && line.contains('"') {
        ESCAPES_HELP
    } else if line.contains(['“', '”', '‘', '’']) {
        "this line contains typographic quotes; replace them with ASCII \""
    } else if line.contains('\u{a0}') {
        "this line contains a no-break space (U+00A0); replace it with an ASCII space"
    } else if matches!(line, "[pack]" | "[pack.preload]" | "[pack.split]" | "[pack.loose]") {
        "write this table header with double brackets"
    } else {
        "write each setting as `key = value`, with strings in quotes and each key once"
    }
}

/// Returns the message and the help for a `name` that is not in `known_names`. `noun` is singular, as in
/// "game".
pub fn describe_unknown_name<'a>(
    noun: &str,
    name: &str,
    known_names: impl Iterator<Item = &'a str>,
) -> (String, String) {
    let known_names: Vec<_> = known_names.collect();
    let lowercase_name = name.to_ascii_lowercase();
    let get_similarity = |known: &str| strsim::jaro_winkler(&lowercase_name, known);
    let closest = known_names.iter().max_by(|a, b| get_similarity(a).total_cmp(&get_similarity(b)));
    let help = match closest {
        Some(known) if get_similarity(known) > SUGGESTION_THRESHOLD => format!("did you mean `{known}`?"),
        _ => format!("the valid {noun}s are {}", known_names.join(", ")),
    };
    (format!("unknown {noun} `{}`", printable(name.as_bytes())), help)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Diagnostic;

    fn get_parse_error(text: &str) -> Diagnostic {
        let file = Arc::new(TextFile { path: "vpkbuild.toml".into(), text: text.to_owned() });
        parse_manifest(&file).unwrap_err().diagnostic().clone()
    }

    #[test]
    fn error_has_the_line_and_specific_help() {
        for (line, expected_help) in [
            ("exlude = '*.psd'", "did you mean `exclude`?"),
            ("allow = ['fonts']", "did you mean `font`?"),
            (
                "sources = [{ zzz = 'a' }]",
                "the valid keys are from, list, control, base, verify, to, include, exclude",
            ),
            (r#"include = "content\materials""#, "backslash starts a TOML escape"),
            (r#"include = "content\textures""#, "backslash starts a TOML escape"),
            ("name = “mod”", "typographic quotes"),
            ("name =\u{a0}'mod'", "no-break space"),
            ("[pack.preload]", "double brackets"),
            ("sign_key = ['a']", "remove the brackets"),
            ("name = mod", "strings in quotes"),
        ] {
            let diagnostic = get_parse_error(&format!("[[pack]]\n{line}\n"));
            assert!(diagnostic.help.as_ref().unwrap().contains(expected_help), "{line}: {diagnostic}");
            assert_eq!(diagnostic.location.unwrap().line(), 2, "{line}");
        }
    }

    #[test]
    fn type_error_names_the_key_and_no_rust_type() {
        for (line, expected) in [
            ("align = '16'", r#"`align` must be a positive integer, not the string "16""#),
            ("align = -1", "`align` must be a positive integer, not the integer `-1`"),
            ("version = 2.0", "`version` must be a positive integer, not the floating point `2.0`"),
            ("dedup = 'yes'", r#"`dedup` must be true or false, not the string "yes""#),
            ("game = ['tf2']", "`game` must be a string, not a list"),
            ("exclude = ['a', 1]", "`exclude` must be a string, not the integer `1`"),
            ("sources = [{ from = 'a', verify = 0 }]", "`verify` must be true or false, not the integer `0`"),
            ("loose = { match = 'a' }", "`loose` must be a list of tables, not a table"),
            ("loose = ['maps']", r#"`loose` must be a table, not the string "maps""#),
        ] {
            assert_eq!(get_parse_error(&format!("[[pack]]\n{line}\n")).message, expected);
        }
    }

    #[test]
    fn unknown_name_suggests_a_similar_name_or_lists_all() {
        let describe = |name| describe_unknown_name("game", name, ["portal2", "tf2"].into_iter());
        assert_eq!(describe("PORTAL"), ("unknown game `PORTAL`".into(), "did you mean `portal2`?".into()));
        assert_eq!(describe("quake").1, "the valid games are portal2, tf2");
        assert_eq!(describe("\x1b").0, r"unknown game `\x1b`");
    }
}
