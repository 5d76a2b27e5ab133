//! The importer, on files that each test writes for itself.

mod animation;
mod basisu;
mod compression;
mod containers;
mod environments;
mod fixture;
mod formats;
mod geometry;
mod materials;
mod model;
mod mutations;
mod nodes;
mod refusals;
mod sharing;
mod slips;
mod tangents;
mod variants;
mod write_back;
