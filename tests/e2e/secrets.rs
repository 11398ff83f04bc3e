//! The `secret` check. The files in `keys/` were made for these tests with OpenSSL and ssh-keygen.

use base64ct::{Base64, Encoding};
use rsa::pkcs1::{EncodeRsaPrivateKey, RsaPrivateKeyRef};
use rsa::pkcs8::{DecodePrivateKey, EncodePublicKey};

use crate::signing::{encode_pem_variants, get_key_hex, get_secret_digits};
use crate::support::*;

const ALLOW: &str = "allow = 'secret'\n";
const SIGN: &str = "sign_key = 'key'\n";
const CERTIFICATE: &str = include_str!("keys/certificate.pem");

/// A project whose check for other keys is off, so that only the signing key can fail it.
fn create_signed_project(manifest: &str, rules: &str) -> TestProject {
    let project = TestProject::new(&format!("{manifest}{SIGN}{ALLOW}{rules}"), &["content/a.txt"]);
    project.write_file("key", PRIVATE_KEY);
    project
}

fn get_key_der() -> Vec<u8> {
    hex::decode(get_key_hex()).unwrap()
}

/// `kind` is `key` for the signing key, and `check` for what `allow` lifts.
#[track_caller]
fn assert_secret_error(project: &TestProject, args: &str, kind: &str, file: &str) {
    let outputs = project.read_outputs();
    let output = project.expect_error(args, kind).assert_output_contains(file);
    assert_eq!(output.parse_json()["errors"][0]["check"], "secret");
    assert_eq!(output.stderr.contains("allow ="), kind == "check", "{}", output.stderr);
    output.assert_output_lacks(get_secret_digits());
    assert_same_files(&project.read_outputs(), &outputs);
}

#[test]
fn the_signing_key_is_found_in_a_log_in_any_encoding() {
    let [pkcs8, pkcs1] = encode_pem_variants();
    let mut texts = vec![
        get_key_hex().to_lowercase(),
        serde_json::to_string(&pkcs8).unwrap(),
        pkcs1.lines().map(|line| format!("12:00:01 | {line}\n")).collect(),
        pkcs8.lines().nth(7).unwrap().to_owned(),
        Base64::encode_string(PRIVATE_KEY.as_bytes()),
        Base64::encode_string(pkcs1.as_bytes()),
        get_key_der().iter().map(|byte| format!("{byte:02x}:")).collect(),
    ];
    texts.extend([PRIVATE_KEY.to_owned(), pkcs8, pkcs1]);
    let project = create_signed_project(SINGLE_MANIFEST, "");
    let log = "a line of the log\n".repeat(900);
    for text in texts {
        for variant in encode_text_variants(&format!("{log}{text}\n{log}")).into_iter().skip(3) {
            project.write_file("content/ci.txt", variant);
            assert_secret_error(&project, "", "key", "content/ci.txt");
        }
    }
}

#[test]
fn the_signing_key_is_found_across_the_boundaries_between_reads() {
    let der = rsa::PrivateKey::from_pkcs8_der(&get_key_der()).unwrap().to_pkcs1_der().unwrap();
    let prime = RsaPrivateKeyRef::try_from(der.as_bytes()).unwrap().prime1.as_bytes();
    let split_manifest = SPLIT_MANIFEST.replace("8KiB", "1MiB");
    for (manifest, rules, boundary) in [
        (SINGLE_MANIFEST, "[[pack.preload]]\nmatch = '*.bin'\nbytes = 1000", 1000),
        (SINGLE_MANIFEST, "", 256 << 10),
        (SINGLE_MANIFEST, "[[pack.loose]]\nmatch = '*.bin'", 256 << 10),
        (&split_manifest, "", 1 << 20),
        (&split_manifest, "", 16 << 20),
    ] {
        let project = create_signed_project(manifest, rules);
        let mut bytes = generate_bytes("data", boundary + 5000);
        bytes[boundary - prime.len() / 2..][..prime.len()].copy_from_slice(prime);
        project.write_file("content/large.bin", bytes);
        assert_secret_error(&project, "", "key", "content/large.bin");
        assert_secret_error(&project, "--dry-run", "key", "content/large.bin");
    }
}

#[test]
fn the_signing_key_is_found_in_a_source_pack() {
    let project = create_signed_project(&SINGLE_MANIFEST.replace("'content'", "'old.vpk'"), "");
    let data = [generate_bytes("data", 40_000), get_key_der()].concat();
    project.write_file("old.vpk", encode_foreign_pack(&[([b"bin", b" ", b"dump"], &data)]));
    assert_secret_error(&project, "", "key", "dump.bin in old.vpk");
}

