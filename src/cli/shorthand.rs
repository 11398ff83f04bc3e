//! Command lines that do not start with a command.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use clap::{Args, Subcommand};
use vpkbuild::{BuildOptions, Project};

use super::build_args::MANIFEST_NAME;
use super::command::Command;
use super::valve_commands::translate_command;
use super::{build, pack};

const GLOBAL_FLAGS: [&str; 6] = ["-q", "--quiet", "-v", "-vv", "--verbose", "--json"];
const CLAP_BUILTINS: [&str; 5] = ["help", "-h", "--help", "-V", "--version"];
const IMPLIED_PACK: [&str; 2] = ["pack", "--implied"];
const VALVE_FLAGS: [&str; 6] = ["-M", "-P", "-c", "-a", "-K", "-k"];

/// Makes the command the first argument after the program's name. It may follow its options, as in
/// `make -f FILE clean`, and defaults to `build`.
pub fn expand_shorthand(mut args: Vec<OsString>) -> Vec<OsString> {
    let arguments = args.split_off(args.len().min(1));
    [args, infer_command(arguments)].concat()
}

fn infer_command(mut args: Vec<OsString>) -> Vec<OsString> {
    let first = args.iter().find(|arg| !is_one_of(arg, &GLOBAL_FLAGS)).cloned().unwrap_or_default();
    if is_one_of(&first, &CLAP_BUILTINS) || is_command(&first) {
        return args;
    }
    let has_valve_flags = is_one_of(&first, &VALVE_FLAGS);
    let default_command: &[_] = if has_valve_flags { &IMPLIED_PACK } else { &["build"] };
    let indexes = find_operands(&args);
    let operands: Vec<_> = indexes.iter().map(|&index| PathBuf::from(&args[index])).collect();
    let (Some(&index), Some(operand)) = (indexes.first(), operands.first()) else {
        return prepend_args(default_command, args);
    };
    // `vpkbuild a b` packs two directories.
    let may_be_valve_command =
        (has_valve_flags || *operand == first) && !operands.iter().all(|path| path.is_dir());

    if !has_valve_flags && is_command(operand.as_os_str()) {
        args[..=index].rotate_right(1);
        args
    } else if !has_valve_flags && let Some(names) = find_pack_names(&operands) {
        for (index, name) in indexes.into_iter().zip(names) {
            args[index] = name.into();
        }
        prepend_args(&["build"], args)
    } else if may_be_valve_command
        && let Some((command, translated_args)) =
            translate_command(&args[..index], &operand.to_string_lossy(), &args[index + 1..])
    {
        prepend_args(command, translated_args)
    } else if *operand != first {
        prepend_args(default_command, args)
    } else if operands.len() == 1 && operand.join(MANIFEST_NAME).is_file() {
        args.insert(index, "--manifest".into());
        prepend_args(&["build"], args)
    } else if operand.is_dir() {
        prepend_args(&IMPLIED_PACK, args)
    } else if operand.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vpk")) {
        prepend_args(&["extract", "--beside"], args)
    } else if find_pack_names(&operands[..1]).is_some() {
        prepend_args(&["build"], args)
    } else {
        args
    }
}

fn prepend_args(prefix: &[&str], args: Vec<OsString>) -> Vec<OsString> {
    prefix.iter().map(OsString::from).chain(args).collect()
}

fn is_one_of(arg: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|name| arg == *name)
}

fn is_command(arg: &OsStr) -> bool {
    arg.to_str().is_some_and(Command::has_subcommand)
}

/// The indexes of the arguments that are neither options of `build` or `pack` nor their values.
fn find_operands(args: &[OsString]) -> Vec<usize> {
    let mut value_options = Vec::<OsString>::new();
    for add_args in [build::Args::augment_args, pack::Args::augment_args] {
        let command = add_args(clap::Command::new(""));
        for option in command.get_arguments().filter(|option| option.get_action().takes_values()) {
            if let Some(short) = option.get_short() {
                value_options.push(format!("-{short}").into());
            }
            if let Some(long) = option.get_long() {
                value_options.push(format!("--{long}").into());
            }
        }
    }
    let is_operand = |&index: &usize| {
        let is_value = index > 0 && value_options.contains(&args[index - 1]);
        !is_value && !args[index].as_encoded_bytes().starts_with(b"-")
    };
    (0..args.len()).filter(is_operand).collect()
}

/// The manifest's packs that `operands` name, also as a shell completes them: `./hud/`. If the manifest has
/// an error, a single operand that is no path may be a pack, and `build` reports that error.
fn find_pack_names(operands: &[PathBuf]) -> Option<Vec<String>> {
    let open_project =
        |packs| Project::open(MANIFEST_NAME, BuildOptions { packs, ..BuildOptions::default() });
    let get_name = |operand: &PathBuf| match Vec::from_iter(operand.components())[..] {
        [Component::Normal(name)] | [Component::CurDir, Component::Normal(name)] => {
            name.to_string_lossy().into_owned()
        }
        _ => operand.to_string_lossy().into_owned(),
    };
    let names: Vec<_> = operands.iter().map(get_name).collect();
    let is_missing_path = matches!(operands, [operand] if !operand.exists());
    let has_invalid_manifest = || Path::new(MANIFEST_NAME).exists() && open_project(Vec::new()).is_err();
    (open_project(names.clone()).is_ok() || is_missing_path && has_invalid_manifest()).then_some(names)
}
