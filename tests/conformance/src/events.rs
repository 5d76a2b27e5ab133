//! Events, and copies that do not wait.

use conformance_kernels::launch::{FOLD, fold};
use device_api::{Device, Error};
use device_cpu::CpuDevice;

use crate::support::{assert_same, large_size, load, upload, zeroed};

pub fn copies_that_do_not_wait_keep_their_place(device: &dyn Device) {
    let len = large_size(device);
    let values = zeroed::<u32>(device, len);
    let mut queue = device.queue().unwrap();
    let mut written = vec![0; len as usize];
    let mut reads = Vec::new();
    for round in 1..=5 {
        written.fill(round);
        values.start_write(&mut *queue, 0, &written).unwrap();
        // The caller has its bytes back at once.
        written.fill(0);
        reads.push(values.start_read(&mut *queue).unwrap());
        drop(values.start_read(&mut *queue).unwrap());
    }
    values.start_write(&mut *queue, len, &[]).unwrap();
    let nothing = values.slice(..0).unwrap().start_read(&mut *queue).unwrap();
    values.zero(&mut *queue).unwrap();
    assert_same(&reads.remove(0).wait().unwrap(), &vec![1; len as usize], "the first read");
    drop((queue, values));
    for (round, read) in (2..).zip(reads) {
        assert_eq!(read.event().is_done(), Ok(true));
        assert_same(&read.wait().unwrap(), &vec![round; len as usize], round);
    }
    assert_eq!(nothing.wait().unwrap(), []);
}

pub fn bad_copies_that_do_not_wait_are_refused(device: &dyn Device) {
    let ours = upload(device, &[1u32]);
    let theirs = upload(&CpuDevice::new(Some(1)).unwrap(), &[1u32]);
    let queue = &mut *device.queue().unwrap();
    assert!(matches!(theirs.start_write(queue, 0, &[2]), Err(Error::Foreign { .. })));
    assert!(matches!(theirs.start_read(queue), Err(Error::Foreign { .. })));
    assert!(matches!(ours.start_write(queue, 1, &[2]), Err(Error::OutOfRange { .. })));
    assert!(matches!(queue.start_write(ours.region(0, 1).unwrap(), &[2]), Err(Error::Invalid(_))));
    assert_eq!(ours.to_vec(queue).unwrap(), [1]);
}

pub fn order_two_queues(device: &dyn Device) {
    let len = large_size(device);
    let kernel = load(device, &FOLD);
    let values = zeroed(device, len);
    let mut queues = [(); 2].map(|()| device.queue().unwrap());
    let mut event = queues[1].record().unwrap();
    for step in 0..40 {
        let queue = &mut *queues[step as usize % 2];
        queue.wait_for(&event).unwrap();
        kernel.launch(queue, len, (values.output(), step)).unwrap();
        event = queue.record().unwrap();
    }
    let wanted = vec![(0..40).fold(0, fold); len as usize];
    queues[0].wait_for(&event).unwrap();
    assert_same(&values.to_vec(&mut *queues[0]).unwrap(), &wanted, "the order of the steps");
    assert_eq!(event.is_done(), Ok(true));
}

pub fn can_be_polled_and_free_what_came_before(device: &dyn Device) {
    let before = device.mem_stats().bytes;
    let queue = &mut *device.queue().unwrap();
    zeroed::<u32>(device, 1 << 20).zero(queue).unwrap();
    let event = queue.record().unwrap();
    while !event.is_done().unwrap() {
        std::thread::yield_now();
    }
    // A queue that is never fenced must not keep all that it ever used.
    queue.record().unwrap();
    assert_eq!(device.mem_stats().bytes, before);
}

pub fn time_the_work_between_them(device: &dyn Device) {
    let len = large_size(device);
    let kernel = load(device, &FOLD);
    let values = zeroed(device, len);
    let mut queue = device.queue().unwrap();
    let [start, middle, end] = [0, 1, 2].map(|term| {
        kernel.launch(&mut *queue, len, (values.output(), term)).unwrap();
        queue.record().unwrap()
    });
    let whole = end.seconds_since(&start).unwrap();
    drop(queue);
    let parts = [middle.seconds_since(&start).unwrap(), end.seconds_since(&middle).unwrap()];
    assert!(parts.iter().all(|&part| 0.0 < part && part < whole), "{parts:?} of {whole}");
    assert_eq!(start.seconds_since(&end), Ok(-whole));
}

pub fn of_another_device_can_be_waited_for(device: &dyn Device) {
    let values = upload(device, &[1u32; 1000]);
    let mut ours = device.queue().unwrap();
    let mut theirs = CpuDevice::new(Some(1)).unwrap().queue().unwrap();
    ours.wait_for(&theirs.record().unwrap()).unwrap();
    values.zero(&mut *ours).unwrap();
    let event = ours.record().unwrap();
    theirs.wait_for(&event).unwrap();
    assert_eq!(event.is_done(), Ok(true));
}
