//! Allocations whose size comes from the input. A host that is too small gives an error, where the
//! standard collections would abort, or the kernel would kill the process.

use std::mem::MaybeUninit;

use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::error::{Error, Place, Result};
use crate::host;

const PAGE_BYTES: usize = 4096;
/// The fewest vertices or triangles that are worth a thread.
pub(crate) const BLOCK: usize = 1 << 14;

/// A vector of `count` zeros.
pub(crate) fn allocate<T: Zeroable>(count: usize) -> Result<Vec<T>> {
    let claim = host::claim(bytes_of::<T>(count))?;
    let mut vector = bytemuck::try_zeroed_vec(count).map_err(|()| no_room::<T>(count))?;
    if claim.is_tight() {
        write_pages(&mut vector, T::zeroed);
    }
    Ok(vector)
}

/// Makes room for `more` elements. The vector grows geometrically while the host allows that.
pub(crate) fn reserve<T>(vector: &mut Vec<T>, more: usize) -> Result<()> {
    if vector.capacity() - vector.len() >= more {
        return Ok(());
    }
    let claim = host::claim(bytes_of::<T>(more))?;
    let reserved = vector.try_reserve(more).or_else(|_| vector.try_reserve_exact(more));
    reserved.map_err(|_| no_room::<T>(more))?;
    if claim.is_tight() {
        write_pages(&mut vector.spare_capacity_mut()[..more], MaybeUninit::zeroed);
    }
    Ok(())
}

/// Makes memory resident, so that the kernel counts it.
fn write_pages<T>(memory: &mut [T], zero: impl Fn() -> T) {
    let step = (PAGE_BYTES / size_of::<T>().max(1)).max(1);
    std::hint::black_box(memory).iter_mut().step_by(step).for_each(|slot| *slot = zero());
}

fn bytes_of<T>(count: usize) -> u64 {
    (count as u64).saturating_mul(size_of::<T>() as u64)
}

pub(crate) fn with_capacity<T>(count: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    reserve(&mut vector, count).map(|()| vector)
}

pub(crate) fn filled<T: Clone>(value: T, count: usize) -> Result<Vec<T>> {
    let mut vector = with_capacity(count)?;
    vector.resize(count, value);
    Ok(vector)
}

/// Appends to a vector whose final length is not known.
pub(crate) fn push<T>(vector: &mut Vec<T>, item: T) -> Result<()> {
    if vector.len() == vector.capacity() {
        reserve(vector, vector.len().max(4))?;
    }
    vector.push(item);
    Ok(())
}

/// Joins slices, in parallel.
pub(crate) fn concat<'a, T: Zeroable + Copy + Send + Sync + 'a>(
    slices: impl Iterator<Item = &'a [T]>,
) -> Result<Vec<T>> {
    let pieces = Vec::from_iter(slices.flat_map(|slice| slice.chunks(16 * BLOCK)));
    let mut joined = allocate(pieces.iter().map(|piece| piece.len()).sum())?;
    let mut rest = &mut joined[..];
    let places = Vec::from_iter(pieces.iter().filter_map(|it| rest.split_off_mut(..it.len())));
    places.into_par_iter().zip(pieces).for_each(|(place, piece)| place.copy_from_slice(piece));
    Ok(joined)
}

pub(crate) fn extend<T>(
    vector: &mut Vec<T>,
    items: impl ExactSizeIterator<Item = T>,
) -> Result<()> {
    reserve(vector, items.len()).map(|()| vector.extend(items))
}

pub(crate) fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    extend(&mut vector, items).map(|()| vector)
}

pub(crate) fn par_extend<T: Send>(
    vector: &mut Vec<T>,
    items: impl IndexedParallelIterator<Item = T>,
) -> Result<()> {
    reserve(vector, items.len()).map(|()| vector.par_extend(items))
}

/// Appends copies of a value. Threads share the first touch of the pages, which is most of the time.
pub(crate) fn par_repeat<T: Clone + Send>(
    vector: &mut Vec<T>,
    value: T,
    count: usize,
) -> Result<()> {
    par_extend(vector, rayon::iter::repeat_n(value, count).with_min_len(BLOCK))
}

pub(crate) fn par_collect<T: Send>(
    items: impl IndexedParallelIterator<Item = T>,
) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    par_extend(&mut vector, items).map(|()| vector)
}

/// Maps in parallel. Of several errors the first in the list wins, whatever the threads do.
pub(crate) fn try_map<I, T>(
    items: I,
    map: impl Fn(I::Item) -> Result<T> + Sync + Send,
) -> Result<Vec<T>>
where
    I: IntoParallelIterator<Iter: IndexedParallelIterator>,
    T: Send,
{
    let results = par_collect(items.into_par_iter().map(map))?;
    let mut values = with_capacity(results.len())?;
    for result in results {
        values.push(result?);
    }
    Ok(values)
}

pub(crate) fn no_room<T>(count: usize) -> Error {
    Error::OutOfMemory { place: Place::default(), bytes: bytes_of::<T>(count) }
}
