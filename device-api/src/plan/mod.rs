//! The memory plan: what a job will allocate, known before it allocates anything.

#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::{Device, DeviceKind, Error, Launch, MemDesc, Result, WorkspaceDesc};

const BLOCK: u32 = WorkspaceDesc::PATH_BLOCK;

/// What a job wants of a device's memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// The buffers, other than the scene's, whose size does not depend on the tile or the pool.
    pub fixed: Vec<MemDesc>,
    /// The scene's buffers.
    pub scene: Vec<MemDesc>,
    /// How many of those, from the first, may be [spilled](Plan::spilled) to the host's memory.
    pub cold_buffers: usize,
    /// The most bytes to spill.
    pub host_limit: u64,
    /// The pixels or records of the whole job.
    pub items: u64,
    /// What a tile holds for each of its items: sums, and any input records.
    pub bytes_per_item: u64,
    /// A cap on the items in a tile, for a job that gains no speed from larger ones.
    pub most_tile_items: Option<u32>,
    /// The workspace that it would take with memory to spare, if it traces paths.
    pub workspace: Option<WorkspaceDesc>,
}

/// The memory that a job may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// The bytes that are free or allowed, or `None` if no bound is known.
    pub bytes: Option<u64>,
    /// The part of it that must stay free.
    pub reserve: u64,
}

impl Budget {
    /// `bytes`, of which `reserve` must stay free.
    pub fn new(bytes: Option<u64>, reserve: u64) -> Self {
        Self { bytes, reserve }
    }

    /// A device's free memory less a reserve for its driver, or `limit` where that is less.
    pub fn of(device: &dyn Device, limit: Option<u64>) -> Self {
        // A GPU's driver takes a stack for each resident thread when a kernel is first launched.
        let wanted = match device.info().kind {
            DeviceKind::Gpu => (64 << 20) + 2048 * u64::from(device.info().threads),
            DeviceKind::Cpu => 0,
        };
        let free = device.mem_stats().free_bytes;
        let free = Self::new(free, free.map_or(0, |free| wanted.min(free / 2)));
        let limit = Self::new(limit, 0);
        if limit.available() < free.available() { limit } else { free }
    }

    /// The bytes that may be allocated: all but the reserve.
    pub fn available(&self) -> u64 {
        self.bytes.map_or(u64::MAX, |bytes| bytes.saturating_sub(self.reserve))
    }
}

/// A job's memory in four parts, and the tiles and paths that fit.
///
/// ```
/// use device_api::{Budget, MemDesc, Needs, Plan, WorkspaceDesc};
/// # use device_api::Device;
///
/// let device = device_cpu::CpuDevice::new(Some(2))?;
/// let mut needs = Needs::default();
/// needs.scene.push(MemDesc::new("spheres", 1 << 20));
/// needs.items = 1920 * 1080;
/// needs.bytes_per_item = 16;
/// needs.workspace = Some(WorkspaceDesc::for_device(device.info(), None, 1, None));
///
/// let plan = Plan::new(&needs, Budget::new(Some(16 << 20), 0))?;
/// assert!(plan.bytes() <= 16 << 20 && plan.is_split());
/// assert_eq!(plan.tiles().map(|tile| tile.end - tile.start).sum::<u64>(), 1920 * 1080);
/// # Ok::<(), device_api::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The budget that the job was fitted into.
    pub budget: Budget,
    /// The fixed buffers, and the workspace's counters.
    pub fixed_bytes: u64,
    /// The scene's buffers that lie on the device.
    pub scene_bytes: u64,
    /// How many of the scene's buffers, from the first, are to lie [on the host](MemDesc::on_host).
    pub spilled: usize,
    /// Their size, which is no part of [`bytes`](Plan::bytes).
    pub spilled_bytes: u64,
    /// The buffers of one tile.
    pub tile_bytes: u64,
    /// A path's state, its places in the queues, and its share of the sample slots.
    pub bytes_per_path: u64,
    /// The paths, in whole [blocks](WorkspaceDesc::PATH_BLOCK); 0 with no workspace.
    pub paths: u32,
    /// The items of the whole job.
    pub items: u64,
    /// The items that a tile's buffers must hold.
    pub tile_items: u32,
    /// The workspace to allocate.
    pub workspace: Option<WorkspaceDesc>,
}

