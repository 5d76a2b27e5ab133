//! Ray queues. Each way of appending must give the set that a plain loop gives.

use conformance_kernels::PTX;
use conformance_kernels::queues::{GATHER, NONE, PLACE, PUSH, READ, ROUTE, ROUTE_PAIRS, TAKE};
use device_api::{Device, Error, KernelSet, Module, Queue, RayQueues};
use kernel_std::{QueueId, Queues};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{SIZES, assert_same, for_all, large_size, noise, upload, zeroed};

#[derive(Clone, Copy, Debug)]
enum Way {
    Push,
    Gather,
    Route,
    RoutePairs,
}

const WAYS: [Way; 4] = [Way::Push, Way::Gather, Way::Route, Way::RoutePairs];

struct Bench<'a> {
    device: &'a dyn Device,
    module: Module,
}

impl<'a> Bench<'a> {
    fn new(device: &'a dyn Device) -> Self {
        let appends = KernelSet::new(PTX).with(&PUSH).with(&GATHER).with(&ROUTE).with(&ROUTE_PAIRS);
        Self { device, module: device.load(&appends.with(&PLACE).with(&READ).with(&TAKE)).unwrap() }
    }

    /// Appends each index to the queue that `targets` gives it.
    fn append(&self, queue: &mut dyn Queue, way: Way, queues: &RayQueues, targets: &[u32]) {
        let module = &self.module;
        let buffer = upload(self.device, targets);
        let size = buffer.len();
        let queues = queues.arg();
        let targets = buffer.input();
        let result = match way {
            Way::Push => module.function(&PUSH).unwrap().launch(queue, size, (queues, targets)),
            Way::Gather => (0..queues.count).try_for_each(|id| {
                module.function(&GATHER).unwrap().launch(queue, size, (queues, targets, id))
            }),
            Way::Route => module.function(&ROUTE).unwrap().launch(queue, size, (queues, targets)),
            Way::RoutePairs => {
                let kernel = module.function(&ROUTE_PAIRS).unwrap();
                kernel.launch(queue, size.div_ceil(2), (queues, targets))
            }
        };
        result.unwrap();
    }

    /// What is at the first positions of a queue.
    fn items(&self, queue: &mut dyn Queue, queues: &RayQueues, id: u32, len: u32) -> Vec<u32> {
        let read = self.module.function(&READ).unwrap();
        let items = zeroed(self.device, len);
        read.launch(queue, len, (queues.arg(), id, items.output())).unwrap();
        items.to_vec(queue).unwrap()
    }

    /// Checks every way against a plain loop. A queue that overflows must be reported, and hold as
    /// many of its own items as fit.
    fn check(&self, count: u32, capacity: u32, targets: &[u32]) {
        let bound_for = |id| (0..).zip(targets).filter(move |(_, t)| **t == id).map(|(i, _)| i);
        let wanted: Vec<Vec<u32>> = (0..count).map(|id| bound_for(id).collect()).collect();
        let lengths: Vec<_> = wanted.iter().map(|items| items.len() as u32).collect();
        let lengths = match lengths.iter().position(|&len| len > capacity) {
            Some(id) => Err(Error::QueueOverflow { queue: id as u32, capacity }),
            None => Ok(lengths),
        };
        let queue = &mut *self.device.queue().unwrap();
        for way in WAYS {
            let queues = RayQueues::new(self.device, count, capacity).unwrap();
            self.append(queue, way, &queues, targets);
            assert_eq!(queues.lengths(queue), lengths, "{way:?} of {}", targets.len());
            for (id, wanted) in (0..).zip(&wanted) {
                let what = (way, targets.len(), id);
                let mut items = self.items(queue, &queues, id, capacity + 2);
                let past_the_end = items.split_off(wanted.len().min(capacity as usize));
                assert!(past_the_end.iter().all(|&item| item == NONE), "{what:?}");
                items.sort_unstable();
                assert!(items.is_sorted_by(|a, b| a < b), "an item came twice for {what:?}");
                let stray = items.iter().find(|item| wanted.binary_search(item).is_err());
                assert_eq!(stray, None, "{what:?}");
            }
        }
    }

    fn check_sizes(&self, target: impl Fn(u32) -> u32) {
        for size in SIZES.into_iter().chain([large_size(self.device)]) {
            self.check(3, size + 5, &Vec::from_iter((0..size).map(&target)));
        }
    }
}

pub fn no_thread_appends(device: &dyn Device) {
    Bench::new(device).check_sizes(|_| NONE);
}

pub fn all_threads_append(device: &dyn Device) {
    Bench::new(device).check_sizes(|_| 1);
}

