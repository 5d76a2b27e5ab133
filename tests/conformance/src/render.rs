//! Tasks: tiles of a film, in split and mega mode, and their conversion to pixels.

use std::ops::{ControlFlow, Range};

use conformance_kernels::toy::CONVERT;
use device_api::{
    Buffer, Device, Error, Outcome, Pipeline, PoolShape, Progress, Samples, ShaderEval, Task,
    Watch, Workspace, WorkspaceDesc,
};
use kernel_std::bytemuck::cast_slice;
use kernel_std::{PixelFormat, Tile};
use proptest::option;

use crate::eval::Recorder;
use crate::support::{assert_same, download, for_all, load, upload};
use crate::toy::{DIRTY, pipelines, reference, workspace, workspace_desc};

/// A dirty film, and a tile of it.
struct Film<'a> {
    device: &'a dyn Device,
    sums: Buffer<f32>,
    tile: Tile,
}

impl<'a> Film<'a> {
    fn new(device: &'a dyn Device, len: u32, tile: Tile) -> Self {
        Self { device, sums: upload(device, &vec![DIRTY; len as usize]), tile }
    }

    fn packed(device: &'a dyn Device, width: u32, height: u32) -> Self {
        Self::new(device, width * height * 4, Tile::packed(0, 0, width, height, 4))
    }

    fn render(
        &self,
        workspace: &mut Workspace,
        pipeline: &Pipeline,
        samples: Samples,
        watch: &mut dyn Watch,
    ) -> Outcome {
        let task = Task::render(workspace, pipeline, &self.sums, self.tile, samples);
        self.device.task(task, watch).unwrap()
    }

    /// Checks the bits of the whole film, and returns the number of samples that were not finite.
    #[track_caller]
    fn expect(&self, pipeline: &Pipeline, samples: Range<u32>) -> u64 {
        let (wanted, dropped) = reference(self.sums.len(), self.tile, samples.clone());
        let got = download(self.device, &self.sums);
        let what = (pipeline.mode(), self.tile, samples);
        assert_same::<u32>(cast_slice(&got), cast_slice(&wanted), what);
        dropped
    }

    #[track_caller]
    fn check(&self, workspace: &mut Workspace, pipeline: &Pipeline, range: Range<u32>, chunk: u32) {
        let samples = Samples::fresh(range.clone()).chunk_size(chunk);
        let outcome = self.render(workspace, pipeline, samples, &mut ());
        let total = self.tile.pixels() * range.len() as u64;
        assert_eq!(outcome.progress, Progress::new(total, total));
        assert_eq!(outcome.dropped_samples, self.expect(pipeline, range));
    }
}

fn check_tile(device: &dyn Device, len: u32, tile: Tile, samples: Range<u32>) {
    let mut workspace = workspace(device, 1, 700);
    for pipeline in &pipelines(device) {
        Film::new(device, len, tile).check(&mut workspace, pipeline, samples.clone(), u32::MAX);
    }
}

pub fn a_fresh_render_overwrites_a_dirty_film(device: &dyn Device) {
    check_tile(device, 19 * 7 * 4, Tile::packed(0, 0, 19, 7, 4), 0..9);
}

pub fn a_fresh_render_may_start_above_sample_zero(device: &dyn Device) {
    check_tile(device, 19 * 7 * 4, Tile::packed(0, 0, 19, 7, 4), 1000..1009);
}

pub fn wide_strides_leave_the_gaps_untouched(device: &dyn Device) {
    let tile = Tile { x: 3, y: 2, width: 10, height: 5, offset: 0, stride: 31, pass_stride: 7 };
    check_tile(device, 31 * 9 * 7, tile, 0..6);
}

pub fn an_offset_may_be_negative(device: &dyn Device) {
    let tile = Tile::packed(70_000, 900_000, 13, 6, 5);
    assert!(tile.offset < 0);
    check_tile(device, 13 * 6 * 5, tile, 0..6);
}

pub fn an_empty_tile_touches_nothing(device: &dyn Device) {
    check_tile(device, 8, Tile::packed(5, 5, 0, 3, 4), 0..6);
}

