//! Detects a reboot, which may have discarded writes that were not synced.

use serde::{Deserialize, Serialize};

/// Identifies one run of the operating system, from boot to shutdown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BootId(pub u64);

impl BootId {
    pub fn current() -> Self {
        #[cfg(feature = "fault-injection")]
        if let Some(id) = super::faults::get_boot_id() {
            return Self(id);
        }
        Self(get_system_boot_id())
    }
}

#[cfg(target_os = "linux")]
fn get_system_boot_id() -> u64 {
    match std::fs::read("/proc/sys/kernel/random/boot_id") {
        Ok(id) => twox_hash::XxHash3_64::oneshot(&id),
        // Every run then counts as a new boot, which is slow but safe.
        Err(_) => super::stamp::FileTime::now().0 as u64,
    }
}

/// The boot time substitutes for an id. A clock adjustment can change it, which only costs one
/// verification of the outputs.
#[cfg(not(target_os = "linux"))]
fn get_system_boot_id() -> u64 {
    const RESOLUTION_SECONDS: u64 = 16;
    let now = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    now.saturating_sub(super::platform::get_uptime()).as_secs() / RESOLUTION_SECONDS
}
