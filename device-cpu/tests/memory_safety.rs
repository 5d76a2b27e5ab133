//! Reaches every `unsafe` block of this device and of the host's side of `kernel-std`, with launches
//! small enough for Miri. `.ci/memory-safety` runs it there, or else under Valgrind.

use device_api::{Args, Buffer, Device, Error, Function, KernelSet, RayQueues, Size};
use device_cpu::CpuDevice;
use kernel_std::math::{Vec4, vec4};
use kernel_std::{
    Cells, Columns, Input, Kernel, Output, Plain, Ptx, QueueId, QueuesArg, arguments, kernel,
};

arguments! {
    /// Buffers inside another argument.
    struct PairArg => Pair {
        from: Input<Vec4>,
        to: Output<Vec4>,
    }
}

kernel! {
    static SHIFT = |grid, by: Plain<Vec4>, pair: PairArg| {
        grid.for_each(|i| pair.to.set(i, pair.from[i as usize] + by));
    };

    static RACE = |grid, shared: Output<[u32; 2]>, again: Output<[u32; 2]>, count: Output<u32>| {
        grid.for_each(|i| {
            shared.set(0, [i, again.get(0)[0]]);
            count.fetch_add(0, 1);
        });
    };

    static KEEP_ODD = |grid, queues: QueuesArg| {
        grid.for_each_gathered(queues, QueueId(0), |i| (i % 2 == 1).then_some(i));
    };

    static MIXED_WIDTHS = |grid, wide: Output<u64>, narrow: Output<u32>| {
        grid.for_each(|i| {
            wide.fetch_add(0, 1 << 32);
            narrow.fetch_max(2, narrow.get(0) + i);
        });
    };

    static ROTATE = |grid, values: Output<u64>| {
        grid.for_each_block::<2048>(|block| {
            let first = 256 * block.index();
            let shared = block.shared::<u64>(256);
            let own = block.each(|thread| values.get(first + thread.index()));
            block.each(|thread| shared.fetch_add((thread.index() + 1) % 256, own.of(thread)));
            block.each(|thread| values.set(first + thread.index(), shared.get(thread.index())));
        });
    };

    static MARK = |grid, marks: Output<u32>| {
        grid.for_each(|i| marks.set(i, 1));
    };
}

fn device() -> CpuDevice {
    CpuDevice::new(Some(3)).unwrap()
}

fn load<A: Args>(device: &CpuDevice, kernel: &'static Kernel<A>) -> Function<A> {
    device.load(&KernelSet::new(Ptx::NONE).with(kernel)).unwrap().function(kernel).unwrap()
}

#[test]
fn views_cover_their_buffers_and_no_more() {
    let device = device();
    let by = Plain(vec4(1.0, 2.0, 3.0, 4.0));
    let shift = load(&device, &SHIFT);
    let mut queue = device.queue().unwrap();
    let from = Buffer::upload(&device, "from", &[Vec4::ONE; 5]).unwrap();
    let [to, short] = [5, 4].map(|len| Buffer::zeroed(&device, "to", len).unwrap());
    let mut launch = |size, from, to| shift.launch(&mut *queue, size, (by, PairArg { from, to }));

    launch(5u32, from.input(), to.output()).unwrap();
    launch(0, Input::default(), Output::default()).unwrap();
    for (from, to) in [(&from, &short), (&short, &to)] {
        assert!(matches!(launch(5, from.input(), to.output()), Err(Error::KernelFault { .. })));
    }
    assert!(matches!(launch(5, to.input(), to.output()), Err(Error::Aliased { .. })));
    let freed = Buffer::<Vec4>::zeroed(&device, "freed", 5).unwrap().input();
    assert!(matches!(launch(5, freed, to.output()), Err(Error::Foreign { .. })));
    assert_eq!(to.to_vec(&mut *queue).unwrap()[4], vec4(2.0, 3.0, 4.0, 5.0));
}

