//! The same bits from every float operation and conversion of `core` that a kernel may make.

use conformance_kernels::floats::{double, single};
use device_api::Device;
use kernel_std::{Input, Kernel, Output};

use crate::support::{load, noise, upload, zeroed};

type Operands = [u64; 3];

/// Zero, the ends of the subnormals and of the range, the limits of each integer and of `f32`, ties, and
/// both kinds of NaN: each with its neighbours, and with both signs.
macro_rules! edges {
    ($float:ty) => {{
        let powers = [7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64].map(|n| (1u128 << n) as $float);
        let of_f32 = [1e-45, f32::MIN_POSITIVE, f32::MAX].map(<$float>::from);
        let own = [<$float>::MIN_POSITIVE, <$float>::MAX, <$float>::INFINITY, <$float>::NAN];
        let ordinary =
            [0.0, 0.1, 0.5, 1.0, 1.0 + <$float>::from(f32::EPSILON) / 2.0, 1.5, 2.5, 255.5];
        let bits =
            [&powers[..], &of_f32, &own, &ordinary].concat().into_iter().map(<$float>::to_bits);
        let around = bits.flat_map(|bits| [bits.saturating_sub(1), bits, bits + 1]);
        let sign = (-0.0 as $float).to_bits();
        around.flat_map(|bits| [bits, bits ^ sign]).map(Into::into).collect::<Vec<u64>>()
    }};
}

/// All pairs of edges, with integers at the ties of rounding; then any bits at all.
fn operands(edges: &[u64]) -> Vec<Operands> {
    let wide = |seed: u32| (u64::from(noise(seed)) << 32) | u64::from(noise(!seed));
    let near_a_tie = |i: u32| {
        let tie = [(1u64 << 24) + 1, (1 << 24) + 3, (1 << 53) + 1, 1, 0][noise(i) as usize % 5];
        let integer = (tie << (noise(i + 1) % 64)).wrapping_add_signed(i64::from(i % 3) - 1);
        if i.is_multiple_of(2) { integer } else { integer.wrapping_neg() }
    };
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    let at_edges = (0..).zip(pairs).map(|(i, (a, b))| [a, b, near_a_tie(i)]);
    at_edges.chain((0..10_000).map(|i| [0, 1, 2].map(|j| wide(3 * i + j)))).collect()
}

fn check<const N: usize>(
    device: &dyn Device,
    kernel: &'static Kernel<(Input<Operands>, Output<[u64; N]>)>,
    evaluate: fn(Operands) -> [u64; N],
    names: &[&str],
    edges: &[u64],
) {
    let operands = operands(edges);
    let input = upload(device, &operands);
    let results = zeroed(device, input.len());
    let queue = &mut *device.queue().unwrap();
    load(device, kernel).launch(queue, input.len(), (input.input(), results.output())).unwrap();
    // The first difference of each operation, so that one run shows them all.
    let mut differences = [const { None }; N];
    for (&operands, got) in operands.iter().zip(results.to_vec(queue).unwrap()) {
        for (i, wanted) in
            evaluate(operands).into_iter().enumerate().filter(|&(i, it)| it != got[i])
        {
            differences[i].get_or_insert_with(|| {
                format!("{} of {operands:x?} is {:#x}, not {wanted:#x}", names[i], got[i])
            });
        }
    }
    let differences: Vec<_> = differences.into_iter().flatten().collect();
    assert!(differences.is_empty(), "{differences:#?}");
}

pub fn of_f32_give_the_hosts_bits(device: &dyn Device) {
    check(device, &single::CORE, single::evaluate, single::NAMES, &edges!(f32));
}

/// Its kernel has the same name as that of `f32`, in another module.
pub fn of_f64_give_the_hosts_bits(device: &dyn Device) {
    check(device, &double::CORE, double::evaluate, double::NAMES, &edges!(f64));
}
