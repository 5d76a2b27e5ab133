//! Divides some items between two children, by the binned surface area heuristic.
#![allow(clippy::disallowed_types, reason = "nothing here sums across a vector's lanes")]

use glam::{Vec3, Vec3A, Vec3Swizzles};
use rayon::prelude::*;

use super::binary::Item;
use crate::error::Result;
use crate::memory;

/// The items that one thread bins at a time.
const CHUNK: usize = 8192;

/// Moves the first child's items to the front, and returns their number, which is not 0 or all.
pub(super) fn split(items: &mut [Item], must_balance: bool) -> Result<usize> {
    let around = |chunk: &[Item]| {
        let point = |item| Bin { min: corner_sum(item), max: corner_sum(item), ..Bin::EMPTY };
        chunk.iter().map(point).fold(Bin::EMPTY, Bin::merge)
    };
    let sums = summarise(items, around, Bin::merge)?;
    let count = match items.len() {
        _ if must_balance => None,
        ..=6 => split_by_cost::<4>(items, sums)?,
        7..=32 => split_by_cost::<8>(items, sums)?,
        _ => split_by_cost::<24>(items, sums)?,
    };
    count.map_or_else(|| split_at_median(items, Vec3::from(sums.max - sums.min).max_position()), Ok)
}

/// Twice an item's centre.
#[inline]
fn corner_sum(item: &Item) -> Vec3A {
    Vec3A::from(item.bounds.min) + Vec3A::from(item.bounds.max)
}

/// Maps chunks of the items in parallel, and merges the results in order.
#[inline]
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

/// The sort is stable. The standard library's would abort if it found no memory for its copy.
fn split_at_median(items: &mut [Item], axis: usize) -> Result<usize> {
    let key = |item: &Item| item.bounds.centre()[axis];
    let mut numbered = memory::collect(items.iter().copied().enumerate())?;
    numbered.sort_unstable_by(|a, b| key(&a.1).total_cmp(&key(&b.1)).then(a.0.cmp(&b.0)));
    items.iter_mut().zip(numbered).for_each(|(item, (_, sorted))| *item = sorted);
    Ok(items.len() / 2)
}

/// The box around some items. Which zero `min` and `max` pick depends on the host, and changes no cost.
#[derive(Clone, Copy)]
struct Bin {
    min: Vec3A,
    max: Vec3A,
    weight: f32,
}

impl Bin {
    const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY, weight: 0.0 };

    #[inline]
    fn merge(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            weight: self.weight + other.weight,
        }
    }

    /// Its weight times its [`half_area`](super::Aabb::half_area). It is NaN if it is empty.
    #[inline]
    fn cost(self) -> f32 {
        let extent = self.max - self.min;
        let [x, y, z] = (extent * (extent.yzx() + extent * (1.0 / 4096.0))).to_array();
        (x + y + z) * self.weight
    }
}

fn split_by_cost<const N: usize>(items: &mut [Item], sums: Bin) -> Result<Option<usize>> {
    /// A number up to this, added to it, is rounded to a whole one in the lowest bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let scale = Vec3A::splat(N as f32) / (sums.max - sums.min);
    let scale = Vec3A::select(scale.cmplt(Vec3A::INFINITY), scale, Vec3A::ZERO);
    let bins_of = |item: &Item| {
        let place = (corner_sum(item) - sums.min) * scale - 0.499;
        (place + ROUNDER).to_array().map(|x| usize::from(x.to_bits() as u8).min(N - 1))
    };
    let fill = |chunk: &[Item]| {
        let mut bins = [[Bin::EMPTY; N]; 3];
        for item in chunk {
            let (min, max) = (item.bounds.min.into(), item.bounds.max.into());
            for (bins, index) in bins.iter_mut().zip(bins_of(item)) {
                bins[index] = bins[index].merge(Bin { min, max, weight: item.weight });
            }
        }
        bins
    };
    let bins = summarise(items, fill, |a, b| {
        std::array::from_fn(|axis| std::array::from_fn(|i| a[axis][i].merge(b[axis][i])))
    })?;

    let (mut least, mut best) = (f32::INFINITY, 0);
    for (axis, bins) in bins.iter().enumerate() {
        let mut costs = [0.0; N];
        let (mut before, mut after) = (Bin::EMPTY, Bin::EMPTY);
        for plane in 1..N {
            before = before.merge(bins[plane - 1]);
            after = after.merge(bins[N - plane]);
            costs[plane] += before.cost();
            costs[N - plane] += after.cost();
        }
        for (plane, &cost) in costs.iter().enumerate().skip(1) {
            (least, best) = if cost < least { (cost, axis * N + plane) } else { (least, best) };
        }
    }

    let (axis, plane) = (best / N, best % N);
    let mut count = 0;
    // It swaps every item, since a branch here would be as often wrong as right.
    for i in 0..if plane > 0 { items.len() } else { 0 } {
        let is_first = bins_of(&items[i])[axis] < plane;
        items.swap(count, i);
        count += usize::from(is_first);
    }
    Ok((plane > 0).then_some(count))
}
