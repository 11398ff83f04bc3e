//! The console window that Windows creates for a program started from Explorer.

use std::io::{self, IsTerminal};

use super::ui::Ui;

/// Waits for Enter if the console would close on exit, as after drag and drop.
pub fn keep_window_open(ui: &Ui) {
    if is_only_console_process() && io::stdin().is_terminal() && io::stderr().is_terminal() {
        ui.print_note("press Enter to close this window");
        _ = io::stdin().read_line(&mut String::new());
    }
}

#[cfg(windows)]
#[allow(unsafe_code, reason = "the standard library cannot list a console's processes")]
fn is_only_console_process() -> bool {
    let mut processes = [0; 2];
    // SAFETY: the count is the buffer's length.
    unsafe { windows_sys::Win32::System::Console::GetConsoleProcessList(processes.as_mut_ptr(), 2) == 1 }
}

#[cfg(not(windows))]
fn is_only_console_process() -> bool {
    false
}