#[test]
fn cached_files_are_scanned_again_only_for_a_new_signing_key() {
    let project = create_signed_project(SPLIT_MANIFEST, "");
    project.expect_success("keygen other");
    project.write_file("content/notes.txt", get_key_hex());
    project.wait_for_racy_window();
    for setting in ["", "sign_key = 'other.privatekey.vdf'\n"] {
        project.write_manifest(&format!("{SPLIT_MANIFEST}{ALLOW}{setting}"));
        assert_eq!(project.run_build()["files_read"], 2);
        assert_eq!(project.assert_builds_nothing()["files_read"], 0);
        project.write_manifest(&format!("{SPLIT_MANIFEST}{ALLOW}{SIGN}"));
        assert_secret_error(&project, "", "key", "content/notes.txt");
    }
}

#[test]
fn other_private_keys_are_an_error_that_allow_lifts() {
    let [pem, _] = encode_pem_variants();
    let putty_header = "PuTTY-User-Key-File-3: ssh-rsa\nEncryption: none\nComment: test\nPublic-Lines: 1\n";
    for bytes in [
        get_key_der(),
        include_bytes!("keys/encrypted.der").into(),
        include_bytes!("keys/encrypted.pem").into(),
        include_bytes!("keys/openssh.pem").into(),
        include_bytes!("keys/pkcs12.pfx").into(),
        format!("{putty_header}{}\n", Base64::encode_string(&generate_bytes("public", 48))).into(),
        (CERTIFICATE.repeat(40) + &pem).into(),
        [generate_bytes("data", 300_001), PRIVATE_KEY.into()].concat(),
        encode_text_variants(&pem).pop().unwrap(),
    ] {
        let project = TestProject::new(SINGLE_MANIFEST, &[]);
        project.write_file("content/a.dat", &bytes);
        assert_secret_error(&project, "", "check", "content/a.dat");
        project.write_manifest(&format!("{SINGLE_MANIFEST}{ALLOW}"));
        project.wait_for_racy_window();
        project.expect_success("--strict");
        assert_eq!(project.read_entries("dist/mod.vpk")["a.dat"], bytes);
        project.write_manifest(SINGLE_MANIFEST);
        assert_secret_error(&project, "", "check", "content/a.dat");
    }
}

#[test]
fn public_keys_and_text_about_keys_are_packed() {
    let project = create_signed_project(SINGLE_MANIFEST, "");
    project.write_manifest(&format!("{SINGLE_MANIFEST}{SIGN}"));
    let public_key = rsa::PrivateKey::from_pkcs8_der(&get_key_der()).unwrap().to_public_key();
    project.write_file("content/public.der", public_key.to_public_key_der().unwrap());
    let public_text = vpkbuild::PrivateKey::parse(PRIVATE_KEY, "").unwrap().public_key().to_vdf();
    project.write_file("content/me.publickey.vdf", public_text);
    project.write_file(
        "content/help.txt",
        format!("-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n{CERTIFICATE}"),
    );
    project.write_file("content/particles/fire.pfx", "effect { }");
    assert_eq!(project.expect_success("--strict").stderr, "");
}

#[test]
fn credential_files_are_an_error_that_allow_lifts() {
    for (settings, file) in [
        ("sources = 'content'", "content/steam.env"),
        ("sources = 'content'", "content/config/Config.vdf"),
        ("sources = 'content'", "content/ssfn123"),
        ("sources = 'content'\nloose = [{ match = '*.env' }]", "content/steam.env"),
        ("sources = 'content'\ndefault_excludes = false", "content/.netrc"),
        ("sources = ['content', { list = 'list.txt' }]", ".env"),
        ("sources = ['content', { from = '.env', to = 'cfg/a.cfg' }]", ".env"),
    ] {
        let manifest = format!("[[pack]]\noutput = 'dist/mod.vpk'\n{settings}\n");
        let project = TestProject::new(&manifest, &["content/a.txt"]);
        project.write_file("list.txt", ".env");
        project.write_file(file, format!("TOKEN={}", get_secret_digits()));
        assert_secret_error(&project, "", "check", file);
        project.write_manifest(&(manifest + ALLOW));
        project.expect_success("--strict");
    }
}
