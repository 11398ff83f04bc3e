#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let keys = vpkbuild::PublicKey::parse_all(text);
    if let Some(key) = vpkbuild::PublicKey::parse(text) {
        assert!(keys.contains(&key), "{}", key.fingerprint());
    }
    _ = vpkbuild::PrivateKey::parse(text, "the input");
});