pub fn some_threads_append_to_several(device: &dyn Device) {
    Bench::new(device).check_sizes(|i| [0, 1, 2, NONE, NONE][noise(i) as usize % 5]);
}

pub fn the_most_queues_fill_exactly(device: &dyn Device) {
    let targets: Vec<_> = (0..Queues::MAX * 40).map(|i| i % Queues::MAX).collect();
    Bench::new(device).check(Queues::MAX, 40, &targets);
    assert!(matches!(RayQueues::new(device, Queues::MAX + 1, 1), Err(Error::Invalid(_))));
}

pub fn a_full_queue_is_no_error(device: &dyn Device) {
    let bench = Bench::new(device);
    for capacity in SIZES {
        bench.check(2, capacity, &vec![0; capacity as usize]);
    }
}

pub fn one_more_than_full_is_an_error_and_spares_the_next_queue(device: &dyn Device) {
    let bench = Bench::new(device);
    let queue = &mut *device.queue().unwrap();
    for (way, capacity) in WAYS.into_iter().flat_map(|way| [1, 256, 300].map(|c| (way, c))) {
        let queues = RayQueues::new(device, 2, capacity).unwrap();
        bench.append(queue, way, &queues, &vec![1; capacity as usize]);
        let next = bench.items(queue, &queues, 1, capacity);
        // These items all differ from those of the next queue.
        let mut targets = vec![NONE; capacity as usize];
        targets.extend(vec![0; capacity as usize + 1]);
        bench.append(queue, way, &queues, &targets);
        assert_eq!(queues.lengths(queue), Err(Error::QueueOverflow { queue: 0, capacity }));
        assert_same(&bench.items(queue, &queues, 1, capacity), &next, (way, capacity));

        queues.clear(queue, QueueId(0)).unwrap();
        assert!(queues.lengths(queue).is_err(), "clearing a queue hid its overflow");
        queues.reset(queue).unwrap();
        assert_eq!(queues.lengths(queue), Ok(vec![0, 0]));
    }
}

pub fn a_thread_learns_the_position_of_its_item(device: &dyn Device) {
    let bench = Bench::new(device);
    let queue = &mut *device.queue().unwrap();
    for size in SIZES.into_iter().chain([large_size(device)]) {
        // Queue 0 overflows, and the items that are lost must have no position.
        let capacity = size / 3 + 1;
        let targets = Vec::from_iter((0..size).map(|i| [0, 0, 0, 1, NONE][noise(i) as usize % 5]));
        let queues = RayQueues::new(device, 2, capacity).unwrap();
        let targets = upload(device, &targets);
        let copies = upload(device, &vec![NONE; 2 * capacity as usize]);
        let place = bench.module.function(&PLACE).unwrap();
        place.launch(queue, size, (queues.arg(), targets.input(), copies.output())).unwrap();
        let items = [0, 1].map(|id| bench.items(queue, &queues, id, capacity)).concat();
        assert_same(&copies.to_vec(queue).unwrap(), &items, size);
    }
}

pub fn reading_keeps_an_item_and_taking_clears_it(device: &dyn Device) {
    let bench = Bench::new(device);
    let queue = &mut *device.queue().unwrap();
    let queues = RayQueues::new(device, 2, 400).unwrap();
    bench.append(queue, Way::Route, &queues, &Vec::from_iter((0..600).map(|i| i % 2)));
    let before = [0, 1].map(|id| bench.items(queue, &queues, id, 300));
    assert!(!before.concat().contains(&NONE));

    let take = bench.module.function(&TAKE).unwrap();
    let taken = zeroed(device, 400);
    let size = queues.size(QueueId(1), 400).unwrap();
    take.launch(queue, size, (queues.arg(), 1, taken.output())).unwrap();
    assert_same(&taken.to_vec(queue).unwrap(), &[&before[1][..], &[0; 100]].concat(), "taken");
    assert_same(&bench.items(queue, &queues, 1, 300), &[NONE; 300], "the taken queue");
    assert_same(&bench.items(queue, &queues, 0, 300), &before[0], "the other queue");

    queues.clear(queue, QueueId(0)).unwrap();
    assert_eq!(queues.lengths(queue), Ok(vec![0, 300]));
    assert_same(&bench.items(queue, &queues, 0, 300), &[NONE; 300], "the cleared queue");
}

pub fn any_targets_give_the_same_sets(device: &dyn Device) {
    let bench = Bench::new(device);
    let cases = (1..6u32).prop_flat_map(|count| {
        (Just(count), 0..400u32, vec(prop_oneof![0..count, Just(NONE)], 0..1200))
    });
    for_all(cases, |(count, capacity, targets)| bench.check(count, capacity, &targets));
}
