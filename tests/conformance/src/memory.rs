//! Allocation, statistics and copies.

use conformance_kernels::launch::{COPY, VISIT};
use device_api::{Buffer, Device, Error, MemDesc};

use crate::support::{assert_same, download, load, noise, upload, zeroed};

pub fn is_zeroed_and_aligned(device: &dyn Device) {
    for len in [0, 1, 255, 4097, 3 << 20] {
        // An allocator is likely to hand the same bytes out again.
        drop(upload(device, &vec![0xffu8; len]));
        let buffer = zeroed::<u8>(device, len as u32);
        assert_ne!(buffer.raw().address(), 0);
        assert_eq!(buffer.raw().address() % MemDesc::ALIGNMENT as u64, 0);
        assert_same(&download(device, &buffer), &vec![0; len], len);
    }
}

pub fn statistics_follow_the_live_buffers(device: &dyn Device) {
    let before = device.mem_stats();
    let large_bytes = before.peak_bytes + 4000;
    let descs = [MemDesc::new("large", large_bytes), MemDesc::new("small", 10)];
    let small = device.mem_alloc(&descs[1]).unwrap();
    let large = device.mem_alloc(&descs[0]).unwrap();
    let peak = before.bytes + large_bytes + 10;
    let mut stats = device.mem_stats();
    assert_eq!((stats.bytes, stats.peak_bytes), (peak, peak));
    assert!(stats.free_bytes <= device.info().memory_bytes);
    stats.buffers.retain(|desc| !before.buffers.contains(desc));
    assert_eq!(stats.buffers, descs);

    let clone = small.clone();
    drop((small, large));
    assert_eq!(device.mem_stats().bytes, before.bytes + 10);
    drop(clone);
    let after = device.mem_stats();
    assert_eq!((after.bytes, after.peak_bytes), (before.bytes, peak));
    assert_eq!(after.buffers, before.buffers);
}

pub fn on_the_host_works_alike_and_is_not_counted(device: &dyn Device) {
    let before = device.mem_stats().bytes;
    let mut desc = MemDesc::new("spilled", 400_000);
    desc.on_host = true;
    let spilled = Buffer::<u32>::allocate(device, &desc).unwrap();
    assert_eq!(device.mem_stats().bytes, before);
    assert_eq!(spilled.raw().address() % MemDesc::ALIGNMENT as u64, 0);
    assert_same(&download(device, &spilled), &[0; 100_000], "when new");

    let copy = load(device, &COPY);
    let copied = zeroed::<u32>(device, spilled.len());
    let queue = &mut *device.queue().unwrap();
    // A kernel must see the second words, and none of the first in its caches.
    for round in 0..2 {
        let words = Vec::from_iter((0..spilled.len()).map(|i| noise(2 * i + round)));
        spilled.write(queue, 0, &words).unwrap();
        copy.launch(queue, spilled.len(), (spilled.input(), copied.output())).unwrap();
        assert_same(&copied.to_vec(queue).unwrap(), &words, round);
    }
}

pub fn too_much_is_an_error_that_names_the_buffer(device: &dyn Device) {
    let before = device.mem_stats().bytes;
    for bytes in [1 << 60, u64::MAX] {
        let error = device.mem_alloc(&MemDesc::new("everything", bytes)).unwrap_err();
        assert_eq!(error, Error::OutOfMemory { name: "everything".into(), bytes });
    }
    assert!(matches!(Buffer::<u8>::zeroed(device, "long", 1 << 32), Err(Error::Invalid(_))));
    assert_eq!(device.mem_stats().bytes, before);
    assert_eq!(download(device, &upload(device, &[7u32])), [7]);
}

pub fn copies_touch_their_region_alone(device: &dyn Device) {
    let mut wanted: Vec<u8> = (0..300_001).map(|i| noise(i) as u8).collect();
    let buffer = upload(device, &wanted);
    let queue = &mut *device.queue().unwrap();
    for (first, len) in [(0, 1), (3, 5), (1001, 200_003), (300_000, 1), (300_001, 0)] {
        let mut bytes = vec![len as u8 | 1; len];
        buffer.write(queue, first, &bytes).unwrap();
        wanted[first as usize..][..len].copy_from_slice(&bytes);
        // The bytes are the caller's again.
        bytes.fill(0);
        queue.zero(buffer.region(first + len as u32 / 3, len / 2).unwrap()).unwrap();
        wanted[first as usize + len / 3..][..len / 2].fill(0);

        buffer.read(queue, first, &mut bytes).unwrap();
        assert_same(&bytes, &wanted[first as usize..][..len], (first, len));
        assert_same(&buffer.to_vec(queue).unwrap(), &wanted, (first, len));
    }
}

pub fn bad_copies_are_refused(device: &dyn Device) {
    let buffer = upload(device, &[1u32, 2, 3]);
    let queue = &mut *device.queue().unwrap();
    let past = Error::OutOfRange { name: "uploaded".into(), start: 8, end: 16, len: 12 };
    assert_eq!(buffer.write(queue, 2, &[9, 9]), Err(past.clone()));
    assert_eq!(buffer.read(queue, 2, &mut [0, 0]), Err(past));
    let region = buffer.region(0, 1).unwrap();
    assert!(matches!(queue.write(region, &[9; 5]), Err(Error::Invalid(_))));
    assert!(matches!(queue.read(region, &mut [0; 3]), Err(Error::Invalid(_))));
    assert_eq!(buffer.to_vec(queue).unwrap(), [1, 2, 3]);
}

pub fn a_queue_keeps_its_work_alive(device: &dyn Device) {
    let before = device.mem_stats().bytes;
    let kept = zeroed::<u32>(device, 1000);
    let mut queue = device.queue().unwrap();
    {
        let visit = load(device, &VISIT);
        let dropped = zeroed::<u32>(device, 1 << 20);
        visit.launch(&mut *queue, dropped.len(), (dropped.output(),)).unwrap();
        dropped.zero(&mut *queue).unwrap();
        visit.launch(&mut *queue, kept.len(), (kept.output(),)).unwrap();
    }
    // Dropping the queue waits for it.
    drop(queue);
    assert_eq!(device.mem_stats().bytes, before + 4000);
    assert_same(&download(device, &kept), &[1; 1000], "the kept buffer");
}
