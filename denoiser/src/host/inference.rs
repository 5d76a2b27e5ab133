//! The launches of a network.

use std::ops::ControlFlow;
use std::sync::Arc;

use device_api::{Buffer, Device, KernelSet, MemDesc, Module, Queue, Result, Watch};
use kernel_std::abi::Span;
use kernel_std::math::Vec4;
use kernel_std::{Input, Output, Plain};

use super::network::{Network, Role};
use super::tiling::{Area, Tile};
use crate::CELL;
use crate::kernels::convolve::{self, CONVOLVE, LayerArg};
use crate::kernels::network::{DECODE, ENCODE, PAD, POOL};
use crate::kernels::source::{SourceArg, TargetArg};
use crate::kernels::tensor::{CoverageArg, SQUARE, Tensor};

/// The levels of the U. Each has a buffer for its first tensor, and all other tensors take turns in two more.
const LEVELS: usize = 5;

/// A tensor, and the index of its buffer.
#[derive(Clone, Copy, Debug)]
struct Placed {
    shape: Tensor,
    buffer: usize,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Encode,
    Convolve { first_weight: u32, coarse: Option<Placed>, fine: Placed },
    Pool(Placed),
}

/// Each step of a tile, with its output.
fn program(network: &Network, tile: &Tile) -> Vec<(Step, Placed)> {
    let size = [tile.window.width, tile.window.height].map(|side| side.next_multiple_of(CELL));
    let shape = |level: usize, channels, is_ascending: bool| {
        let size = size.map(|side| (side >> level).next_multiple_of(SQUARE));
        let mut area = Area::whole(size);
        // On the way up, no result needs more than three pixels of any level beyond the kept ones.
        if is_ascending && CELL >> level >= SQUARE {
            let [left, top] = tile.inset().map(|edge| edge >> level);
            let [width, height] =
                [tile.kept.width, tile.kept.height].map(|it| it.next_multiple_of(CELL) >> level);
            area = Area { left, top, width, height }.grown(SQUARE, size);
        }
        let Area { left, top, width, height } = area;
        Tensor { left, top, width, height, channels, level: level as u32 }
    };

    let mut last = Placed { shape: shape(0, network.inputs, false), buffer: 0 };
    let mut kept = vec![last];
    let mut steps = vec![(Step::Encode, last)];
    let mut is_ascending = false;
    for layer in &network.layers {
        let (mut coarse, mut fine) = (None, last);
        if layer.role == Role::Ascends {
            is_ascending = true;
            kept.pop();
            (coarse, fine) = (Some(last), kept[kept.len() - 1]);
        }
        let buffer = LEVELS + usize::from(last.buffer == LEVELS);
        last = Placed { shape: shape(kept.len() - 1, layer.outputs, is_ascending), buffer };
        steps.push((Step::Convolve { first_weight: layer.first, coarse, fine }, last));
        if layer.role == Role::Descends {
            let pool = Step::Pool(last);
            last = Placed { shape: shape(kept.len(), layer.outputs, false), buffer: kept.len() };
            kept.push(last);
            steps.push((pool, last));
        }
    }
    steps
}

fn cells(window: &Area) -> [u32; 2] {
    [window.width, window.height].map(|side| side.div_ceil(CELL))
}

/// A buffer of vectors, as the argument of a kernel that takes floats.
fn floats<T: From<Span>>(vectors: &Buffer<Vec4>) -> T {
    let span: Span = bytemuck::cast(vectors.input());
    Span { len: 4 * span.len, ..span }.into()
}

#[derive(Debug)]
pub(super) struct Inference {
    module: Module,
    network: Arc<Network>,
    weights: Buffer<Vec4>,
    cells: Buffer<u32>,
    tensors: Vec<Buffer<Vec4>>,
}

impl Inference {
    /// A pixel's result depends on no cell that is farther than this from its own.
    pub(super) const REACH: u32 = 96;

