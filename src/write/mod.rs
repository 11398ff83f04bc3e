//! Produces the bytes of each kind of output. A sink decides what happens to them.

mod archive;
mod copy;
mod data_writer;
mod directory_file;
mod output_hasher;
mod output_writer;
mod sink;

pub use self::archive::ArchiveWriter;
pub use self::copy::CopyWriter;
pub use self::data_writer::DataWriter;
pub use self::directory_file::DirectoryFileWriter;
pub use self::output_hasher::hash_file;
pub use self::output_writer::{OutputKind, OutputWriter};
pub use self::sink::{Sink, SinkTarget};
