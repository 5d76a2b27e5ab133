use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::PoolShape;

const MIB: u64 = 1 << 20;

/// A path takes 128 bytes of state, 4 places in queues and 8 slots: 272 bytes. The counters take 36.
fn needs(scene_bytes: u64, items: u64) -> Needs {
    let paths = 1 << 16;
    let pool = Some(PoolShape::new(128, 4));
    Needs {
        fixed: vec![MemDesc::new("table", 64)],
        scene: vec![MemDesc::new("nodes", scene_bytes)],
        items,
        bytes_per_item: 16,
        workspace: Some(WorkspaceDesc { planes: 1, slots: 8 * paths, pool, paths }),
        ..Needs::default()
    }
}

fn plan(needs: &Needs, bytes: u64) -> Result<Plan> {
    Plan::new(needs, Budget::new(Some(bytes), 0))
}

#[test]
fn with_room_to_spare_a_job_gets_what_it_wants() {
    let needs = needs(1000, 5000);
    let plan = Plan::new(&needs, Budget::new(None, 0)).unwrap();
    assert_eq!((plan.fixed_bytes, plan.scene_bytes, plan.tile_bytes), (100, 1000, 80_000));
    assert_eq!((plan.bytes_per_path, plan.workspace, plan.tile_count()), (272, needs.workspace, 1));
}

#[test]
fn the_pool_shrinks_before_the_tile_is_split() {
    let needs = needs(0, 1 << 20);
    let beside_film = |paths: u64| plan(&needs, 100 + 16 * MIB + 272 * paths).unwrap();
    for (room, paths) in [(65536, 65536), (65535, 65280), (8192, 8192)] {
        assert_eq!((beside_film(room).paths, beside_film(room).is_split()), (paths, false));
    }
    assert!(beside_film(8191).is_split());
}

/// Three cold buffers of 4 MiB, and one of 1 MiB that must stay on the device.
fn cold_needs(host_limit: u64) -> Needs {
    let scene = [("texels", 4), ("vertices", 4), ("nodes", 4), ("materials", 1)];
    let scene = scene.map(|(name, size)| MemDesc::new(name, size * MIB)).into();
    Needs { scene, cold_buffers: 3, host_limit, ..needs(0, 1 << 20) }
}

#[test]
fn cold_buffers_are_spilled_in_order_and_only_if_the_scene_does_not_fit() {
    for (budget, spilled) in [(14, 0), (13, 1), (12, 2), (7, 2), (6, 3), (2, 3)] {
        let plan = plan(&cold_needs(u64::MAX), budget * MIB).unwrap();
        assert_eq!((plan.spilled, plan.spilled_bytes), (spilled, 4 * MIB * spilled as u64));
        assert_eq!(plan.scene_bytes + plan.spilled_bytes, 13 * MIB);
        assert!(plan.bytes() <= budget * MIB);
    }
}

#[test]
fn no_more_is_spilled_than_the_host_may_take() {
    assert_eq!(plan(&cold_needs(8 * MIB), 6 * MIB).unwrap().spilled, 2);
    for (host_limit, budget) in [(0, 13 * MIB), (8 * MIB - 1, 6 * MIB), (u64::MAX, MIB)] {
        assert!(matches!(plan(&cold_needs(host_limit), budget), Err(Error::DoesNotFit { .. })));
    }
}

#[test]
fn a_job_may_ask_for_small_tiles_and_keep_its_pool() {
    let needs = Needs { most_tile_items: Some(1000), ..needs(0, 1 << 20) };
    let plan = plan(&needs, 100 + 16_000 + 272 * 65536).unwrap();
    assert_eq!((plan.tile_items, plan.tile_count(), plan.paths), (1000, 1049, 65536));
}

