//! The device memory that tasks borrow.

use kernel_std::math::Vec4;

use crate::{Buffer, Device, DeviceInfo, DeviceKind, Error, RayQueues, Result};

/// What a split pipeline keeps for each path in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolShape {
    /// Its state, as [`Columns::bytes_per_path`](kernel_std::Columns::bytes_per_path) measures it.
    pub bytes_per_path: u32,
    /// The number of queues, [`Wave::FREE`](kernel_std::Wave::FREE) included.
    pub queues: u32,
}

impl PoolShape {
    /// A pool with this state and this many queues.
    pub fn new(bytes_per_path: u32, queues: u32) -> Self {
        Self { bytes_per_path, queues }
    }
}

/// The sizes of a [`Workspace`]. They change its speed, and never its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorkspaceDesc {
    /// The [`Vec4`] values that a sample gives.
    pub planes: u32,
    /// The samples that can be traced before they must be summed.
    pub slots: u32,
    /// The shape of the path pool, which mega mode does without.
    pub pool: Option<PoolShape>,
    /// The paths in the pool, if there is one: a multiple of [`PATH_BLOCK`](Self::PATH_BLOCK).
    pub paths: u32,
}

impl WorkspaceDesc {
    /// The pool's size is a multiple of this, which keeps every column of the state aligned.
    pub const PATH_BLOCK: u32 = 256;

    /// Sizes that keep a device busy, whatever the tile and the sample count, within half of
    /// `free_bytes` where that is known.
    pub fn for_device(
        device: &DeviceInfo,
        free_bytes: Option<u64>,
        planes: u32,
        pool: Option<PoolShape>,
    ) -> Self {
        // A GPU needs launches that dwarf their tails. A CPU needs a pool that stays in its caches,
        // and few slots: they bound a launch whose paths cost far more than those before, and a cancel.
        let paths_per_thread = match device.kind {
            DeviceKind::Gpu => 32,
            DeviceKind::Cpu => 4096,
        };
        let mut paths = device.threads.saturating_mul(paths_per_thread).clamp(1, 1 << 23);
        loop {
            paths = paths.next_multiple_of(Self::PATH_BLOCK);
            let desc = Self { planes, slots: 4 * paths, pool, paths };
            if paths == Self::PATH_BLOCK || free_bytes.is_none_or(|free| desc.bytes() <= free / 2) {
                return desc;
            }
            paths /= 2;
        }
    }

    /// Exactly what [`Workspace::new`] allocates.
    pub fn bytes(&self) -> u64 {
        let pool = self.pool.map_or(0, |pool| {
            (self.state_len(pool) * VEC4_BYTES)
                .saturating_add(RayQueues::bytes(pool.queues, self.paths))
        });
        self.slots_len()
            .saturating_mul(VEC4_BYTES)
            .saturating_add(pool)
            .saturating_add(size_of::<u32>() as u64)
    }

    fn slots_len(&self) -> u64 {
        u64::from(self.slots) * u64::from(self.planes)
    }

    fn state_len(&self, pool: PoolShape) -> u64 {
        u64::from(self.paths) * u64::from(pool.bytes_per_path) / VEC4_BYTES
    }
}

const VEC4_BYTES: u64 = size_of::<Vec4>() as u64;

#[derive(Debug)]
pub(super) struct Pool {
    pub(super) state: Buffer<Vec4>,
    pub(super) queues: RayQueues,
}

/// Sample slots and the path pool. It outlives its tasks, so that a task allocates nothing.
#[derive(Debug)]
pub struct Workspace {
    desc: WorkspaceDesc,
    pub(super) slots: Buffer<Vec4>,
    pub(super) dropped: Buffer<u32>,
    pub(super) pool: Option<Pool>,
}

impl Workspace {
    /// Allocates the slots, and the pool if `desc` has one.
    pub fn new(device: &dyn Device, desc: WorkspaceDesc) -> Result<Self> {
        let block = WorkspaceDesc::PATH_BLOCK;
        let bad_pool = |pool: PoolShape| {
            pool.queues == 0 || desc.paths == 0 || !desc.paths.is_multiple_of(block)
        };
        if desc.slots_len() == 0 || desc.pool.is_some_and(bad_pool) {
            return Err(Error::Invalid(format!(
                "a workspace needs a slot and a plane, and its pool a queue and paths in whole blocks of {block}: {desc:?}"
            )));
        }
        let pool = desc.pool.map(|pool| {
            let state = Buffer::zeroed(device, "path state", desc.state_len(pool) as usize)?;
            Ok(Pool { state, queues: RayQueues::new(device, pool.queues, desc.paths)? })
        });
        Ok(Self {
            desc,
            pool: pool.transpose()?,
            slots: Buffer::zeroed(device, "sample slots", desc.slots_len() as usize)?,
            dropped: Buffer::zeroed(device, "dropped samples", 1)?,
        })
    }

    /// The sizes that it was allocated with.
    pub fn desc(&self) -> &WorkspaceDesc {
        &self.desc
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pool_follows_the_device_and_its_memory() {
        let desc = |threads, free| {
            let device = DeviceInfo::new("gpu", "a GPU", DeviceKind::Gpu, threads);
            WorkspaceDesc::for_device(&device, free, 1, Some(PoolShape::new(128, 4)))
        };
        assert_eq!(desc(2048 * 20, None).paths * 2, desc(2048 * 40, None).paths);
        let tight = desc(2048 * 40, Some(64 << 20));
        assert!((16 << 20..=32 << 20).contains(&tight.bytes()), "{tight:?}");
        assert_eq!(desc(2048, Some(0)).paths, WorkspaceDesc::PATH_BLOCK);
    }
}
