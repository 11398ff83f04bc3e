//! Translates the commands of Valve's packer into vpkbuild's.

use std::ffi::OsString;

/// Returns the command and arguments that replace `options COMMAND PACK operands`, or `None` if `command` is not Valve's.
pub fn translate_command(
    options: &[OsString],
    command: &str,
    operands: &[OsString],
) -> Option<(&'static [&'static str], Vec<OsString>)> {
    let mut options = options.to_vec();
    let mut operands = operands.to_vec();
    let prefix: &[&str] = match command {
        "a" => &["add"],
        "k" => {
            operands.insert(operands.len().min(1), "--control".into());
            &["add"]
        }
        "x" => {
            for name in operands.iter_mut().skip(1).filter(|name| !name.as_encoded_bytes().starts_with(b"-"))
            {
                let path = name.to_string_lossy().replace('\\', "/");
                *name = format!("/{}", globset::escape(path.trim_start_matches("./"))).into();
            }
            &["extract", "--output", "."]
        }
        "l" => &["list"],
        "L" => &["list", "--long"],
        "generate_keypair" => &["keygen"],
        "checksig" => {
            for option in options.iter_mut().chain(&mut operands).filter(|option| *option == "-k") {
                *option = "--key".into();
            }
            &["verify"]
        }
        _ => return None,
    };
    Some((prefix, [options, operands].concat()))
}
