//! One array of a packed scene, which knows what a device has not seen of it.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;

use crate::error::Result;
use crate::memory;

/// A `Vec` that counts as changed all over once it is lent out mutably. Its own methods change less.
#[derive(Debug)]
pub(crate) struct Array<T> {
    elements: Vec<T>,
    /// What has changed since [`take_stale`](Array::take_stale), or `None` for all of it.
    stale: Option<Vec<Range<usize>>>,
    /// What has been released, in order. No two ranges touch.
    free: Vec<Range<usize>>,
    /// The elements that its copy on a device has room for, if that is more.
    room: usize,
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Self { elements: Vec::new(), stale: None, free: Vec::new(), room: 0 }
    }
}

impl<T> Deref for Array<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.elements
    }
}

impl<T> DerefMut for Array<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        self.stale = None;
        &mut self.elements
    }
}

impl<T: Pod> Array<T> {
    /// Some elements, to be changed.
    pub fn edit(&mut self, range: Range<usize>) -> &mut [T] {
        if let Some(stale) = &mut self.stale {
            match stale.last_mut() {
                Some(last) if (last.start..=last.end).contains(&range.start) => {
                    last.end = last.end.max(range.end)
                }
                _ => stale.push(range.clone()),
            }
        }
        &mut self.elements[range]
    }

    /// One element, to be changed.
    pub fn edit_one(&mut self, index: usize) -> &mut T {
        &mut self.edit(index..index + 1)[0]
    }

    /// Cuts it short, or adds zeros.
    pub fn set_len(&mut self, len: usize) -> Result<()> {
        let old = self.elements.len();
        if old == 0 {
            // Fresh zeros cost nothing until they are written.
            self.elements = memory::allocate(len)?;
        }
        let more = len.saturating_sub(self.elements.len());
        memory::reserve(&mut self.elements, more)?;
        self.elements.resize(len, T::zeroed());
        self.edit(old.min(len)..len);
        Ok(())
    }

    /// Says that this many more elements are about to be allocated.
    pub fn expect(&mut self, more: usize) -> Result<()> {
        let free: usize = self.free.iter().map(Range::len).sum();
        memory::reserve(&mut self.elements, more.saturating_sub(free))
    }

    /// The first place that is free for this many elements. They hold anything until they are edited.
    pub fn allocate(&mut self, len: usize) -> Result<Range<usize>>
    where
        T: Send,
    {
        let Some(index) = self.free.iter().position(|range| range.len() >= len) else {
            let start = self.elements.len();
            memory::par_repeat(&mut self.elements, T::zeroed(), len)?;
            return Ok(start..start + len);
        };
        let start = self.free[index].start;
        self.free[index].start += len;
        self.free.retain(|range| !range.is_empty());
        Ok(start..start + len)
    }

    /// Gives back what [`allocate`](Array::allocate) gave.
    pub fn release(&mut self, range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        self.free.insert(self.free.partition_point(|it| it.start < range.start), range);
        self.free.dedup_by(|next, last| {
            let touches = last.end == next.start;
            last.end = if touches { next.end } else { last.end };
            touches
        });
        if let Some(last) = self.free.pop_if(|last| last.end == self.elements.len()) {
            self.elements.truncate(last.start);
        }
    }

    /// The elements to allocate on a device.
    pub fn room(&self) -> usize {
        self.room.max(self.elements.len())
    }

    /// Has its room follow its length in steps, so that few edits need a new buffer.
    pub fn fit_room(&mut self, has_spare: bool) {
        let len = self.elements.len();
        if !(self.room / 2..=self.room).contains(&len) {
            self.room = len + if has_spare { len.div_ceil(8) } else { 0 };
        }
    }

    /// The ranges that have changed since the last call. They may overlap, and reach past its end.
    pub fn take_stale(&mut self) -> Vec<Range<usize>> {
        let all = std::iter::once(0..self.elements.len());
        self.stale.replace(Vec::new()).unwrap_or_else(|| all.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn released_ranges_join_and_are_used_again_and_the_last_shortens_the_array() {
        let mut array = Array::<u32>::default();
        let [a, b, c, d] = [3, 4, 5, 6].map(|len| array.allocate(len).unwrap());
        array.release(b);
        array.release(a);
        assert_eq!([6, 2, 1].map(|len| array.allocate(len).unwrap()), [0..6, 18..20, 6..7]);
        array.release(d);
        array.release(c);
        assert_eq!(array.len(), 20);
        array.release(18..20);
        assert_eq!(array.len(), 7);
    }
}
