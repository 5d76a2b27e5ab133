//! A shader graph at given points.

use device_api::{Device, Watch};
use kernel_std::math::{Vec3, Vec4, vec3};
use kernels_ptx::graph::GRAPH_AT_POINTS;
use scene::graph::{Shader, Type};
use tracer::graph::Inputs;

use super::graph::Evaluation;
use crate::Result;
use crate::error::require;

/// What a graph can read of a point. It is seen against its normal.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShaderPoint {
    /// Both UV sets.
    pub uv: [f32; 2],
    /// In world space and in object space.
    pub position: [f32; 3],
    /// Of any length. The tangent lies at right angles to it, as near +X as it can.
    pub normal: [f32; 3],
    /// The vertex colour.
    pub color: [f32; 4],
}

impl ShaderPoint {
    /// The point that [`evaluate`](crate::evaluate) has at a UV: on a white square that faces +Z.
    pub fn on_square(uv: [f32; 2]) -> Self {
        Self { uv, position: [uv[0], 1.0 - uv[1], 0.0], normal: [0.0, 0.0, 1.0], color: [1.0; 4] }
    }

    fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::on_square(self.uv.into());
        let normal = Vec3::from(self.normal).normalize_or(inputs.normal);
        let tangent = (inputs.tangent - normal * normal.x).normalize_or(vec3(0.0, 0.0, -normal.x));
        let places = [self.position.into(), tangent, tangent.cross(normal)];
        for (varyings, place) in [&mut inputs.at].into_iter().chain(&mut inputs.edges).zip(places) {
            (varyings.position, varyings.object_position) = (place, place);
        }
        inputs.at.color = self.color.into();
        Inputs { normal, tangent, direction: -normal, ..inputs }
    }
}

/// A graph's value at each point, as RGBA. A scalar is grey, with an alpha of 1. It allocates at most `memory_limit`
/// bytes on the device.
///
/// ```
/// use kiln::scene::graph::{Graph, Link, Shader};
///
/// let mut graph = Graph::new();
/// graph.set_output(Link::UV);
/// let device = kiln::DeviceSpec::Cpu.open(None)?;
/// let points = [kiln::ShaderPoint::on_square([0.25, 3.0])];
/// let values = kiln::evaluate_at(&*device, &Shader::new(graph)?, &points, None, &mut ())?;
/// assert_eq!(values, [[0.25, 3.0, 0.0, 1.0]]);
/// # Ok::<(), kiln::Error>(())
/// ```
pub fn evaluate_at(
    device: &dyn Device,
    shader: &Shader,
    points: &[ShaderPoint],
    memory_limit: Option<u64>,
    watch: &mut dyn Watch,
) -> Result<Vec<[f32; 4]>> {
    require!(
        points.len() as u64 <= crate::limits::PIXELS,
        "the limit is {} points",
        crate::limits::PIXELS
    );
    let (kernel, items) = (&GRAPH_AT_POINTS, points.len() as u32);
    let evaluation =
        Evaluation { device, shader, kernel, items, samples: 1, batch: 1 << 16, memory_limit };
    let inputs =
        |range: std::ops::Range<u32>| range.map(|item| points[item as usize].inputs()).collect();
    let is_scalar = shader.output() == Type::Scalar;
    let value = |value: Vec4| if is_scalar { value.xyz().extend(1.0) } else { value }.to_array();
    Ok(evaluation.run(|scene| scene, inputs, watch)?.records.into_iter().map(value).collect())
}
