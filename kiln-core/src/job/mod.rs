//! Runs a job within a memory limit, from a checkpoint, on several devices, or in parts.
//!
//! Work is shared out by items and never by samples, and each item's samples are summed in order.
//! So however a job is cut, its bits are those of a plain run.
//!
//! This module knows no particular job. Renders and bakes implement the traits of [`kind`].

mod accumulator;
mod balance;
mod checkpoint;
mod format;
pub(crate) mod frame_list;
pub(crate) mod host_plan;
pub(crate) mod kind;
mod lock;
pub(crate) mod merge;
pub(crate) mod part;
pub(crate) mod plan;
pub(crate) mod range;
mod round;
mod run;
pub(crate) mod runner;
pub(crate) mod stats;
#[cfg(test)]
mod tests;
mod time_limit;
mod worker;

/// Names the arithmetic and the random numbers. Releases with the same version give the same bits.
/// Checkpoints and parts of another version still resume and merge, with a warning.
pub const NUMERICS_VERSION: u32 = 2;
