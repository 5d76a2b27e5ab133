//! Packing a scene on a host that runs out of memory gives an error, and never an abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use scene_core::glam::{DAffine3, DVec3};
use scene_core::{
    Environment, EnvironmentMap, Error, Image, Instance, Material, Mesh, PackOptions, Packed,
    Pixels, Primitive, Scene, Texture,
};

/// Every array that grows with the test's scene is at least this large.
const LARGE: usize = 20_000;

/// The large allocations that are still granted.
static GRANTS: AtomicUsize = AtomicUsize::new(usize::MAX);

struct SmallHost;

// SAFETY: it passes each call on to the system's allocator, or fails it.
unsafe impl GlobalAlloc for SmallHost {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let take = || GRANTS.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok();
        if layout.size() >= LARGE && !take() {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the system's allocator made the block.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static HOST: SmallHost = SmallHost;

/// A strip of triangles, every second of which lies on top of all the others of its kind.
fn strip(count: u32, material: usize) -> Mesh {
    let positions = Vec::from_iter((0..count + 2).map(|i| [(i / 2) as f32, (i % 2) as f32, 0.0]));
    let triangles = (0..count).map(|i| if i % 2 == 0 { [i, i + 1, i + 2] } else { [0, 1, 2] });
    let mut primitive = Primitive::new(positions, Vec::from_iter(triangles), material);
    primitive.colors = vec![[1.0; 4]; primitive.positions.len()];
    Mesh::new("", [primitive])
}

#[test]
fn any_large_allocation_may_fail() {
    let mut scene = Scene::default();
    let mut lamp = Material::diffuse([0.5; 3]);
    lamp.emission = [1.0; 3];
    lamp.emission_texture = Some(Texture::new(0));
    scene.materials = vec![Material::diffuse([0.5; 3]), lamp];
    scene.images.push(Image::new(80, 80, Pixels::Rgba16(vec![[9999; 4]; 6400])));
    scene.environment = Environment::Map(EnvironmentMap::new(80, 40, vec![[1.0; 3]; 3200]));
    scene.meshes = vec![strip(6000, 0), strip(6000, 1)];
    let placed = |i: u32| DAffine3::from_translation(DVec3::Z * f64::from(i));
    scene.instances.extend((0..3000).map(|i| Instance::new("", usize::from(i == 0), placed(i))));

    let mut failures = 0;
    let packed = loop {
        GRANTS.store(failures, Relaxed);
        let packed = Packed::new(&scene, &PackOptions::default());
        GRANTS.store(usize::MAX, Relaxed);
        match packed {
            Err(Error::OutOfMemory { .. }) => failures += 1,
            other => break other.unwrap(),
        }
    };
    assert!(failures > 20, "{failures}");
    assert_eq!(packed.triangle_count(), 3000 * 6000);
}
