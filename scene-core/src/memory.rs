//! Allocations whose size comes from the input. A host that is too small gives an error, where the
//! standard collections would abort.

use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::error::{Error, Place, Result};

/// A vector of `count` zeros.
pub(crate) fn allocate<T: Zeroable>(count: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(count).map_err(|()| no_room::<T>(count))
}

/// Makes room for `more` elements. The vector grows geometrically while the host allows that.
pub(crate) fn reserve<T>(vector: &mut Vec<T>, more: usize) -> Result<()> {
    let reserved = vector.try_reserve(more).or_else(|_| vector.try_reserve_exact(more));
    reserved.map_err(|_| no_room::<T>(more))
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
    let bytes = (count as u64).saturating_mul(size_of::<T>() as u64);
    Error::OutOfMemory { place: Place::default(), bytes }
}
