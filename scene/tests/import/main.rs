//! The importer, on files that each test writes for itself.

mod compression;
mod containers;
mod environments;
mod fixture;
mod geometry;
mod materials;
mod model;
mod mutations;
mod nodes;
mod refusals;
mod tangents;