#[test]
fn the_reserve_stays_free() {
    let needs = needs(0, 1 << 20);
    let reserved = Plan::new(&needs, Budget::new(Some(30 * MIB), 10 * MIB)).unwrap();
    assert_eq!(reserved.bytes(), plan(&needs, 20 * MIB).unwrap().bytes());
    assert!(Plan::new(&needs, Budget::new(Some(MIB), 2 * MIB)).is_err());
}

#[test]
fn a_scene_past_the_budget_is_refused_with_the_largest_buffers() {
    let error = plan(&needs(5 << 32, 1000), 1 << 32).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the job needs at least 21474910308 bytes of device memory and 4294967296 are available; \
         the largest parts are nodes (21474836480), the smallest pool (69668), \
         the smallest tile (4096)"
    );
}

#[test]
fn sums_past_64_bits_are_refused() {
    let mut needs = needs(u64::MAX, u64::MAX);
    needs.bytes_per_item = u64::MAX;
    let error = Plan::new(&needs, Budget::new(None, 0)).unwrap_err();
    assert!(matches!(error, Error::DoesNotFit { needed: u64::MAX, .. }));
}

#[test]
fn budgets_items_and_paths_may_pass_32_bits() {
    let mut needs = needs(5 << 32, 3 << 32);
    let paths = u32::MAX - 255;
    needs.workspace = needs.workspace.map(|desc| WorkspaceDesc { paths, slots: paths, ..desc });
    let plan = plan(&needs, 1 << 44).unwrap();
    assert_eq!((plan.paths, plan.tile_count()), (paths, 13));
    assert_eq!(plan.tiles().last().unwrap().end, 3 << 32);
    assert_eq!(plan.bytes(), 100 + (5 << 32) + plan.tile_bytes + 160 * u64::from(paths));
}

#[test]
fn the_least_memory_takes_tiles_of_a_block_at_most() {
    let least = 100 + 272 * 256 + 16 * 256;
    let tiles = |items| -> Vec<_> {
        plan(&needs(0, items), least).unwrap().tiles().map(|tile| (tile.start, tile.end)).collect()
    };
    assert_eq!(tiles(0), []);
    assert_eq!(tiles(255), [(0, 255)]);
    assert_eq!(tiles(256), [(0, 256)]);
    assert_eq!(tiles(257), [(0, 129), (129, 257)]);
    assert!(plan(&needs(0, 256), least - 1).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000, rng_seed: RngSeed::Fixed(1), ..Default::default()
    })]

    #[test]
    fn a_plan_fits_and_its_tiles_cover_the_job_once(
        (scene, items, bytes_per_item) in (0..1u64 << 16, 0..1u64 << 17, 0..100u64),
        (budget, shift, traces_paths) in (0..1u64 << 26, 0..10u32, any::<bool>()),
    ) {
        let mut needs = Needs { bytes_per_item, ..needs(scene, items) };
        needs.workspace = needs.workspace.filter(|_| traces_paths);
        let budget = budget >> shift;
        let made = match plan(&needs, budget) {
            Err(Error::DoesNotFit { needed, .. }) => {
                prop_assert!(needed > budget && plan(&needs, needed).is_ok());
                return Ok(());
            }
            other => other.unwrap(),
        };
        let workspace = made.workspace.map_or(0, |desc| desc.bytes());
        let tile = u64::from(made.tile_items) * bytes_per_item;
        prop_assert_eq!(made.bytes(), 64 + scene + tile + workspace);
        prop_assert!(made.bytes() <= budget && made.paths.is_multiple_of(BLOCK));
        prop_assert_eq!(made.paths > 0, traces_paths);
        let mut next = 0;
        for tile in made.tiles() {
            prop_assert!(tile.start == next && !tile.is_empty());
            prop_assert!(tile.end - tile.start <= made.tile_items.into());
            next = tile.end;
        }
        prop_assert_eq!(next, items);
        if !made.is_split() {
            let exact = plan(&needs, made.bytes()).unwrap();
            prop_assert_eq!((exact.bytes(), exact.is_split()), (made.bytes(), false));
        }
    }
}
