//! The host's side of the toy renderer, and the plain loop that its films must equal.

use std::ops::Range;

use conformance_kernels::PTX;
use conformance_kernels::toy::{
    CHANNELS, QUEUES, RETURN, SETTLE, START, STEP, STEPPED, SUM, State, TRACE, WALKING, Walk,
};
use device_api::{Device, KernelSet, Pipeline, PoolShape, Stage, Workspace, WorkspaceDesc};
use kernel_std::math::Vec4;
use kernel_std::{Columns, Tile};

/// What a film holds before a render.
pub const DIRTY: f32 = -7.25e11;

/// The split pipeline and the mega one.
pub fn pipelines(device: &dyn Device) -> [Pipeline; 2] {
    let stages = KernelSet::new(PTX).with(&START).with(&STEP).with(&SETTLE).with(&RETURN);
    let module = device.load(&stages.with(&TRACE).with(&SUM)).unwrap();
    let stage = |kernel| module.function(kernel).unwrap().bind(());
    let sum = module.function(&SUM).unwrap().bind(());
    let stages = vec![
        Stage::reading(WALKING, stage(&STEP)),
        Stage::draining(WALKING, stage(&SETTLE)),
        Stage::draining(STEPPED, stage(&RETURN)),
    ];
    let mega = Pipeline::mega(module.function(&TRACE).unwrap().bind(()), sum.clone());
    [Pipeline::split(stage(&START), stages, sum), mega]
}

/// The sizes that the device would choose, within a few megabytes.
pub fn workspace_desc(device: &dyn Device) -> WorkspaceDesc {
    let pool = PoolShape::new(Columns::bytes_per_path(State::new), QUEUES);
    WorkspaceDesc::for_device(device.info(), Some(32 << 20), 1, Some(pool))
}

pub fn workspace(device: &dyn Device, path_blocks: u32, slots: u32) -> Workspace {
    let mut desc = workspace_desc(device);
    desc.paths = path_blocks * WorkspaceDesc::PATH_BLOCK;
    desc.slots = slots;
    Workspace::new(device, desc).unwrap()
}

/// A dirty film of `len` floats after a render, and the number of samples that were not finite.
pub fn reference(len: u32, tile: Tile, samples: Range<u32>) -> (Vec<f32>, u64) {
    let mut film = vec![DIRTY; len as usize];
    let mut dropped = 0;
    for y in tile.y..tile.y + tile.height {
        for x in tile.x..tile.x + tile.width {
            let values = samples.clone().map(|sample| Walk::trace([x, y], sample));
            let (finite, others): (Vec<_>, Vec<_>) = values.partition(|value| value.is_finite());
            dropped += others.len() as u64;
            let sum = finite.into_iter().fold(Vec4::ZERO, |sum, value| sum + value);
            let pixel = tile.offset + i64::from(x) + i64::from(y) * i64::from(tile.stride);
            let first = pixel as usize * tile.pass_stride as usize;
            film[first..][..CHANNELS as usize].copy_from_slice(&sum.to_array());
        }
    }
    (film, dropped)
}
