//! The arrays of a packed scene, on the host and on a device.

use bytemuck::Pod;
use device_api::{Buffer, Device, MemDesc, RawBuffer, Result};
use kernel_std::math::{Vec2, Vec3, Vec4};
use kernel_std::{Input, Plain};
use tracer::geometry::{Geometry, GeometryArg, Instance, Leaf, Node, Triangle, Vertex};
use tracer::graph::{Instruction, Program, Shaders, ShadersArg};
use tracer::light::{Bin, Cluster, Emitter, Lamp, Lights, LightsArg, Sky, SkyArg};
use tracer::material::Material;
use tracer::texture::{Texture, Textures, TexturesArg};
use tracer::{NONE, Scene, SceneArg};

use super::materials::GlassConstants;
use super::shaders::GraphConstants;

/// The values of a packed scene that are not arrays.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Constants {
    pub(super) sky_size: [u32; 2],
    pub(super) sky_color: Vec3,
    pub(super) sky_strength: f32,
    pub(super) sky_u_of_x: f32,
    pub(super) graphs: GraphConstants,
    pub(super) glass: GlassConstants,
    pub(super) distant_irradiance: f32,
    pub(super) sky_probability: f32,
}

/// A packed scene in a device's memory.
#[derive(Debug)]
pub struct DeviceScene {
    arg: SceneArg,
    _buffers: Vec<RawBuffer>,
}

impl DeviceScene {
    /// The scene as a kernel's argument, valid while this lives.
    pub fn arg(&self) -> SceneArg {
        self.arg
    }
}

/// Lists the arrays once, so that the bytes planned and the bytes uploaded cannot differ.
macro_rules! arrays {
    ($($name:ident: $element:ty),* $(,)?) => {
        #[derive(Debug, Default)]
        pub(super) struct Arrays {
            $(pub(super) $name: Vec<$element>),*
        }

        struct Inputs {
            $($name: Input<$element>),*
        }

        impl Arrays {
            pub(super) fn buffers(&self) -> Vec<MemDesc> {
                vec![$(desc(stringify!($name), &self.$name)),*]
            }

            fn inputs(&self, store: &mut impl Store) -> Result<Inputs> {
                Ok(Inputs { $($name: store.put(stringify!($name), &self.$name)?),* })
            }
        }
    };
}

arrays! {
    nodes: Node,
    leaves: Leaf,
    instances: Instance,
    triangles: Triangle,
    vertices: Vertex,
    tangents: Vec4,
    colors: Vec4,
    primitive_starts: u32,
    materials: Material,
    programs: Program,
    code: Instruction,
    object_positions: Vec4,
    textures: Texture,
    texels: u32,
    srgb_to_linear: f32,
    albedos: Vec2,
    light_clusters: Cluster,
    emitters: Emitter,
    lamps: Lamp,
    directional_odds: f32,
    sky_texels: Vec4,
    sky_bins: Bin,
}

pub(super) fn desc<T>(name: &str, elements: &[T]) -> MemDesc {
    MemDesc::new(format!("scene {}", name.replace('_', " ")), size_of_val(elements) as u64)
}

/// Brings arrays to a device.
pub(super) trait Store {
    fn put<T: Pod>(&mut self, name: &'static str, elements: &[T]) -> Result<Input<T>>;
}

/// Gives each array a new buffer.
struct Uploader<'d>(&'d dyn Device, Vec<RawBuffer>);

impl Store for Uploader<'_> {
    fn put<T: Pod>(&mut self, name: &'static str, elements: &[T]) -> Result<Input<T>> {
        if elements.is_empty() {
            return Ok(Input::default());
        }
        let buffer = Buffer::upload(self.0, &desc(name, elements).name, elements)?;
        self.1.push(buffer.raw().clone());
        Ok(buffer.input())
    }
}

impl Arrays {
    pub(super) fn bytes(&self) -> u64 {
        self.buffers().iter().map(|desc| desc.bytes).sum()
    }

    pub(super) fn view(&self, constants: &Constants) -> Scene<'_> {
        let Constants { sky_size: [width, height], sky_color, graphs, glass, .. } = *constants;
        let Self { nodes, leaves, instances, triangles, vertices, tangents, colors, .. } = self;
        Scene {
            geometry: Geometry {
                nodes,
                leaves,
                instances,
                triangles,
                vertices,
                tangents,
                colors,
                primitive_starts: &self.primitive_starts,
            },
            materials: &self.materials,
            shaders: Shaders {
                programs: &self.programs,
                code: &self.code,
                object_positions: &self.object_positions,
                origin: graphs.origin,
                reads: graphs.reads,
            },
            textures: Textures {
                textures: &self.textures,
                texels: &self.texels,
                srgb_to_linear: &self.srgb_to_linear,
            },
            lights: Lights {
                clusters: &self.light_clusters,
                emitters: &self.emitters,
                lamps: &self.lamps,
                directional_odds: &self.directional_odds,
                sky: Sky {
                    texels: &self.sky_texels,
                    bins: &self.sky_bins,
                    width,
                    height,
                    color: sky_color,
                    graph: graphs.sky.unwrap_or(NONE),
                    strength: constants.sky_strength,
                    u_of_x: constants.sky_u_of_x,
                },
                distant_irradiance: constants.distant_irradiance,
                sky_probability: constants.sky_probability,
            },
            albedos: &self.albedos,
            volume_bounds: glass.volume_bounds,
            has_glass: glass.has_glass.into(),
            shadows_pass_glass: glass.shadows_pass_glass.into(),
        }
    }

    pub(super) fn upload(&self, constants: &Constants, device: &dyn Device) -> Result<DeviceScene> {
        let mut uploader = Uploader(device, Vec::new());
        Ok(DeviceScene { arg: self.store(constants, &mut uploader)?, _buffers: uploader.1 })
    }

    pub(super) fn store(&self, constants: &Constants, store: &mut impl Store) -> Result<SceneArg> {
        let Constants { sky_size: [width, height], sky_color, graphs, glass, .. } = *constants;
        let inputs = self.inputs(store)?;
        let Inputs { nodes, leaves, instances, triangles, vertices, tangents, colors, .. } = inputs;
        Ok(SceneArg {
            geometry: GeometryArg {
                nodes,
                leaves,
                instances,
                triangles,
                vertices,
                tangents,
                colors,
                primitive_starts: inputs.primitive_starts,
            },
            materials: inputs.materials,
            shaders: ShadersArg {
                programs: inputs.programs,
                code: inputs.code,
                object_positions: inputs.object_positions,
                origin: Plain(graphs.origin),
                reads: Plain(graphs.reads),
            },
            textures: TexturesArg {
                textures: inputs.textures,
                texels: inputs.texels,
                srgb_to_linear: inputs.srgb_to_linear,
            },
            lights: LightsArg {
                clusters: inputs.light_clusters,
                emitters: inputs.emitters,
                lamps: inputs.lamps,
                directional_odds: inputs.directional_odds,
                sky: SkyArg {
                    texels: inputs.sky_texels,
                    bins: inputs.sky_bins,
                    width,
                    height,
                    color: Plain(sky_color),
                    graph: graphs.sky.unwrap_or(NONE),
                    strength: constants.sky_strength,
                    u_of_x: constants.sky_u_of_x,
                },
                distant_irradiance: constants.distant_irradiance,
                sky_probability: constants.sky_probability,
            },
            albedos: inputs.albedos,
            volume_bounds: Plain(glass.volume_bounds),
            has_glass: glass.has_glass.into(),
            shadows_pass_glass: glass.shadows_pass_glass.into(),
        })
    }
}
