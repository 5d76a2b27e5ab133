//! What renders and bakes make of their sums: pictures, and how they are displayed.

pub(crate) mod display;
pub(crate) mod picture;
