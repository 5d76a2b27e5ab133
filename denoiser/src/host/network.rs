//! The shape of Open Image Denoise's U-Nets, and their weights in the order that the kernel reads.

use kernel_std::math::Vec4;

use super::archive::{self, BadWeights, Tensor};
use crate::Transfer;
use crate::kernels::convolve::GROUP;

/// The most channels of a layer, which bounds what a file can make a device allocate.
const MOST_CHANNELS: u32 = 256;

/// How a layer stands to the levels of the U.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It stays on its level.
    Plain,
    /// Its output is pooled, and kept for the way up.
    Descends,
    /// It joins the upsampled output of the last layer with what was kept on the level above.
    Ascends,
}

const LAYERS: [(&str, Role); 16] = [
    ("enc_conv0", Role::Plain),
    ("enc_conv1", Role::Descends),
    ("enc_conv2", Role::Descends),
    ("enc_conv3", Role::Descends),
    ("enc_conv4", Role::Descends),
    ("enc_conv5a", Role::Plain),
    ("enc_conv5b", Role::Plain),
    ("dec_conv4a", Role::Ascends),
    ("dec_conv4b", Role::Plain),
    ("dec_conv3a", Role::Ascends),
    ("dec_conv3b", Role::Plain),
    ("dec_conv2a", Role::Ascends),
    ("dec_conv2b", Role::Plain),
    ("dec_conv1a", Role::Ascends),
    ("dec_conv1b", Role::Plain),
    ("dec_conv0", Role::Plain),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Layer {
    pub(super) role: Role,
    pub(super) outputs: u32,
    /// Where its weights start.
    pub(super) first: u32,
}

/// A U-Net, ready for any device.
pub struct Network {
    pub(super) transfer: Transfer,
    /// 3 for colour alone, and 9 with albedo and normal.
    pub(super) inputs: u32,
    pub(super) layers: Vec<Layer>,
    pub(super) weights: Vec<Vec4>,
}

impl Network {
    /// The network in the bytes of a `.tza` file.
    pub fn parse(bytes: &[u8], transfer: Transfer) -> Result<Self, BadWeights> {
        Self::new(transfer, |name, _| {
            let weights = archive::tensor(bytes, &format!("{name}.weight"), "oihw")?;
            Ok((weights, archive::tensor(bytes, &format!("{name}.bias"), "x")?.values))
        })
    }

    /// A network with this many channels in each hidden layer, and weights that are fixed but not trained. It
    /// cleans nothing. It shows whether a device computes the right bits, where there is no file.
    ///
    /// # Panics
    ///
    /// Unless there are from 1 to 256 channels.
    pub fn untrained(has_guides: bool, channels: u32, transfer: Transfer) -> Self {
        let mut state = 1u32;
        let mut random = move || {
            state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
            (state >> 8) as f32 / (1 << 23) as f32 - 1.0
        };
        let layer = |name: &str, inputs: Option<u32>| {
            let inputs = inputs.unwrap_or(if has_guides { 9 } else { 3 });
            let outputs = if name == "dec_conv0" { 3 } else { channels };
            // About He's scale, at which activations neither die out nor grow.
            let scale = (0.5 / inputs as f32).sqrt() * if outputs == 3 { 0.25 } else { 1.0 };
            let values = (0..outputs * inputs * 9).map(|_| random() * scale).collect();
            let biases = vec![if outputs == 3 { 0.25 } else { 0.02 }; outputs as usize];
            Ok((Tensor { sizes: vec![outputs, inputs, 3, 3], values }, biases))
        };
        Self::new(transfer, layer).expect("the layers fit each other")
    }

    /// Whether it takes an albedo and a normal.
    pub fn has_guides(&self) -> bool {
        self.inputs == 9
    }

    /// `read` gets a layer's name, and the channels that it must take unless it is the first.
    fn new(
        transfer: Transfer,
        mut read: impl FnMut(&str, Option<u32>) -> Result<(Tensor, Vec<f32>), BadWeights>,
    ) -> Result<Self, BadWeights> {
        let mut network = Self { transfer, inputs: 0, layers: Vec::new(), weights: Vec::new() };
        // The channels of the last output, and of the first tensor of each level down to this one.
        let mut last = 0;
        let mut kept = Vec::new();
        for (index, (name, role)) in LAYERS.into_iter().enumerate() {
            let mut coarse = 0;
            if role == Role::Ascends {
                kept.pop();
                coarse = last;
                last += kept.last().expect("each way up follows one down");
            }
            let (tensor, biases) = read(name, (index > 0).then_some(last))?;
            let misfit =
                || BadWeights(format!("the layer {name} has the sizes {:?}", tensor.sizes));
            let [outputs @ 1..=MOST_CHANNELS, inputs, 3, 3] = tensor.sizes[..] else {
                return Err(misfit());
            };
            let fits = if index == 0 { inputs == 3 || inputs == 9 } else { inputs == last };
            if !fits
                || biases.len() != outputs as usize
                || index == LAYERS.len() - 1 && outputs != 3
            {
                return Err(misfit());
            }
            if index == 0 {
                network.inputs = inputs;
                kept.push(inputs);
            }
            kept.extend((role == Role::Descends).then_some(outputs));
            network.layers.push(Layer { role, outputs, first: network.weights.len() as u32 });
            network.append(&tensor.values, &biases, coarse as usize);
            last = outputs;
        }
        Ok(network)
    }

    /// Packs a layer whose first `coarse` inputs are upsampled.
    fn append(&mut self, weights: &[f32], biases: &[f32], coarse: usize) {
        let kernels: &[[[f32; 3]; 3]] = bytemuck::cast_slice(weights);
        let inputs = kernels.len() / biases.len();
        for first in (0..biases.len()).step_by(GROUP as usize) {
            let mut push = |value: &dyn Fn(usize) -> f32| {
                let of = |i: usize| if first + i < biases.len() { value(first + i) } else { 0.0 };
                let group: [f32; GROUP as usize] = std::array::from_fn(of);
                self.weights.extend(bytemuck::cast::<_, [Vec4; 2]>(group));
            };
            push(&|output| biases[output]);
            for input in 0..inputs {
                let kernel = |output: usize| &kernels[output * inputs + input];
                if input < coarse {
                    (0..16).for_each(|tap| push(&|output| coarse_tap(kernel(output), tap)));
                } else {
                    (0..9).for_each(|tap| push(&|output| kernel(output)[tap / 3][tap % 3]));
                }
            }
        }
    }
}

/// The sum of the weights that fall on one coarse pixel. The bits of `tap` are, from the highest, its row and
/// its column among the 2×2, and the parities of the fine pixel's row and column.
fn coarse_tap(kernel: &[[f32; 3]; 3], tap: usize) -> f32 {
    let falling = |coarse: usize, parity: usize| match coarse & 1 {
        0 => 0..1 + (parity & 1),
        _ => 1 + (parity & 1)..3,
    };
    let rows = &kernel[falling(tap >> 3, tap >> 1)];
    rows.iter().flat_map(|row| &row[falling(tap >> 2, tap)]).sum()
}

impl std::fmt::Debug for Network {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut debug = f.debug_struct("Network");
        debug
            .field("inputs", &self.inputs)
            .field("transfer", &self.transfer)
            .finish_non_exhaustive()
    }
}
