//! The indices of a launch, the order of launches, and their failure.

use conformance_kernels::launch::{COPY, DRIVE, FOLD, VISIT, VOTE, fold};
use device_api::{Device, Error, Size};

use crate::launch_seconds;
use crate::support::{SIZES, assert_same, download, large_size, load, noise, upload, zeroed};

/// What `VISIT` leaves in `len` zeros after a launch of `size`.
fn visited(size: u32, len: u32) -> Vec<u32> {
    (0..len).map(|i| u32::from(i < size)).collect()
}

pub fn each_index_runs_once(device: &dyn Device) {
    let visit = load(device, &VISIT);
    let queue = &mut *device.queue().unwrap();
    for size in SIZES.into_iter().chain([large_size(device)]) {
        let visits = zeroed(device, size + 300);
        visit.launch(queue, size, (visits.output(),)).unwrap();
        assert_same(&visits.to_vec(queue).unwrap(), &visited(size, size + 300), size);
    }
}

pub fn a_counter_gives_the_size(device: &dyn Device) {
    let visit = load(device, &VISIT);
    let copy = load(device, &COPY);
    let counters = zeroed(device, 2);
    let queue = &mut *device.queue().unwrap();
    let large = large_size(device);
    for (counted, at_most) in [(0, 900), (1, 900), (257, large), (900, 900), (u32::MAX, 33), (5, 0)]
    {
        // A kernel sets the counter, and the host does not wait for it.
        let source = upload(device, &[7, counted]);
        let visits = zeroed(device, 1000);
        copy.launch(queue, 2, (source.input(), counters.output())).unwrap();
        visit.launch(queue, Size::counter(&counters, 1, at_most), (visits.output(),)).unwrap();
        let wanted = visited(counted.min(at_most), 1000);
        assert_same(&visits.to_vec(queue).unwrap(), &wanted, (counted, at_most));
    }
}

pub fn a_queue_works_in_order(device: &dyn Device) {
    let len = large_size(device);
    let kernel = load(device, &FOLD);
    let values = zeroed(device, len);
    let mut wanted = vec![0; len as usize];
    let queue = &mut *device.queue().unwrap();
    for step in 0..30 {
        kernel.launch(queue, len, (values.output(), step)).unwrap();
        wanted.iter_mut().for_each(|value| *value = fold(*value, step));
        let first = noise(step) % (len - 100);
        if step % 7 == 3 {
            values.write(queue, first, &[step; 100]).unwrap();
            wanted[first as usize..][..100].fill(step);
        } else if step % 2 == 0 {
            queue.zero(values.region(first, 100).unwrap()).unwrap();
            wanted[first as usize..][..100].fill(0);
        }
    }
    queue.fence().unwrap();
    assert_same(&download(device, &values), &wanted, "another queue's view after a fence");
}

pub fn queues_take_turns_on_a_buffer(device: &dyn Device) {
    let len = large_size(device);
    let kernel = load(device, &FOLD);
    let values = zeroed(device, len);
    let mut queues = [(); 2].map(|()| device.queue().unwrap());
    for launch in 0..40 {
        kernel.launch(&mut *queues[launch % 2], len, (values.output(), 1)).unwrap();
    }
    drop(queues);
    let wanted = (0..40).fold(0, |value, _| fold(value, 1));
    assert_same(&download(device, &values), &vec![wanted; len as usize], "lost updates");
}

pub fn threads_share_a_device(device: &dyn Device) {
    let kernel = &load(device, &FOLD);
    std::thread::scope(|scope| {
        for term in 0..4 {
            scope.spawn(move || {
                let values = zeroed(device, 5000);
                let mut wanted = 0;
                for _ in 0..20 {
                    let queue = &mut *device.queue().unwrap();
                    kernel.launch(queue, 5000, (values.output(), term)).unwrap();
                    wanted = fold(wanted, term);
                }
                assert_same(&download(device, &values), &[wanted; 5000], term);
            });
        }
    });
}

