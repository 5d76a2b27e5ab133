//! A shader graph by itself: over the UV square, and over the sphere.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use bytemuck::Pod;
use device_api::{Buffer, Device, EvalArgs, KernelSet, Mode, Progress, Samples, ShaderEval, Watch};
use kernel_std::math::Vec4;
use kernel_std::{Arg, Kernel};
use kernels_ptx::entries::{GRAPH_ON_SKY, GRAPH_ON_SQUARE};
use kernels_ptx::graph::records::CanvasArg;
use kernels_ptx::{PTX, SceneArg};
use scene::graph::{Shader, Type};
use scene::{EnvironmentMap, PackedShader};

use crate::limits::check_size;
use crate::{Content, DeviceStats, Error, Picture, Rendered, Result, Stats, Tracing};

/// The picture to make of a graph.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EvalSettings {
    /// Its width and height.
    pub size: [u32; 2],
    /// The points that a pixel is the mean of. One alone lies at its centre.
    pub samples: u32,
    /// Keys their places.
    pub seed: u32,
    /// What the values stand for. Without it a scalar is data, and anything else a colour.
    pub content: Option<Content>,
}

impl Default for EvalSettings {
    fn default() -> Self {
        Self { size: [512; 2], samples: 1, seed: 0, content: None }
    }
}

impl EvalSettings {
    /// Checks them against the [limits](crate::limits).
    pub fn check(&self) -> Result<()> {
        check_size(self.size)?;
        Tracing { samples: self.samples, ..Tracing::default() }.check()
    }
}

/// Evaluates a graph over the UV square. If the watch cancels, that is [`Error::Cancelled`].
///
/// ```
/// use kiln::scene::graph::{Graph, Link, Shader};
///
/// let mut graph = Graph::new();
/// graph.set_output(Link::UV);
/// let (device, mut settings) = (kiln::DeviceSpec::Cpu.open(None)?, kiln::EvalSettings::default());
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
    let start = Instant::now();
    let Evaluated { records: mut pixels, bytes, seconds } =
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
        tiles: 1,
        ..DeviceStats::new(device.info(), Mode::Mega, "a graph is one kernel", bytes)
    };
    let (whole, digest) = (start.elapsed().as_secs_f64(), Picture::digest(&pictures));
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
    &EvalSettings { size: [width, height], samples, seed, .. }: &EvalSettings,
    batch: u32,
    watch: &mut dyn Watch,
) -> Result<Evaluated<Vec4>> {
    Evaluation { device, shader, kernel, items: width * height, samples, batch }.run(
        |scene| CanvasArg { scene, width, height, samples, seed },
        |pixels| pixels.map(|pixel| (pixel % width) | (pixel / width) << 16).collect(),
        watch,
    )
}

/// A kernel that runs a graph on each of some records, of which the device holds a batch at a time.
pub(crate) struct Evaluation<'a, I: 'static, O: 'static, P: 'static> {
    pub(crate) device: &'a dyn Device,
    pub(crate) shader: &'a Shader,
    pub(crate) kernel: &'static Kernel<EvalArgs<I, O, P>>,
    pub(crate) items: u32,
    pub(crate) samples: u32,
    pub(crate) batch: u32,
}

pub(crate) struct Evaluated<O> {
    pub(crate) records: Vec<O>,
    /// The device memory that it took.
    bytes: u64,
    /// The time of the batches.
    seconds: f64,
}

impl<I: Pod, O: Pod, P: Arg> Evaluation<'_, I, O, P> {
    /// `inputs` gives the records of a range of items.
    pub(crate) fn run(
        self,
        parameters: impl FnOnce(SceneArg) -> P,
        inputs: impl Fn(Range<u32>) -> Vec<I>,
        watch: &mut dyn Watch,
    ) -> Result<Evaluated<O>> {
        let Self { device, shader, kernel, items, samples, batch } = self;
        let (packed, len) = (PackedShader::new(shader)?, batch.min(items).max(1) as usize);
        let bytes = packed.bytes() + (len * (size_of::<I>() + size_of::<O>())) as u64;
        let mut records = crate::devices::host::zeroed(items as usize)?;
        let function = device.load(&KernelSet::new(PTX).with(kernel))?.function(kernel)?;
        let scene = packed.upload(device)?;
        let input = Buffer::zeroed(device, "graph inputs", len)?;
        let output = Buffer::zeroed(device, "graph values", len)?;
        let (parameters, mut queue) = (parameters(scene.arg()), device.queue()?);

        let start = Instant::now();
        let total = u64::from(items) * u64::from(samples);
        let mut watch = Batches { watch, whole: Progress::new(0, total), reported: None };
        for (first, records) in (0..items).step_by(len).zip(records.chunks_mut(len)) {
            let count = records.len() as u32;
            input.write(&mut *queue, 0, &inputs(first..first + count))?;
            queue.fence()?;
            let samples = Samples::fresh(0..samples);
            let job = ShaderEval::new(&function, &input, &output, parameters, 0..count, samples);
            let outcome = device.shader_eval(job, &mut watch)?;
            watch.whole.done += outcome.progress.done;
            if !outcome.is_complete() {
                return Err(Error::Cancelled);
            }
            output.read(&mut *queue, 0, records)?;
        }
        Ok(Evaluated { records, bytes, seconds: start.elapsed().as_secs_f64() })
    }
}

/// Shows a watch the batches as one job.
struct Batches<'a> {
    watch: &'a mut dyn Watch,
    /// Before this batch.
    whole: Progress,
    /// When the watch last heard, and what it answered.
    reported: Option<(Instant, ControlFlow<()>)>,
}

impl Watch for Batches<'_> {
    fn progress(&mut self, batch: Progress) -> ControlFlow<()> {
        let progress = Progress::new(self.whole.done + batch.done, self.whole.total);
        let is_due = |time: Instant| time.elapsed() >= self.watch.interval();
        match self.reported {
            Some((_, answer)) if answer.is_break() => answer,
            Some((time, answer)) if !is_due(time) && progress.done < progress.total => answer,
            _ => self.reported.insert((Instant::now(), self.watch.progress(progress))).1,
        }
    }

    fn is_cancelled(&mut self) -> bool {
        self.watch.is_cancelled()
    }

    fn interval(&self) -> Duration {
        self.watch.interval()
    }
}
