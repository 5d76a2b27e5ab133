//! Jobs that trace no paths: a shader graph by itself, displacement, ray queries, and denoising a given picture.

mod batches;
pub(crate) mod denoise;
pub(crate) mod displace;
pub(crate) mod graph;
pub(crate) mod points;
pub(crate) mod rays;
