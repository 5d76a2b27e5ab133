//! What a kernel is given, and what it must never be given.

use conformance_kernels::PTX;
use conformance_kernels::launch::{COPY, ECHO, MixedArg, SCALE, VISIT};
use device_api::{Buffer, Device, Error, KernelSet, Launch, Size};
use device_cpu::CpuDevice;
use kernel_std::abi::Span;
use kernel_std::math::{Vec4, vec4};
use kernel_std::{Input, Plain, bytemuck};

use crate::support::{assert_same, download, load, upload, zeroed};

pub fn of_every_alignment_arrive_intact(device: &dyn Device) {
    let word = f32::from_bits;
    let vector = |first: u32| Plain(Vec4::from([0, 1, 2, 3].map(|i| word(first + i))));
    let table = upload(device, &[0, 0, 17]);
    let words = zeroed(device, 20);
    let wide = 19 << 32 | 18;
    let mixed =
        MixedArg { vector: vector(13), words: table.input(), wide, index: 2, float: word(20) };
    let odd = Plain([6, 7, 8]);
    let short = Plain([11, 12]);
    let arguments = (1, vector(2), odd, 10 << 32 | 9, short, mixed, words.output());
    let queue = &mut *device.queue().unwrap();
    load(device, &ECHO).launch(queue, 1, arguments).unwrap();
    assert_eq!(words.to_vec(queue).unwrap(), Vec::from_iter(1..=20));
}

pub fn wide_records_arrive_intact(device: &dyn Device) {
    let values: Vec<_> = (0..1000).map(|i| vec4(i as f32, 0.5, -3.0, 1e-40)).collect();
    let input = upload(device, &values);
    let scaled = zeroed(device, 1000);
    let queue = &mut *device.queue().unwrap();
    load(device, &SCALE).launch(queue, 1000, (1.5, input.input(), scaled.output())).unwrap();
    let wanted: Vec<_> = values.iter().map(|&value| value * 1.5).collect();
    assert_same(&scaled.to_vec(queue).unwrap(), &wanted, "scaled records");
}

pub fn of_another_device_are_refused(device: &dyn Device) {
    let other = CpuDevice::new(Some(1)).unwrap();
    let ours = upload(device, &[1u32]);
    let theirs = upload(&other, &[1u32]);
    let visit = load(device, &VISIT);
    let queue = &mut *device.queue().unwrap();
    for result in [
        visit.launch(queue, 1, (theirs.output(),)),
        visit.launch(queue, Size::counter(&theirs, 0, 1), (ours.output(),)),
        load(&other, &VISIT).launch(queue, 1, (ours.output(),)),
        theirs.write(queue, 0, &[2]),
        theirs.read(queue, 0, &mut [0]),
        theirs.zero(queue),
    ] {
        assert!(matches!(result, Err(Error::Foreign { .. })), "{result:?}");
    }
    assert_eq!([ours.to_vec(queue).unwrap(), download(&other, &theirs)], [[1], [1]]);
}

pub fn that_were_freed_are_refused(device: &dyn Device) {
    let visit = load(device, &VISIT);
    let queue = &mut *device.queue().unwrap();
    let stale = zeroed::<u32>(device, 64).output();
    // It may well have the same address.
    let successor = zeroed::<u32>(device, 64);
    assert!(matches!(visit.launch(queue, 64, (stale,)), Err(Error::Foreign { .. })));
    assert_eq!(successor.to_vec(queue).unwrap(), [0; 64]);
}

pub fn that_alias_are_refused(device: &dyn Device) {
    let buffer = Buffer::zeroed(device, "both", 4).unwrap();
    let arguments = (buffer.input(), buffer.output());
    let result = load(device, &COPY).launch(&mut *device.queue().unwrap(), 4, arguments);
    assert_eq!(result, Err(Error::Aliased { kernel: "COPY", name: "both".into() }));
}

pub fn that_were_forged_are_checked(device: &dyn Device) {
    let from = upload(device, &[1u32, 2, 3, 4]);
    let to = zeroed(device, 4);
    let copy = load(device, &COPY);
    let queue = &mut *device.queue().unwrap();
    let mut launch = |span: Span| copy.launch(queue, span.len.min(4), (span.into(), to.output()));
    let real: Span = bytemuck::cast(from.input());
    let moved = |bytes, len| Span { address: real.address.wrapping_add_signed(bytes), len, ..real };
    let null = Span { address: 0, len: 0, ..real };
    for span in [moved(0, 5), moved(0, u32::MAX), moved(4, 4), moved(-4, 1), moved(2, 1), null] {
        assert!(matches!(launch(span), Err(Error::OutOfRange { .. })), "{span:?}");
    }
    assert!(matches!(launch(Span { allocation: 0, ..real }), Err(Error::Foreign { .. })));
    // No elements need no buffer, and a part of a buffer is as good as the whole.
    assert_eq!(launch(bytemuck::cast(Input::<u32>::default())), Ok(()));
    assert_eq!(launch(moved(8, 2)), Ok(()));
    assert_eq!(to.to_vec(queue).unwrap(), [3, 4, 0, 0]);
}

pub fn sizes_out_of_range_are_refused(device: &dyn Device) {
    let counters = upload(device, &[1u32]);
    let visits = zeroed(device, 1);
    let visit = load(device, &VISIT);
    let queue = &mut *device.queue().unwrap();
    let result = visit.launch(queue, Launch::MAX_INDICES + 1, (visits.output(),));
    assert!(matches!(result, Err(Error::Invalid(_))));
    let result = visit.launch(queue, Size::counter(&counters, 1, 1), (visits.output(),));
    assert!(matches!(result, Err(Error::OutOfRange { .. })));
    assert_eq!(visits.to_vec(queue).unwrap(), [0]);
}

pub fn a_kernel_outside_the_set_is_refused(device: &dyn Device) {
    let module = device.load(&KernelSet::new(PTX).with(&VISIT)).unwrap();
    assert!(matches!(module.function(&COPY), Err(Error::BadKernel { kernel: "COPY", .. })));
}
