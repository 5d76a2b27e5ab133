//! One of several even shares of a job.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::error::require;
use crate::{Error, Result, limits};

/// A part has this many bands of each layer, spread over all of it, since cost is never even.
const BANDS: u64 = 16;

/// One of several even shares of a job. It parses from `I/N`, with `I` from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    index: u32,
    count: u32,
}

impl Part {
    pub(crate) const WHOLE: Self = Self { index: 0, count: 1 };

    /// Part `index` of `count`.
    pub fn new(index: u32, count: u32) -> Result<Self> {
        require!(
            (1..=limits::PARTS).contains(&count),
            "a job has from 1 to {} parts, not {count}",
            limits::PARTS
        );
        require!(index < count, "the {count} parts are numbered from 0 to {}", count - 1);
        Ok(Self { index, count })
    }

    /// Its number among the parts, from 0.
    pub fn index(self) -> u32 {
        self.index
    }

    /// The number of parts that the job is cut into.
    pub fn count(self) -> u32 {
        self.count
    }

    /// Its items of a layer. Bands go to the parts back and forth, which evens out a slope in their cost.
    /// Stored files depend on this rule. Every edge but the last is a multiple of the grain.
    pub(crate) fn share(self, items: u32, grain: u32) -> impl Iterator<Item = Range<u32>> {
        let index = u64::from(self.index);
        let count = u64::from(self.count);
        let grains = u64::from(items.div_ceil(grain));
        let edge = move |band: u64| {
            (grains * band / (BANDS * count) * u64::from(grain)).min(items.into()) as u32
        };
        (0..BANDS).map(move |round| {
            let band = round * count + if round % 2 == 0 { index } else { count - 1 - index };
            edge(band)..edge(band + 1)
        })
    }
}

impl FromStr for Part {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers =
            |(index, count): (&str, &str)| index.trim().parse().ok().zip(count.trim().parse().ok());
        let (index, count) = text
            .split_once('/')
            .and_then(numbers)
            .ok_or_else(|| Error::Settings("a part is I/N, with I from 0, such as 0/8".into()))?;
        Self::new(index, count)
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_cover_a_layer_once_and_share_a_slope_evenly() {
        for (items, count) in [(0, 3), (5, 7), (1000, 1), (1920 * 1080, 7), (u32::MAX, 1000)] {
            let shares: Vec<Vec<_>> =
                (0..count).map(|index| Part { index, count }.share(items, 1).collect()).collect();
            let mut bands = shares.concat();
            bands.sort_by_key(|band| (band.start, band.end));
            let end = bands.iter().try_fold(0, |at, band| (band.start == at).then_some(band.end));
            assert_eq!(end, Some(items));

            // Item i costs i. A band's edges are rounded by less than an item each.
            let square = |item: u32| f64::from(item) * f64::from(item);
            let cost = |band: &Range<u32>| square(band.end) - square(band.start);
            let even = square(items) / f64::from(count);
            for share in shares {
                let off = share.iter().map(cost).sum::<f64>() - even;
                assert!(off.abs() <= 2.0 * BANDS as f64 * f64::from(items), "{items}/{count}");
            }
        }
    }
}