#[test]
fn kernels_and_copies_may_race_on_one_buffer() {
    let device = device();
    let race = load(&device, &RACE);
    let shared = Buffer::zeroed(&device, "shared", 1).unwrap();
    let count = Buffer::zeroed(&device, "count", 1).unwrap();
    let work = || {
        let mut queue = device.queue().unwrap();
        race.launch(&mut *queue, 20, (shared.output(), shared.output(), count.output())).unwrap();
        shared.write(&mut *queue, 0, &[[7, 7]]).unwrap();
        shared.zero(&mut *queue).unwrap();
        assert!(shared.to_vec(&mut *queue).unwrap()[0].iter().all(|&word| word < 20));
    };
    std::thread::scope(|scope| [scope.spawn(work), scope.spawn(work)].map(|it| it.join().unwrap()));
    assert_eq!(count.to_vec(&mut *device.queue().unwrap()).unwrap(), [40]);
}

#[test]
fn a_counter_sizes_a_launch_and_a_queue_outlives_its_device() {
    let device = device();
    let keep_odd = load(&device, &KEEP_ODD);
    let mark = load(&device, &MARK);
    let queues = RayQueues::new(&device, 1, 8).unwrap();
    let mut queue = device.queue().unwrap();
    let marks = Buffer::zeroed(&device, "marks", 4).unwrap();
    let empty = Buffer::<u32>::zeroed(&device, "empty", 0).unwrap();
    drop(device);

    keep_odd.launch(&mut *queue, 7, (queues.arg(),)).unwrap();
    mark.launch(&mut *queue, queues.size(QueueId(0), 8).unwrap(), (marks.output(),)).unwrap();
    assert_eq!(marks.to_vec(&mut *queue).unwrap(), [1, 1, 1, 0]);
    assert_eq!(empty.to_vec(&mut *queue).unwrap(), []);
    let past = mark.launch(&mut *queue, Size::counter(&empty, 0, 1), (marks.output(),));
    assert!(matches!(past, Err(Error::OutOfRange { .. })));
}

#[test]
fn columns_of_other_types_share_one_buffer() {
    let mut state = [Vec4::ZERO; 5];
    let mut columns = Columns::from_mut(&mut state, 4);
    let wide: Cells<Vec4> = columns.column();
    let narrow: Cells<f32> = columns.column();
    narrow.set(3, 2.0);
    wide.set(3, Vec4::ONE);
    assert_eq!(state[3..], [Vec4::ONE, vec4(0.0, 0.0, 0.0, 2.0)]);
}

#[test]
fn foreign_memory_may_be_raced_on_at_two_widths_and_copied() {
    let device = device();
    let mut memory = vec![0u64; 4];
    let address = memory.as_mut_ptr().expose_provenance() as u64;
    // SAFETY: both cover the vector's bytes, which only the device touches until they are gone.
    let (wide, narrow) = unsafe {
        let wide = Buffer::<u64>::from_foreign(&device, "wide", address, 4, ()).unwrap();
        (wide, Buffer::<u32>::from_foreign(&device, "narrow", address, 8, ()).unwrap())
    };
    let queue = &mut *device.queue().unwrap();
    load(&device, &MIXED_WIDTHS).launch(queue, 20, (wide.output(), narrow.output())).unwrap();
    wide.slice(..2).unwrap().copy_to(queue, &wide.slice(2..).unwrap()).unwrap();
    drop((wide, narrow));
    assert_eq!(memory, [20 << 32, 19, 20 << 32, 19]);
}

#[test]
fn each_block_has_shared_memory_of_its_own() {
    let device = device();
    let values = Buffer::upload(&device, "values", &Vec::from_iter(0..512)).unwrap();
    let queue = &mut *device.queue().unwrap();
    load(&device, &ROTATE).launch(queue, 2, (values.output(),)).unwrap();
    let wanted: Vec<u64> = (0..512).map(|i| i / 256 * 256 + (i + 255) % 256).collect();
    assert_eq!(values.to_vec(queue).unwrap(), wanted);
}
