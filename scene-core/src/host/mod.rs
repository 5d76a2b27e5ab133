//! How much memory the host has left for this process.
//!
//! Linux grants an allocation that it cannot back, and kills the process when the pages are first
//! written. So the room is read from the kernel's accounts before memory is taken.

mod cgroup;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use procfs_core::process::{Limit, LimitValue, Limits, Status};
use procfs_core::{FromRead, Meminfo};

use self::cgroup::Cgroup;
use crate::error::{Error, Result};
use crate::memory::no_room;

/// What stays free for allocations that are too small to count. The room is read again each time
/// this much has been claimed.
pub const SLACK_BYTES: u64 = 16 << 20;

/// Threads that start later map their stacks, and vectors their spare capacity, and write little of it.
const ADDRESS_SLACK_BYTES: u64 = 16 << 20;

/// The variable that takes the place of the machine's and the cgroup's limits.
const OVERRIDE: &str = "KILN_HOST_MIB";

/// The memory that the process may still take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Room {
    /// The least that any limit leaves.
    pub bytes: u64,
    /// The name of that limit, to use in a sentence.
    pub limit: &'static str,
}

/// The memory of this process, as far as the system tells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Account {
    /// What is resident now.
    pub held_bytes: u64,
    /// The most that has been resident.
    pub peak_bytes: u64,
    /// It is known on Linux.
    pub room: Option<Room>,
    /// Whether a limit counts the addresses that are mapped and never used.
    pub limits_addresses: bool,
}

impl Account {
    /// Fails only if the variable that overrides the limits is no number.
    pub fn read() -> Result<Self> {
        static CGROUP: LazyLock<Cgroup> =
            LazyLock::new(|| Cgroup::find(Path::new("/proc/self")).unwrap_or_default());
        let status = Status::from_file("/proc/self/status").ok();
        let bytes =
            |kib: fn(&Status) -> Option<u64>| status.as_ref().and_then(kib).unwrap_or(0) << 10;
        let held_bytes = bytes(|status| status.vmrss);

        let mut rooms = Vec::new();
        let mut limits_addresses = false;
        if let Some(text) = std::env::var_os(OVERRIDE) {
            let mib = text.to_str().and_then(|text| text.parse::<u32>().ok());
            let mib =
                mib.ok_or_else(|| Error::invalid(format!("{OVERRIDE} must be a whole number")))?;
            rooms.push((Some((u64::from(mib) << 20).saturating_sub(held_bytes)), OVERRIDE));
        } else if let Ok(Meminfo { mem_available, swap_free, .. }) =
            Meminfo::from_file("/proc/meminfo")
        {
            rooms.push((mem_available.map(|bytes| bytes + swap_free), "the machine's free memory"));
            rooms.push((CGROUP.room(swap_free), "the cgroup's memory limit"));
        }
        if let Ok(limits) = Limits::from_file("/proc/self/limits") {
            let left = |limit: Limit, used: u64| match limit.soft_limit {
                LimitValue::Value(most) => Some(most.saturating_sub(used + ADDRESS_SLACK_BYTES)),
                LimitValue::Unlimited => None,
            };
            limits_addresses = matches!(limits.max_address_space.soft_limit, LimitValue::Value(_));
            let mapped = bytes(|status| status.vmsize);
            rooms.push((left(limits.max_address_space, mapped), "the limit of ulimit -v"));
            let data = bytes(|status| status.vmdata);
            rooms.push((left(limits.max_data_size, data), "the limit of ulimit -d"));
        }
        let known =
            rooms.into_iter().filter_map(|(bytes, limit)| Some(Room { bytes: bytes?, limit }));
        Ok(Self {
            held_bytes,
            peak_bytes: bytes(|status| status.vmhwm),
            room: known.min(),
            limits_addresses,
        })
    }

    /// Fails unless there is room for this many more bytes, and the allocator would grant them.
    pub fn check(&self, bytes: u64) -> Result<()> {
        let count = usize::try_from(bytes).unwrap_or(usize::MAX);
        if let Some(Room { bytes: left, limit }) = self.room.filter(|room| bytes > room.bytes) {
            return Err(no_room::<u8>(count).within(format_args!("{limit} leaves {left} bytes")));
        }
        let mut probe = Vec::<u8>::new();
        let granted = probe.try_reserve_exact(count);
        std::hint::black_box(probe);
        granted.map_err(|_| no_room::<u8>(count))
    }
}

/// Leave to take some memory.
#[derive(Debug)]
pub struct Claim(Option<MutexGuard<'static, ()>>);

impl Claim {
    /// Whether the same claim on every thread could pass the limit. Other threads then wait for this
    /// one to be dropped, and its pages must be written before that, or their check would miss them.
    pub(crate) fn is_tight(&self) -> bool {
        self.0.is_some()
    }
}

/// Fails if taking this many bytes would leave less than the [slack](SLACK_BYTES). Small claims add
/// up, so most cost one atomic addition.
pub fn claim(bytes: u64) -> Result<Claim> {
    static UNCHECKED: AtomicU64 = AtomicU64::new(0);
    static TURN: Mutex<()> = Mutex::new(());
    if UNCHECKED.fetch_add(bytes, Relaxed).saturating_add(bytes) < SLACK_BYTES {
        return Ok(Claim(None));
    }
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let account = Account::read()?;
    let wanted = bytes.saturating_add(SLACK_BYTES);
    account.check(wanted)?;
    UNCHECKED.store(0, Relaxed);
    let threads = rayon::current_num_threads() as u64;
    let is_tight = account.room.is_some_and(|room| room.bytes / (threads + 1) < wanted);
    Ok(Claim(is_tight.then_some(turn)))
}
