//! The changes that a caller asks for.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::lightmaps::AtlasEdit;
use super::maps::Maps;
use crate::{Primitive, Scene};

/// Changes to the file that a [`Scene`] was loaded from, which [`GlbEdits::apply`] writes as a GLB.
///
/// Indices are the scene's. An edit reaches only the given instances: a mesh or a material that
/// others share is copied. The exception is an `EXT_mesh_gpu_instancing` node, whose copies must
/// share one mesh: an edit of one reaches them all, and edits that differ are refused.
///
/// ```no_run
/// use scene_core::{GlbEdits, ImportOptions, Scene};
///
/// let scene = Scene::load("crate.gltf")?;
/// let mut edits = GlbEdits::new(&scene);
/// edits.attach_occlusion(&scene.find_instances("Lid")?, std::fs::read("ao.png")?, 0);
/// std::fs::write("crate.glb", edits.apply("crate.gltf", &ImportOptions::default())?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct GlbEdits<'a> {
    pub(super) scene: &'a Scene,
    pub(super) pngs: Vec<Vec<u8>>,
    pub(super) by_instance: BTreeMap<usize, Edit>,
    pub(super) left_out: BTreeSet<usize>,
    pub(super) swaps_uv_sets: bool,
    pub(super) atlas: Option<AtlasEdit>,
}

/// What is done to one instance. The keys are its primitives.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Edit {
    /// Those of every primitive that has none in `own_maps`.
    pub maps: Maps,
    pub own_maps: BTreeMap<usize, Maps>,
    pub colors: BTreeMap<usize, Vec<[f32; 4]>>,
    pub geometry: BTreeMap<usize, Reshaped>,
}

impl Edit {
    pub(super) fn maps(&self, primitive: usize) -> Maps {
        self.own_maps.get(&primitive).copied().unwrap_or(self.maps)
    }

    /// The same for equal edits, and seldom for others.
    pub(super) fn key(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.maps, &self.own_maps).hash(&mut hasher);
        let colors = self.colors.values().map(|colors| colors.as_flattened());
        let shapes = self.geometry.values().map(|it| it.geometry.positions.as_flattened());
        // Adding zero makes one number of 0 and −0, which are equal.
        colors.chain(shapes).flatten().for_each(|value| hasher.write_u32((value + 0.0).to_bits()));
        hasher.finish()
    }
}

/// New geometry, and where each of its vertices lies on the old.
#[derive(Debug, PartialEq)]
pub(super) struct Reshaped {
    pub geometry: Primitive,
    pub origins: Vec<(u32, [f32; 2])>,
}

impl<'a> GlbEdits<'a> {
    /// No changes yet. The scene may have gained tangents since it was loaded.
    pub fn new(scene: &'a Scene) -> Self {
        Self {
            scene,
            pngs: Vec::new(),
            by_instance: BTreeMap::new(),
            left_out: BTreeSet::new(),
            swaps_uv_sets: false,
            atlas: None,
        }
    }

    /// The edits that lay a scene out in an atlas, and may light it.
    #[doc(hidden)]
    pub fn of_atlas(scene: &'a Scene, atlas: AtlasEdit) -> Self {
        Self { atlas: Some(atlas), ..Self::new(scene) }
    }

    /// Makes a PNG the occlusion texture of these instances, on UV set 0 or 1.
    pub fn attach_occlusion(&mut self, instances: &[usize], png: Vec<u8>, uv_set: usize) {
        let map = Some((self.add_png(png), uv_set));
        instances.iter().for_each(|&instance| self.edit(instance).maps.occlusion = map);
    }

    /// Makes a PNG the normal map of these instances, and stores the tangents that they have in the
    /// scene. The tangents of a skinned or morphed mesh are not stored, since they hold for one pose
    /// only. It keeps those of the file, unless they were made for the other UV set.
    pub fn attach_normal_map(&mut self, instances: &[usize], png: Vec<u8>, uv_set: usize) {
        let map = Some((self.add_png(png), uv_set));
        instances.iter().for_each(|&instance| self.edit(instance).maps.normal = map);
    }

    /// Returns the index that [`Maps`] know it by.
    #[doc(hidden)]
    pub fn add_png(&mut self, png: Vec<u8>) -> usize {
        self.pngs.push(png);
        self.pngs.len() - 1
    }

    /// Gives one primitive of an instance all its maps at once.
    #[doc(hidden)]
    pub fn attach_maps(&mut self, instance: usize, primitive: usize, maps: Maps) {
        self.edit(instance).own_maps.insert(primitive, maps);
    }

    /// Takes the meshes off these instances' nodes, and drops whatever only they used.
    pub fn leave_out(&mut self, instances: &[usize]) {
        self.left_out.extend(instances);
    }

    /// Swaps the two UV sets of the primitives that get a base colour on the second, since many engines read a
    /// material from the first alone. They stay if any has variants, compressed vertices or morphed UVs.
    pub fn prefer_first_uv_set(&mut self) {
        self.swaps_uv_sets = true;
    }

    /// Sets `COLOR_0`: linear RGBA for each of the primitive's vertices, clamped to glTF's 0 to 1.
    pub fn set_colors(&mut self, instance: usize, primitive: usize, colors: Vec<[f32; 4]>) {
        self.edit(instance).colors.insert(primitive, colors);
    }

    /// Replaces a primitive's positions, normals, tangents and triangles with those of `geometry`.
    ///
    /// `origins` has the place of each new vertex on the old surface: a triangle, and the weights of
    /// its second and third corner. The file's other attributes are interpolated there.
    pub fn replace_geometry(
        &mut self,
        instance: usize,
        primitive: usize,
        geometry: Primitive,
        origins: Vec<(u32, [f32; 2])>,
    ) {
        self.edit(instance).geometry.insert(primitive, Reshaped { geometry, origins });
    }

    fn edit(&mut self, instance: usize) -> &mut Edit {
        self.by_instance.entry(instance).or_default()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn only_equal_edits_share_a_key_and_so_are_compared() {
        let key = |red: f32| {
            let colors = [(0, vec![[0.5; 4], [red, 0.0, 0.0, 1.0]])].into();
            Edit { colors, ..Edit::default() }.key()
        };
        assert_eq!((0..1000u16).map(|red| key(red.into())).collect::<HashSet<_>>().len(), 1000);
        assert_eq!(key(0.0), key(-0.0));
    }
}
