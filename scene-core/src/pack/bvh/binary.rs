//! A binary BVH by the binned surface area heuristic (Wald, "On fast Construction of SAH-based
//! Bounding Volume Hierarchies", 2007), down to one item a leaf.

use glam::Vec3;
use rayon::prelude::*;

use super::aabb::Aabb;
use crate::error::Result;
use crate::memory;

/// Subtrees with fewer items are built by one thread.
pub(super) const PARALLEL_ITEMS: usize = 1024;
/// The items that one thread bins at a time.
const CHUNK: usize = 8192;
const BINS: usize = 24;

/// What a BVH is built over: a triangle, an instance or a light.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub(crate) bounds: Aabb,
    pub(crate) id: u32,
    /// Its cost in the surface area heuristic.
    pub(crate) weight: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BinaryNode {
    pub(crate) bounds: Aabb,
    /// The items under the first child, or 0 in a leaf.
    first_items: u32,
}

/// The nodes in preorder, so that a subtree of `n` items is a run of `2n − 1`.
#[derive(Debug)]
pub(crate) struct BinaryBvh {
    nodes: Vec<BinaryNode>,
    items: Vec<Item>,
}

/// A node, with all the nodes and items below it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subtree<'a> {
    /// Its root's place in preorder.
    pub(crate) index: usize,
    nodes: &'a [BinaryNode],
    pub(crate) items: &'a [Item],
}

impl Subtree<'_> {
    pub(crate) fn bounds(self) -> Aabb {
        self.nodes[0].bounds
    }

    pub(crate) fn children(self) -> Option<[Self; 2]> {
        let count = self.nodes[0].first_items as usize;
        (count > 0).then(|| {
            let (nodes, other_nodes) = self.nodes[1..].split_at(2 * count - 1);
            let (items, other_items) = self.items.split_at(count);
            [
                Self { index: self.index + 1, nodes, items },
                Self { index: self.index + 2 * count, nodes: other_nodes, items: other_items },
            ]
        })
    }
}

impl BinaryBvh {
    /// Builds a BVH in which no leaf is more than `max_depth` below the root, unless even a balanced
    /// one is deeper than that.
    pub(crate) fn new(mut items: Vec<Item>, max_depth: u32) -> Result<Self> {
        let unset = BinaryNode { bounds: Aabb::EMPTY, first_items: 0 };
        let mut nodes = Vec::new();
        memory::par_repeat(&mut nodes, unset, (2 * items.len()).saturating_sub(1))?;
        if !items.is_empty() {
            build(&mut nodes, &mut items, max_depth)?;
        }
        Ok(Self { nodes, items })
    }

    pub(crate) fn root(&self) -> Option<Subtree<'_>> {
        (!self.items.is_empty()).then_some(Subtree {
            index: 0,
            nodes: &self.nodes,
            items: &self.items,
        })
    }

    pub(super) fn into_items(self) -> Vec<Item> {
        self.items
    }
}

fn build(nodes: &mut [BinaryNode], items: &mut [Item], depth_left: u32) -> Result<Aabb> {
    if let [item] = items {
        nodes[0].bounds = item.bounds;
        return Ok(item.bounds);
    }
    let must_balance = items.len().next_power_of_two().ilog2() >= depth_left;
    let count = if items.len() == 2 { 1 } else { split(items, must_balance)? };
    let parallel = items.len() >= PARALLEL_ITEMS;
    let (root, below) = nodes.split_at_mut(1);
    let (nodes, other_nodes) = below.split_at_mut(2 * count - 1);
    let (items, other_items) = items.split_at_mut(count);
    let depth_left = depth_left.saturating_sub(1);
    let (first, second) = join_if(
        parallel,
        || build(nodes, items, depth_left),
        || build(other_nodes, other_items, depth_left),
    );
    root[0] = BinaryNode { bounds: first?.union(second?), first_items: count as u32 };
    Ok(root[0].bounds)
}

pub(super) fn join_if<T: Send>(
    parallel: bool,
    first: impl FnOnce() -> T + Send,
    second: impl FnOnce() -> T + Send,
) -> (T, T) {
    if parallel { rayon::join(first, second) } else { (first(), second()) }
}

