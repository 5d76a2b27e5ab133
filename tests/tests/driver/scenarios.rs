//! What the child processes do.

use std::thread;

use conformance_kernels::PTX;
use conformance_kernels::launch::{COPY, FOLD, VISIT};
use conformance_kernels::toolbox::HALVE;
use device_api::{Buffer, Device, KernelSet, Queue, Result, Size};
use device_conformance::{CASES, launch_seconds};
use device_cuda::CudaDevice;

use crate::{interop, stale};

/// Plays the scenario of this name, and returns its result as text.
pub fn play(scenario: &str) -> String {
    let open = || CudaDevice::new(0);
    match scenario.split_once(' ').unwrap_or((scenario, "")) {
        ("list", _) => format!("{:?}", device_cuda::list()),
        ("open", index) => format!("{:?}", CudaDevice::new(index.parse().unwrap()).map(drop)),
        ("work", _) => format!("{:?}", open().and_then(|device| work(&device))),
        ("overlapped_work", _) => {
            format!("{:?}", open().and_then(|device| overlapped_work(&device)))
        }
        ("with_calls", _) => {
            let kernels = KernelSet::new(kernels_ptx::PTX).with(&kernels_ptx::film::CONVERT_FILM);
            let kernels = kernels.with(&kernels_ptx::graph::GRAPH_ON_SKY);
            format!("{:?}", open().unwrap().load(&kernels).map(drop))
        }
        ("launches", count) => format!("{:?}", launches(count.parse().unwrap())),
        ("two_queues", how) => format!("{:?}", two_queues(how)),
        ("two_devices", _) => format!("{:?}", two_devices()),
        ("foreign_work", _) => {
            interop::foreign_work_is_ordered_and_its_buffers_are_kept(&open().unwrap());
            interop::the_context_is_the_primary_one(&open().unwrap(), 0);
            String::new()
        }
        ("fault", _) => fault().unwrap().map(|result| format!("{result:?}\n")).concat(),
        ("bad_kernels", _) => stale::bad_kernels().map(|result| format!("{result:?}\n")).concat(),
        ("good_kernels", _) => format!("{:?}", stale::good_kernels()),
        ("cust", index) => {
            interop::cust_shares_its_context_streams_and_memory(index.parse().unwrap());
            String::new()
        }
        ("has_driver", _) => device_cuda::has_driver().to_string(),
        ("free_bytes", _) => format!("{:?}", open().unwrap().mem_stats().free_bytes),
        ("frames", count) => format!("{:?}", frames(count.parse().unwrap())),
        ("twice", _) => {
            let device = open().unwrap();
            format!("{:?}\n{:?}", work(&device), device.queue().map(drop))
        }
        ("fault_elsewhere", _) => format!("{:?}", fault_elsewhere()),
        ("test_gpus", _) => format!("{:?}", tests::gpus()[0].open().map(drop)),
        ("case", name) => {
            (CASES.iter().find(|case| case.name == name).unwrap().run)(&open().unwrap());
            String::new()
        }
        _ => panic!("there is no scenario {scenario}"),
    }
}

/// Makes every kind of call that Kiln's own jobs do, and checks what the stand-in can get right.
fn work(device: &dyn Device) -> Result<()> {
    let module = device.load(&KernelSet::new(PTX).with(&VISIT).with(&COPY))?;
    let visit = module.function(&VISIT)?;
    let copy = module.function(&COPY)?;
    let from = Buffer::upload(device, "from", &[1, 2, 3, 4])?;
    let to = Buffer::zeroed(device, "to", 4)?;
    assert!(device.mem_stats().bytes >= 32);

    let mut queue = device.queue()?;
    let mut other = device.queue()?;
    visit.launch(&mut *other, 1 << 20, (to.output(),))?;
    other.fence()?;
    let (result, seconds) = launch_seconds(|| {
        copy.launch(&mut *queue, Size::counter(&from, 3, 4), (from.input(), to.output()))?;
        // The queue alone keeps the code alive from here on.
        drop((module, visit, copy));
        queue.zero(from.region(1, 2)?)?;
        queue.fence()
    });
    result?;
    assert_eq!(seconds, [0.25]);
    assert_eq!([from.to_vec(&mut *queue)?, to.to_vec(&mut *queue)?], [[1, 0, 0, 4], [0; 4]]);
    Ok(())
}

/// Makes the other kinds.
fn overlapped_work(device: &dyn Device) -> Result<()> {
    let halve = device.load(&KernelSet::new(PTX).with(&HALVE))?.function(&HALVE)?;
    let words = Buffer::zeroed(device, "words", 4)?;
    let mut first = device.queue()?;
    let mut second = device.queue()?;
    let start = first.record()?;
    halve.launch(&mut *first, 5, (words.input(), Default::default()))?;
    words.start_write(&mut *first, 0, &[1, 2])?;
    second.wait_for(&first.record()?)?;
    words.slice(..2)?.copy_to(&mut *second, &words.slice(2..)?)?;
    let read = words.start_read(&mut *second)?;
    assert_eq!(read.event().seconds_since(&start)?, 0.25);
    assert_eq!(read.wait()?, [1, 2, 1, 2]);
    first.fence().and(second.fence())
}

/// Uploads on one queue and reads back on another, a frame behind, and never fences.
fn frames(count: u32) -> Result<()> {
    let device = CudaDevice::new(0)?;
    let values = Buffer::zeroed(&device, "values", 1)?;
    let mut uploads = device.cuda_queue()?;
    let mut downloads = device.cuda_queue()?;
    let mut last = values.start_read(&mut downloads)?;
    for frame in 1..=count {
        uploads.wait_for(last.event())?;
        values.start_write(&mut uploads, 0, &[frame])?;
        downloads.wait_for(&uploads.record()?)?;
        let next = values.start_read(&mut downloads)?;
        assert_eq!(std::mem::replace(&mut last, next).wait()?, [frame - 1]);
    }
    Ok(())
}

