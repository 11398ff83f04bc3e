//! Pins the bytes of packs. If one of these changes, every user's players download their packs again.

use crate::support::*;

#[test]
fn packs_have_the_same_bytes_in_every_release_and_on_every_system() {
    let rules = "align = 16\ndedup = true\nsign_key = 'key'
        [[pack.preload]]\nmatch = '*.vmt'\nbytes = 1000\n[[pack.split]]\nmatch = 'sound'\nsize = '2MiB'";
    let manifests = [
        format!("{SINGLE_MANIFEST}version = 1"),
        SINGLE_MANIFEST.to_owned(),
        format!("{SPLIT_MANIFEST}version = 1"),
        SPLIT_MANIFEST.to_owned(),
        format!("{SPLIT_MANIFEST}{rules}"),
    ];
    let project = TestProject::with_assets("", 300);
    project.write_file("key", PRIVATE_KEY);
    for (path, size) in
        [("README", 10), ("Sound/Big.wav", 1 << 20), ("a-b/é.txt", 5), ("a/empty.txt", 0), ("a.b.c", 3 << 19)]
    {
        project.write_file(format!("content/{path}"), generate_bytes(path, size));
    }
    // The digests depend on this path.
    project.write_file("content/models/twin.mdl", project.read_file(&get_asset_path(1)));

    let digests = manifests.map(|manifest| {
        project.write_manifest(&manifest);
        let mut hasher = blake3::Hasher::new();
        for (name, bytes) in project.build_clean_copy() {
            if !is_internal_path(&name) {
                hasher.update(name.as_bytes()).update(&bytes);
            }
        }
        hasher.finalize().to_hex()[..32].to_owned()
    });
    assert_eq!(
        digests,
        [
            "5ebbe78127885df1a510ce4c6a5f16cf",
            "dc61fe1338b0dcde5b56cebb1b554125",
            "bd7d1200f7942484dcddd8c7b82747c1",
            "edd104d0acbb6bcb6b578fc526807f1f",
            "3c4ec5da23a8e4027723d0601faf5e88"
        ]
    );
}
