//! Reduce, scan and sort on each device, against plain loops and against each other's bits.

use std::cmp::Ordering;
use std::fmt::Debug;

use bytemuck::Pod;
use device_api::{Buffer, Device, Error};
use device_cpu::CpuDevice;
use device_primitives::{Number, Op, Reduce, Scan, Sort};
use fastrand::Rng;
use libtest_mimic::Arguments;

/// Around a block, around a tile, and many tiles.
const LENGTHS: [usize; 9] = [0, 1, 2, 255, 257, 3839, 3840, 3841, 100_003];
const CAPACITY: u32 = 100_003;

fn main() -> std::process::ExitCode {
    let mut trials = Vec::new();
    for device in tests::devices() {
        macro_rules! trials {
            ($($test:ident),*) => { trials.extend([$(device.trial(stringify!($test), $test)),*]) };
        }
        trials!(
            integers_combine_as_a_loop_does,
            float_sums_are_close_and_the_same_everywhere,
            odd_floats_have_one_answer,
            sorts_are_stable,
            slices_are_left_within_their_bounds,
            bad_calls_are_refused
        );
        if ["cpu_many", "cuda"].iter().any(|name| device.name().starts_with(name)) {
            trials!(three_levels_of_tiles_add_up);
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn upload<T: Pod>(device: &dyn Device, values: &[T]) -> Buffer<T> {
    Buffer::upload(device, "values", values).unwrap()
}

#[track_caller]
fn assert_bits<T: Pod + Debug>(got: &[T], wanted: &[T], what: impl Debug) {
    assert_eq!(got.len(), wanted.len());
    let differs = |&i: &usize| bytemuck::bytes_of(&got[i]) != bytemuck::bytes_of(&wanted[i]);
    if let Some(i) = (0..got.len()).find(differs) {
        panic!("{what:?}: element {i} of {} is {:?}, not {:?}", got.len(), got[i], wanted[i]);
    }
}

/// Makes the reduction, the inclusive scan, and the exclusive scan in place, of any values.
fn combiner<T: Number>(device: &dyn Device, capacity: u32) -> impl FnMut(Op, &[T]) -> [Vec<T>; 3] {
    let mut reduce = Reduce::new(device, capacity).unwrap();
    let mut scan = Scan::new(device, capacity).unwrap();
    move |op, values| {
        let [total, inclusive] =
            [1, values.len()].map(|len| Buffer::zeroed(device, "results", len).unwrap());
        let values = upload(device, values);
        let queue = &mut *device.queue().unwrap();
        reduce.run(queue, op, &values, &total).unwrap();
        scan.inclusive(queue, op, &values, &inclusive).unwrap();
        scan.exclusive(queue, op, &values, &values).unwrap();
        [total, inclusive, values].map(|buffer| buffer.to_vec(queue).unwrap())
    }
}

fn assert_combined<T: Pod + Debug>(got: [Vec<T>; 3], values: &[T], first: T, op: fn(T, T) -> T) {
    let mut wanted = vec![first];
    values.iter().for_each(|&value| wanted.push(op(wanted[wanted.len() - 1], value)));
    let what = std::any::type_name::<T>();
    assert_bits(&got[0], &wanted[values.len()..], (what, "total", values.len()));
    assert_bits(&got[1], &wanted[1..], (what, "inclusive"));
    assert_bits(&got[2], &wanted[..values.len()], (what, "exclusive"));
}

fn integers_combine_as_a_loop_does(device: &dyn Device) {
    let mut rng = Rng::with_seed(1);
    macro_rules! check {
        ($($type:ident),*) => {$(
            let mut combine = combiner(device, CAPACITY);
            for len in LENGTHS {
                let values: Vec<_> = (0..len).map(|_| rng.$type(..)).collect();
                assert_combined(combine(Op::Sum, &values), &values, 0, $type::wrapping_add);
                assert_combined(combine(Op::Min, &values), &values, $type::MAX, Ord::min);
                assert_combined(combine(Op::Max, &values), &values, $type::MIN, Ord::max);
            }
        )*};
    }
    check!(u32, i32, u64);
}

fn three_levels_of_tiles_add_up(device: &dyn Device) {
    let values: Vec<u32> = (0..3840 * 3840 + 5).map(|i| i % 251).collect();
    let got = combiner(device, values.len() as u32)(Op::Sum, &values);
    assert_combined(got, &values, 0, u32::wrapping_add);
}

fn float_sums_are_close_and_the_same_everywhere(device: &dyn Device) {
    let mut rng = Rng::with_seed(2);
    let cpu = CpuDevice::new(Some(1)).unwrap();
    let mut combine = combiner(device, CAPACITY);
    // The capacity must not change the order either.
    let mut reference = combiner(&cpu, 1 << 25);
    for len in LENGTHS {
        let values: Vec<f32> = (0..len).map(|_| rng.f32() * (1 << rng.u32(..12)) as f32).collect();
        let got = combine(Op::Sum, &values);
        for (got, wanted) in got.iter().zip(reference(Op::Sum, &values)) {
            assert_bits(got, &wanted, len);
        }
        let is_close = |got: f32, sum: f64| (f64::from(got) - sum).abs() <= 1e-6 * sum;
        let mut sum = 0.0;
        for (i, &value) in values.iter().enumerate() {
            assert!(is_close(got[2][i], sum), "{} is not {sum}", got[2][i]);
            sum += f64::from(value);
            assert!(is_close(got[1][i], sum), "{} is not {sum}", got[1][i]);
        }
        assert!(is_close(got[0][0], sum));
        assert_combined(combine(Op::Min, &values), &values, f32::INFINITY, f32::min);
        assert_combined(combine(Op::Max, &values), &values, f32::NEG_INFINITY, f32::max);
    }
}

fn odd_floats_have_one_answer(device: &dyn Device) {
    let mut combine = combiner(device, 9);
    let nan = f32::from_bits(0x7fc0_0000);
    let [total, inclusive, _] = combine(Op::Sum, &[1e-45, f32::INFINITY, f32::NEG_INFINITY, 1.0]);
    assert_bits(&[total, inclusive].concat(), &[nan, 1e-45, f32::INFINITY, nan, nan], "sums");
    assert_bits(&combine(Op::Min, &[-nan, 2.0, nan, 3.0])[0], &[2.0], "the least");
    assert_bits(&combine(Op::Max, &[-0.0, 0.0, nan])[1], &[-0.0; 3], "the first of equals");
}

fn check_sorts<K: Number + Debug>(
    device: &dyn Device,
    key: fn(u64) -> K,
    order: fn(&K, &K) -> Ordering,
) {
    let mut rng = Rng::with_seed(3);
    let mut sort = Sort::new(device, CAPACITY).unwrap();
    let queue = &mut *device.queue().unwrap();
    for len in LENGTHS {
        // Any bits; many equal keys, among them both zeros; and one key whose every digit is the last.
        for (mask, fixed) in [(u64::MAX, 0), (0x8000_0100_8001_0003, 0), (0, u64::MAX)] {
            let keys: Vec<_> = (0..len).map(|_| key((rng.u64(..) & mask) | fixed)).collect();
            let mut places: Vec<_> = (0..len as u32).collect();
            let [paired, alone] = [(); 2].map(|()| upload(device, &keys));
            let values = upload(device, &places);
            sort.pairs(queue, &paired, &values).unwrap();
            sort.keys(queue, &alone).unwrap();

            places.sort_by(|&a, &b| order(&keys[a as usize], &keys[b as usize]));
            let sorted: Vec<_> = places.iter().map(|&place| keys[place as usize]).collect();
            let what = (std::any::type_name::<K>(), mask);
            assert_bits(&values.to_vec(queue).unwrap(), &places, what);
            assert_bits(&paired.to_vec(queue).unwrap(), &sorted, what);
            assert_bits(&alone.to_vec(queue).unwrap(), &sorted, what);
        }
    }
}

fn sorts_are_stable(device: &dyn Device) {
    check_sorts(device, |bits| bits as u32, Ord::cmp);
    check_sorts(device, |bits| bits as i32, Ord::cmp);
    check_sorts(device, |bits| f32::from_bits(bits as u32), f32::total_cmp);
    check_sorts(device, |bits| bits, Ord::cmp);
}

fn slices_are_left_within_their_bounds(device: &dyn Device) {
    let whole = upload(device, &[9u32, 3, 1, 2, 30, 10, 20, 9]);
    let [keys, values] = [1..4, 4..7].map(|range| whole.slice(range).unwrap());
    let mut sort = Sort::new(device, 3).unwrap();
    let mut scan = Scan::new(device, 3).unwrap();
    let planned = device.mem_stats().peak_bytes;
    let queue = &mut *device.queue().unwrap();
    sort.pairs(queue, &keys, &values).unwrap();
    scan.inclusive(queue, Op::Sum, &values, &keys).unwrap();
    assert_eq!(whole.to_vec(queue).unwrap(), [9, 10, 30, 60, 10, 20, 30, 9]);
    assert_eq!(device.mem_stats().peak_bytes, planned);
}

fn bad_calls_are_refused(device: &dyn Device) {
    let whole = upload(device, &[4u32, 3, 2, 1]);
    let [front, middle, one] = [0..2, 1..3, 3..4].map(|range| whole.slice(range).unwrap());
    let mut reduce = Reduce::new(device, 3).unwrap();
    let mut scan = Scan::new(device, 3).unwrap();
    let mut sort = Sort::new(device, 3).unwrap();
    let queue = &mut *device.queue().unwrap();
    for result in [
        Sort::<u32>::new(device, u32::MAX).map(drop),
        reduce.run(queue, Op::Sum, &whole, &one),
        reduce.run(queue, Op::Sum, &one, &front),
        scan.inclusive(queue, Op::Sum, &whole, &whole),
        scan.exclusive(queue, Op::Sum, &front, &one),
        sort.keys(queue, &whole),
        sort.pairs(queue, &front, &one),
        sort.pairs(queue, &front, &middle),
    ] {
        assert!(matches!(result, Err(Error::Invalid(_))), "{result:?}");
    }
    assert!(matches!(scan.inclusive(queue, Op::Sum, &front, &middle), Err(Error::Aliased { .. })));
    assert_eq!(whole.to_vec(queue).unwrap(), [4, 3, 2, 1]);
}