/// Fences a queue with work in flight, after `COPY` has faulted on another GPU.
fn fault_elsewhere() -> Result<()> {
    let [faulty, sound] = [CudaDevice::new(0)?, CudaDevice::new(1)?];
    let copy = faulty.load(&KernelSet::new(PTX).with(&COPY))?.function(&COPY)?;
    let mut busy = sound.queue()?;
    Buffer::<u32>::zeroed(&sound, "busy", 1)?.zero(&mut *busy)?;
    let mut queue = faulty.queue()?;
    copy.launch(&mut *queue, 1, (Default::default(), Default::default()))?;
    assert!(queue.fence().is_err());
    let result = busy.fence();
    // So the log ends with what that fence did.
    std::mem::forget((faulty, sound, copy, busy, queue));
    result
}

/// Makes some launches on each of three queues in turn.
fn launches(count: u32) -> Result<()> {
    let device = CudaDevice::new(0)?;
    let visit = device.load(&KernelSet::new(PTX).with(&VISIT))?.function(&VISIT)?;
    let visits = Buffer::zeroed(&device, "visits", 1)?;
    for _ in 0..3 {
        let mut queue = device.queue()?;
        (0..count).try_for_each(|_| visit.launch(&mut *queue, 1, (visits.output(),)))?;
    }
    Ok(())
}

/// Copies between buffers on one queue, and with no fence between others or the same on a second.
fn two_queues(how: &str) -> Result<()> {
    let device = CudaDevice::new(0)?;
    let copy = device.load(&KernelSet::new(PTX).with(&COPY))?.function(&COPY)?;
    let [a, whole, c] = ["a", "b", "c"].map(|name| Buffer::zeroed(&device, name, 2).unwrap());
    let b = whole.slice(..1)?;
    let mut first = device.queue()?;
    let mut second = device.queue()?;
    copy.launch(&mut *first, 1, (a.input(), b.output()))?;
    match how {
        "both_read" => copy.launch(&mut *second, 1, (a.input(), c.output())),
        "writes_its_input" => copy.launch(&mut *second, 1, (c.input(), a.output())),
        "reads_its_output" => copy.launch(&mut *second, 1, (b.input(), c.output())),
        "after_an_event" | "before_an_event" => {
            second.wait_for(&first.record()?)?;
            if how == "before_an_event" {
                copy.launch(&mut *first, 1, (a.input(), b.output()))?;
            }
            copy.launch(&mut *second, 1, (b.input(), c.output()))
        }
        "writes_beside_it" => copy.launch(&mut *second, 1, (a.input(), whole.slice(1..)?.output())),
        _ => second.zero(a.region(0, 1)?),
    }
}

fn two_devices() -> Result<()> {
    let devices = [CudaDevice::new(0)?, CudaDevice::new(1)?];
    // Each thread goes from one device to the other, and leaves work in flight on both.
    let leave_work = |device: &CudaDevice| {
        work(device)?;
        let set = KernelSet::new(PTX).with(&VISIT);
        let visit = device.load(&set)?.function(&VISIT)?;
        let mut queue = device.queue()?;
        let visits = Buffer::zeroed(device, "visits", 1)?;
        visit.launch(&mut *queue, Size::counter(&visits, 0, 1), (visits.output(),))?;
        // With no queue to bind the context for them, the last two must do it themselves.
        Ok((queue, Buffer::<u32>::zeroed(device, "idle", 1)?, device.load(&set)?))
    };
    let left: Result<Vec<Vec<_>>> = thread::scope(|scope| {
        let spawn = |_| scope.spawn(|| devices.iter().cycle().take(6).map(leave_work).collect());
        [(); 4].map(spawn).into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    // It is dropped after its devices, by threads that start with no context bound.
    drop(devices);
    for left in left? {
        let (queues, idle): (Vec<_>, Vec<_>) =
            left.into_iter().map(|(q, b, m)| (q, (b, m))).unzip();
        thread::spawn(|| drop((idle, queues))).join().unwrap();
    }
    Ok(())
}

/// The results of the call that meets a fault in `COPY`, and of some later ones.
fn fault() -> Result<[Result<()>; 7]> {
    let device = CudaDevice::new(0)?;
    let set = KernelSet::new(PTX).with(&VISIT).with(&COPY).with(&FOLD);
    let module = device.load(&set)?;
    let from = Buffer::zeroed(&device, "from", 1)?;
    let to = Buffer::zeroed(&device, "to", 1)?;
    let mut queue = device.queue()?;
    let mut other = device.queue()?;
    let visit = module.function(&VISIT)?;
    let fold = module.function(&FOLD)?;
    fold.launch(&mut *other, 1, (to.output(), 0))?;
    other.fence()?;
    visit.launch(&mut *queue, 1, (to.output(),))?;
    module.function(&COPY)?.launch(&mut *queue, 1, (from.input(), to.output()))?;
    fold.launch(&mut *queue, 1, (to.output(), 0))?;
    Ok([
        queue.fence(),
        queue.fence(),
        other.fence(),
        thread::spawn(move || visit.launch(&mut *other, 1, (to.output(),))).join().unwrap(),
        Buffer::<u32>::zeroed(&device, "later", 1).map(drop),
        device.load(&set).map(drop),
        CudaDevice::new(0).map(drop),
    ])
}
