//! Signatures, key files, and that a private key never leaks.

use rsa::pkcs1::EncodeRsaPrivateKey;
use rsa::pkcs8::{DecodePrivateKey, EncodePrivateKey, LineEnding};

use crate::support::*;

pub fn get_key_hex() -> &'static str {
    PRIVATE_KEY.split("rsa_private_key").nth(1).unwrap().split('"').nth(1).unwrap()
}

/// Hex digits from the private part of the key.
pub fn get_secret_digits() -> &'static str {
    &get_key_hex()[400..440]
}

pub fn encode_pem_variants() -> [String; 2] {
    let key = rsa::PrivateKey::from_pkcs8_der(&hex::decode(get_key_hex()).unwrap()).unwrap();
    [
        key.to_pkcs8_pem(LineEnding::LF).unwrap().to_string(),
        key.to_pkcs1_pem(LineEnding::LF).unwrap().to_string(),
    ]
}

#[test]
fn a_generated_key_signs_in_valves_format_and_only_its_public_key_verifies() {
    let project = TestProject::with_assets(&format!("{SPLIT_MANIFEST}sign_key = 'me.privatekey.vdf'"), 20);
    project.expect_success("keygen me");
    project.expect_success("keygen other");
    project.run_build();
    assert_eq!(
        project.expect_success("info dist/mod_dir.vpk --json").parse_json()["header"]["signature_size"],
        296
    );
    project.expect_success("verify dist/mod_dir.vpk");
    project.expect_success("verify dist/mod_dir.vpk --key me.publickey.vdf");
    project.expect_failure("verify dist/mod_dir.vpk --key other.publickey.vdf");

    project.write_manifest(&format!("{SPLIT_MANIFEST}sign_key = 'other.privatekey.vdf'"));
    assert_eq!(
        count_items(&project.run_build()["written"]),
        1,
        "another key needs only a new directory file"
    );
    project.expect_success("verify dist/mod_dir.vpk --key other.publickey.vdf");
    project.write_manifest(SPLIT_MANIFEST);
    project.run_build();
    project.expect_failure("verify dist/mod_dir.vpk --key me.publickey.vdf");
}

#[test]
fn keygen_sets_mode_600_and_never_overwrites_a_key() {
    let project = TestProject::empty();
    project.expect_success("keygen me");
    let before = project.read_files(".");
    project.expect_failure("keygen me").assert_output_contains("me.privatekey.vdf");
    assert_same_files(&project.read_files("."), &before);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&project.resolve_path("me.privatekey.vdf").metadata().unwrap())
            & 0o777,
        0o600
    );
}

#[test]
fn every_encoding_of_one_key_gives_the_same_pack() {
    let project = TestProject::new(&format!("{SPLIT_MANIFEST}sign_key = 'key'"), &["content/a.txt"]);
    project.write_file("key", PRIVATE_KEY);
    project.run_build();
    let [pkcs8, pkcs1] = encode_pem_variants();
    for variant in
        [PRIVATE_KEY, &PRIVATE_KEY.replace(get_key_hex(), &get_key_hex().to_lowercase()), &pkcs8, &pkcs1]
            .into_iter()
            .flat_map(encode_text_variants)
    {
        project.write_file("key", variant);
        project.assert_builds_nothing();
    }
    project.write_manifest(&format!("{SPLIT_MANIFEST}sign_key = {{ env = 'MOD_KEY' }}"));
    run_process(project.create_command("--check").env("MOD_KEY", PRIVATE_KEY)).assert_exit_code(0);
    run_process(project.create_command("--json").env("MOD_KEY", ""))
        .assert_error_kind("key")
        .assert_output_contains("MOD_KEY");
}

#[test]
fn a_private_key_is_never_packed_under_any_name() {
    let [pem, _] = encode_pem_variants();
    for variant in [PRIVATE_KEY.into(), pem.into_bytes(), encode_text_variants(PRIVATE_KEY).pop().unwrap()] {
        let project = TestProject::new(
            &format!("{SINGLE_MANIFEST}[[pack.preload]]\nmatch = '*'\nbytes = 100"),
            &["content/a.txt"],
        );
        project.write_file("content/notes.txt", variant);
        project.expect_error("", "check").assert_output_contains("content/notes.txt");
        assert_eq!(project.list_files("dist"), [""; 0]);
    }
    let project = TestProject::new(&SINGLE_MANIFEST.replace("'content'", "'me.privatekey.vdf'"), &[]);
    project.write_file("me.privatekey.vdf", PRIVATE_KEY);
    project.expect_error("", "check").assert_output_contains("me.privatekey.vdf");
    project.write_manifest(&format!("{}sign_key = 'long'", SINGLE_MANIFEST.replace("'content'", "'long'")));
    project.write_file("long", "// a comment\n".repeat(2000) + PRIVATE_KEY);
    project.expect_error("", "key").assert_output_contains("long");
}

#[test]
fn a_private_key_reaches_no_log_error_report_depfile_or_cache() {
    let project = TestProject::new(&format!("{SPLIT_MANIFEST}sign_key = '../key'"), &["content/a.txt"]);
    project.write_file("../key", PRIVATE_KEY);
    project.expect_success("-v --json --depfile mod.d").assert_output_lacks(get_secret_digits());
    for (path, bytes) in project.read_files(".") {
        let contains_bytes = |needle: &[u8]| bytes.windows(needle.len()).any(|window| window == needle);
        assert!(
            !contains_bytes(get_secret_digits().as_bytes())
                && !contains_bytes(&hex::decode(get_secret_digits()).unwrap()),
            "{path}"
        );
    }

    project.write_file("../key", &PRIVATE_KEY[..PRIVATE_KEY.find(get_secret_digits()).unwrap() + 100]);
    project.expect_error("-v", "key").assert_output_lacks(get_secret_digits());
    project.write_file("../key", PRIVATE_KEY);
    project.run_command("-f ../key").assert_exit_code(2).assert_output_lacks(get_secret_digits());
    project.expect_failure("verify dist/mod_dir.vpk --key ../key").assert_output_lacks(get_secret_digits());
    run_process(project.create_command("pack content -K").arg(PRIVATE_KEY))
        .assert_exit_code(1)
        .assert_output_lacks(get_secret_digits());
    for manifest in [
        format!("{SPLIT_MANIFEST}sign_key = '''{PRIVATE_KEY}'''"),
        SPLIT_MANIFEST.replace("'content'", "{ list = '../key' }"),
    ] {
        project.write_manifest(&manifest);
        assert_eq!(
            project.run_command("--json").assert_output_lacks(get_secret_digits()).parse_json()["ok"],
            false
        );
    }
}