impl Plan {
    /// Fits a job into a budget. The path pool and the tile share what the other buffers leave.
    ///
    /// The pool shrinks first, down to an eighth of its wanted size or a quarter of that room,
    /// whichever is less. A smaller pool would cost more time than tiles do. So if the whole job still
    /// does not fit, it is split into tiles, and the pool may take three quarters of the room.
    ///
    /// If one block of paths and one of items do not fit, cold buffers are spilled until the pool and the
    /// tile have a quarter of the budget. If that is not allowed or not enough, it is
    /// [`Error::DoesNotFit`].
    pub fn new(needs: &Needs, budget: Budget) -> Result<Self> {
        let spilled = needs.spilled_within(budget.available());
        let least = needs.least_bytes(spilled);
        let available = u128::from(budget.available());
        if least > available {
            return Err(needs.does_not_fit(spilled, budget));
        }
        // From here on every sum is at most the budget, so it fits 64 bits.
        let fixed = total(&needs.fixed) as u64;
        let scene = total(&needs.scene[spilled..]) as u64;
        let room = budget.available() - fixed - scene;
        let pool = PoolSizes(needs.workspace);

        let beside_whole = u128::from(room).checked_sub(needs.tile_bytes(needs.wanted_items()));
        let smallest = pool.blocks_within(room / 4).min(pool.wanted_blocks() / 8).max(1);
        let blocks = match beside_whole.map(|left| pool.blocks_within(left as u64)) {
            Some(blocks) if blocks >= smallest => blocks,
            _ => {
                let beside_least = room - needs.tile_bytes(needs.least_items()) as u64;
                pool.blocks_within(beside_least.min(room / 4 * 3)).max(1)
            }
        };

        // A buffer has fewer than 2³² words, and a launch has its limit too.
        let for_tile = (room - pool.bytes(blocks)).min(4 * u64::from(u32::MAX));
        let most = for_tile.checked_div(needs.bytes_per_item).unwrap_or(u64::MAX);
        let tiles = needs
            .items
            .div_ceil(most.min(needs.wanted_items()).clamp(1, Launch::MAX_INDICES.into()));
        let tile_items = needs.items.div_ceil(tiles.max(1));

        let workspace = pool.desc(blocks);
        let paths = workspace.map_or(0, |workspace| workspace.paths);
        let bytes_per_path = (pool.bytes(1) - pool.bytes(0)) / u64::from(BLOCK);
        Ok(Self {
            budget,
            fixed_bytes: fixed + pool.bytes(blocks) - bytes_per_path * u64::from(paths),
            scene_bytes: scene,
            spilled,
            spilled_bytes: total(&needs.scene[..spilled]) as u64,
            tile_bytes: tile_items * needs.bytes_per_item,
            bytes_per_path,
            paths,
            items: needs.items,
            tile_items: tile_items as u32,
            workspace,
        })
    }

    /// Plans within [`Budget::of`] the device, and calls `allocate`. If that runs out of memory,
    /// as it does when another process has taken some meanwhile, this plans again smaller.
    pub fn allocate<T>(
        device: &dyn Device,
        needs: &Needs,
        mut limit: Option<u64>,
        mut allocate: impl FnMut(&Self) -> Result<T>,
    ) -> Result<(Self, T)> {
        loop {
            let plan = Self::new(needs, Budget::of(device, limit))?;
            let least = needs.least_bytes(needs.most_spilled()) as u64;
            match allocate(&plan) {
                Err(error @ Error::OutOfMemory { .. }) if plan.bytes() > least => {
                    tracing::info!(device = device.info().id, "{error}; planning again smaller");
                    limit = Some(least + (plan.bytes() - least) / 2);
                }
                result => return Ok((plan, result?)),
            }
        }
    }

    /// The bytes that the job allocates in all.
    pub fn bytes(&self) -> u64 {
        let pool = self.bytes_per_path * u64::from(self.paths);
        self.fixed_bytes + self.scene_bytes + self.tile_bytes + pool
    }

    /// Whether the job takes more than one tile.
    pub fn is_split(&self) -> bool {
        self.tile_count() > 1
    }

