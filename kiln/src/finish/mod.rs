//! What renders and bakes make of their sums: pictures.

pub(crate) mod picture;