pub fn a_warp_votes_with_idle_lanes(device: &dyn Device) {
    let vote = load(device, &VOTE);
    let queue = &mut *device.queue().unwrap();
    for size in SIZES {
        let turns: Vec<_> = (0..size).map(|i| noise(i) % 9).collect();
        let input = upload(device, &turns);
        let visits = zeroed(device, size);
        vote.launch(queue, size, (input.input(), visits.output())).unwrap();
        assert_same(&visits.to_vec(queue).unwrap(), &turns, size);
    }
}

/// Mostly a few steps or none, and now and then many.
fn uneven_steps(size: u32) -> Vec<u32> {
    (0..size).map(|i| if noise(i).is_multiple_of(61) { 300 } else { noise(i) % 5 }).collect()
}

fn driven(steps: &[u32]) -> impl Iterator<Item = u32> {
    (1..).zip(steps).map(|(start, &steps)| (1..=steps).rev().fold(start, fold))
}

pub fn drive_finishes_uneven_work_once(device: &dyn Device) {
    let drive = load(device, &DRIVE);
    let queue = &mut *device.queue().unwrap();
    let large = large_size(device);
    // The last is large enough for a warp to draw several indices a lane at once.
    for size in SIZES.into_iter().chain([large, 12 * large]) {
        let steps = uneven_steps(size);
        let input = upload(device, &steps);
        let results = zeroed(device, size);
        let wanted: Vec<_> = driven(&steps).collect();
        for refill_below in [0, 20, 32] {
            results.zero(queue).unwrap();
            drive.launch(queue, size, (refill_below, input.input(), results.output())).unwrap();
            assert_same(&results.to_vec(queue).unwrap(), &wanted, (size, refill_below));
        }
    }
}

pub fn drive_starts_afresh_at_each_of_many_launches(device: &dyn Device) {
    const LAUNCHES: u32 = 2500;
    let steps = uneven_steps(40);
    let input = upload(device, &steps);
    let results = zeroed(device, 40);
    let drive = load(device, &DRIVE);
    let queue = &mut *device.queue().unwrap();
    for _ in 0..LAUNCHES {
        drive.launch(queue, 40, (20, input.input(), results.output())).unwrap();
    }
    let wanted: Vec<_> = driven(&steps).map(|result| result.wrapping_mul(LAUNCHES)).collect();
    assert_eq!(results.to_vec(queue).unwrap(), wanted);
}

pub fn each_span_gets_a_time(device: &dyn Device) {
    let visit = load(device, &VISIT);
    let visits = zeroed(device, 10_000);
    let ((), seconds) = launch_seconds(|| {
        let queue = &mut *device.queue().unwrap();
        for _ in 0..2 {
            visit.launch(queue, 10_000, (visits.output(),)).unwrap();
            visit.launch(queue, 10_000, (visits.output(),)).unwrap();
            queue.fence().unwrap();
        }
    });
    assert_eq!(seconds.len(), 4);
    assert!(seconds.iter().all(|&seconds| seconds > 0.0 && seconds.is_finite()), "{seconds:?}");
}

pub fn a_panic_names_its_kernel(device: &dyn Device) {
    let visit = load(device, &VISIT);
    let copy = load(device, &COPY);
    let short = zeroed(device, 999);
    let long = zeroed(device, 1000);
    let queue = &mut *device.queue().unwrap();
    let result = visit
        .launch(queue, 1000, (long.output(),))
        .and_then(|()| copy.launch(queue, 1000, (short.input(), long.output())))
        .and_then(|()| visit.launch(queue, 1000, (long.output(),)))
        .and_then(|()| queue.fence());
    assert!(matches!(result, Err(Error::KernelFault { kernel: "COPY", .. })), "{result:?}");
    // A device goes on working, or goes on giving the first cause.
    let later = visit.launch(queue, 1, (long.output(),)).and_then(|()| queue.fence());
    assert!(later.is_ok() || later == result, "{later:?}");
}
