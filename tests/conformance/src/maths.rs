//! The same bits from every function of `kernel_std::math`.

use conformance_kernels::maths::{MATHS, NAMES, evaluate};
use device_api::Device;
use kernel_std::math::{Vec4, vec4};

use crate::support::{load, noise, upload, zeroed};

const EDGES: [f32; 14] = [
    0.0,
    1e-45,
    1e-39,
    f32::MIN_POSITIVE,
    0.25,
    0.5,
    1.0,
    1.0 + f32::EPSILON,
    127.5,
    65520.0,
    4_294_967_296.0,
    f32::MAX,
    f32::INFINITY,
    f32::NAN,
];

fn check(device: &dyn Device, operands: &[Vec4]) {
    let input = upload(device, operands);
    let results = zeroed(device, input.len());
    let queue = &mut *device.queue().unwrap();
    load(device, &MATHS).launch(queue, input.len(), (input.input(), results.output())).unwrap();
    // The first difference of each function, so that one run shows them all.
    let mut differences = [const { None }; NAMES.len()];
    for (&operands, got) in operands.iter().zip(results.to_vec(queue).unwrap()) {
        for (i, wanted) in evaluate(operands).into_iter().enumerate() {
            if got[i] != wanted {
                differences[i].get_or_insert_with(|| {
                    format!("{} of {operands:?} is {:#x}, not {wanted:#x}", NAMES[i], got[i])
                });
            }
        }
    }
    let differences: Vec<_> = differences.into_iter().flatten().collect();
    assert!(differences.is_empty(), "{differences:#?}");
}

fn drawn(number: impl Fn(u32) -> f32) -> Vec<Vec4> {
    (0..40_000).map(|i| Vec4::from([0, 1, 2, 3].map(|j| number(noise(4 * i + j))))).collect()
}

pub fn ordinary_numbers_give_the_hosts_bits(device: &dyn Device) {
    check(device, &drawn(|bits| bits as i32 as f32 / (1 << (24 + bits % 7)) as f32));
}

pub fn any_bits_give_the_hosts_bits(device: &dyn Device) {
    check(device, &drawn(f32::from_bits));
}

pub fn zeros_subnormals_and_infinities_give_the_hosts_bits(device: &dyn Device) {
    let edges = || EDGES.into_iter().flat_map(|x| [x, -x]);
    let triples = edges().flat_map(|a| edges().flat_map(move |b| edges().map(move |c| (a, b, c))));
    check(device, &triples.map(|(a, b, c)| vec4(a, b, c, a)).collect::<Vec<_>>());
}
