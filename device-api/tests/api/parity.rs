//! Comparing what two devices computed.

use device_api::parity::{self, Report, Tolerance, Values, ulps};
use device_api::{Buffer, Error, Result};
use device_cpu::CpuDevice;

/// Compares two devices that each give some pairs of floats, and then some words.
fn compare(sides: [(&[[f32; 2]], &[u32]); 2], tolerance: Tolerance) -> Result<Report> {
    let one = CpuDevice::new(Some(1))?;
    let other = CpuDevice::new(Some(1))?;
    let mut sides = sides.into_iter();
    parity::compare([&one, &other], tolerance, |device, outputs| {
        let (floats, words) = sides.next().unwrap();
        outputs.floats(&Buffer::upload(device, "pairs", floats)?);
        outputs.words(&Buffer::upload(device, "counts", words)?);
        Ok(())
    })
}

fn agree(a: f32, b: f32, tolerance: Tolerance) -> bool {
    compare([(&[[a; 2]], &[]), (&[[b; 2]], &[])], tolerance).unwrap().agrees()
}

#[test]
fn ulps_count_the_floats_between_two() {
    let least = f32::from_bits(1);
    assert_eq!(ulps(1.0, 1.0 + f32::EPSILON), Some(1));
    assert_eq!(ulps(-2.0, -1.0), Some(1 << 23));
    assert_eq!(ulps(0.0, -0.0), Some(1));
    assert_eq!(ulps(least, -least), Some(3));
    assert_eq!(ulps(f32::NEG_INFINITY, f32::INFINITY), Some(0xff00_0001));
    assert_eq!(ulps(f32::NAN, -f32::NAN), Some(0));
    assert_eq!(ulps(f32::NAN, f32::INFINITY), None);
}

#[test]
fn the_first_difference_has_its_place_both_values_and_their_distance() {
    let nearly = 1.0 + 3.0 * f32::EPSILON;
    let first: (&[[f32; 2]], &[u32]) = (&[[0.5, 0.5], [2.0, 1.0], [4.0, 4.0]], &[1, 2]);
    let second: (&[[f32; 2]], &[u32]) = (&[[0.5, 0.5], [2.0, nearly], [4.0, 4.0]], &[1, 3]);
    assert_eq!(
        compare([first, second], Tolerance::ulps(2)).unwrap().to_string(),
        "cpu and cpu differ in 2 of 8 values, first at element 1 of `pairs`, component 1: \
         1.0 against 1.0000004, 3 ULPs apart"
    );

    // No tolerance applies to words.
    let report = compare([first, second], Tolerance::ulps(3)).unwrap();
    assert_eq!((report.differing, report.largest_ulps), (1, 3));
    let difference = report.first.unwrap();
    assert_eq!((difference.buffer.as_str(), difference.element), ("counts", 1));
    assert_eq!(difference.values, Values::Words([2, 3]));

    let report = compare([first, first], Tolerance::EXACT).unwrap();
    assert_eq!(report.to_string(), "cpu and cpu give the same 8 values");
}

#[test]
fn a_tolerance_hides_no_nan_or_infinity_and_exact_tells_the_zeros_apart() {
    let loose = Tolerance::ulps(u32::MAX).or_absolute(f32::INFINITY);
    assert!(agree(f32::MIN, f32::MAX, loose) && agree(f32::NAN, -f32::NAN, Tolerance::EXACT));
    assert!(!agree(f32::NAN, 0.0, loose) && !agree(f32::MAX, f32::INFINITY, loose));
    assert!(!agree(0.0, -0.0, Tolerance::EXACT));
    let near_zero = Tolerance::ulps(4).or_absolute(1e-6);
    assert!(agree(1e-7, -1e-7, near_zero) && !agree(1e-6, -1e-6, near_zero));
}

#[test]
fn unlike_or_empty_outputs_are_an_error() {
    for sides in [[&[1][..], &[1, 1]], [&[], &[]]] {
        let result = compare(sides.map(|words| (&[][..], words)), Tolerance::EXACT);
        assert!(matches!(result, Err(Error::Invalid(_))));
    }
}
