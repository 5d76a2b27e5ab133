//! What the schedulers tell the kernels that they launch.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::math::Vec4;
use crate::{Columns, Output, Plain, QueueId, QueuesArg, arguments};

/// A rectangle of the picture, and where its pixels lie in a film buffer.
///
/// The values of pixel `(x, y)` start at float `(offset + x + y × stride) × pass_stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Tile {
    /// The picture's column of the tile's first pixel.
    pub x: u32,
    /// The picture's row of the tile's first pixel.
    pub y: u32,
    /// Columns.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// In pixels. Negative where the buffer starts after the picture does.
    pub offset: i64,
    /// Pixels from one row of the buffer to the next.
    pub stride: u32,
    /// Floats from one pixel of the buffer to the next.
    pub pass_stride: u32,
}

impl Tile {
    /// A tile that fills a buffer of its own.
    pub const fn packed(x: u32, y: u32, width: u32, height: u32, pass_stride: u32) -> Self {
        let offset = (x as i64).wrapping_add((y as i64).wrapping_mul(width as i64)).wrapping_neg();
        Self { x, y, width, height, offset, stride: width, pass_stride }
    }

    /// The number of its pixels.
    #[inline(always)]
    pub const fn pixels(&self) -> u64 {
        self.width as u64 * self.height as u64
    }

    /// The picture's column and row of the tile's `index`th pixel, counted row by row.
    #[inline(always)]
    pub const fn pixel(&self, index: u32) -> [u32; 2] {
        [self.x + index % self.width, self.y + index / self.width]
    }

    /// The first float of a pixel in the film buffer.
    #[inline(always)]
    pub const fn film_index(&self, [x, y]: [u32; 2]) -> u32 {
        (self.offset + x as i64 + y as i64 * self.stride as i64) as u32 * self.pass_stride
    }
}

/// Some samples of some items: the part of a job that one launch, or one filling of the sample
/// slots, covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Chunk {
    /// The item of the launch's index 0.
    pub first_item: u32,
    /// The number of items.
    pub items: u32,
    /// The first sample that each item gets.
    pub first_sample: u32,
    /// The number of samples that each item gets.
    pub samples: u32,
    /// 1 if the output holds sums of earlier samples, and 0 if it is to be overwritten.
    pub continues: u32,
}

impl Chunk {
    /// The samples that each item gets, in the order in which they must be summed.
    #[inline(always)]
    pub const fn sample_range(&self) -> Range<u32> {
        self.first_sample..self.first_sample + self.samples
    }
}

/// A chunk whose items are the pixels of a tile. Each sample of each pixel has a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Batch {
    /// Where the pixels are.
    pub tile: Tile,
    /// Which of them, and which samples.
    pub chunk: Chunk,
    /// The chunk's items times its samples.
    pub slots: u32,
}

impl Batch {
    /// The pixel and the sample of a slot. A pixel's samples are neighbours, so a warp's paths
    /// start out alike.
    #[inline(always)]
    pub const fn work(&self, slot: u32) -> ([u32; 2], u32) {
        let Chunk { first_item, first_sample, samples, .. } = self.chunk;
        (self.tile.pixel(first_item + slot / samples), first_sample + slot % samples)
    }
}

arguments! {
    /// The results of the samples in flight. They finish in any order and are summed in a fixed one.
    pub struct SlotsArg => Slots {
        /// One plane after another, each with a value for every slot of the batch.
        pub values: Output<Vec4>,
        /// What the slots stand for.
        pub batch: Plain<Batch>,
        /// The values of a sample.
        pub planes: u32,
        /// The number of values that the buffer can hold in each plane.
        pub capacity: u32,
    }
}

impl Slots<'_> {
    /// Reads one value of a sample.
    #[inline(always)]
    pub fn get(self, plane: u32, slot: u32) -> Vec4 {
        self.values.get(plane * self.capacity + slot)
    }

    /// Writes one value of a sample. Slots are reused: a sample must write all of its values.
    #[inline(always)]
    pub fn set(self, plane: u32, slot: u32, value: Vec4) {
        self.values.set(plane * self.capacity + slot, value);
    }
}

arguments! {
    /// What the kernel that sums a batch gets. Its indices are the batch's pixels.
    pub struct FilmArg => Film {
        /// The finished samples.
        pub slots: SlotsArg,
        /// The running sums, laid out as the batch's tile says.
        pub sums: Output<f32>,
        /// One counter, of the samples left out because they were not finite.
        pub dropped: Output<u32>,
    }
}

/// Which slots the first stage of a round starts paths for.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Refill {
    /// The slot of the launch's index 0.
    pub first_slot: u32,
    /// 1 if no path is in flight, and 0 if the free ones are those in [`Wave::FREE`].
    pub all_free: u32,
    /// The paths in the pool.
    pub paths: u32,
    /// The queue whose positions are the launch's indices.
    pub input: u32,
    /// The rounds before this one in the batch.
    pub round: u64,
}

arguments! {
    /// What every stage of a split pipeline gets.
    pub struct WaveArg => Wave {
        /// Where results go.
        pub slots: SlotsArg,
        /// Paths that wait for a stage.
        pub queues: QueuesArg,
        /// The state of all paths; see [`Wave::columns`].
        pub state: Output<Vec4>,
        /// See [`Wave::new_path`] and [`Wave::path`].
        pub refill: Plain<Refill>,
    }
}

impl<'a> Wave<'a> {
    /// The queue to which a stage sends a path that has ended. A renderer's own start at 1.
    pub const FREE: QueueId = QueueId(0);

    /// The arrays of path state.
    #[inline(always)]
    pub fn columns(self) -> Columns<'a> {
        Columns::new(self.state, self.refill.paths)
    }

    /// In the stage that starts paths: the free path and the slot that belong to an index.
    #[inline(always)]
    pub fn new_path(self, index: u32) -> (u32, u32) {
        let path = if self.refill.all_free != 0 { index } else { self.path(index) };
        (path, self.refill.first_slot + index)
    }

    /// In any later stage: the path that belongs to an index.
    #[inline(always)]
    pub fn path(self, index: u32) -> u32 {
        self.queues.read(QueueId(self.refill.input), index).expect("a stage's queue has a gap")
    }
}
