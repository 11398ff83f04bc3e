//! `vpkbuild info`.

use std::io::{self, Write};
use std::path::PathBuf;

use bytesize::ByteSize;
use vpkbuild::text::{counted, show};
use vpkbuild::{Fraction, Info, Result, SignatureInfo};

use super::exit::Exit;
use super::list::write_long_entry;
use super::open_pack::open_pack;
use super::style::{BOLD, DIM, WARNING};
use super::summary::format_file_name;
use super::ui::Ui;

const MAX_TYPES: usize = 12;

/// Summarize a pack, with its size by type and by archive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpkbuild info --all pak01_dir.vpk")]
pub struct Args {
    /// NAME_dir.vpk, NAME.vpk or a numbered archive
    pack: PathBuf,
    /// Show every property of the format, as --json does
    #[arg(long)]
    all: bool,
}

pub fn run(Args { pack, all }: Args, ui: &Ui) -> Result<Exit> {
    let pack = open_pack(&pack, ui)?;
    let info = pack.info();
    ui.print_report(&info, |out| {
        write_overview(out, &info)?;
        write_types(out, &info, if all { usize::MAX } else { MAX_TYPES })?;
        write_archives(out, &info)?;
        if all {
            write_sections(out, &info)?;
            write_records(out, &info)?;
        }
        Ok(())
    })?;
    Ok(Exit::Success)
}

fn write_heading(out: &mut dyn Write, title: &str) -> io::Result<()> {
    writeln!(out, "\n{BOLD}{title}{BOLD:#}")
}

fn write_overview(out: &mut dyn Write, info: &Info) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}", show(info.path))?;
    let qualifier = if info.header.is_absent() { ", with no header" } else { "" };
    writeln!(out, "  version         {}{qualifier}", u32::from(info.header.version))?;
    writeln!(
        out,
        "  content         {}, {}",
        counted(info.entries.len(), "file"),
        ByteSize(info.content_size)
    )?;
    writeln!(
        out,
        "  directory file  {}, with {} of preload",
        ByteSize(info.directory_size),
        ByteSize(info.preload_size)
    )?;
    writeln!(out, "  fractions       {}", info.fractions.len())?;
    match &info.signature {
        Some(signature) => writeln!(
            out,
            "  signature       by {}, not checked here",
            signature.fingerprint.as_deref().unwrap_or("a malformed key")
        )?,
        None => writeln!(out, "  signature       none")?,
    }
    Ok(())
}

fn write_types(out: &mut dyn Write, info: &Info, max_types: usize) -> io::Result<()> {
    write_heading(out, "By type")?;
    for type_info in info.types.iter().take(max_types) {
        let name = if type_info.extension.is_empty() { "(none)" } else { &type_info.extension };
        let share = type_info.size as f64 / info.content_size.max(1) as f64;
        let bar = "#".repeat((share * 30.0).round() as usize);
        writeln!(
            out,
            "  {name:10} {:>12}  {:>10}  {:3.0}% {DIM}{bar}{DIM:#}",
            counted(type_info.entries, "file"),
            ByteSize(type_info.size),
            share * 100.0
        )?;
    }
    if info.types.len() > max_types {
        writeln!(out, "  and {} more, which --all shows", info.types.len() - max_types)?;
    }
    Ok(())
}

fn write_archives(out: &mut dyn Write, info: &Info) -> io::Result<()> {
    write_heading(out, "By archive")?;
    for archive in &info.archives {
        write!(
            out,
            "  {}  {:>12}  {:>10}",
            format_file_name(&archive.path),
            counted(archive.entries, "file"),
            ByteSize(archive.used)
        )?;
        match archive.size {
            None => writeln!(out, "  {WARNING}missing{WARNING:#}")?,
            Some(size) if size > archive.used => {
                writeln!(out, "  and {} unused", ByteSize(size - archive.used))?
            }
            Some(_) => writeln!(out)?,
        }
    }
    Ok(())
}

fn write_section(out: &mut dyn Write, title: &str, fields: &[(&str, String)]) -> io::Result<()> {
    write_heading(out, title)?;
    for (name, value) in fields {
        writeln!(out, "  {name:19}  {value}")?;
    }
    Ok(())
}

fn write_sections(out: &mut dyn Write, info: &Info) -> io::Result<()> {
    let header = info.header;
    write_section(
        out,
        "Header",
        &[
            ("magic", format!("{:#010x}", info.magic)),
            ("version", u32::from(header.version).to_string()),
            ("tree size", header.tree_size.to_string()),
            ("embedded data size", header.embedded_size.to_string()),
            ("fraction table size", header.fraction_table_size.to_string()),
            ("self-hashes size", header.self_hashes_size.to_string()),
            ("signature size", header.signature_size.to_string()),
        ],
    )?;
    if let Some(stored) = info.self_hashes {
        let hashes = [
            ("tree", stored.tree),
            ("fraction table", stored.fraction_table),
            ("whole file", stored.whole_file),
        ];
        write_section(out, "Self-hashes", &hashes.map(|(name, md5)| (name, hex::encode(md5))))?;
    }
    if let Some(SignatureInfo { signature, key_size, signature_size, .. }) = &info.signature {
        write_section(
            out,
            "Signature",
            &[
                ("form", format!("{:?}", signature.form).to_lowercase()),
                ("key size", key_size.to_string()),
                ("key", hex::encode(&signature.key)),
                ("signature size", signature_size.to_string()),
                ("signature", hex::encode(&signature.bytes)),
            ],
        )?;
    }
    Ok(())
}

fn write_records(out: &mut dyn Write, info: &Info) -> io::Result<()> {
    write_heading(out, "Entries (size, CRC, preload, archive, offset, path)")?;
    for entry in &info.entries {
        write_long_entry(out, entry)?;
        if !entry.preload().is_empty() {
            writeln!(out, "{:12}{DIM}preload {}{DIM:#}", "", hex::encode(entry.preload()))?;
        }
    }
    if !info.fractions.is_empty() {
        write_heading(out, "Fractions (archive, offset, length, hash)")?;
    }
    for fraction in &info.fractions {
        let Fraction { archive, offset, length, hash, digest, .. } = fraction;
        let hash = format!("{hash:?}").to_lowercase();
        writeln!(out, "  {archive:>3}  {offset:>10}  {length:>7}  {hash} {}", hex::encode(digest))?;
    }
    Ok(())
}
