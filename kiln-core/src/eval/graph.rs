//! A shader graph by itself: over the UV square, and over the sphere.

use std::ops::Range;
use std::time::Instant;

use bytemuck::Pod;
use device_api::{Device, EvalArgs, KernelSet, MemDesc, Mode, Plan, Watch};
use kernel_std::math::Vec4;
use kernel_std::{Arg, Kernel};
use kernels_ptx::PTX;
use kernels_ptx::graph::CanvasArg;
use kernels_ptx::graph::{GRAPH_ON_SKY, GRAPH_ON_SQUARE};
use scene::graph::{Shader, Type};
use scene::{EnvironmentMap, PackedShader};
use tracer::SceneArg;

use super::batches::Batches;
use crate::job::host_plan::HostNeeds;
use crate::job::plan::is_on_host;
use crate::limits::check_size;
use crate::{Content, DeviceStats, Encoding, Picture, Rendered, Result, Stats, Tracing};

/// The picture to make of a graph.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EvalSettings {
    /// The picture's width and height.
    pub size: [u32; 2],
    /// The points that a pixel is the mean of. One alone lies at its centre.
    pub samples: u32,
    /// Keys the random places of those points.
    pub seed: u32,
    /// What the values stand for. Without it a scalar is data, and anything else a colour.
    pub content: Option<Content>,
    /// The most bytes to allocate on the device. It does not change the result.
    pub memory_limit: Option<u64>,
    /// How the caller will write the picture. The job is refused if the host has no room for that.
    pub encoding: Encoding,
}

impl Default for EvalSettings {
    fn default() -> Self {
        Self {
            size: [512; 2],
            samples: 1,
            seed: 0,
            content: None,
            memory_limit: None,
            encoding: Encoding::default(),
        }
    }
}

impl EvalSettings {
    /// Checks them against the [limits](crate::limits).
    pub fn check(&self) -> Result<()> {
        check_size(self.size)?;
        Tracing { samples: self.samples, ..Tracing::default() }.check()
    }
}

/// Evaluates a graph over the UV square. If the watch cancels, that is [`Error::Cancelled`](crate::Error).
///
/// ```
/// use kiln::scene::graph::{Graph, Link, Shader};
///
/// let mut graph = Graph::new();
/// graph.set_output(Link::UV);
/// let device = kiln::DeviceSpec::Cpu.open(None)?;
/// let mut settings = kiln::EvalSettings::default();
/// settings.size = [2, 1];
/// let evaluated = kiln::evaluate(&*device, &Shader::new(graph)?, &settings, &mut ())?;
/// assert_eq!(evaluated.pictures[0].pixels()[1], [0.75, 0.5, 0.0, 1.0]);
/// # Ok::<(), kiln::Error>(())
/// ```
pub fn evaluate(
    device: &dyn Device,
    shader: &Shader,
    settings: &EvalSettings,
    watch: &mut dyn Watch,
) -> Result<Rendered> {
    settings.check()?;
    // The kernel's values are copied to the picture.
    let picture = 16 * u64::from(settings.size[0]) * u64::from(settings.size[1]);
    let encoding = settings.encoding.bytes(settings.size, 1);
    HostNeeds {
        sums: picture,
        finishing: picture,
        result: picture,
        encoding,
        ..HostNeeds::default()
    }
    .check()?;
    let start = Instant::now();
    let Evaluated { records: mut pixels, plan, seconds } =
        paint(device, shader, &GRAPH_ON_SQUARE, settings, 1 << 18, watch)?;
    let is_scalar = shader.output() == Type::Scalar;
    if is_scalar {
        pixels.iter_mut().for_each(|pixel| pixel.w = 1.0);
    }
    let content =
        settings.content.unwrap_or(if is_scalar { Content::Data } else { Content::Color });
    let samples = pixels.len() as u64 * u64::from(settings.samples);
    let pixels = pixels.into_iter().map(Vec4::to_array).collect();
    let pictures = vec![Picture::new("graph", content, settings.size, pixels)];
    let share = DeviceStats {
        samples,
        tracing_seconds: seconds,
        peak_bytes: device.mem_stats().peak_bytes,
        tiles: plan.tile_count() as u32,
        ..DeviceStats::new(device.info(), Mode::Mega, "a graph is one kernel", plan.bytes())
    };
    let whole = start.elapsed().as_secs_f64();
    let digest = Picture::digest(&pictures);
    let stats = Stats { seconds: whole, digest, ..Stats::of(vec![share], seconds) };
    Ok(Rendered { pictures, stats })
}

