//! The largest graph that is accepted. A later release may raise these, and will not lower them.

/// Bytes of a graph's JSON text, without its pictures.
pub const JSON_BYTES: u64 = 1 << 22;
/// Nodes, used or not.
pub const NODES: u64 = 1 << 10;
/// Distinct operations and constants, counted before the unused ones are dropped.
pub const OPERATIONS: u64 = 1 << 14;
/// Values that a program holds at once. Constants do not count.
pub const REGISTERS: u64 = tracer::graph::REGISTERS as u64;
/// Stops of a ramp.
pub const STOPS: u64 = 1 << 6;
/// Octaves of a noise.
pub const OCTAVES: u64 = 1 << 4;
