//! The arrays of a packed scene, on the host and on a device.

use std::ops::Range;

use bytemuck::Pod;
use device_api::{Buffer, Device, MemDesc, Needs, RawBuffer, Result};
use kernel_std::math::{Vec2, Vec3, Vec4};
use kernel_std::{Input, Plain};
use tracer::geometry::{Geometry, GeometryArg, Instance, Leaf, Node, Triangle, Vertex};
use tracer::graph::{Instruction, Program, Shaders, ShadersArg};
use tracer::light::{Bin, Cluster, Emitter, Lamp, Lights, LightsArg, Sky, SkyArg};
use tracer::material::Material;
use tracer::texture::{Texture, Textures, TexturesArg};
use tracer::{NONE, Scene, SceneArg};

use super::array::Array;
use super::materials::GlassConstants;
use super::shaders::GraphConstants;
use super::sky::MapIrradiance;

/// The values of a packed scene that are not arrays.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Constants {
    pub(super) sky_size: [u32; 2],
    pub(super) sky_color: Vec3,
    pub(super) sky_strength: f32,
    pub(super) sky_u_of_x: f32,
    pub(super) sky_map: MapIrradiance,
    pub(super) sky_soft_irradiance: f32,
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

/// Lists the arrays once, so that the bytes planned and the bytes uploaded cannot differ. The cold ones
/// go to the host's memory in their order, where a device has no room for all.
macro_rules! arrays {
    (cold { $($cold:ident: $cold_element:ty,)* } hot { $($hot:ident: $hot_element:ty,)* }) => {
        const COLD: usize = [$(stringify!($cold)),*].len();
        arrays!($($cold: $cold_element,)* $($hot: $hot_element,)*);
    };
    ($($name:ident: $element:ty,)*) => {
        #[derive(Debug, Default)]
        pub(super) struct Arrays {
            $(pub(super) $name: Array<$element>),*
        }

        struct Inputs {
            $($name: Input<$element>),*
        }

        impl Arrays {
            pub(super) fn buffers(&self) -> Vec<MemDesc> {
                vec![$(desc::<$element>(stringify!($name), self.$name.room())),*]
            }

            /// See [`Array::fit_room`]. An edit replaces the sky whole, so that gets no spare.
            pub(super) fn fit_room(&mut self, has_spare: bool) {
                $(self.$name.fit_room(has_spare && !stringify!($name).starts_with("sky"));)*
            }

            /// Each array's bytes that have changed since the last call.
            pub(super) fn take_stale(&mut self) -> Vec<Vec<Range<usize>>> {
                let bytes = |ranges: Vec<Range<usize>>, size: usize| {
                    ranges.into_iter().map(|range| range.start * size..range.end * size).collect()
                };
                vec![$(bytes(self.$name.take_stale(), size_of::<$element>())),*]
            }

            fn inputs(&self, spilled: usize, store: &mut impl Store) -> Result<Inputs> {
                let mut buffers = self.buffers().into_iter().enumerate();
                let mut next = || {
                    let (index, mut desc) = buffers.next().expect("each array has one");
                    desc.on_host = index < spilled;
                    (index, desc)
                };
                Ok(Inputs { $($name: store.put(next(), &self.$name)?),* })
            }
        }
    };
}

arrays! {
    cold {
        texels: u32,
        sky_texels: Vec4,
        sky_bins: Bin,
        colors: Vec4,
        object_positions: Vec4,
        tangents: Vec4,
        vertices: Vertex,
        triangles: Triangle,
        emitters: Emitter,
        leaves: Leaf,
        light_clusters: Cluster,
        instances: Instance,
        nodes: Node,
    }
    hot {
        primitive_starts: u32,
        materials: Material,
        programs: Program,
        code: Instruction,
        textures: Texture,
        srgb_to_linear: f32,
        albedos: Vec2,
        lamps: Lamp,
        directional_odds: f32,
    }
}

fn desc<T>(name: &str, len: usize) -> MemDesc {
    MemDesc::new(format!("scene {}", name.replace('_', " ")), (len * size_of::<T>()) as u64)
}

/// Brings arrays to a device.
pub(crate) trait Store {
    /// Takes an array's number, the buffer that was planned for it, and its elements.
    fn put<T: Pod>(&mut self, buffer: (usize, MemDesc), elements: &[T]) -> Result<Input<T>>;
}

/// Gives each array a new buffer.
struct Uploader<'d>(&'d dyn Device, Vec<RawBuffer>);

impl Store for Uploader<'_> {
    fn put<T: Pod>(&mut self, (_, desc): (usize, MemDesc), elements: &[T]) -> Result<Input<T>> {
        if elements.is_empty() {
            return Ok(Input::default());
        }
        let buffer = Buffer::allocate(self.0, &desc)?;
        let mut queue = self.0.queue()?;
        buffer.write(&mut *queue, 0, elements)?;
        queue.fence()?;
        self.1.push(buffer.raw().clone());
        Ok(buffer.slice(..elements.len() as u32)?.input())
    }
}

impl Arrays {
    pub(super) fn bytes(&self) -> u64 {
        self.buffers().iter().map(|desc| desc.bytes).sum()
    }

    pub(super) fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        needs.scene = self.buffers();
        needs.cold_buffers = COLD;
        needs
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
                    soft_irradiance: constants.sky_soft_irradiance,
                    padding: 0,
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

    pub(super) fn upload(
        &self,
        constants: &Constants,
        device: &dyn Device,
        spilled: usize,
    ) -> Result<DeviceScene> {
        let mut uploader = Uploader(device, Vec::new());
        Ok(DeviceScene {
            arg: self.store(constants, spilled, &mut uploader)?,
            _buffers: uploader.1,
        })
    }

    pub(super) fn store(
        &self,
        constants: &Constants,
        spilled: usize,
        store: &mut impl Store,
    ) -> Result<SceneArg> {
        let Constants { sky_size: [width, height], sky_color, graphs, glass, .. } = *constants;
        let inputs = self.inputs(spilled, store)?;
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
                    soft_irradiance: constants.sky_soft_irradiance,
                    padding: 0,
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
