//! `secret`: a private key or a credential file would be published. No message quotes a file's content.

use bstr::ByteSlice;

use super::packed_files::PackedFiles;
use super::violation::Violation;
use crate::content::ContentTable;
use crate::error::{Error, ErrorKind, Result, truncate_notes};
use crate::manifest::{Check, PackSpec};
use crate::source::SourceFile;
use crate::text::counted;

const HELP: &str = "move them out of the sources, or add them to `exclude`";

/// `allow` does not apply to the pack's own key.
pub fn validate_signing_key(spec: &PackSpec, contents: &ContentTable) -> Result<()> {
    let files = contents.filter_files(|file| file.read_result().is_some_and(|result| result.has_signing_key));
    let sources = Vec::from_iter(files.iter().map(|file| file.source));
    let help = format!("{HELP}; if a release included them, replace the key");
    let problem = "would publish the private key that signs it";
    let Some(mut violation) = Violation::for_files(spec, &sources, problem, &help) else { return Ok(()) };
    violation.diagnostic.check = Some(Check::Secret.name());
    Err(Error::from_diagnostic(ErrorKind::Key, violation.diagnostic))
}

pub fn find_private_keys(spec: &PackSpec, contents: &ContentTable) -> Option<Violation> {
    let mut notes = Vec::new();
    for file in contents.filter_files(|file| file.content().private_key.is_some()) {
        notes.push(format!("{} ({})", file.source.origin, file.content().private_key?.name()));
    }
    if notes.is_empty() {
        return None;
    }
    let message = format!("{} in {} would publish a private key", counted(notes.len(), "file"), spec.name);
    let mut violation = Violation::new(message, HELP).into_fatal();
    violation.diagnostic.notes = truncate_notes(notes.into_iter());
    Some(violation)
}

pub fn find_credential_files(spec: &PackSpec, files: &PackedFiles) -> Option<Violation> {
    let is_credential_file = |file: &SourceFile| {
        is_credential_path(file.path.as_bytes())
            || file.get_original_name().is_some_and(|name| is_credential_path(&name))
    };
    let problem = "would publish credentials, judging by the file name";
    Violation::for_files(spec, &files.find_shipped(is_credential_file), problem, HELP)
        .map(Violation::into_fatal)
}

/// `path` is in lower case, with forward slashes.
fn is_credential_path(path: &[u8]) -> bool {
    let (directory, name) = path.split_at(path.rfind_byte(b'/').map_or(0, |index| index + 1));
    let extension = name.rfind_byte(b'.').map_or(&[][..], |index| &name[index + 1..]);
    match name {
        // Steam's login tokens, and Steam Guard's sentry files.
        b"config.vdf" | b"loginusers.vdf" => true,
        [b's', b's', b'f', b'n', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => !digits.is_empty(),
        b".netrc" | b"_netrc" | b".git-credentials" | b".npmrc" | b".pypirc" | b".pgpass" | b".htpasswd" => {
            true
        }
        b"id_rsa" | b"id_dsa" | b"id_ecdsa" | b"id_ed25519" => true,
        // A remote's URL or a CI checkout's header can hold a token.
        b"config" => directory.ends_with(b".git/"),
        b"credentials" => directory.ends_with(b".aws/"),
        _ if name.starts_with(b".env.") => {
            !matches!(extension, b"example" | b"sample" | b"template" | b"dist")
        }
        _ => matches!(extension, b"env" | b"mafile" | b"kdbx"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credential_names_match_whole_names_only() {
        for path in
            [".env", "a/steam.env", ".env.production", "config/config.vdf", "ssfn123", "a/.git/config"]
        {
            assert!(is_credential_path(path.as_bytes()), "{path}");
        }
        for path in [
            ".env.example",
            "env",
            "materials/env/a.env.vmt",
            "steam.env/a.txt",
            "cfg/config.cfg",
            "game_config.vdf",
            "ssfn",
            "ssfn1.wav",
            "id_rsa.pub",
            "cfg/config",
        ] {
            assert!(!is_credential_path(path.as_bytes()), "{path}");
        }
    }
}
