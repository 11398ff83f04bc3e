//! Opens the pack that a reading command names.

use std::path::Path;

use vpkbuild::{Diagnostic, Pack, Result};

use super::ui::Ui;

/// `path` is any file of the pack. Prints the pack's warnings.
pub fn open_pack(path: &Path, ui: &Ui) -> Result<Pack> {
    let pack = Pack::open(Pack::find_directory_file(path))?;
    print_warnings(&pack.find_warnings(), ui);
    Ok(pack)
}

pub fn print_warnings(warnings: &[Diagnostic], ui: &Ui) {
    for warning in warnings {
        ui.print_warning(warning);
    }
}
