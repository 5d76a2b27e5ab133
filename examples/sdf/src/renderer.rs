//! Describes the kernels to Kiln's schedulers, and renders the tiles of the memory plan.

use device_api::{
    Buffer, Choice, Device, KernelSet, MemDesc, Mode, Needs, Outcome, Pipeline, Plan, PoolShape,
    Result, Stage, Task, Watch, Workload, Workspace, WorkspaceDesc,
};
use kernel_std::{Columns, Plain, Tile};
use sdf_kernels::field::Shape;
use sdf_kernels::path::JobArg;
use sdf_kernels::stages::{
    self, ESCAPE, HITS, MARCH, MEGA, PIXEL_FLOATS, RAYS, SCATTER, START, SUM,
};

use crate::{PTX, Scene};

/// What to render.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub size: [u32; 2],
    pub samples: u32,
    /// Split or mega, or `None` to let Kiln choose.
    pub mode: Option<Mode>,
    /// The most bytes to take on the device.
    pub memory_limit: Option<u64>,
}

/// A render on a device. It allocates there only when it is made.
pub struct Renderer<'d> {
    device: &'d dyn Device,
    plan: Plan,
    pipeline: Pipeline,
    workspace: Workspace,
    /// The sums of one tile.
    film: Buffer<f32>,
    /// The pipeline names this buffer, and does not keep it alive.
    _shapes: Buffer<Shape>,
    picture: Tile,
    samples: u32,
    /// The sums of the whole picture.
    sums: Vec<f32>,
    /// The samples traced so far, tile after tile.
    done: u64,
}

impl<'d> Renderer<'d> {
    /// Plans the memory, allocates it and loads the kernels.
    pub fn new(device: &'d dyn Device, scene: &Scene, settings: Settings) -> Result<Self> {
        let Settings { size, samples, mode, memory_limit } = settings;
        let picture = Tile::packed(0, 0, size[0], size[1], PIXEL_FLOATS);
        let mut workload = Workload::default();
        workload.paths = Some(picture.pixels() * u64::from(samples));
        let mode = Choice::new(mode, device.info(), workload).mode;

        let pool = PoolShape::new(Columns::bytes_per_path(stages::paths), stages::QUEUES);
        let pool = (mode == Mode::Split).then_some(pool);
        let mut needs = Needs::default();
        needs.scene.push(MemDesc::new("shapes", size_of_val(&scene.shapes[..]) as u64));
        needs.items = picture.pixels();
        needs.bytes_per_item = 4 * u64::from(PIXEL_FLOATS);
        needs.workspace = Some(WorkspaceDesc::for_device(device.info(), None, 1, pool));
        let (plan, (shapes, workspace, film)) =
            Plan::allocate(device, &needs, memory_limit, |plan| {
                Ok((
                    Buffer::upload(device, "shapes", &scene.shapes)?,
                    Workspace::new(device, plan.workspace.expect("the needs have one"))?,
                    Buffer::zeroed(device, "film", floats(plan.tile_items.into()))?,
                ))
            })?;

        let job =
            JobArg { field: scene.field(&shapes), camera: Plain(scene.camera(size)), surfaces: 6 };
        let pipeline = pipeline(device, mode, job)?;
        let sums = vec![0.0; floats(picture.pixels())];
        Ok(Self {
            device,
            plan,
            pipeline,
            workspace,
            film,
            _shapes: shapes,
            picture,
            samples,
            sums,
            done: 0,
        })
    }

    /// Renders until the picture is finished or the watch cancels. The next call goes on from there.
    pub fn run(&mut self, watch: &mut dyn Watch) -> Result<Outcome> {
        let Self { device, workspace, pipeline, film, picture, sums, .. } = self;
        let outcome =
            self.plan.run(0..self.samples, self.done, watch, |pixels, samples, watch| {
                let range = pixels.start as u32..pixels.end as u32;
                let task = Task::render_range(workspace, pipeline, film, *picture, range, samples);
                let outcome = device.task(task, watch)?;
                // Past the pixels that have a sample, the film still holds the last tile.
                let begun = pixels.end.min(pixels.start + outcome.progress.done);
                film.read(
                    &mut *device.queue()?,
                    0,
                    &mut sums[floats(pixels.start)..floats(begun)],
                )?;
                Ok(outcome)
            })?;
        self.done = outcome.progress.done;
        Ok(outcome)
    }

    /// How the job fits the memory.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The kernels, for a [replay](device_api::parity::replay).
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The sums of the last tile, on the device.
    pub fn film(&self) -> &Buffer<f32> {
        &self.film
    }

    /// The mean radiance of each pixel so far, row by row.
    pub fn radiance(&self) -> Vec<[f32; 3]> {
        let mean = |&[r, g, b, samples]: &[f32; 4]| [r, g, b].map(|sum| sum / samples.max(1.0));
        self.sums.as_chunks().0.iter().map(mean).collect()
    }
}

fn floats(pixels: u64) -> usize {
    pixels as usize * PIXEL_FLOATS as usize
}

fn pipeline(device: &dyn Device, mode: Mode, job: JobArg) -> Result<Pipeline> {
    let kernels = KernelSet::new(PTX).with(&SUM);
    if mode == Mode::Mega {
        let module = device.load(&kernels.with(&MEGA))?;
        let sum = module.function(&SUM)?.bind(());
        return Ok(Pipeline::mega(module.function(&MEGA)?.bind((job,)), sum));
    }
    let module = device.load(&kernels.with(&START).with(&MARCH).with(&ESCAPE).with(&SCATTER))?;
    let bound = |kernel| module.function(kernel).map(|function| function.bind((job,)));
    let stages = vec![
        Stage::reading(RAYS, bound(&MARCH)?),
        Stage::draining(RAYS, bound(&ESCAPE)?),
        Stage::draining(HITS, bound(&SCATTER)?),
    ];
    Ok(Pipeline::split(bound(&START)?, stages, module.function(&SUM)?.bind(())))
}
