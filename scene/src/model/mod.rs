//! A scene as plain host data, in glTF's units and axes.

mod bounds;
mod camera;
mod fingerprint;
mod geometry;
mod light;
mod material;
mod query;
mod shaders;
mod tangents;
mod validate;

pub use bounds::Bounds;
pub use camera::{Camera, Projection};
pub(crate) use geometry::widen;
pub use geometry::{Instance, Mesh, Primitive};
pub use light::{Environment, EnvironmentMap, Light, LightKind};
pub use material::{Alpha, Filter, Image, Material, Pixels, Texture, Volume, Wrap};
pub use shaders::{Extended, MaterialInput};
pub(crate) use tangents::unit_tangent;
pub(crate) use validate::validate_indices;

/// Everything that a picture is made from. Elements refer to each other by index.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scene {
    /// Geometry, each mesh in a space of its own.
    pub meshes: Vec<Mesh>,
    /// Where the meshes stand.
    pub instances: Vec<Instance>,
    /// What the primitives are made of.
    pub materials: Vec<Material>,
    /// What the materials' textures show.
    pub images: Vec<Image>,
    /// Lights that have no size.
    pub lights: Vec<Light>,
    /// Cameras, depth first in the file's node tree.
    pub cameras: Vec<Camera>,
    /// The sky.
    pub environment: Environment,
    /// Whether instances are going to move. Each mesh then keeps a tree of its own, so a move builds
    /// and uploads only the tree over the instances. Rays are slower, and the last bits differ.
    pub dynamic: bool,
    /// What the importer ignored or repaired, a printable line each.
    pub warnings: Vec<String>,
}

impl Scene {
    /// Appends the objects of another scene, with their materials, and its warnings. Its lights,
    /// cameras and sky are left out.
    pub fn add_objects(&mut self, mut other: Self) {
        let parts = other.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
        parts.for_each(|part| part.material += self.materials.len());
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
