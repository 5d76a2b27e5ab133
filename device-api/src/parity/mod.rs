//! Checks that two devices compute the same.
//!
//! [`compare`] runs any launches or tasks on both, and finds the first element that differs. For a
//! renderer, [`replay`] then shows what each stage made of one path.
//!
//! ```
//! use device_api::parity::{self, Tolerance};
//! use device_api::{Buffer, KernelSet};
//! use device_cpu::CpuDevice;
//! use kernel_std::{Output, Ptx, kernel, math};
//!
//! kernel! {
//!     static ROOTS = |grid, roots: Output<f32>| {
//!         grid.for_each(|i| roots.set(i, math::sqrt(i as f32)));
//!     };
//! }
//!
//! let one = CpuDevice::new(None)?;
//! let other = CpuDevice::baseline(Some(1))?;
//! let report = parity::compare([&one, &other], Tolerance::EXACT, |device, outputs| {
//!     let kernel = device.load(&KernelSet::new(Ptx::NONE).with(&ROOTS))?.function(&ROOTS)?;
//!     let roots = Buffer::zeroed(device, "roots", 1000)?;
//!     outputs.floats(&roots);
//!     kernel.launch(&mut *device.queue()?, 1000, (roots.output(),))
//! })?;
//! assert!(report.agrees(), "{report}");
//! # Ok::<(), device_api::Error>(())
//! ```

mod report;

use bytemuck::Pod;

pub use self::report::{Difference, Report, Tolerance, Values, ulps};
pub use crate::schedule::replay::{Divergence, Step, replay};
use crate::{Buffer, Device, Error, RawBuffer, Result};

/// The buffers that a run wants compared. They are read once it has returned.
#[derive(Debug)]
pub struct Outputs(Vec<(RawBuffer, Shape)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Shape {
    elements: u32,
    words_per_element: usize,
    floats: bool,
}

impl Outputs {
    /// Adds a buffer whose elements are made of `f32`, to be compared within the tolerance.
    pub fn floats<T: Pod>(&mut self, buffer: &Buffer<T>) {
        self.add(buffer, true);
    }

    /// Adds a buffer whose elements are made of any 32-bit words, to be compared exactly.
    pub fn words<T: Pod>(&mut self, buffer: &Buffer<T>) {
        self.add(buffer, false);
    }

    fn add<T: Pod>(&mut self, buffer: &Buffer<T>, floats: bool) {
        const { assert!(size_of::<T>().is_multiple_of(4), "elements must be whole 32-bit words") };
        let shape = Shape { elements: buffer.len(), words_per_element: size_of::<T>() / 4, floats };
        self.0.push((buffer.raw().clone(), shape));
    }
}

/// An output, on the host.
struct Contents {
    name: String,
    shape: Shape,
    words: Vec<u32>,
}

/// Calls `run` on each device in turn, and compares the buffers that it adds to the [`Outputs`].
///
/// # Errors
///
/// Any of `run` or of a device. It is [`Error::Invalid`] if the two runs give buffers of different
/// sizes or kinds, or nothing to compare.
pub fn compare(
    devices: [&dyn Device; 2],
    tolerance: Tolerance,
    mut run: impl FnMut(&dyn Device, &mut Outputs) -> Result<()>,
) -> Result<Report> {
    let mut contents = |device: &dyn Device| -> Result<Vec<Contents>> {
        let mut outputs = Outputs(Vec::new());
        run(device, &mut outputs)?;
        let mut queue = device.queue()?;
        let read = |(buffer, shape): (RawBuffer, Shape)| {
            let mut words = vec![0; shape.elements as usize * shape.words_per_element];
            queue.read(
                buffer.region(0..buffer.desc().bytes)?,
                bytemuck::cast_slice_mut(&mut words),
            )?;
            Ok(Contents { name: buffer.desc().name.clone(), shape, words })
        };
        outputs.0.into_iter().map(read).collect()
    };
    let first = contents(devices[0])?;
    let second = contents(devices[1])?;
    if !first.iter().map(|output| output.shape).eq(second.iter().map(|output| output.shape)) {
        return Err(Error::Invalid(
            "the two runs gave outputs that differ in number, size or kind".into(),
        ));
    }

    let mut report = Report::new(devices.map(|device| device.info().id.clone()));
    for (first, second) in first.iter().zip(&second) {
        let Shape { words_per_element, floats, .. } = first.shape;
        for (index, (&a, &b)) in first.words.iter().zip(&second.words).enumerate() {
            let values = if floats {
                Values::Floats([a, b].map(f32::from_bits))
            } else {
                Values::Words([a, b])
            };
            report.count(values, tolerance, || Difference {
                buffer: first.name.clone(),
                element: (index / words_per_element) as u32,
                component: (index % words_per_element) as u32,
                values,
            });
        }
    }
    if report.compared == 0 {
        return Err(Error::Invalid(
            "there is nothing to compare; give a buffer to `outputs.floats` or `outputs.words`"
                .into(),
        ));
    }
    Ok(report)
}
