//! A scene as plain host data, in glTF's units and axes.

mod bounds;
mod camera;
mod changes;
mod features;
mod fingerprint;
mod geometry;
mod light;
mod material;
mod provenance;
mod query;
mod shaders;
mod tangents;
mod validate;

pub use bounds::Bounds;
pub use camera::{Camera, Projection};
pub(crate) use changes::Changes;
pub(crate) use geometry::widen;
pub use geometry::{Instance, LightmapHints, Mesh, Primitive};
pub use light::{Environment, EnvironmentMap, Light, LightKind};
pub use material::{Alpha, Material, MaterialInput, Volume};
pub(crate) use tangents::unit_tangent;
#[doc(inline)]
pub use tracer::geometry::Visibility;
pub use validate::ValidScene;
pub(crate) use validate::validate_indices;

use crate::Image;

/// Everything that a picture is made from. Elements refer to each other by index.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scene {
    /// Geometry, each mesh in a space of its own.
    pub meshes: Vec<Mesh>,
    /// The placements of the meshes in the world.
    pub instances: Vec<Instance>,
    /// The materials that primitives refer to.
    pub materials: Vec<Material>,
    /// The images that the materials' textures refer to. A load gives equal images one entry.
    pub images: Vec<Image>,
    /// Point, spot and directional lights. Emissive triangles are found from the materials.
    pub lights: Vec<Light>,
    /// Cameras, depth first in the file's node hierarchy.
    pub cameras: Vec<Camera>,
    /// The sky. A glTF file has none, so a loaded scene starts with a black one.
    pub environment: Environment,
    /// Whether instances are going to move. Each mesh then keeps a BVH of its own, so a move builds
    /// and uploads only the top-level BVH. Rays are slower, and the last bits differ.
    pub dynamic: bool,
    /// Whether shadow rays pass straight through solid and rough glass, as they always do through
    /// thin, smooth glass. A lamp then shines through its bulb, and glass casts no caustic.
    pub shadows_pass_glass: bool,
    /// What the importer ignored or repaired, a printable line each.
    pub warnings: Vec<String>,
    pub(crate) provenance: provenance::Provenance,
}

impl Scene {
    /// Appends the objects of another scene, with their materials, and its warnings. Its lights,
    /// cameras and sky are left out.
    pub fn add_objects(&mut self, mut other: Self) {
        self.add_provenance(&other);
        let primitives = other.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
        primitives.for_each(|primitive| primitive.material += self.materials.len());
        let textures = other.materials.iter_mut().flat_map(Material::textures_mut);
        textures.for_each(|texture| texture.image += self.images.len());
        other.instances.iter_mut().for_each(|instance| instance.mesh += self.meshes.len());
        self.meshes.extend(other.meshes);
        self.instances.extend(other.instances);
        self.materials.extend(other.materials);
        self.images.extend(other.images);
        self.warnings.extend(other.warnings);
    }
}
