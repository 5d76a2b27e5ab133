//! The memory limits of the process's cgroup and of those above it, in either version of cgroups.

use std::fs;
use std::path::{Path, PathBuf};

use procfs_core::process::{MountInfo, MountInfos};
use procfs_core::{FromRead, ProcessCGroups};

/// Version 1 writes "no limit" as a number above this.
const UNLIMITED: u64 = 1 << 62;

#[derive(Debug, Default)]
pub(super) struct Cgroup {
    is_v1: bool,
    /// The folders of the process's own group and of all that are visible above it.
    levels: Vec<PathBuf>,
}

impl Cgroup {
    /// The memory cgroup of the process that has this folder in `/proc`.
    pub(super) fn find(process: &Path) -> Option<Self> {
        let groups = ProcessCGroups::from_file(process.join("cgroup")).ok()?.0;
        let v1 = groups.iter().find(|group| group.controllers.iter().any(|name| name == "memory"));
        let group = v1.or_else(|| groups.iter().find(|group| group.hierarchy == 0))?;
        let is_v1 = v1.is_some();
        let has_memory = |mount: &&MountInfo| match is_v1 {
            true => mount.fs_type == "cgroup" && mount.super_options.contains_key("memory"),
            false => mount.fs_type == "cgroup2",
        };
        // A container mounts only its own part of the hierarchy.
        let levels = |mount: &MountInfo| {
            let within = Path::new(&group.pathname).strip_prefix(&mount.root).ok()?;
            Some(within.ancestors().map(|level| mount.mount_point.join(level)).collect())
        };
        let mounts = MountInfos::from_file(process.join("mountinfo")).ok()?.0;
        Some(Self { is_v1, levels: mounts.iter().rev().filter(has_memory).find_map(levels)? })
    }

    /// The bytes that its processes may still take, with as much of the free swap as they may use.
    pub(super) fn room(&self, free_swap: u64) -> Option<u64> {
        let least = |limit: &str, usage: &str, has_cache: bool| {
            let left = |level: &PathBuf| {
                let limit = number(&level.join(limit)).filter(|&limit| limit < UNLIMITED)?;
                let cache = if has_cache { self.cache(level) } else { 0 };
                let used = number(&level.join(usage)).unwrap_or(0).saturating_sub(cache);
                Some(limit.saturating_sub(used))
            };
            self.levels.iter().filter_map(left).min().unwrap_or(u64::MAX)
        };
        let room = if self.is_v1 {
            let memory = least("memory.limit_in_bytes", "memory.usage_in_bytes", true);
            let with_swap =
                least("memory.memsw.limit_in_bytes", "memory.memsw.usage_in_bytes", true);
            memory.saturating_add(free_swap).min(with_swap)
        } else {
            let swap = least("memory.swap.max", "memory.swap.current", false);
            least("memory.max", "memory.current", true).saturating_add(swap.min(free_swap))
        };
        (room < u64::MAX).then_some(room)
    }

    /// What a level is charged for cached files. The kernel gives that up before it kills.
    fn cache(&self, level: &Path) -> u64 {
        let names = match self.is_v1 {
            true => &["total_active_file", "total_inactive_file"][..],
            false => &["active_file", "inactive_file", "slab_reclaimable"],
        };
        let stat = fs::read_to_string(level.join("memory.stat")).unwrap_or_default();
        let counts = stat.lines().filter_map(|line| line.split_once(' '));
        counts
            .filter(|(name, _)| names.contains(name))
            .filter_map(|(_, n)| n.parse::<u64>().ok())
            .sum()
    }
}

fn number(file: &Path) -> Option<u64> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The room of a process with this `cgroup` file, whose hierarchy from `root` down has these files.
    fn room(
        groups: &str,
        root: &str,
        mount: &str,
        files: &[(&str, &str)],
        swap: u64,
    ) -> Option<u64> {
        let folder = tempfile::tempdir().unwrap();
        let point = folder.path().join("mounted");
        let mounts = format!(
            "1 0 0:1 / /elsewhere rw - cgroup cgroup rw,cpu\n2 0 0:2 {root} {} rw - {mount}\n",
            point.display()
        );
        fs::write(folder.path().join("cgroup"), groups).unwrap();
        fs::write(folder.path().join("mountinfo"), mounts).unwrap();
        for (name, text) in files {
            fs::create_dir_all(point.join(name).parent().unwrap()).unwrap();
            fs::write(point.join(name), format!("{text}\n")).unwrap();
        }
        Cgroup::find(folder.path()).unwrap().room(swap)
    }

    const V1: &str = "cgroup cgroup rw,memory";
    const V2: &str = "cgroup2 cgroup2 rw";

    #[test]
    fn the_tightest_of_nested_limits_counts_and_cached_files_do_not() {
        let files = [
            ("job/memory.max", "1000"),
            ("job/memory.current", "900"),
            (
                "job/memory.stat",
                "anon 300\nfile 600\nactive_file 100\ninactive_file 400\nshmem 100",
            ),
            ("job/memory.swap.max", "50"),
            ("job/memory.swap.current", "20"),
            ("job/step/memory.max", "800"),
            ("job/step/memory.current", "100"),
            ("job/step/task/memory.max", "max"),
        ];
        let room = |swap| room("0::/job/step/task/leaf\n", "/", V2, &files, swap);
        assert_eq!([0, 10, 5000].map(room), [600, 610, 630].map(Some));
    }

    #[test]
    fn version_1_is_read_where_it_has_the_controller_and_a_container_mounts_a_part() {
        let groups = "5:cpu:/other\n4:memory:/docker/abc/inner\n0::/\n";
        let files = [
            ("memory.limit_in_bytes", "1000"),
            ("memory.usage_in_bytes", "700"),
            ("memory.memsw.limit_in_bytes", "2000"),
            ("memory.memsw.usage_in_bytes", "800"),
            ("memory.stat", "inactive_file 7\ntotal_inactive_file 150\ntotal_active_file 50"),
            ("inner/memory.limit_in_bytes", "9223372036854771712"),
        ];
        let room = |swap| room(groups, "/docker/abc", V1, &files, swap);
        assert_eq!([0, 100, 5000].map(room), [500, 600, 1400].map(Some));
    }

    #[test]
    fn a_group_without_a_limit_has_no_bound() {
        assert_eq!(room("0::/\n", "/", V2, &[("memory.max", "max")], 9), None);
        let unlimited = [("memory.limit_in_bytes", "9223372036854771712")];
        assert_eq!(room("4:memory:/\n", "/", V1, &unlimited, 9), None);
    }
}
