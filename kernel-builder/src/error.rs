//! What can go wrong in a build.

use std::io;
use std::path::{Path, PathBuf};

/// The result of a step of a build.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to build or check PTX.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A program could not be started.
    #[error("cannot run {program}: {cause}; {remedy}")]
    NoTool {
        /// The name or path that was tried.
        program: String,
        /// What the system said.
        cause: io::Error,
        /// How to install the program.
        remedy: &'static str,
    },
    /// A program failed.
    #[error("{what} failed:\n{output}")]
    Tool {
        /// The step of the build that ran the program.
        what: String,
        /// What it printed.
        output: String,
    },
    /// The compiler lacks the sources of `core`, which is compiled with the kernels.
    #[error("the compiler in {} has no rust-src; run `rustup component add rust-src`", .0.display())]
    NoRustSrc(PathBuf),
    /// A crate among the kernels' dependencies links `std` or `alloc`.
    #[error(
        "{0} needs std or alloc, which a GPU lacks; mark it #![no_std], or turn off its default features"
    )]
    NeedsStd(String),
    /// The compiler's PTX would fail to load, or might give other bits than the CPU.
    #[error("{symbol} is refused: {cause}")]
    Refused {
        /// The kernel, function or variable.
        symbol: String,
        /// What is wrong with it, and what to do.
        cause: String,
    },
    /// There is nothing to build.
    #[error("{0} has `ptx = \"FILE\"` under [package.metadata.kiln]; add that to the kernel crate")]
    NoPackage(String),
    /// A build script named the root of a workspace, and not a package.
    #[error("{} has no [package]; name the folder of the kernel crate", .0.display())]
    NotAPackage(PathBuf),
    /// A kernel crate's build script named that very crate.
    #[error(
        "{0} cannot build itself; keep the kernels in a crate of their own, and build.rs in the crate that launches them"
    )]
    OwnScript(String),
    /// A stored file is not what its sources give.
    #[error("{} is stale; run kernel-builder without --check, and commit the file", .0.display())]
    Stale(PathBuf),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The path of the file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}
