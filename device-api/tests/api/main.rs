//! The device layer as its users meet it.

mod misuse;
mod parity;
mod tiles;
