//! Reductions and scans, level by level: each level holds the totals of the tiles of the one below.

use device_api::{Buffer, Device, Function, KernelSet, Module, Queue, Result};
use kernel_std::Input;

use crate::kernels::TILE;
use crate::number::{Capacity, ReduceArgs, ScanArgs, require};
use crate::{Number, Op, PTX};

/// Combines all the elements of a buffer into one. Floats are summed as a tree, so their error grows
/// with the logarithm of their number.
#[derive(Debug)]
pub struct Reduce<T> {
    capacity: Capacity,
    reduce: Function<ReduceArgs<T>>,
    levels: Vec<Buffer<T>>,
}

impl<T: Number> Reduce<T> {
    /// For buffers of up to `capacity` elements, which is 2³⁰ at most. It allocates about one element for
    /// each 3840 of those.
    pub fn new(device: &dyn Device, capacity: u32) -> Result<Self> {
        let capacity = Capacity::new(capacity)?;
        Self::with(device, &device.load(&KernelSet::new(PTX).with(T::REDUCE))?, capacity)
    }

    fn with(device: &dyn Device, module: &Module, capacity: Capacity) -> Result<Self> {
        let mut levels = Vec::new();
        let mut len = capacity.0;
        while len > TILE {
            len = len.div_ceil(TILE);
            levels.push(Buffer::zeroed(device, "totals of tiles", len as usize)?);
        }
        Ok(Self { capacity, reduce: module.function(T::REDUCE)?, levels })
    }

    /// Combines `values` into `result`, which has one element.
    pub fn run(
        &mut self,
        queue: &mut dyn Queue,
        op: Op,
        values: &Buffer<T>,
        result: &Buffer<T>,
    ) -> Result<()> {
        require(result.len() == 1, || format!("a reduction has 1 result, not {}", result.len()))?;
        let levels = self.fill_levels(queue, op, values)?;
        let top = levels.last().unwrap_or(values);
        self.reduce.launch(queue, 1, (op as u32, top.input(), result.output()))
    }

    /// The levels above `values`, up to the first that is a single tile.
    fn fill_levels(
        &self,
        queue: &mut dyn Queue,
        op: Op,
        values: &Buffer<T>,
    ) -> Result<Vec<Buffer<T>>> {
        self.capacity.check(values.len())?;
        let mut filled = Vec::new();
        for level in &self.levels {
            let below = filled.last().unwrap_or(values);
            if below.len() <= TILE {
                break;
            }
            let totals = level.slice(..below.len().div_ceil(TILE))?;
            self.reduce.launch(queue, totals.len(), (op as u32, below.input(), totals.output()))?;
            filled.push(totals);
        }
        Ok(filled)
    }
}

/// Combines each element of a buffer with all those before it.
///
/// Sums of floats are rounded tile by tile, so those of positive terms may fall by a rounding error from
/// one element to the next. A table to search in is better made of integers.
#[derive(Debug)]
pub struct Scan<T> {
    totals: Reduce<T>,
    scan: Function<ScanArgs<T>>,
}

impl<T: Number> Scan<T> {
    /// For buffers of up to `capacity` elements, on the terms of [`Reduce::new`].
    pub fn new(device: &dyn Device, capacity: u32) -> Result<Self> {
        let capacity = Capacity::new(capacity)?;
        let module = device.load(&KernelSet::new(PTX).with(T::REDUCE).with(T::SCAN))?;
        Ok(Self {
            totals: Reduce::with(device, &module, capacity)?,
            scan: module.function(T::SCAN)?,
        })
    }

    /// Each result combines the values before its own. The two buffers are equally long, and are either
    /// the very same memory or apart.
    pub fn exclusive(
        &mut self,
        queue: &mut dyn Queue,
        op: Op,
        values: &Buffer<T>,
        results: &Buffer<T>,
    ) -> Result<()> {
        self.run(queue, op, false, values, results)
    }

    /// Like [`exclusive`](Scan::exclusive), and each result takes in its own value too.
    pub fn inclusive(
        &mut self,
        queue: &mut dyn Queue,
        op: Op,
        values: &Buffer<T>,
        results: &Buffer<T>,
    ) -> Result<()> {
        self.run(queue, op, true, values, results)
    }

    fn run(
        &self,
        queue: &mut dyn Queue,
        op: Op,
        inclusive: bool,
        values: &Buffer<T>,
        results: &Buffer<T>,
    ) -> Result<()> {
        require(values.len() == results.len(), || {
            format!("a scan of {} values was given {} results", values.len(), results.len())
        })?;
        let levels = self.totals.fill_levels(queue, op, values)?;
        let mut scan = |inclusive: bool, values, before, results: &Buffer<T>| {
            let arguments = (op as u32, u32::from(inclusive), values, before, results.output());
            self.scan.launch(queue, results.len().div_ceil(TILE), arguments)
        };
        let mut before = Input::default();
        for level in levels.iter().rev() {
            scan(false, Input::default(), before, level)?;
            before = level.input();
        }
        let in_place = values.raw().address() == results.raw().address();
        scan(inclusive, if in_place { Input::default() } else { values.input() }, before, results)
    }
}