    pub(super) fn kernels(set: KernelSet) -> KernelSet {
        set.with(&ENCODE).with(&CONVOLVE).with(&POOL).with(&PAD).with(&DECODE)
    }

    pub(super) fn buffers(network: &Network, tile: &Tile) -> Vec<MemDesc> {
        let mut vectors = [0; LEVELS + 2];
        for (_, Placed { shape, buffer }) in program(network, tile) {
            let own = u64::from(shape.height + 2) * u64::from(shape.row_vectors());
            vectors[buffer] = own.max(vectors[buffer]);
        }
        let [across, down] = cells(&tile.window).map(u64::from);
        let weights = MemDesc::new("network's weights", size_of_val(&network.weights[..]) as u64);
        let tensors = vectors.map(|vectors| MemDesc::new("network's activations", 16 * vectors));
        [weights, MemDesc::new("network's cells", 4 * across * down)]
            .into_iter()
            .chain(tensors)
            .collect()
    }

    pub(super) fn new(
        device: &dyn Device,
        module: &Module,
        network: Arc<Network>,
        tile: &Tile,
    ) -> Result<Self> {
        let descs = Self::buffers(&network, tile);
        let tensors = descs[2..].iter().map(|desc| Buffer::allocate(device, desc));
        Ok(Self {
            module: module.clone(),
            weights: Buffer::upload(device, &descs[0].name, &network.weights)?,
            cells: Buffer::allocate(device, &descs[1])?,
            tensors: tensors.collect::<Result<_>>()?,
            network,
        })
    }

    pub(super) fn run(
        &self,
        queue: &mut dyn Queue,
        tile: &Tile,
        source: SourceArg,
        target: TargetArg,
        watch: &mut dyn Watch,
    ) -> Result<ControlFlow<()>> {
        let Self { module, network, tensors, .. } = self;
        let transfer = Plain(network.transfer);
        let [across, down] = cells(&tile.window);
        let coverage = CoverageArg { cells: self.cells.input(), across, down };
        self.cells.zero(queue)?;
        let steps = program(network, tile);
        for &(step, Placed { shape, buffer }) in &steps {
            if watch.is_cancelled() {
                return Ok(ControlFlow::Break(()));
            }
            let output = &tensors[buffer];
            let values: Output<f32> = floats(output);
            match step {
                Step::Encode => {
                    let all = (source, transfer, values, Plain(shape), self.cells.output());
                    module.function(&ENCODE)?.launch(queue, shape.width * shape.height, all)?;
                }
                Step::Convolve { first_weight, coarse, fine } => {
                    let layer = LayerArg {
                        weights: self.weights.slice(first_weight..)?.input(),
                        coarse: coarse.map_or(Input::default(), |it| tensors[it.buffer].input()),
                        fine: tensors[fine.buffer].input(),
                        output: output.output(),
                        coverage,
                        coarse_shape: Plain(coarse.map(|it| it.shape).unwrap_or_default()),
                        fine_shape: Plain(fine.shape),
                        output_shape: Plain(shape),
                    };
                    module.function(&CONVOLVE)?.launch(
                        queue,
                        convolve::indices(&shape),
                        (layer,),
                    )?;
                }
                Step::Pool(from) => {
                    let rows = (down * CELL) >> shape.level;
                    let input = tensors[from.buffer].input();
                    let all = (input, Plain(from.shape), output.output(), Plain(shape));
                    let indices = shape.width / 4 * shape.channels * rows;
                    module.function(&POOL)?.launch(queue, indices, all)?;
                }
            }
            let indices = (across + 2) * (down + 2) * shape.channels;
            module.function(&PAD)?.launch(queue, indices, (values, Plain(shape), coverage))?;
        }
        let (_, Placed { shape, buffer }) = steps[steps.len() - 1];
        let values: Input<f32> = floats(&tensors[buffer]);
        let all = (values, Plain(shape), transfer, source, target);
        module.function(&DECODE)?.launch(queue, tile.kept.pixels() as u32, all)?;
        Ok(ControlFlow::Continue(()))
    }
}
