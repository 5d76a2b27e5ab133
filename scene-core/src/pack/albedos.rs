//! Fills the tables of the lobes' albedos that a scene's materials read.

use std::sync::OnceLock;

use kernel_std::math::Vec2;
use rayon::prelude::*;
use tracer::bsdf::TABLES;
use tracer::material::Material;

use super::array::Array;
use crate::error::Result;

/// Adds the tables that a material reads, unless they are there. `present` has a bit for each that is.
pub(super) fn add(material: &Material, present: &mut u32, albedos: &mut Array<Vec2>) -> Result<()> {
    static FILLED: [OnceLock<Vec<Vec2>>; TABLES.len()] = [const { OnceLock::new() }; _];
    for (number, (table, filled)) in TABLES.iter().zip(&FILLED).enumerate() {
        if *present & 1 << number == 0 && (table.is_read_by)(material) {
            // Outside the lock: a thread that waits for rayon in there may take up another job that
            // asks for the same table.
            let entries = filled.get().unwrap_or_else(|| {
                let indices = (table.first..table.end()).into_par_iter();
                let entries = indices.map(|index| table.compute(index)).collect();
                filled.get_or_init(|| entries)
            });
            let range = table.first as usize..table.end() as usize;
            albedos.set_len(albedos.len().max(range.end))?;
            albedos.edit(range).copy_from_slice(entries);
            *present |= 1 << number;
        }
    }
    Ok(())
}