pub fn any_tile_gets_its_own_pixels_alone(device: &dyn Device) {
    let pipelines = pipelines(device);
    let place = (0..500u32, 0..500u32);
    let size = (1..24u32, 1..12u32);
    let cases = (place, size, (0..9u32, 0..40u32, 4..8u32), (0..20u32, 1..5u32));
    for_all(cases, |((x, y), (width, height), (gap, lead, pass_stride), (first, samples))| {
        let stride = width + gap;
        let offset = i64::from(lead) - i64::from(x + y * stride);
        let tile = Tile { x, y, width, height, offset, stride, pass_stride };
        let mut workspace = workspace(device, 1, 300);
        for pipeline in &pipelines {
            let film = Film::new(device, (lead + height * stride + 3) * pass_stride, tile);
            film.check(&mut workspace, pipeline, first..first + samples, u32::MAX);
        }
    });
}

pub fn a_tile_outside_its_film_is_refused(device: &dyn Device) {
    let [pipeline, _] = pipelines(device);
    let mut workspace = workspace(device, 1, 100);
    let Film { sums, tile, .. } = Film::packed(device, 4, 4);
    for tile in [
        Tile { offset: -1, ..tile },
        Tile { offset: 1, ..tile },
        Tile { stride: 3, ..tile },
        Tile { pass_stride: 0, ..tile },
        Tile { x: u32::MAX, ..tile },
    ] {
        let task = Task::render(&mut workspace, &pipeline, &sums, tile, Samples::fresh(0..1));
        assert!(matches!(device.task(task, &mut ()), Err(Error::Invalid(_))), "{tile:?}");
    }
    assert_eq!(download(device, &sums), [DIRTY; 64]);
}

pub fn both_modes_agree_for_any_pool_slots_and_chunk(device: &dyn Device) {
    let pipelines = pipelines(device);
    for_all((1..5u32, 20..3000u32, 20..3000u32), |(path_blocks, slots, chunk)| {
        let mut workspace = workspace(device, path_blocks, slots);
        for pipeline in &pipelines {
            Film::packed(device, 23, 11).check(&mut workspace, pipeline, 2..9, chunk);
        }
    });
    for pipeline in &pipelines {
        Film::packed(device, 3, 2).check(&mut workspace(device, 1, 1), pipeline, 0..3, 1);
    }
}

pub fn a_large_job_allocates_nothing_and_counts_dropped_samples(device: &dyn Device) {
    let mut workspace = Workspace::new(device, workspace_desc(device)).unwrap();
    for pipeline in &pipelines(device) {
        let film = Film::packed(device, 211, 97);
        let before = device.mem_stats();
        let outcome = film.render(&mut workspace, pipeline, Samples::fresh(0..24), &mut ());
        let after = device.mem_stats();
        assert_eq!((after.buffers, after.peak_bytes), (before.buffers, before.peak_bytes));
        assert!(outcome.is_complete() && outcome.dropped_samples > 0);
        assert_eq!(outcome.dropped_samples, film.expect(pipeline, 0..24));
    }
}

pub fn later_samples_add_to_the_film(device: &dyn Device) {
    let [split, mega] = pipelines(device);
    let mut workspace = workspace(device, 1, 500);
    let film = Film::packed(device, 17, 9);
    for (pipeline, samples) in [
        (&split, Samples::fresh(1..4)),
        (&mega, Samples::continuing(4..5)),
        (&split, Samples::continuing(5..12)),
    ] {
        assert!(film.render(&mut workspace, pipeline, samples, &mut ()).is_complete());
    }
    film.expect(&split, 1..12);
}

pub fn a_cancelled_render_resumes_in_either_mode(device: &dyn Device) {
    let pipelines = pipelines(device);
    for_all((0..2usize, 0..2usize, 0..60u32, 30..900u32), |(first, second, polls, chunk)| {
        let film = Film::packed(device, 20, 10);
        let mut workspace = workspace(device, 1, 900);
        let samples = Samples::fresh(0..12);
        let mut watch = Recorder::cancelling_after(polls);
        let job = samples.clone().chunk_size(chunk);
        let stopped = film.render(&mut workspace, &pipelines[first], job, &mut watch);
        let rest = samples.resume(stopped.progress.done);
        let resumed = film.render(&mut workspace, &pipelines[second], rest, &mut ());
        let dropped = film.expect(&pipelines[second], 0..12);
        assert_eq!(stopped.dropped_samples + resumed.dropped_samples, dropped);
    });
}

