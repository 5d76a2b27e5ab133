//! Sends each traced path to the stage that shades what it found.

use kernel_std::internal::At;
use kernel_std::math::Vec3;
use kernel_std::{Grid, Input, Wave, WaveArg, kernel};
use tracer::geometry::Leaf;
use tracer::material::Material;

use super::{HITS, MISSES, State};

kernel! {
    /// Moves each traced path to one of the [`HITS`] or to [`MISSES`].
    pub static SORT_HITS = |grid, wave: WaveArg, leaves: Input<Leaf>, materials: Input<Material>| {
        run(grid, wave, leaves, materials);
    };
}

/// Whether shading a material takes work that a warp with plain ones alone is spared.
#[inline(always)]
fn is_rich(material: &Material) -> bool {
    (material.textured | material.flags & Material::HAS_FEATURES != 0)
        | (material.factors.emission != Vec3::ZERO)
}

#[inline(always)]
fn run(grid: Grid, wave: Wave, leaves: &[Leaf], materials: &[Material]) {
    let state = State::without_passages(wave);
    grid.for_each_routed(
        wave.queues,
        #[inline(always)]
        |place| {
            let hit = state.hits.get(place);
            let queue = match hit.is_miss() {
                true => MISSES,
                false if is_rich(materials.at(leaves.at(hit.leaf).material())) => HITS[1],
                false => HITS[0],
            };
            [Some(queue.entry(place))]
        },
    );
}
