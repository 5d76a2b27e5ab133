//! Fills the tables of the lobes' albedos that a scene's materials read.

use std::sync::OnceLock;

use kernel_std::math::Vec2;
use rayon::prelude::*;
use tracer::bsdf::TABLES;
use tracer::material::Material;

pub(super) fn pack(materials: &[Material]) -> Vec<Vec2> {
    static FILLED: [OnceLock<Vec<Vec2>>; TABLES.len()] = [const { OnceLock::new() }; _];
    let mut albedos = Vec::new();
    for (table, filled) in TABLES.iter().zip(&FILLED) {
        if materials.iter().any(table.is_read_by) {
            // Outside the lock: a thread that waits for rayon in there may take up another job that
            // asks for the same table.
            let entries = filled.get().unwrap_or_else(|| {
                let indices = (table.first..table.end()).into_par_iter();
                let entries = indices.map(|index| table.compute(index)).collect();
                filled.get_or_init(|| entries)
            });
            albedos.resize(table.first as usize, Vec2::ZERO);
            albedos.extend(entries);
        }
    }
    albedos
}