/// Maps chunks of the items in parallel, and merges the results in order.
fn summarise<T: Send>(
    items: &[Item],
    map: impl Fn(&[Item]) -> T + Sync + Send,
    merge: impl Fn(T, T) -> T,
) -> Result<T> {
    if items.len() <= CHUNK {
        return Ok(map(items));
    }
    let summaries = memory::par_collect(items.par_chunks(CHUNK).map(map))?;
    Ok(summaries.into_iter().reduce(merge).expect("there are several chunks"))
}

/// Moves the first child's items to the front, and returns their number, which is not 0 or all.
fn split(items: &mut [Item], must_balance: bool) -> Result<usize> {
    let centres = summarise(
        items,
        |chunk| Aabb::around(chunk.iter().map(|item| item.bounds.centre())),
        Aabb::union,
    )?;
    let count = match items.len() {
        _ if must_balance => None,
        ..=6 => split_by_cost::<4>(items, centres)?,
        7..=32 => split_by_cost::<8>(items, centres)?,
        _ => split_by_cost::<BINS>(items, centres)?,
    };
    count.map_or_else(|| split_at_median(items, centres.extent().max_position()), Ok)
}

/// The sort is stable. The standard library's would abort if it found no memory for its copy.
fn split_at_median(items: &mut [Item], axis: usize) -> Result<usize> {
    let key = |item: &Item| item.bounds.centre()[axis];
    let mut numbered = memory::collect(items.iter().copied().enumerate())?;
    numbered.sort_unstable_by(|a, b| key(&a.1).total_cmp(&key(&b.1)).then(a.0.cmp(&b.0)));
    items.iter_mut().zip(numbered).for_each(|(item, (_, sorted))| *item = sorted);
    Ok(items.len() / 2)
}

#[derive(Clone, Copy)]
struct Bin {
    bounds: Aabb,
    weight: f32,
    items: u32,
}

impl Bin {
    const EMPTY: Self = Self { bounds: Aabb::EMPTY, weight: 0.0, items: 0 };

    #[inline]
    fn merge(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            weight: self.weight + other.weight,
            items: self.items + other.items,
        }
    }

    fn cost(self) -> f32 {
        self.bounds.half_area() * self.weight
    }
}

fn split_by_cost<const N: usize>(items: &mut [Item], centres: Aabb) -> Result<Option<usize>> {
    let scale = Vec3::splat(N as f32) / centres.extent();
    // Along an axis with no extent this is NaN, which casts to bin 0.
    let bins_of = |item: &Item| {
        ((item.bounds.centre() - centres.min) * scale)
            .to_array()
            .map(|x| (x as u32 as usize).min(N - 1))
    };
    let fill = |chunk: &[Item]| {
        let mut bins = [[Bin::EMPTY; N]; 3];
        for item in chunk {
            for (bins, index) in bins.iter_mut().zip(bins_of(item)) {
                bins[index] =
                    bins[index].merge(Bin { bounds: item.bounds, weight: item.weight, items: 1 });
            }
        }
        bins
    };
    let bins = summarise(items, fill, |a, b| {
        std::array::from_fn(|axis| std::array::from_fn(|i| a[axis][i].merge(b[axis][i])))
    })?;

    let mut best = (f32::INFINITY, None);
    for (axis, bins) in bins.iter().enumerate() {
        let mut from = *bins;
        for i in (1..N - 1).rev() {
            from[i] = from[i].merge(from[i + 1]);
        }
        let mut before = Bin::EMPTY;
        for plane in 1..N {
            before = before.merge(bins[plane - 1]);
            let cost = before.cost() + from[plane].cost();
            if before.items > 0 && from[plane].items > 0 && cost < best.0 {
                best = (cost, Some((axis, plane)));
            }
        }
    }

    let Some((axis, plane)) = best.1 else { return Ok(None) };
    let mut count = 0;
    for i in 0..items.len() {
        if bins_of(&items[i])[axis] < plane {
            items.swap(count, i);
            count += 1;
        }
    }
    Ok(Some(count))
}
