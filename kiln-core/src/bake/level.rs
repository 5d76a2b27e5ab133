//! What a bake knows of a level that it makes lightmaps for.

use serde::{Deserialize, Serialize};

use crate::Atlas;

/// The first part of a job stores it with postcard, so these fields and their order are part of that format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Level {
    /// It takes the place of the meshes' own UVs, and its pages are UDIM tiles. It has the probes too.
    pub(crate) atlas: Atlas,
    /// The instances, meshes and pages before those of the probes.
    pub(crate) objects: usize,
    pub(crate) meshes: usize,
    pub(crate) pages: u32,
    pub(crate) probes: Option<ProbeGrid>,
    pub(crate) lamps: Vec<MaskedLamp>,
}

/// Probes, counted along x, then y, then z.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProbeGrid {
    pub(crate) origin: [f64; 3],
    pub(crate) spacing: f64,
    pub(crate) counts: [u32; 3],
}

/// A lamp that has a channel of the shadow mask.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MaskedLamp {
    /// Its index in the scene, and among the kernels' lamps.
    pub(crate) light: usize,
    pub(crate) packed: u32,
    pub(crate) position: Option<[f64; 3]>,
    pub(crate) direction: Option<[f64; 3]>,
}

impl Level {
    /// Whether every index leads somewhere.
    pub(crate) fn is_sound(&self) -> bool {
        let Atlas { size, pages, rects, meshes, .. } = &self.atlas;
        let is_on_page = |rect: &crate::AtlasRect| {
            let [left, top, width, height] = rect.texels;
            rect.page < *pages
                && left.saturating_add(width) <= size[0]
                && top.saturating_add(height) <= size[1]
        };
        let probes = self.probes.map_or(0, |grid| grid.counts.map(u128::from).iter().product());
        self.objects as u128 + probes == rects.len() as u128
            && self.meshes <= meshes.len()
            && self.pages <= *pages
            && *pages <= crate::limits::pages(*size)
            && rects.iter().flatten().all(is_on_page)
    }
}
