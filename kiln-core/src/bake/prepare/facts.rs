//! What finishing and writing need to know of the scene, which a merge does not have.

use rayon::prelude::*;
use scene::glam::{DVec3, Vec3};
use scene::{Alpha, Material, Scene};
use serde::{Deserialize, Serialize};
use tracer::Features;

use super::roles::{Roles, primitives};
use super::sets::TextureSets;
use crate::Result;
use crate::bake::options::BakeTarget;
use crate::bake::pass::BakePass;
use crate::bake::settings::BakeSettings;

/// The first part of a job stores it with postcard, so these fields and their order are part of that format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Facts {
    /// The lowest and the highest corner of the box around all that is shaded, if a pass is scaled to it.
    pub(crate) bounds: Option<[[f64; 3]; 2]>,
    /// The names of the texture sets.
    pub(crate) sets: Vec<String>,
    /// [`Baked::replaced`](crate::Baked::replaced).
    pub(crate) replaced: Vec<usize>,
    /// What the high meshes' materials have besides values, if their base colour is baked to a texture.
    pub(crate) high: Option<Traits>,
    /// Whether a ray that misses is a hole in the opacity, and so no fault in any pass.
    pub(crate) misses_are_holes: bool,
}

/// What a material needs, to stand in for several.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Traits {
    /// Any is double-sided.
    pub(crate) double_sided: bool,
    /// Any has blended alpha.
    pub(crate) blends: bool,
    /// All are unlit.
    pub(crate) unlit: bool,
}

impl Facts {
    pub(crate) fn new(scene: &Scene, roles: &Roles, settings: &BakeSettings) -> Result<Self> {
        let has = |pass| settings.passes.contains(&pass);
        let has_base_color = has(BakePass::Albedo) && settings.target != BakeTarget::Vertices;
        let high = settings.high_to_low.as_ref().filter(|_| has_base_color);
        let traits = |_| {
            let all = || materials(scene, &roles.shaded);
            Traits {
                double_sided: all().any(|material| material.double_sided),
                blends: all().any(|material| material.alpha == Alpha::Blend),
                unlit: all().all(|material| material.unlit),
            }
        };
        if high.is_some() && materials(scene, &roles.shaded).any(has_further_lobes) {
            tracing::warn!(
                "the high mesh has clearcoat, sheen, transmission or another such layer, which no pass bakes"
            );
        }
        let own = high.map_or(0, |high| scene.instances.len() - high.added_objects);
        Ok(Self {
            bounds: has(BakePass::ScaledPosition).then(|| bounds(scene, &roles.shaded)),
            sets: TextureSets::new(scene, &roles.objects(), settings.target)?.names(scene),
            replaced: roles
                .sources_and_cages()
                .into_iter()
                .filter(|&instance| instance < own)
                .collect(),
            high: high.map(traits),
            misses_are_holes: settings.has_auto_cage() && has(BakePass::Opacity),
        })
    }
}

/// The material of each primitive of some instances.
pub(crate) fn materials<'a>(
    scene: &'a Scene,
    instances: &'a [usize],
) -> impl Iterator<Item = &'a Material> {
    let all = instances.iter().flat_map(|&instance| primitives(scene, instance));
    all.map(|primitive| &scene.materials[primitive.material])
}

fn has_further_lobes(material: &Material) -> bool {
    let further = Features::LAYERS.with(Features::GLASS).with(Features::LOBES);
    !material.unlit && material.features().among(further) != Features::NONE
}

fn bounds(scene: &Scene, instances: &[usize]) -> [[f64; 3]; 2] {
    let points = instances.par_iter().flat_map(|&instance| {
        let transform = scene.instances[instance].transform;
        primitives(scene, instance).par_iter().flat_map(move |primitive| {
            let corners = primitive.triangles.as_flattened().par_iter().with_min_len(1 << 14);
            let place = |&vertex: &u32| Vec3::from(primitive.positions[vertex as usize]).into();
            // Adding zero turns −0 into 0, whose minimum would otherwise depend on the order.
            corners.map(place).map(move |at| [transform.transform_point3(at) + 0.0; 2])
        })
    });
    let both = |[a, b]: [DVec3; 2], [c, d]: [DVec3; 2]| [a.min(c), b.max(d)];
    points.reduce_with(both).unwrap_or_default().map(Into::into)
}
