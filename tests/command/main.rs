//! The `kiln` command, as a user runs it: `cargo test -p kiln --test command`.
//!
//! `KILN_BINARY` names the command to test, where that is not the one that cargo built.
#![allow(clippy::disallowed_methods, reason = "the oracles use the platform's maths")]

mod advice;
mod bake;
mod describe;
mod digests;
#[cfg(target_os = "linux")]
mod driver;
mod formats;
mod glass;
#[cfg(target_os = "linux")]
mod host;
#[cfg(unix)]
mod interruptions;
mod jobs;
mod lightmap;
#[cfg(target_os = "linux")]
mod memory;
mod noise;
mod overwriting;
mod pictures;
mod poses;
mod preview;
mod props;
mod refusals;
mod render;
mod sequences;
mod shaders;
#[cfg(target_os = "linux")]
mod slurm;
mod stored;
mod support;
mod write_back;
