//! Runs the evaluation type of the same name, on any number of points.

use device_api::{
    Buffer, Device, EvalArgs, Function, KernelSet, MemDesc, Needs, Outcome, Plan, Result,
    ShaderEval, Watch,
};
use kernel_std::math::Vec3;
use sdf_kernels::field::{FieldArg, Shape};
use sdf_kernels::openness::OPENNESS;

use crate::{PTX, Scene};

/// Counts, for some points, the rays that reach the sky from a level patch there.
pub struct Openness<'a> {
    device: &'a dyn Device,
    plan: Plan,
    kernel: Function<EvalArgs<Vec3, u32, FieldArg>>,
    field: FieldArg,
    _shapes: Buffer<Shape>,
    /// The records of one tile.
    tile: (Buffer<Vec3>, Buffer<u32>),
    points: &'a [Vec3],
    rays: u32,
    counts: Vec<u32>,
    done: u64,
}

impl<'a> Openness<'a> {
    /// Plans the memory for `rays` rays from each point, allocates it and loads the kernel.
    pub fn new(
        device: &'a dyn Device,
        scene: &Scene,
        points: &'a [Vec3],
        rays: u32,
        memory_limit: Option<u64>,
    ) -> Result<Self> {
        let kernel = device.load(&KernelSet::new(PTX).with(&OPENNESS))?.function(&OPENNESS)?;
        let mut needs = Needs::default();
        needs.scene.push(MemDesc::new("shapes", size_of_val(&scene.shapes[..]) as u64));
        needs.items = points.len() as u64;
        needs.bytes_per_item = (size_of::<Vec3>() + size_of::<u32>()) as u64;
        let (plan, (shapes, tile)) = Plan::allocate(device, &needs, memory_limit, |plan| {
            let len = plan.tile_items as usize;
            let tile =
                (Buffer::zeroed(device, "points", len)?, Buffer::zeroed(device, "counts", len)?);
            Ok((Buffer::upload(device, "shapes", &scene.shapes)?, tile))
        })?;
        let field = scene.field(&shapes);
        let counts = vec![0; points.len()];
        Ok(Self {
            device,
            plan,
            kernel,
            field,
            _shapes: shapes,
            tile,
            points,
            rays,
            counts,
            done: 0,
        })
    }

    /// Traces until all the rays are counted or the watch cancels. The next call goes on from there.
    pub fn run(&mut self, watch: &mut dyn Watch) -> Result<Outcome> {
        let (input, output) = &self.tile;
        let outcome = self.plan.run(0..self.rays, self.done, watch, |items, samples, watch| {
            let items = items.start as usize..items.end as usize;
            let mut queue = self.device.queue()?;
            input.write(&mut *queue, 0, &self.points[items.clone()])?;
            queue.fence()?;
            let records = 0..items.len() as u32;
            let job = ShaderEval::new(&self.kernel, input, output, self.field, records, samples);
            let outcome = self.device.shader_eval(job, watch)?;
            let begun = items.len().min(outcome.progress.done as usize);
            output.read(&mut *queue, 0, &mut self.counts[items][..begun])?;
            Ok(outcome)
        })?;
        self.done = outcome.progress.done;
        Ok(outcome)
    }

    /// How the job fits the memory.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The open rays of each point so far.
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }
}
