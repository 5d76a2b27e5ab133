//! What the cases share.

use std::fmt::Debug;

use conformance_kernels::PTX;
use device_api::{Args, Buffer, Device, Function, KernelSet};
use kernel_std::Kernel;
use kernel_std::bytemuck::Pod;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Sizes of launches: around a warp, around a block, and with a partly full last block.
pub const SIZES: [u32; 10] = [0, 1, 31, 32, 33, 255, 256, 257, 1000, 4099];

/// More indices than the device has threads, so that each thread loops, and not whole blocks.
pub fn large_size(device: &dyn Device) -> u32 {
    (3 * device.info().threads).max(50_000) | 77
}

pub fn load<A: Args>(device: &dyn Device, kernel: &'static Kernel<A>) -> Function<A> {
    device.load(&KernelSet::new(PTX).with(kernel)).unwrap().function(kernel).unwrap()
}

pub fn upload<T: Pod>(device: &dyn Device, elements: &[T]) -> Buffer<T> {
    Buffer::upload(device, "uploaded", elements).unwrap()
}

pub fn zeroed<T: Pod>(device: &dyn Device, len: u32) -> Buffer<T> {
    Buffer::zeroed(device, "zeroed", len as usize).unwrap()
}

pub fn download<T: Pod>(device: &dyn Device, buffer: &Buffer<T>) -> Vec<T> {
    buffer.to_vec(&mut *device.queue().unwrap()).unwrap()
}

/// A number with no pattern, the same on every run.
pub fn noise(seed: u32) -> u32 {
    let mixed = (seed ^ 0x5bd1_e995).wrapping_mul(0x9e37_79b1);
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca77);
    mixed ^ (mixed >> 13)
}

/// Like `assert_eq!`, and reports the first difference alone.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(got: &[T], wanted: &[T], what: impl Debug) {
    assert_eq!(got.len(), wanted.len(), "the lengths for {what:?}");
    if let Some(i) = got.iter().zip(wanted).position(|(got, wanted)| got != wanted) {
        panic!("for {what:?}, element {i} of {} is {:?}, not {:?}", got.len(), got[i], wanted[i]);
    }
}

/// Runs a test on values drawn from a fixed seed, and shrinks one that fails.
pub fn for_all<S: Strategy>(values: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&values, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap();
}
