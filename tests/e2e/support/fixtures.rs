//! Deterministic test inputs.

pub const SINGLE_MANIFEST: &str = "[[pack]]\noutput = 'dist/mod.vpk'\nsources = 'content'\n";
pub const SPLIT_MANIFEST: &str =
    "[[pack]]\noutput = 'dist/mod_dir.vpk'\nsources = 'content'\nsplit_size = '8KiB'\n";
pub const PRIVATE_KEY: &str = include_str!("../test.privatekey.vdf");

/// Pseudorandom bytes that are the same on every run and platform.
pub fn generate_bytes(seed: impl AsRef<[u8]>, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    blake3::Hasher::new().update(seed.as_ref()).finalize_xof().fill(&mut bytes);
    bytes
}

/// The path of file `index` of [`super::TestProject::with_assets`].
pub fn get_asset_path(index: usize) -> String {
    let (directory, extension) =
        [("materials", "vtf"), ("models", "mdl"), ("materials", "vmt"), ("sound", "wav")][index % 4];
    format!("content/{directory}/set{}/file{index}.{extension}", index % 5)
}

/// A single-file v1 pack as another tool might write it. Each entry is `[extension, directory, name]` and
/// its data, neither of which is validated.
pub fn encode_foreign_pack(entries: &[([&[u8]; 3], &[u8])]) -> Vec<u8> {
    let mut tree = Vec::new();
    let mut data = Vec::new();
    for (components, bytes) in entries {
        for component in components {
            tree.extend(*component);
            tree.push(0);
        }
        let fields = [crc32fast::hash(bytes), 0x7FFF_0000, data.len() as u32, bytes.len() as u32];
        tree.extend(fields.map(u32::to_le_bytes).concat());
        tree.extend(b"\xff\xff\0\0");
        data.extend(*bytes);
    }
    tree.push(0);
    [[0x55AA_1234, 1, tree.len() as u32].map(u32::to_le_bytes).concat(), tree, data].concat()
}

/// A foreign pack whose entries no test project has.
pub fn encode_unrelated_pack() -> Vec<u8> {
    encode_foreign_pack(&[([b"txt", b" ", b"foreign"], b"one"), ([b"wav", b"sound", b"foreign"], b"two")])
}

/// `text` in the encodings, line endings and padding that editors and PowerShell produce.
pub fn encode_text_variants(text: &str) -> Vec<Vec<u8>> {
    let crlf = text.replace('\n', "\r\n");
    let encode_utf16 = |encode_unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{crlf}").encode_utf16().flat_map(encode_unit).collect()
    };
    vec![
        text.trim_end().into(),
        format!("\u{feff}{text}").into(),
        format!("\n{}\n\n", text.replace('\n', "  \n")).into(),
        crlf.clone().into(),
        encode_utf16(u16::to_le_bytes),
        encode_utf16(u16::to_be_bytes),
    ]
}
