//! How two pictures differ.

use std::fmt;

use device_api::parity::ulps;

use super::Cause;
use crate::{Content, Picture};

/// How a picture differs from the reference. It prints as one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The first pass that differs.
    pub pass: &'static str,
    /// The column and row of its first pixel that differs.
    pub pixel: [u32; 2],
    /// That pixel in the reference.
    pub expected: [f32; 4],
    /// That pixel in the picture under test.
    pub found: [f32; 4],
    /// The number of pixels that differ.
    pub pixels: u64,
    /// In a render, where that first pixel goes wrong.
    pub cause: Option<Cause>,
    /// The reference in dim grey. A pixel that differs is yellow for a unit in the last place, and
    /// turns red on the way to a factor of two.
    pub picture: Picture,
}

impl Difference {
    /// Compares two pictures of one size. There is no difference if their bits are the same.
    pub(super) fn find(expected: &Picture, found: &Picture) -> Option<Self> {
        assert_eq!(expected.size(), found.size());
        let pairs = || expected.pixels().iter().copied().zip(found.pixels().iter().copied());
        let mut differing = (0..).zip(pairs()).filter(|&(_, pair)| differs(pair));
        let (index, pair) = differing.next()?;
        let size = expected.size();
        let shown = pairs().map(show).collect();
        Some(Self {
            pass: expected.pass(),
            pixel: [index % size[0], index / size[0]],
            expected: pair.0,
            found: pair.1,
            pixels: 1 + differing.count() as u64,
            cause: None,
            picture: Picture::new("differences", Content::Color, size, shown),
        })
    }
}

fn differs((a, b): ([f32; 4], [f32; 4])) -> bool {
    a.map(f32::to_bits) != b.map(f32::to_bits)
}

/// The most ULPs between two pixels' channels.
fn distance((a, b): ([f32; 4], [f32; 4])) -> u32 {
    a.into_iter().zip(b).map(|(a, b)| ulps(a, b).unwrap_or(u32::MAX)).max().unwrap_or(0)
}

fn show(pair: ([f32; 4], [f32; 4])) -> [f32; 4] {
    if differs(pair) {
        let wrong_bits = distance(pair).max(1).ilog2().min(23);
        return [1.0, 1.0 - wrong_bits as f32 / 23.0, 0.0, 1.0];
    }
    let level: f32 = pair.0[..3].iter().map(|channel| channel.abs()).sum();
    let grey = 0.25 * level / (3.0 + level);
    [grey, grey, grey, 1.0]
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { pass, pixel: [x, y], expected, found, pixels, cause, .. } = self;
        let ulps = distance((*expected, *found));
        write!(
            f,
            "{pass} differs in {pixels} of {} pixels; the first, {x},{y}, is {found:?} and not \
             {expected:?}, {ulps} ULP apart",
            self.picture.pixels().len()
        )?;
        cause.map_or(Ok(()), |cause| write!(f, "; {cause}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_bit_is_a_difference_even_between_equal_floats() {
        let picture = |green: f32| {
            let mut pixels = vec![[0.0; 4]; 6];
            pixels[4][1] = green;
            Picture::new("combined", Content::Radiance, [3, 2], pixels)
        };
        assert_eq!(Difference::find(&picture(0.0), &picture(0.0)), None);
        let difference = Difference::find(&picture(0.0), &picture(-0.0)).unwrap();
        assert_eq!((difference.pixel, difference.pixels), ([1, 1], 1));
        assert_eq!(difference.picture.pixels()[3..5], [[0.0, 0.0, 0.0, 1.0], [1.0, 1.0, 0.0, 1.0]]);
        assert_ne!(Picture::digest(&[picture(0.0)]), Picture::digest(&[picture(-0.0)]));

        let far = Difference::find(&picture(1.0), &picture(2.0)).unwrap();
        assert_eq!(far.picture.pixels()[4], [1.0, 0.0, 0.0, 1.0]);
    }
}