/// Makes a graph a sky: evaluates it over the sphere, for the map from which light samples are
/// drawn. Rays then read the graph itself, so the map's size limits no detail.
pub fn evaluate_sky(
    device: &dyn Device,
    shader: &Shader,
    watch: &mut dyn Watch,
) -> Result<EnvironmentMap> {
    // The sun's disc is about a texel and a half wide at this size.
    let settings = EvalSettings { size: [1024, 512], samples: 2, ..EvalSettings::default() };
    sky_map(device, shader, &settings, watch)
}

pub(crate) fn sky_map(
    device: &dyn Device,
    shader: &Shader,
    settings: &EvalSettings,
    watch: &mut dyn Watch,
) -> Result<EnvironmentMap> {
    // Few records at once, so that this stays below the memory that the job after it has planned.
    let texels = paint(device, shader, &GRAPH_ON_SKY, settings, 1 << 13, watch)?.records;
    let radiance: Vec<_> = texels.into_iter().map(|texel| texel.xyz().to_array()).collect();
    let mut map = EnvironmentMap::new(settings.size[0], settings.size[1], radiance);
    map.shader = Some(shader.clone());
    Ok(map)
}

fn paint(
    device: &dyn Device,
    shader: &Shader,
    kernel: &'static Kernel<EvalArgs<u32, Vec4, CanvasArg>>,
    settings: &EvalSettings,
    batch: u32,
    watch: &mut dyn Watch,
) -> Result<Evaluated<Vec4>> {
    let EvalSettings { size: [width, height], samples, seed, memory_limit, .. } = *settings;
    let items = width * height;
    Evaluation { device, shader, kernel, items, samples, batch, memory_limit }.run(
        |scene| CanvasArg { scene, width, height, samples, seed },
        |pixels| pixels.map(|pixel| (pixel % width) | (pixel / width) << 16).collect(),
        watch,
    )
}

/// A kernel that runs a graph on each of some records.
pub(super) struct Evaluation<'a, I: 'static, O: 'static, P: 'static> {
    pub(super) device: &'a dyn Device,
    pub(super) shader: &'a Shader,
    pub(super) kernel: &'static Kernel<EvalArgs<I, O, P>>,
    pub(super) items: u32,
    pub(super) samples: u32,
    /// The most records on the device at once.
    pub(super) batch: u32,
    pub(super) memory_limit: Option<u64>,
}

pub(super) struct Evaluated<O> {
    pub(super) records: Vec<O>,
    plan: Plan,
    /// The time of the batches.
    seconds: f64,
}

impl<I: Pod, O: Pod, P: Arg> Evaluation<'_, I, O, P> {
    /// `inputs` gives the records of a range of items.
    pub(super) fn run(
        self,
        parameters: impl FnOnce(SceneArg) -> P,
        inputs: impl Fn(Range<u32>) -> Vec<I>,
        watch: &mut dyn Watch,
    ) -> Result<Evaluated<O>> {
        let Self { device, shader, kernel, items, samples, batch, memory_limit } = self;
        let packed = PackedShader::new(shader)?;
        let function = device.load(&KernelSet::new(PTX).with(kernel))?.function(kernel)?;
        let mut needs = Batches::<I, O>::needs(items.into(), batch);
        needs.scene.push(MemDesc::new("the graph and its images", packed.bytes()));
        if is_on_host(device) {
            let batch = needs.bytes_per_item * u64::from(batch.min(items));
            let sums = u64::from(items) * size_of::<O>() as u64;
            HostNeeds { sums, devices: packed.bytes() + batch, ..HostNeeds::default() }.check()?;
        }
        let (plan, (scene, batches)) = Plan::allocate(device, &needs, memory_limit, |plan| {
            Ok((packed.upload(device)?, Batches::new(device, plan)?))
        })?;

        let start = Instant::now();
        let inputs = |batch: Range<usize>| inputs(batch.start as u32..batch.end as u32).into();
        let records = batches.run(&function, parameters(scene.arg()), samples, inputs, watch)?;
        Ok(Evaluated { records, plan, seconds: start.elapsed().as_secs_f64() })
    }
}
