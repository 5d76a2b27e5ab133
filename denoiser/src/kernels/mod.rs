//! The kernels. Each works on the *window* of a tile, and counts pixels from that window's top left.
#![allow(
    clippy::needless_range_loop,
    reason = "these loops are unrolled, and their arrays stay in registers"
)]

pub mod convolve;
pub mod exposure;
pub mod filter;
pub mod network;
pub mod source;
pub mod tensor;
pub mod transfer;
