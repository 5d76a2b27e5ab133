//! How far two results are apart.

use std::fmt;

/// The distance between two floats in units in the last place (ULPs), or `None` if only one is NaN.
/// The two zeros are one apart.
///
/// All NaNs count as the same, since devices are free to choose their bits.
pub fn ulps(a: f32, b: f32) -> Option<u32> {
    let rank = |x: f32| if x.is_sign_negative() { !x.to_bits() } else { x.to_bits() | 1 << 31 };
    match (a.is_nan(), b.is_nan()) {
        (false, false) => Some(rank(a).abs_diff(rank(b))),
        (true, true) => Some(0),
        _ => None,
    }
}

/// How far two floats may be apart. They agree if they are within either bound.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    ulps: u32,
    absolute: f32,
}

impl Tolerance {
    /// Allows no difference in any bit.
    pub const EXACT: Self = Self::ulps(0);

    /// Allows a difference of up to this many [`ulps`].
    pub const fn ulps(ulps: u32) -> Self {
        Self { ulps, absolute: 0.0 }
    }

    /// Also allows any absolute difference below this, for results near zero, where an ULP is tiny.
    #[must_use]
    pub const fn or_absolute(self, absolute: f32) -> Self {
        Self { absolute, ..self }
    }

    fn allows(self, values: Values) -> bool {
        match values {
            Values::Words([a, b]) => a == b,
            // The largest float is one step from infinity, and no rounding error away from it.
            Values::Floats([a, b]) if a.is_finite() && b.is_finite() => {
                ulps(a, b) <= Some(self.ulps) || (a - b).abs() < self.absolute
            }
            Values::Floats([a, b]) => ulps(a, b) == Some(0),
        }
    }
}

/// One value, as each of two devices gave it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Values {
    /// Two floats, from a buffer that is compared within the tolerance.
    Floats([f32; 2]),
    /// Two words, from a buffer that is compared exactly.
    Words([u32; 2]),
}

impl Values {
    /// The [`ulps`] between two floats.
    pub fn ulps(self) -> Option<u32> {
        match self {
            Self::Floats([a, b]) => ulps(a, b),
            Self::Words(_) => None,
        }
    }
}

impl fmt::Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Floats([a, b]) => write!(f, "{a:?} against {b:?}")?,
            Self::Words([a, b]) => write!(f, "{a} ({a:#x}) against {b} ({b:#x})")?,
        }
        match self.ulps() {
            Some(1) => write!(f, ", 1 ULP apart"),
            Some(ulps) => write!(f, ", {ulps} ULPs apart"),
            None => Ok(()),
        }
    }
}

/// A value on which two devices disagree.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The name of its buffer.
    pub buffer: String,
    /// The index of its element.
    pub element: u32,
    /// Its place among the 32-bit words of that element.
    pub component: u32,
    /// What each device gave.
    pub values: Values,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { buffer, element, component, values } = self;
        write!(f, "element {element} of `{buffer}`, component {component}: {values}")
    }
}

/// What [`compare`](super::compare) found. It prints as one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use = "the devices may disagree"]
pub struct Report {
    /// The ids of the devices.
    pub devices: [String; 2],
    /// The number of 32-bit values that were compared.
    pub compared: u64,
    /// The number of those that are not within the tolerance.
    pub differing: u64,
    /// The most [`ulps`] between two floats, within the tolerance or not.
    pub largest_ulps: u32,
    /// The first value outside the tolerance, with the buffers in the order in which they were added.
    pub first: Option<Difference>,
}

impl Report {
    pub(super) fn new(devices: [String; 2]) -> Self {
        Self { devices, compared: 0, differing: 0, largest_ulps: 0, first: None }
    }

    pub(super) fn count(
        &mut self,
        values: Values,
        tolerance: Tolerance,
        place: impl FnOnce() -> Difference,
    ) {
        self.compared += 1;
        self.largest_ulps = self.largest_ulps.max(values.ulps().unwrap_or(0));
        if !tolerance.allows(values) {
            self.differing += 1;
            self.first.get_or_insert_with(place);
        }
    }

    /// Whether every value is within the tolerance.
    pub fn agrees(&self) -> bool {
        self.first.is_none()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { devices: [a, b], compared, differing, largest_ulps, first } = self;
        match first {
            Some(first) => {
                write!(
                    f,
                    "{a} and {b} differ in {differing} of {compared} values, first at {first}"
                )
            }
            None if *largest_ulps == 0 => write!(f, "{a} and {b} give the same {compared} values"),
            None => write!(f, "{a} and {b} agree on {compared} values, within {largest_ulps} ULPs"),
        }
    }
}
