//! Parts of buffers, copies between them, and buffers over foreign memory.

use conformance_kernels::launch::{COPY, FOLD, VISIT, fold};
use device_api::{Buffer, Device, Error, Result, Size};
use device_cpu::CpuDevice;

use crate::support::{assert_same, download, large_size, load, upload, zeroed};

pub fn reach_their_own_elements_alone(device: &dyn Device) {
    let whole = upload(device, &[0, 1, 2, 3, 4, 5, 6, 2u32]);
    let middle = whole.slice(2..=5).unwrap();
    let queue = &mut *device.queue().unwrap();
    assert_eq!(middle.raw().address(), whole.raw().address() + 8);
    middle.write(queue, 3, &[50]).unwrap();
    middle.slice(1..2).unwrap().zero(queue).unwrap();
    // An argument needs the whole buffer alive, and not its slice.
    let argument = middle.slice(2..).unwrap().output();
    let counter = whole.slice(7..).unwrap();
    load(device, &VISIT).launch(queue, Size::counter(&counter, 0, 9), (argument,)).unwrap();
    assert_eq!(whole.to_vec(queue).unwrap(), [0, 1, 2, 0, 5, 51, 6, 2]);

    let backwards = std::ops::Range { start: 3, end: 2 };
    let refused = [middle.slice(..5), middle.slice(backwards), middle.slice(..=u32::MAX)];
    for result in refused.map(|it| it.map(drop)).into_iter().chain([middle.write(queue, 4, &[0])]) {
        assert!(matches!(result, Err(Error::OutOfRange { len: 16, .. })), "{result:?}");
    }
    assert_eq!(middle.slice(4..).unwrap().to_vec(queue).unwrap(), []);
}

pub fn keep_their_buffer_alive_and_take_no_memory(device: &dyn Device) {
    let before = device.mem_stats();
    let tail = upload(device, &[1, 2, 3u32]).slice(1..).unwrap();
    let stats = device.mem_stats();
    assert_eq!((stats.bytes, stats.buffers.len()), (before.bytes + 12, before.buffers.len() + 1));
    assert_eq!(download(device, &tail), [2, 3]);
    drop(tail);
    assert_eq!(device.mem_stats().bytes, before.bytes);
}

pub fn alias_only_where_they_overlap(device: &dyn Device) {
    let whole = upload(device, &[1, 2, 3, 4, 5, 6u32]);
    let copy = load(device, &COPY);
    let queue = &mut *device.queue().unwrap();
    let part = |first| whole.slice(first..first + 3).unwrap();
    let mut launch = |from, to| copy.launch(queue, 3, (part(from).input(), part(to).output()));
    for (from, to) in [(0, 2), (2, 0), (1, 1)] {
        assert!(matches!(launch(from, to), Err(Error::Aliased { .. })));
    }
    launch(3, 0).unwrap();
    assert_eq!(whole.to_vec(queue).unwrap(), [4, 5, 6, 4, 5, 6]);
}

pub fn queues_take_turns_where_they_overlap(device: &dyn Device) {
    let third = large_size(device);
    let whole = zeroed(device, 3 * third);
    let parts = [whole.slice(..2 * third).unwrap(), whole.slice(third..).unwrap()];
    let kernel = load(device, &FOLD);
    let mut queues = [(); 2].map(|()| device.queue().unwrap());
    for launch in 0..20 {
        let part = &parts[launch % 2];
        kernel.launch(&mut *queues[launch % 2], part.len(), (part.output(), 1)).unwrap();
    }
    drop(queues);
    let folded = |times| vec![(0..times).fold(0, |value, _| fold(value, 1)); third as usize];
    assert_same(&download(device, &whole), &[10, 20, 10].map(folded).concat(), "lost updates");
}

pub fn are_copied_in_order(device: &dyn Device) {
    let bytes: Vec<u8> = (0..=255).cycle().take(100_003).collect();
    let from = upload(device, &bytes);
    let to = zeroed(device, from.len());
    let queue = &mut *device.queue().unwrap();
    from.copy_to(queue, &to).unwrap();
    from.zero(queue).unwrap();
    drop(from);
    to.slice(7..10).unwrap().copy_to(queue, &to.slice(..3).unwrap()).unwrap();
    to.slice(5..5).unwrap().copy_to(queue, &to.slice(to.len()..).unwrap()).unwrap();
    assert_same(&to.to_vec(queue).unwrap(), &[&[7, 8, 9], &bytes[3..]].concat(), "copies");
}

pub fn bad_copies_are_refused(device: &dyn Device) {
    let ours = upload(device, &[1, 2, 3, 4u32]);
    let theirs = upload(&CpuDevice::new(Some(1)).unwrap(), &[0u32; 4]);
    let queue = &mut *device.queue().unwrap();
    for (from, to) in [(0..2, 1..3), (0..1, 2..4), (0..4, 0..4)] {
        let result = ours.slice(from).unwrap().copy_to(queue, &ours.slice(to).unwrap());
        assert!(matches!(result, Err(Error::Invalid(_))), "{result:?}");
    }
    for result in [ours.copy_to(queue, &theirs), theirs.copy_to(queue, &ours)] {
        assert!(matches!(result, Err(Error::Foreign { .. })), "{result:?}");
    }
    assert_eq!(ours.to_vec(queue).unwrap(), [1, 2, 3, 4]);
}

/// The last two of a buffer's four words, as if other code had allocated them.
#[allow(unsafe_code, reason = "foreign memory has to be vouched for")]
fn import(device: &dyn Device, owner: &Buffer<u32>, misalignment: u64) -> Result<Buffer<u32>> {
    assert!(owner.len() == 4 && misalignment < 4);
    let address = owner.raw().address() + 8 - misalignment;
    // SAFETY: the bytes are the owner's, and only this device's queues touch them.
    unsafe { Buffer::from_foreign(device, "foreign", address, 2, owner.clone()) }
}

/// A device need not take foreign memory, and then has to say so.
pub fn foreign_memory_is_used_in_place_or_refused(device: &dyn Device) {
    let before = device.mem_stats().bytes;
    let owner = upload(device, &[1, 2, 3, 4]);
    assert!(matches!(import(device, &owner, 1), Err(Error::Invalid(_))));
    let foreign = match import(device, &owner, 0) {
        Err(Error::Unsupported { .. }) => return,
        result => result.unwrap(),
    };
    assert_eq!(device.mem_stats().bytes, before + 16);
    let queue = &mut *device.queue().unwrap();
    let visit = load(device, &VISIT);
    visit.launch(queue, 2, (foreign.output(),)).unwrap();
    // The two buffers share bytes, so another queue takes its turn and a launch may not mix them.
    assert_eq!(download(device, &owner), [1, 2, 4, 5]);
    let aliased = load(device, &COPY).launch(queue, 2, (owner.input(), foreign.output()));
    assert!(matches!(aliased, Err(Error::Aliased { .. })));

    drop(owner);
    visit.launch(queue, 2, (foreign.output(),)).unwrap();
    assert_eq!(
        (foreign.to_vec(queue).unwrap(), device.mem_stats().bytes),
        (vec![5, 6], before + 16)
    );
    drop(foreign);
    assert_eq!(device.mem_stats().bytes, before);
}