    /// The number of [`tiles`](Plan::tiles).
    pub fn tile_count(&self) -> u64 {
        self.items.div_ceil(self.tile_items.max(1).into())
    }

    /// The items of each tile. They cover the job once, and none is empty.
    /// [`Task::render_range`](crate::Task::render_range) renders one.
    pub fn tiles(&self) -> impl Iterator<Item = Range<u64>> + Clone + use<> {
        let items = self.items;
        let step = u64::from(self.tile_items);
        (0..self.tile_count())
            .map(move |tile| tile * step..(tile * step).saturating_add(step).min(items))
    }
}

impl Needs {
    fn wanted_items(&self) -> u64 {
        self.most_tile_items.map_or(self.items, |most| self.items.min(most.max(1).into()))
    }

    fn least_items(&self) -> u64 {
        self.wanted_items().min(BLOCK.into())
    }

    fn tile_bytes(&self, items: u64) -> u128 {
        u128::from(items) * u128::from(self.bytes_per_item)
    }

    fn least_bytes(&self, spilled: usize) -> u128 {
        let pool = u128::from(PoolSizes(self.workspace).bytes(1));
        total(&self.fixed)
            + total(&self.scene[spilled..])
            + self.tile_bytes(self.least_items())
            + pool
    }

    fn most_spilled(&self) -> usize {
        let is_allowed = |&count: &usize| total(&self.scene[..count]) <= self.host_limit.into();
        (0..=self.cold_buffers.min(self.scene.len())).rfind(is_allowed).unwrap_or(0)
    }

    fn spilled_within(&self, available: u64) -> usize {
        if self.least_bytes(0) <= available.into() {
            return 0;
        }
        let pool = self.workspace.map_or(0, |wanted| wanted.bytes());
        let working =
            (u128::from(pool) + self.tile_bytes(self.wanted_items())).min((available / 4).into());
        let most = self.most_spilled();
        (0..most)
            .find(|&spilled| self.least_bytes(spilled) + working <= available.into())
            .unwrap_or(most)
    }

    fn does_not_fit(&self, spilled: usize, budget: Budget) -> Error {
        let needed = self.least_bytes(spilled);
        let saturate = |bytes: u128| u64::try_from(bytes).unwrap_or(u64::MAX);
        let mut largest = vec![
            MemDesc::new("the smallest tile", saturate(self.tile_bytes(self.least_items()))),
            MemDesc::new("the smallest pool", PoolSizes(self.workspace).bytes(1)),
        ];
        largest.extend(self.scene[spilled..].iter().chain(&self.fixed).cloned());
        largest.retain(|desc| desc.bytes > 0);
        largest.sort_by_key(|desc| std::cmp::Reverse(desc.bytes));
        largest.truncate(3);
        Error::DoesNotFit { needed: saturate(needed), available: budget.available(), largest }
    }
}

fn total(buffers: &[MemDesc]) -> u128 {
    buffers.iter().map(|desc| u128::from(desc.bytes)).sum()
}

/// The workspace that a job wants, at any number of blocks. Its slots shrink with its paths.
struct PoolSizes(Option<WorkspaceDesc>);

impl PoolSizes {
    fn wanted_blocks(&self) -> u32 {
        self.0.map_or(1, |wanted| (wanted.paths / BLOCK).max(1))
    }

    fn desc(&self, blocks: u32) -> Option<WorkspaceDesc> {
        self.0.map(|wanted| {
            let slots_per_path = (wanted.slots / (self.wanted_blocks() * BLOCK)).max(1);
            let paths = blocks * BLOCK;
            WorkspaceDesc { paths, slots: paths * slots_per_path, ..wanted }
        })
    }

    fn bytes(&self, blocks: u32) -> u64 {
        self.desc(blocks).map_or(0, |desc| desc.bytes())
    }

    /// The most blocks, up to those wanted, that take no more than `bytes`.
    fn blocks_within(&self, bytes: u64) -> u32 {
        let counters = self.bytes(0);
        let block = self.bytes(1) - self.bytes(0);
        let fitting = bytes.saturating_sub(counters).checked_div(block).unwrap_or(u64::MAX);
        fitting.min(self.wanted_blocks().into()) as u32
    }
}