pub fn a_watch_sees_the_picture_so_far(device: &dyn Device) {
    struct Viewer<'a>(&'a Film<'a>, &'a Pipeline, Vec<u32>);
    impl Watch for Viewer<'_> {
        fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
            let samples = (progress.done / self.0.tile.pixels()) as u32;
            if samples > 0 {
                self.0.expect(self.1, 0..samples);
            }
            self.2.push(samples);
            ControlFlow::Continue(())
        }

        fn interval(&self) -> std::time::Duration {
            std::time::Duration::ZERO
        }
    }
    for pipeline in &pipelines(device) {
        let film = Film::packed(device, 10, 10);
        let mut viewer = Viewer(&film, pipeline, Vec::new());
        let samples = Samples::fresh(0..5).chunk_size(200);
        let outcome = film.render(&mut workspace(device, 1, 900), pipeline, samples, &mut viewer);
        assert!(outcome.is_complete());
        assert_eq!(viewer.2, [0, 2, 4, 5]);
    }
}

pub fn shader_eval_traces_paths_for_a_range(device: &dyn Device) {
    let mut workspace = workspace(device, 1, 400);
    for pipeline in &pipelines(device) {
        let tile = Tile { offset: 0, ..Tile::packed(40, 0, 301, 1, 6) };
        let film = Film::new(device, 350 * 6, tile);
        let samples = Samples::fresh(2..6);
        let job = ShaderEval::paths(&mut workspace, pipeline, &film.sums, 6, 40..341, samples);
        assert!(device.shader_eval(job, &mut ()).unwrap().is_complete());
        film.expect(pipeline, 2..6);
    }
}

pub fn a_workspace_takes_the_bytes_that_it_planned(device: &dyn Device) {
    let pools = option::of((0..200u32, 1..9u32));
    for_all((1..5u32, 1..5000u32, pools, 1..9u32), |(planes, slots, pool, path_blocks)| {
        let pool = pool.map(|(bytes_per_path, queues)| PoolShape::new(bytes_per_path, queues));
        let mut desc = WorkspaceDesc::for_device(device.info(), None, planes, pool);
        desc.slots = slots;
        desc.paths = path_blocks * WorkspaceDesc::PATH_BLOCK;
        let before = device.mem_stats();
        let _workspace = Workspace::new(device, desc).unwrap();
        let after = device.mem_stats();
        assert_eq!(after.bytes - before.bytes, desc.bytes());
        assert_eq!(after.peak_bytes, before.peak_bytes.max(after.bytes));
    });
}

pub fn a_pass_converts_to_bytes_halves_and_floats(device: &dyn Device) {
    // A tile of 1 × 2 in a film that is 2 wide, with the pass after one other float.
    let values = [[0.0, 0.5, 1.0, 2.0], [-1.0, 0.25, 1e9, 0.1f32]];
    let mut sums = [DIRTY; 20];
    sums[6..10].copy_from_slice(&values[0]);
    sums[16..20].copy_from_slice(&values[1]);
    let tile = Tile { x: 1, y: 0, width: 1, height: 2, offset: 0, stride: 2, pass_stride: 5 };
    let sums = upload(device, &sums);
    let kernel = load(device, &CONVERT).bind(());
    let convert = |format, words| {
        let pixels = upload(device, &vec![7; words]);
        let outcome = device.task(Task::convert(&kernel, &sums, tile, 1, format, &pixels), &mut ());
        outcome.map(|_| download(device, &pixels))
    };
    assert_eq!(convert(PixelFormat::BYTE, 3), Ok(vec![0xffff_8000, 0x1aff_4000, 7]));
    let halves = vec![0x3800_0000, 0x4000_3c00, 0x3400_bc00, 0x2e66_7c00];
    assert_eq!(convert(PixelFormat::HALF, 4), Ok(halves));
    assert_eq!(convert(PixelFormat::FLOAT, 8), Ok(cast_slice(&values).to_vec()));
    assert!(matches!(convert(PixelFormat::FLOAT, 7), Err(Error::OutOfRange { .. })));
}
