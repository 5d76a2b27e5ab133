//! A scene that changes while it is on a device.
//!
//! Each version is packed as a new scene would be, and so gives the same bits. Work is saved by
//! hashing: a BVH over the same leaves is not built again, and a page that the device already holds
//! is not sent again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;
use device_api::{Buffer, Device, Queue, RawBuffer};
use kernel_std::Input;
use kernel_std::abi::Span;
use rayon::prelude::*;
use tracer::SceneArg;
use tracer::geometry::Leaf;
use xxhash_rust::xxh3::xxh3_128;

use super::arrays::{Store, desc};
use super::bvh::WideBvh;
use super::{PackOptions, Packed};
use crate::error::Result;
use crate::{Scene, ValidScene};

const PAGE_BYTES: usize = 4096;

/// A packed scene, and its copy on one device.
#[derive(Debug)]
pub struct LiveScene {
    packed: Packed,
    bvhs: HashMap<u128, Arc<WideBvh>>,
    device_arrays: HashMap<&'static str, DeviceArray>,
    /// `None` until the device has the latest version.
    arg: Option<SceneArg>,
    features: tracer::Features,
}

/// One array on the device, and the hash of each of its pages.
#[derive(Debug)]
struct DeviceArray {
    buffer: RawBuffer,
    span: Span,
    pages: Vec<u128>,
}

impl LiveScene {
    /// Packs the first version.
    pub fn new(scene: &Scene) -> Result<Self> {
        let (packed, bvhs) = pack(scene, &HashMap::new())?;
        Ok(Self {
            packed,
            bvhs,
            device_arrays: HashMap::new(),
            arg: None,
            features: scene.features(),
        })
    }

    /// Packs a new version. A scene that is refused changes nothing.
    pub fn repack(&mut self, scene: &Scene) -> Result<()> {
        (self.packed, self.bvhs) = pack(scene, &self.bvhs)?;
        self.arg = None;
        self.features = scene.features();
        Ok(())
    }

    /// The latest version, on the host.
    pub fn packed(&self) -> &Packed {
        &self.packed
    }

    /// Sends the device what it lacks, and gives the scene as a kernel's argument, valid until the
    /// next [`repack`](LiveScene::repack). A failure frees the whole copy.
    pub fn sync(&mut self, device: &dyn Device) -> device_api::Result<u64> {
        if self.arg.is_some() {
            return Ok(0);
        }
        let device_arrays = std::mem::take(&mut self.device_arrays);
        let mut sender = Sender { device, queue: device.queue()?, device_arrays, bytes: 0 };
        let arg = self.packed.arrays.store(&self.packed.constants, &mut sender)?;
        sender.queue.fence()?;
        self.device_arrays = sender.device_arrays;
        self.arg = Some(arg);
        Ok(sender.bytes)
    }

    /// The scene as a kernel's argument, if the device has the latest version.
    pub fn arg(&self) -> Option<SceneArg> {
        self.arg
    }

    /// What the latest version needs of the kernels.
    pub fn features(&self) -> tracer::Features {
        self.features
    }
}

fn pack(
    scene: &Scene,
    old: &HashMap<u128, Arc<WideBvh>>,
) -> Result<(Packed, HashMap<u128, Arc<WideBvh>>)> {
    let used = Mutex::new(HashMap::new());
    let packed = Packed::with_bvhs(ValidScene::new(scene)?, &PackOptions::default(), &|leaves| {
        let key = shape_hash(leaves);
        let bvh = old.get(&key).cloned().map_or_else(|| super::geometry::build(leaves), Ok)?;
        used.lock().unwrap_or_else(PoisonError::into_inner).insert(key, bvh.clone());
        Ok(bvh)
    })?;
    Ok((packed, used.into_inner().unwrap_or_else(PoisonError::into_inner)))
}

/// A hash of all that a BVH depends on, which leaves out materials and indices.
fn shape_hash(leaves: &[Leaf]) -> u128 {
    let shape = |leaf: &Leaf| Leaf {
        flags: leaf.flags & Leaf::INSTANCE,
        instance: 0,
        triangle: 0,
        ..*leaf
    };
    let hash = |chunk: &[Leaf]| hash(&chunk.iter().map(shape).collect::<Vec<_>>());
    self::hash(&leaves.par_chunks(1024).map(hash).collect::<Vec<_>>())
}

fn hash(values: &[impl Pod]) -> u128 {
    xxh3_128(bytemuck::cast_slice(values))
}

struct Sender<'d> {
    device: &'d dyn Device,
    queue: Box<dyn Queue>,
    device_arrays: HashMap<&'static str, DeviceArray>,
    bytes: u64,
}

impl Store for Sender<'_> {
    fn put<T: Pod>(&mut self, name: &'static str, elements: &[T]) -> device_api::Result<Input<T>> {
        let old = self
            .device_arrays
            .remove(name)
            .filter(|array| array.span.len as usize == elements.len());
        if elements.is_empty() {
            return Ok(Input::default());
        }
        let array = match old {
            Some(array) => array,
            None => {
                let new =
                    Buffer::<T>::zeroed(self.device, &desc(name, elements).name, elements.len())?;
                DeviceArray {
                    buffer: new.raw().clone(),
                    span: bytemuck::cast(new.input()),
                    pages: Vec::new(),
                }
            }
        };

        let bytes: &[u8] = bytemuck::cast_slice(elements);
        let pages: Vec<u128> = bytes.par_chunks(PAGE_BYTES).with_min_len(64).map(hash).collect();
        let stale: Vec<usize> =
            (0..pages.len()).filter(|&page| array.pages.get(page) != Some(&pages[page])).collect();
        for run in stale.chunk_by(|page, next| page + 1 == *next) {
            let start = run[0] * PAGE_BYTES;
            let end = bytes.len().min(start + run.len() * PAGE_BYTES);
            self.queue.write(array.buffer.region(start as u64..end as u64)?, &bytes[start..end])?;
            self.bytes += (end - start) as u64;
        }
        let input = array.span.into();
        self.device_arrays.insert(name, DeviceArray { pages, ..array });
        Ok(input)
    }
}
