//! Moves vertices along their normals by a height that a graph gives.

mod memory;
mod subdivide;
mod surface;
mod weld;

use device_api::{Device, Watch};
use kernels_ptx::graph::GRAPH_HEIGHTS;
use rayon::prelude::*;
use scene::graph::{Shader, Type};
use scene::limits::COORDINATE;
use scene::{GlbEdits, Place, Primitive, Scene, printable};

use self::surface::Surface;
use super::graph::Evaluation;
use crate::error::require;
use crate::{Encoding, Result, limits};

/// How to displace.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DisplaceSettings {
    /// The world units that a vertex moves for each unit of height.
    pub scale: f32,
    /// The height that moves nothing.
    pub midlevel: f32,
    /// How often each triangle is first cut into four.
    pub subdivisions: u32,
    /// The most bytes to allocate on the device. It does not change the result.
    pub memory_limit: Option<u64>,
    /// [`Encoding::Glb`] if the caller will write the result into the scene's file. The job is refused
    /// if the host has no room for that.
    pub encoding: Encoding,
}

impl Default for DisplaceSettings {
    fn default() -> Self {
        Self {
            scale: 1.0,
            midlevel: 0.0,
            subdivisions: 0,
            memory_limit: None,
            encoding: Encoding::default(),
        }
    }
}

/// One primitive of an instance, displaced.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Displaced {
    /// The instance's index in the scene.
    pub instance: usize,
    /// The primitive's index in its mesh.
    pub primitive: usize,
    /// Its positions and triangles in object space, and normals and tangents if it had them.
    pub geometry: Primitive,
    /// For each vertex: the triangle that it came from, and the weights of its second and third corner.
    pub origins: Vec<(u32, [f32; 2])>,
}

impl Displaced {
    /// Puts it in the place of the old geometry.
    pub fn replace_in(self, edits: &mut GlbEdits) {
        edits.replace_geometry(self.instance, self.primitive, self.geometry, self.origins);
    }
}

/// Subdivides some instances, and displaces them by a graph that gives a scalar.
///
/// Vertices in one place move together and keep their own attributes, so that no seam or hard edge
/// opens. If the watch cancels, that is [`Error::Cancelled`](crate::Error::Cancelled).
pub fn displace(
    device: &dyn Device,
    scene: &Scene,
    instances: &[usize],
    height: &Shader,
    settings: &DisplaceSettings,
    watch: &mut dyn Watch,
) -> Result<Vec<Displaced>> {
    check(scene, instances, height, settings)?;
    memory::host_needs(scene, instances, settings).check()?;
    let surface = |&instance: &usize| {
        let instance = &scene.instances[instance];
        Surface::new(&scene.meshes[instance.mesh], instance.transform, 1 << settings.subdivisions)
    };
    let surfaces: Vec<Surface> = instances.par_iter().map(surface).collect();
    let mut vertices = Vec::with_capacity(surfaces.iter().map(|it| it.vertices().count()).sum());
    let mut ranges = Vec::new();
    for (index, surface) in (0u32..).zip(&surfaces) {
        let first = vertices.len();
        vertices.extend(surface.vertices().map(|vertex| (index, vertex)));
        ranges.push(first..vertices.len());
    }

    let kernel = &GRAPH_HEIGHTS;
    let items = vertices.len() as u32;
    let memory_limit = settings.memory_limit;
    let evaluation = Evaluation {
        device,
        shader: height,
        kernel,
        items,
        samples: 1,
        batch: 1 << 16,
        memory_limit,
    };
    let inputs = |item: u32| {
        let (surface, vertex) = vertices[item as usize];
        surfaces[surface as usize].inputs(vertex)
    };
    let heights = evaluation
        .run(|scene| scene, |items| items.into_par_iter().map(inputs).collect(), watch)?
        .records;
    let distance =
        |height| (f64::from(height) - f64::from(settings.midlevel)) * f64::from(settings.scale);
    let distances: Vec<f64> = heights.into_iter().map(|height: f32| distance(height)).collect();

    let raised = surfaces.into_par_iter().zip(ranges).zip(instances);
    let displaced = raised.flat_map_iter(|((surface, range), &instance)| {
        surface.displace(&distances[range]).into_iter().enumerate().map(
            move |(primitive, (geometry, origins))| Displaced {
                instance,
                primitive,
                geometry,
                origins,
            },
        )
    });
    let displaced: Vec<_> = displaced.collect();
    let is_near = |x: &f32| f64::from(x.abs()) <= COORDINATE;
    for Displaced { instance, geometry, .. } in &displaced {
        require!(
            geometry.positions.as_flattened().iter().all(is_near),
            "the heights move the object \"{}\" beyond {COORDINATE:e}; lower the scale",
            printable(&scene.instances[*instance].name)
        );
    }
    Ok(displaced)
}

fn check(
    scene: &Scene,
    instances: &[usize],
    height: &Shader,
    settings: &DisplaceSettings,
) -> Result<()> {
    let DisplaceSettings { scale, midlevel, subdivisions, .. } = *settings;
    require!(
        scale.is_finite() && midlevel.is_finite(),
        "the scale and the midlevel must be finite"
    );
    scene.validate()?;
    let invalid =
        |cause: String| Err(scene::Error::Invalid { place: Place::default(), cause }.into());
    if height.output() != Type::Scalar {
        return invalid(format!(
            "a height is a scalar, and the graph gives a {}; take a part of it, or its luminance",
            height.output()
        ));
    }
    let mut triangles = 0;
    for &index in instances {
        let Some(instance) = scene.instances.get(index) else {
            return invalid(format!("there is no instance {index}"));
        };
        if instance.transform.matrix3.try_inverse().is_none() {
            let name = printable(&instance.name);
            return invalid(format!(
                "the object \"{name}\" has a scale of zero, so it cannot be displaced"
            ));
        }
        triangles += scene.meshes[instance.mesh].triangle_count();
    }
    require!(
        triangles.max(1).saturating_mul(4u64.saturating_pow(subdivisions))
            <= limits::DISPLACED_TRIANGLES,
        "{subdivisions} subdivisions of {triangles} triangles give more than the limit of {}",
        limits::DISPLACED_TRIANGLES
    );
    Ok(())
}
