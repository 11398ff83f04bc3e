//! The `vpkbuild` program: a thin layer over the library's public API.

mod cli;

/// A scan makes several small allocations per file on every core. System allocators, especially musl's,
/// are slow under that load.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
